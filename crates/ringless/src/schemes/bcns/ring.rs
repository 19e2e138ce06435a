//! Exact products modulo 2³² − 1.
//!
//! One factor is always noise, so over the integers a coefficient of the product is below
//! 1024·51·2³¹ < 2⁴⁷. It is recovered from its residues modulo two primes near 2²⁶.

use crate::arch::{Backend, dispatch};
use crate::primitives::ntt::{N, Ring, power};
use crate::secret::Wiped;

pub(super) const Q: i64 = u32::MAX as i64;
const P0: i64 = 67_104_769;
const P1: i64 = 67_090_433;
static RINGS: [Ring<i32>; 2] = [Ring::<i32>::new(P0, 195_478), Ring::<i32>::new(P1, 3_739)];
const P0_INVERSE: i32 = Ring::<i32>::constant(power(P0, P1 - 2, P1), P1);

/// A polynomial's transform modulo each prime.
pub(crate) struct Transformed([Wiped<i32>; 2]);

impl Transformed {
    /// From little-endian words. 0xFFFFFFFF is a second form of zero, which honest peers do send.
    pub(crate) fn from_bytes(backend: Backend, bytes: &[u8]) -> Self {
        Self(RINGS.each_ref().map(|ring| {
            let (mut poly, prime) = (Wiped::new(N), ring.prime);
            dispatch!(backend, |_| for (x, word) in poly.iter_mut().zip(bytes.as_chunks().0) {
                // A word of 2³¹ or more stands for itself less q, which is one more than as an i32.
                let word = i32::from_le_bytes(*word);
                *x = prime.reduce(word - (word >> 31));
            });
            ring.forward(backend, &mut poly);
            poly
        }))
    }

    pub(super) fn from_noise(backend: Backend, noise: &[i16]) -> Self {
        Self(RINGS.each_ref().map(|ring| {
            let mut poly = Wiped::new(N);
            poly.iter_mut().zip(noise).for_each(|(x, &sample)| *x = sample.into());
            ring.forward_scaled(backend, &mut poly);
            poly
        }))
    }

    /// self·s + e in 0..q, where `s` came from noise.
    pub(super) fn times_plus(&self, backend: Backend, s: &Self, e: &[i16]) -> Wiped<u32> {
        let [x0, x1] = [0, 1].map(|i| {
            let mut x = Wiped::new(N);
            x.copy_from_slice(&self.0[i]);
            RINGS[i].product(backend, &mut x, &s.0[i]);
            x
        });
        let mut out = Wiped::new(N);
        dispatch!(backend, |_| {
            let (out, x0, x1, e) = (&mut out[..N], &x0[..N], &x1[..N], &e[..N]);
            for i in 0..N {
                // The true multiple is below 2²², and `mul` has no other residue that near zero.
                let multiple = RINGS[1].prime.mul(x1[i].wrapping_sub(x0[i]), P0_INVERSE);
                out[i] =
                    reduce(i64::from(x0[i].wrapping_add(e[i].into())) + P0 * i64::from(multiple));
            }
        });
        out
    }
}

/// x mod q, for |x| < 2⁴⁸.
#[inline(always)]
fn reduce(x: i64) -> u32 {
    // 2³² is 1, and folding a positive number gives a value in 1..=q.
    let fold = |x: u64| (x >> 32) + (x & Q as u64);
    fold(fold(x.wrapping_add(1 + (Q << 17)) as u64)).wrapping_sub(1) as u32
}
