//! AVX2 with BMI and AES-NI (Haswell, Zen), and with VAES (Alder Lake, Zen 3).

use core::arch::{asm, x86_64::*};

use bytemuck::cast;

use super::avx512::clear_added_registers;
use super::macros::{enter, in_place, intrinsics, unroll};
use super::portable::Portable;
use super::simd::{AesRounds, BitSlices, Lanes, Simd};

cpufeatures::new!(has_avx2, "avx2", "aes", "bmi1", "bmi2");
cpufeatures::new!(has_vaes, "vaes");

#[derive(Clone, Copy)]
pub(crate) struct Avx2<const VAES: bool>(());

impl<const VAES: bool> Avx2<VAES> {
    pub(super) fn detect() -> Option<Self> {
        (has_avx2::get() && (!VAES || has_vaes::get())).then_some(Self(()))
    }
}

in_place!(add_pairs, "avx2", ymm_reg, __m256i, "vpaddd {0}, {0}, {1}", other);
in_place!(aes_round, "avx2,vaes", ymm_reg, __m256i, "vaesenc {0}, {0}, {1}", key);
in_place!(aes_last_round, "avx2,vaes", ymm_reg, __m256i, "vaesenclast {0}, {0}, {1}", key);
in_place!(pin, "avx2", ymm_reg, __m256i, "/* {0} */");

impl<const VAES: bool> Simd for Avx2<VAES> {
    type Words = __m256i;
    const REGISTERS: usize = 16;
    const WIDE_SUMS: bool = true;

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce(Self) -> T) -> T {
        if VAES {
            enter!("avx2,aes,bmi1,bmi2,vaes", self, kernel)
        } else {
            enter!("avx2,aes,bmi1,bmi2", self, kernel)
        }
    }

    #[inline(always)]
    fn clear_registers(self) {
        // SAFETY: the token proves AVX, and the System V ABI clobbers every vector register.
        unsafe { asm!("vzeroall", clobber_abi("sysv64"), options(nomem, nostack)) }
        clear_added_registers();
    }

    /// With `rorx` and `andn`, integer registers beat vectors that cannot rotate.
    fn lanes_for_one(self) -> impl Lanes {
        Portable
    }

    fn lanes_for_two(self) -> Option<impl Lanes> {
        Some(Doubled(self))
    }

    fn aes(self) -> Option<impl AesRounds<__m256i>> {
        Some(self)
    }

    /// AVX2 cannot rotate, so rotations are almost half of an ordinary round's instructions.
    fn bit_slices(self) -> Option<impl BitSlices<__m256i>> {
        Some(self)
    }

    #[inline(always)]
    fn prefetch_after(self, vector: &__m256i) {
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>((&raw const *vector).cast::<i8>().wrapping_add(128)) }
    }

    intrinsics! {
        fn splat_pair(self, pair: &[u16; 2]) -> __m256i {
            _mm256_set1_epi32(cast(*pair))
        }

        fn add(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_add_epi16(a, b)
        }

        fn add_blocks(self, a: __m256i) -> [u16; 8] {
            let [low, high] = cast(a);
            cast(_mm_add_epi16(low, high))
        }

        fn mul(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_mullo_epi16(a, b)
        }

        fn mul_high(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_mulhi_epu16(a, b)
        }

        // The compiler makes this one shuffle.
        fn big_endian(self, a: __m256i) -> __m256i {
            _mm256_or_si256(_mm256_slli_epi16::<8>(a), _mm256_srli_epi16::<8>(a))
        }

        fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)]
        }

        fn mul_add(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
            add_pairs(sums, _mm256_madd_epi16(a, b))
        }

        fn narrow(self, low: __m256i, high: __m256i) -> __m256i {
            let mask = _mm256_set1_epi32(0xffff);
            _mm256_packus_epi32(_mm256_and_si256(low, mask), _mm256_and_si256(high, mask))
        }

        fn untangle(self, rows: &mut [__m256i]) -> () {
            let lanes = [rows[0], rows[1], rows[2], rows[3]];
            let even = [_mm256_unpacklo_epi64(lanes[0], lanes[1]), _mm256_unpacklo_epi64(lanes[2], lanes[3])];
            let odd = [_mm256_unpackhi_epi64(lanes[0], lanes[1]), _mm256_unpackhi_epi64(lanes[2], lanes[3])];
            rows[0] = _mm256_permute2x128_si256::<0x20>(even[0], even[1]);
            rows[1] = _mm256_permute2x128_si256::<0x20>(odd[0], odd[1]);
            rows[2] = _mm256_permute2x128_si256::<0x31>(even[0], even[1]);
            rows[3] = _mm256_permute2x128_si256::<0x31>(odd[0], odd[1]);
        }
    }
}

impl<const VAES: bool> Lanes for Avx2<VAES> {
    type Lane = __m256i;

    #[inline(always)]
    fn join(self, values: [u64; 2]) -> __m256i {
        cast([values, [0; 2]])
    }

    #[inline(always)]
    fn split(self, lane: __m256i) -> [u64; 2] {
        cast::<_, [[u64; 2]; 2]>(lane)[0]
    }

    intrinsics! {
        fn splat(self, value: u64) -> __m256i {
            _mm256_set1_epi64x(value as i64)
        }

        fn xor(self, a: __m256i, b: __m256i) -> __m256i {
            _mm256_xor_si256(a, b)
        }

        fn chi(self, a: __m256i, b: __m256i, c: __m256i) -> __m256i {
            _mm256_xor_si256(a, _mm256_andnot_si256(b, c))
        }

        // The compiler turns rotations by whole bytes into one shuffle.
        fn rotate_left(self, a: __m256i, bits: u32) -> __m256i {
            let left = _mm256_sllv_epi64(a, self.splat(bits.into()));
            let right = _mm256_srlv_epi64(a, self.splat((64 - bits).into()));
            _mm256_or_si256(left, right)
        }
    }
}

