//! AVX2 with BMI and AES-NI (Haswell, Zen), and with VAES (Alder Lake, Zen 3).

use core::arch::{asm, x86_64::*};

use bytemuck::cast;

use super::{AesRounds, Lanes, Simd, enter, intrinsics, portable::Portable};

cpufeatures::new!(has_avx2, "avx2", "aes", "bmi1", "bmi2");
cpufeatures::new!(has_vaes, "vaes");

#[derive(Clone, Copy)]
pub(crate) struct Avx2<const VAES: bool>(());

impl<const VAES: bool> Avx2<VAES> {
    pub(super) fn detect() -> Option<Self> {
        (has_avx2::get() && (!VAES || has_vaes::get())).then_some(Self(()))
    }

    /// Returns `vector`, but keeps the compiler from moving or regrouping the work that made it.
    /// Left alone, it turns chains of additions into trees, and spills the accumulators.
    #[inline(always)]
    pub(crate) fn in_order(self, vector: __m256i) -> __m256i {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn barrier(mut vector: __m256i) -> __m256i {
            // SAFETY: the template is a comment.
            unsafe {
                asm!("/* {} */", inout(ymm_reg) vector, options(nomem, nostack, preserves_flags))
            };
            vector
        }
        // SAFETY: the token proves AVX2.
        unsafe { barrier(vector) }
    }
}

impl<const VAES: bool> Simd for Avx2<VAES> {
    type Words = __m256i;
    const REGISTERS: usize = 16;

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
    }

    /// With `rorx` and `andn`, integer registers beat vectors that cannot rotate.
    fn lanes_for_one(self) -> impl Lanes {
        Portable
    }

    fn lanes_for_two(self) -> Option<impl Lanes> {
        Some(self)
    }

    fn aes(self) -> Option<impl AesRounds<__m256i>> {
        Some(self)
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

        fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)]
        }

        // A pair holds its sum in its low word.
        fn mul_add(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
            self.in_order(_mm256_add_epi32(sums, _mm256_madd_epi16(a, b)))
        }

        fn narrow(self, low: __m256i, high: __m256i) -> __m256i {
            let mask = _mm256_set1_epi32(0xffff);
            _mm256_packus_epi32(_mm256_and_si256(low, mask), _mm256_and_si256(high, mask))
        }

        fn untangle(self, lanes: &[__m256i], rows: &mut [__m256i]) -> () {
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
    const STREAMS: usize = if VAES { 8 } else { 4 };

    intrinsics! {
        fn splat_block(self, block: &[u16; 8]) -> __m256i {
            _mm256_broadcastsi128_si256(cast(*block))
        }

        fn add_key(self, state: __m256i, key: __m256i) -> __m256i {
            _mm256_xor_si256(state, key)
        }

        fn round(self, state: __m256i, key: __m256i) -> __m256i {
            on_both_blocks!(_mm256_aesenc_epi128, _mm_aesenc_si128, state, key)
        }

        fn last_round(self, state: __m256i, key: __m256i) -> __m256i {
            on_both_blocks!(_mm256_aesenclast_epi128, _mm_aesenclast_si128, state, key)
        }
    }
}
