//! NEON, with or without Arm's AES and SHA3 instructions.

use core::arch::{aarch64::*, asm};

use bytemuck::cast;

use super::macros::{enter, intrinsics};
use super::portable::Portable;
use super::simd::{AesRounds, Lanes, Simd};

cpufeatures::new!(has_aes, "aes");
cpufeatures::new!(has_sha3, "sha3");

#[derive(Clone, Copy)]
pub(crate) struct Neon<const AES: bool, const SHA3: bool>(());

impl<const AES: bool, const SHA3: bool> Neon<AES, SHA3> {
    pub(super) fn detect() -> Option<Self> {
        let present = (!AES || has_aes::get()) && (!SHA3 || has_sha3::get());
        (cfg!(target_feature = "neon") && present).then_some(Self(()))
    }
}

impl<const AES: bool, const SHA3: bool> Simd for Neon<AES, SHA3> {
    type Words = uint16x8_t;
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce(Self) -> T) -> T {
        if AES && SHA3 {
            enter!("neon,aes,sha3", self, kernel)
        } else if AES {
            enter!("neon,aes", self, kernel)
        } else if SHA3 {
            enter!("neon,sha3", self, kernel)
        } else {
            // NEON is the baseline, so the kernel would be inlined into its caller.
            Portable.run(
                #[inline(always)]
                |_| kernel(self),
            )
        }
    }

    #[inline(always)]
    fn clear_registers(self) {
        // SAFETY: the token proves NEON, and the C ABI's clobbers include every vector register.
        unsafe {
            asm!(
                ".irp r, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                r"movi v\r\().2d, #0",
                ".endr",
                clobber_abi("C"),
                options(nomem, nostack),
            );
        }
    }

    /// The 31 integer registers hold a state, and rotate for free.
    fn lanes_for_one(self) -> impl Lanes {
        Portable
    }

    fn lanes_for_two(self) -> Option<impl Lanes> {
        SHA3.then_some(self)
    }

    fn aes(self) -> Option<impl AesRounds<uint16x8_t>> {
        AES.then_some(Aes(()))
    }

    #[inline(always)]
    fn add_blocks(self, a: uint16x8_t) -> [u16; 8] {
        cast(a)
    }

    intrinsics! {
        fn splat_pair(self, pair: &[u16; 2]) -> uint16x8_t {
            cast(vdupq_n_u32(cast(*pair)))
        }

        fn add(self, a: uint16x8_t, b: uint16x8_t) -> uint16x8_t {
            vaddq_u16(a, b)
        }

        fn mul(self, a: uint16x8_t, b: uint16x8_t) -> uint16x8_t {
            vmulq_u16(a, b)
        }

        fn mul_high(self, a: uint16x8_t, b: uint16x8_t) -> uint16x8_t {
            vuzp2q_u16(cast(vmull_u16(vget_low_u16(a), vget_low_u16(b))), cast(vmull_high_u16(a, b)))
        }

        fn big_endian(self, a: uint16x8_t) -> uint16x8_t {
            cast(vrev16q_u8(cast(a)))
        }

        fn zip(self, a: uint16x8_t, b: uint16x8_t) -> [uint16x8_t; 2] {
            [vzip1q_u16(a, b), vzip2q_u16(a, b)]
        }

        // A pair holds its sum as two addends.
        fn mul_add(self, sums: uint16x8_t, a: uint16x8_t, b: uint16x8_t) -> uint16x8_t {
            vmlaq_u16(sums, a, b)
        }

        fn narrow(self, low: uint16x8_t, high: uint16x8_t) -> uint16x8_t {
            vpaddq_u16(low, high)
        }

        fn untangle(self, rows: &mut [uint16x8_t]) -> () {
            let lanes: [uint64x2_t; 2] = [cast(rows[0]), cast(rows[1])];
            rows[0] = cast(vzip1q_u64(lanes[0], lanes[1]));
            rows[1] = cast(vzip2q_u64(lanes[0], lanes[1]));
        }
    }
}

/// With SHA3 enabled, the compiler fuses these into `eor3`, `bcax`, `rax1` and `xar`.
impl<const AES: bool, const SHA3: bool> Lanes for Neon<AES, SHA3> {
    type Lane = uint64x2_t;

    #[inline(always)]
    fn join(self, values: [u64; 2]) -> uint64x2_t {
        cast(values)
    }

    #[inline(always)]
    fn split(self, lane: uint64x2_t) -> [u64; 2] {
        cast(lane)
    }

    #[inline(always)]
    fn rotate_left(self, a: uint64x2_t, bits: u32) -> uint64x2_t {
        // SAFETY: the token proves NEON.
        unsafe {
            let left = vshlq_u64(a, vdupq_n_s64(bits.into()));
            vorrq_u64(left, vshlq_u64(a, vdupq_n_s64(i64::from(bits) - 64)))
        }
    }

    intrinsics! {
        fn splat(self, value: u64) -> uint64x2_t {
            vdupq_n_u64(value)
        }

        fn xor(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
            veorq_u64(a, b)
        }

        fn chi(self, a: uint64x2_t, b: uint64x2_t, c: uint64x2_t) -> uint64x2_t {
            veorq_u64(a, vbicq_u64(c, b))
        }
    }
}

/// Exists only on a CPU with the AES instructions.
#[derive(Clone, Copy)]
struct Aes(());

/// `aese` adds its key first. The compiler moves each round's key into the next one's `aese`.
impl AesRounds<uint16x8_t> for Aes {
    #[inline(always)]
    fn splat_block(self, block: &[u16; 8]) -> uint16x8_t {
        cast(*block)
    }

    intrinsics! {
        fn add_key(self, state: uint16x8_t, key: uint16x8_t) -> uint16x8_t {
            cast(veorq_u8(cast(state), cast(key)))
        }

        fn round(self, state: uint16x8_t, key: uint16x8_t) -> uint16x8_t {
            self.add_key(cast(vaesmcq_u8(vaeseq_u8(cast(state), vdupq_n_u8(0)))), key)
        }

        fn last_round(self, state: uint16x8_t, key: uint16x8_t) -> uint16x8_t {
            self.add_key(cast(vaeseq_u8(cast(state), vdupq_n_u8(0))), key)
        }
    }
}