impl<const VAES: bool> BitSlices<__m256i> for Avx2<VAES> {
    intrinsics! {
        // A block holds the lane of two states. Zipping their bytes puts byte m of both in word m.
        fn slice(self, lanes: [__m256i; 8]) -> [__m256i; 8] {
            let zip: [u8; 16] = [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15];
            let mut zipped = lanes;
            for vector in &mut zipped {
                *vector = _mm256_shuffle_epi8(*vector, cast([zip; 2]));
            }
            self.transpose_bits(zipped)
        }

        fn unslice(self, slices: [__m256i; 8]) -> [__m256i; 8] {
            let unzip: [u8; 16] = [0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15];
            let mut lanes = self.transpose_bits(slices);
            for vector in &mut lanes {
                *vector = _mm256_shuffle_epi8(*vector, cast([unzip; 2]));
            }
            lanes
        }

        // The compiler makes this one shuffle that needs no table.
        fn rotate_words(self, slice: __m256i, places: u32) -> __m256i {
            let bytes: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
            let sources = cast::<_, u128>(bytes).rotate_left(16 * places);
            _mm256_shuffle_epi8(slice, cast([sources; 2]))
        }

        fn pin(self, slice: __m256i) -> __m256i {
            pin(slice)
        }
    }
}

impl<const VAES: bool> Avx2<VAES> {
    intrinsics! {
        // At each byte position, bit j of vector i changes places with bit i of vector j. The three
        // stages swap the off-diagonal squares of side 1, 2 and 4.
        fn transpose_bits(self, vectors: [__m256i; 8]) -> [__m256i; 8] {
            let mut x = vectors;
            unroll!(STAGE in [0 1 2] {
                const SIDE: usize = 1 << STAGE;
                let mask = _mm256_set1_epi8([0x55, 0x33, 0x0f][STAGE]);
                for i in 0..8 {
                    if i & SIDE == 0 {
                        let above = _mm256_srli_epi64::<{ SIDE as i32 }>(x[i]);
                        let swap = _mm256_and_si256(self.xor(above, x[i | SIDE]), mask);
                        x[i | SIDE] = self.xor(x[i | SIDE], swap);
                        x[i] = self.xor(x[i], _mm256_slli_epi64::<{ SIDE as i32 }>(swap));
                    }
                }
            });
            x
        }
    }
}

/// Two states in the room of four. Each lane is followed by a copy with its halves swapped, so that a
/// rotation takes two instructions in place of three.
#[derive(Clone, Copy)]
struct Doubled<const VAES: bool>(Avx2<VAES>);

impl<const VAES: bool> Lanes for Doubled<VAES> {
    type Lane = __m256i;
    const STATES: usize = 2;

    #[inline(always)]
    fn split(self, lane: __m256i) -> [u64; 2] {
        let [first, _, second, _] = cast(lane);
        [first, second]
    }

    #[inline(always)]
    fn xor(self, a: __m256i, b: __m256i) -> __m256i {
        self.0.xor(a, b)
    }

    #[inline(always)]
    fn chi(self, a: __m256i, b: __m256i, c: __m256i) -> __m256i {
        self.0.chi(a, b, c)
    }

    intrinsics! {
        fn splat(self, value: u64) -> __m256i {
            _mm256_shuffle_epi32::<0b00_01_01_00>(self.0.splat(value))
        }

        fn join(self, values: [u64; 2]) -> __m256i {
            _mm256_shuffle_epi32::<0b00_01_01_00>(cast([values[0], 0, values[1], 0]))
        }

        // After the shift, the low 32 bits of a lane and of its swapped copy are the two halves of the
        // result. The shuffle puts them in order, and makes the copy again.
        fn rotate_left(self, a: __m256i, bits: u32) -> __m256i {
            let halves = _mm256_srlv_epi64(a, self.0.splat(((64 - bits) % 32).into()));
            if bits > 32 {
                _mm256_shuffle_epi32::<0b00_10_10_00>(halves)
            } else {
                _mm256_shuffle_epi32::<0b10_00_00_10>(halves)
            }
        }
    }
}

/// One AES instruction on both blocks: at once with VAES, otherwise one after the other.
macro_rules! on_both_blocks {
    ($wide:ident, $narrow:ident, $state:ident, $key:ident) => {
        if VAES {
            $wide($state, $key)
        } else {
            let key = _mm256_castsi256_si128($key);
            let low = $narrow(_mm256_castsi256_si128($state), key);
            let high = $narrow(_mm256_extracti128_si256::<1>($state), key);
            _mm256_set_m128i(high, low)
        }
    };
}

impl<const VAES: bool> AesRounds<__m256i> for Avx2<VAES> {
    const SPLITS_VECTORS: bool = !VAES;

    intrinsics! {
        fn splat_block(self, block: &[u16; 8]) -> __m256i {
            _mm256_broadcastsi128_si256(cast(*block))
        }

        fn add_key(self, state: __m256i, key: __m256i) -> __m256i {
            _mm256_xor_si256(state, key)
        }

        fn round(self, state: __m256i, key: __m256i) -> __m256i {
            on_both_blocks!(aes_round, _mm_aesenc_si128, state, key)
        }

        fn last_round(self, state: __m256i, key: __m256i) -> __m256i {
            on_both_blocks!(aes_last_round, _mm_aesenclast_si128, state, key)
        }
    }
}
