//! AVX-512 with VAES and VNNI (Ice Lake, Zen 4), and its tuning for Zen 5.

mod logic;
mod planes;

use core::arch::{asm, x86_64::*};
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bytemuck::cast;

use super::macros::{enter, in_place, intrinsics};
use super::simd::{AesRounds, Lanes, Planes, Simd};
use logic::{CHI, XOR3};
use planes::FiveLanes;

cpufeatures::new!(
    has_avx512,
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vnni",
    "vaes",
    "bmi1",
    "bmi2",
    "popcnt"
);

cpufeatures::new!(has_added_registers, "avx512f");

/// Zeroes the 16 registers that AVX-512 adds, if the CPU has them. `memcpy` uses them even on a CPU
/// that lacks the rest of what this back end needs, such as Skylake.
#[inline(always)]
pub(super) fn clear_added_registers() {
    if has_added_registers::get() {
        // SAFETY: the CPU has the instruction, and the System V ABI clobbers every vector register.
        unsafe {
            asm!(
                ".irp r, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                r"vpxord zmm\r, zmm\r, zmm\r",
                ".endr",
                clobber_abi("sysv64"),
                options(nomem, nostack),
            );
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Avx512 {
    /// Whether to use [`Planes`]. They pay with four pipes that are each 512 bits wide.
    for_zen5: bool,
}

/// The same instructions on 128 bits, where Intel's cores have a third port for them.
#[derive(Clone, Copy)]
struct TwoLanes(());

impl Avx512 {
    /// Both tunings run on any CPU with the instructions. The one that suits this CPU comes first.
    pub(super) fn detect() -> impl Iterator<Item = Self> {
        let suited = has_avx512::get().then(is_zen5_or_later);
        [suited, suited.map(|suited| !suited)]
            .into_iter()
            .flatten()
            .map(|for_zen5| Self { for_zen5 })
    }
}

/// Remembers its answer, since CPUID takes microseconds in a virtual machine.
fn is_zen5_or_later() -> bool {
    const UNKNOWN: u8 = 2;
    static ANSWER: AtomicU8 = AtomicU8::new(UNKNOWN);
    if ANSWER.load(Relaxed) == UNKNOWN {
        // The base and extended families add up to 0x1a on Zen 5. No Intel CPU has one so high.
        let signature = __cpuid(1).eax;
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        ANSWER.store((family >= 0x1a).into(), Relaxed);
    }
    ANSWER.load(Relaxed) == 1
}

impl Simd for Avx512 {
    type Words = __m512i;
    const REGISTERS: usize = 32;
    const WIDE_SUMS: bool = true;

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce(Self) -> T) -> T {
        enter!("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,vaes,bmi1,bmi2,popcnt", self, kernel)
    }

    #[inline(always)]
    fn clear_registers(self) {
        // SAFETY: the token proves AVX, and the System V ABI clobbers every vector register.
        unsafe { asm!("vzeroall", clobber_abi("sysv64"), options(nomem, nostack)) }
        clear_added_registers();
    }

    /// All 25 lanes stay in registers, which integer code cannot match.
    fn lanes_for_one(self) -> impl Lanes {
        TwoLanes(())
    }

    fn lanes_for_two(self) -> Option<impl Lanes> {
        Some(TwoLanes(()))
    }

    fn aes(self) -> Option<impl AesRounds<__m512i>> {
        Some(self)
    }

    #[inline(always)]
    fn planes(self) -> Option<impl Planes> {
        self.for_zen5.then_some(FiveLanes(()))
    }

    #[inline(always)]
    fn prefetch_after(self, vector: &__m512i) {
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>((&raw const *vector).cast::<i8>().wrapping_add(128)) }
    }

    intrinsics! {
        fn keep_below(self, words: &[u16; 12], bound: u16, out: &mut [u16; 16]) -> usize {
            let wide = _mm512_cvtepu16_epi32({ let [a, b, c] = cast(*words); _mm256_setr_epi64x(a, b, c, 0) });
            let below = _mm512_mask_cmplt_epu32_mask(0xfff, wide, _mm512_set1_epi32(bound.into()));
            *out = cast(_mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(wide, below, wide)));
            below.count_ones() as usize
        }

        fn splat_pair(self, pair: &[u16; 2]) -> __m512i {
            _mm512_set1_epi32(cast(*pair))
        }

        fn add(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_add_epi16(a, b)
        }

        fn add_blocks(self, a: __m512i) -> [u16; 8] {
            let [low, high] = cast(a);
            let [low, high] = cast(_mm256_add_epi16(low, high));
            cast(_mm_add_epi16(low, high))
        }

        fn mul(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_mullo_epi16(a, b)
        }

        fn mul_high(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_mulhi_epu16(a, b)
        }

        // The compiler makes this one shuffle.
        fn big_endian(self, a: __m512i) -> __m512i {
            _mm512_or_si512(_mm512_slli_epi16::<8>(a), _mm512_srli_epi16::<8>(a))
        }

        fn zip(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)]
        }

        fn mul_add(self, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
            dpwssd(sums, a, b)
        }

        fn narrow(self, low: __m512i, high: __m512i) -> __m512i {
            let mask = _mm512_set1_epi32(0xffff);
            _mm512_packus_epi32(_mm512_and_si512(low, mask), _mm512_and_si512(high, mask))
        }

        // Three perfect shuffles transpose 8×8 values.
        fn untangle(self, rows: &mut [__m512i]) -> () {
            let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
            let high = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
            let mut x = [rows[0]; 8];
            x.copy_from_slice(&rows[..8]);
            for _ in 0..3 {
                let before = x;
                for i in 0..4 {
                    x[2 * i] = _mm512_permutex2var_epi64(before[i], low, before[i + 4]);
                    x[2 * i + 1] = _mm512_permutex2var_epi64(before[i], high, before[i + 4]);
                }
            }
            rows[..8].copy_from_slice(&x);
        }
    }
}

