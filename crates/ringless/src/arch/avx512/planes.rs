//! The instructions for Keccak with a plane in each register.

use core::arch::{asm, x86_64::*};

use bytemuck::cast;

use super::logic::{CHI, XOR3};
use crate::arch::macros::{in_place, intrinsics};
use crate::arch::simd::Planes;

/// A Keccak plane, in the first five lanes of a vector. The other three are never read. Only a back end
/// that has AVX-512 makes this token.
#[derive(Clone, Copy)]
pub(super) struct FiveLanes(pub(super) ());

in_place!(pin, "avx512f", zmm_reg, __m512i, "/* {0} */");

impl Planes for FiveLanes {
    type Plane = __m512i;
    type Mask = __mmask16;

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m512i {
        // SAFETY: the token proves the instruction, which reads only the lanes in its mask.
        unsafe { _mm512_maskz_loadu_epi64(lanes_within(bytes), bytes.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, plane: __m512i, bytes: &mut [u8]) {
        let lanes = lanes_within(bytes);
        // SAFETY: the token proves the instruction, which writes only the lanes in its mask.
        unsafe { _mm512_mask_storeu_epi64(bytes.as_mut_ptr().cast(), lanes, plane) }
    }

    intrinsics! {
        fn xor(self, a: __m512i, b: __m512i) -> __m512i {
            _mm512_xor_si512(a, b)
        }

        fn xor3(self, a: __m512i, b: __m512i, c: __m512i) -> __m512i {
            pin(_mm512_ternarylogic_epi64::<XOR3>(a, b, c))
        }

        fn chi(self, a: __m512i, b: __m512i, c: __m512i) -> __m512i {
            pin(_mm512_ternarylogic_epi64::<CHI>(a, b, c))
        }

        fn mask(self, lanes: u8) -> __mmask16 {
            opaque_mask(lanes)
        }

        fn blend(self, a: __m512i, b: __m512i, from_b: __mmask16) -> __m512i {
            blend(a, b, from_b)
        }

        fn turn(self, a: __m512i, places: usize) -> __m512i {
            let from = |x: usize| [0, 1, 2, 3, 4, 0, 1, 2, 3][x + places];
            let order = _mm512_setr_epi64(from(0), from(1), from(2), from(3), from(4), 0, 0, 0);
            if places == 0 { a } else { pin(_mm512_permutexvar_epi64(order, a)) }
        }

        fn rotate_each(self, a: __m512i, bits: &[u64; 8]) -> __m512i {
            pin(_mm512_rolv_epi64(a, cast(*bits)))
        }
    }
}

/// The compiler would make a constant mask again for each use, which takes a vector pipe.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque_mask(lanes: u8) -> __mmask16 {
    let mask;
    // SAFETY: the instruction is enabled, and touches only its operands.
    unsafe {
        asm!("kmovw {}, {:e}", out(kreg) mask, in(reg) u32::from(lanes), options(pure, nomem, nostack, preserves_flags))
    };
    mask
}

/// The compiler would merge blends into slower shuffles.
#[inline]
#[target_feature(enable = "avx512f")]
fn blend(a: __m512i, b: __m512i, mask: __mmask16) -> __m512i {
    let blended;
    // SAFETY: the instruction is enabled, and touches only its operands.
    unsafe {
        asm!("vpblendmq {} {{{}}}, {}, {}", lateout(zmm_reg) blended, in(kreg) mask, in(zmm_reg) a, in(zmm_reg) b, options(nomem, nostack, preserves_flags))
    };
    blended
}

/// A bit for each of a plane's lanes that lies wholly within `bytes`.
#[inline(always)]
fn lanes_within(bytes: &[u8]) -> __mmask8 {
    (1 << (bytes.len() / 8).min(5)) - 1
}