in_place!(pin, "avx512f", zmm_reg, __m512i, "/* {0} */");
in_place!(pin_pair, "avx512f,avx512vl", zmm_reg, __m128i, "/* {0:x} */");
in_place!(dpwssd, "avx512f,avx512vnni", zmm_reg, __m512i, "vpdpwssd {0}, {1}, {2}", a, b);
in_place!(aes_round, "avx512f,vaes", zmm_reg, __m512i, "vaesenc {0}, {0}, {1}", key);
in_place!(aes_last_round, "avx512f,vaes", zmm_reg, __m512i, "vaesenclast {0}, {0}, {1}", key);

/// The Keccak operations at one vector width. Each result is pinned, since the round is written in
/// the one order that needs no more than the 32 registers.
macro_rules! lanes {
    ($token:ty, $lane:ty, $splat:ident, $xor:ident, $logic:ident, $rotate:ident, $pin:ident) => {
        impl Lanes for $token {
            type Lane = $lane;
            const STATE_FITS: bool = true;

            #[inline(always)]
            fn join(self, values: [u64; 2]) -> $lane {
                cast([values; size_of::<$lane>() / 16])
            }

            #[inline(always)]
            fn split(self, lane: $lane) -> [u64; 2] {
                cast::<_, [[u64; 2]; size_of::<$lane>() / 16]>(lane)[0]
            }

            intrinsics! {
                fn splat(self, value: u64) -> $lane {
                    $splat(value as i64)
                }

                fn xor(self, a: $lane, b: $lane) -> $lane {
                    $xor(a, b)
                }

                fn xor3(self, a: $lane, b: $lane, c: $lane) -> $lane {
                    $pin($logic::<XOR3>(a, b, c))
                }

                fn chi(self, a: $lane, b: $lane, c: $lane) -> $lane {
                    $pin($logic::<CHI>(a, b, c))
                }

                fn rotate_left(self, a: $lane, bits: u32) -> $lane {
                    $pin($rotate(a, self.splat(bits.into())))
                }
            }
        }
    };
}

lanes!(
    Avx512,
    __m512i,
    _mm512_set1_epi64,
    _mm512_xor_si512,
    _mm512_ternarylogic_epi64,
    _mm512_rolv_epi64,
    pin
);
lanes!(
    TwoLanes,
    __m128i,
    _mm_set1_epi64x,
    _mm_xor_si128,
    _mm_ternarylogic_epi64,
    _mm_rolv_epi64,
    pin_pair
);

impl AesRounds<__m512i> for Avx512 {
    intrinsics! {
        fn splat_block(self, block: &[u16; 8]) -> __m512i {
            _mm512_broadcast_i32x4(cast(*block))
        }

        fn add_key(self, state: __m512i, key: __m512i) -> __m512i {
            _mm512_xor_si512(state, key)
        }

        fn round(self, state: __m512i, key: __m512i) -> __m512i {
            aes_round(state, key)
        }

        fn last_round(self, state: __m512i, key: __m512i) -> __m512i {
            aes_last_round(state, key)
        }
    }
}
