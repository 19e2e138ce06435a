//! The discrete Gaussian with σ = 8/√(2π), by inversion at 192 bits.
//!
//! Each of 1024 uniform values is compared with all 51 thresholds. The values are bit-sliced, which
//! costs nothing as they are random, and are compared four bits at a time. Only the thresholds'
//! digits, which are public, choose an address.

use bytemuck::{cast_slice, cast_slice_mut};

use super::table::{LIMBS, THRESHOLDS};
use crate::arch::{Backend, dispatch};
use crate::primitives::bits::spread;
use crate::primitives::coins::Coins;
use crate::primitives::ntt::N;
use crate::secret::{Masks, Wiped};

pub(crate) type Noise = Wiped<i16>;

/// One bit of each of the 1024 samples.
type Plane = [u8; N / 8];
/// For one four-bit digit of the uniform values: entry d marks the samples in which it is d or more.
type AtLeast = [Plane; 17];

pub(crate) fn noise(backend: Backend, coins: &mut Coins) -> Noise {
    let mut noise = magnitudes(backend, |planes| coins.fill(planes));
    let (signs, masks): (Plane, _) = (coins.array(), Masks::new());
    dispatch!(backend, |_| for (x, sign) in noise.iter_mut().zip(spread::<N>(&signs)) {
        *x = masks.with_sign(*x, i16::from(sign) << 15);
    });
    noise
}

/// For each value, the number of thresholds that are not above it. `fill` gives the values' bit
/// planes, sixteen at a time, from the least significant.
pub(crate) fn magnitudes(backend: Backend, mut fill: impl FnMut(&mut [u8])) -> Noise {
    const SIZES: [usize; 3] = [16, 4 * 17, THRESHOLDS.len()];
    let mut memory = Wiped::<u8>::new(SIZES.iter().sum::<usize>() * size_of::<Plane>());
    let (bits, rest) = cast_slice_mut::<_, Plane>(&mut memory).split_at_mut(SIZES[0]);
    let (digits, reached) = rest.split_at_mut(SIZES[1]);
    reached.fill([0xff; N / 8]);
    for limb in 0..LIMBS {
        fill(cast_slice_mut(bits));
        dispatch!(backend, |_| compare_limb(
            limb,
            cast_slice(bits),
            cast_slice_mut(digits),
            reached
        ));
    }
    let mut magnitudes = Noise::new(N);
    dispatch!(backend, |_| count(reached, &mut magnitudes));
    magnitudes
}

/// `reached[t]` marks the samples that are at least threshold t, if only the limbs seen so far are
/// compared. This takes in one more limb: a digit above the threshold's decides for, one below
/// decides against, and an equal one leaves the answer of the lower digits.
#[inline(always)]
fn compare_limb(limb: usize, bits: &[[Plane; 4]], digits: &mut [AtLeast], reached: &mut [Plane]) {
    for (bits, at_least) in bits.iter().zip(&mut *digits) {
        // Entry 16 stays empty. Each higher bit doubles the table.
        at_least[0] = [0xff; N / 8];
        for (place, bit) in bits.iter().enumerate() {
            at_least[1 << place] = *bit;
            for d in 1..1 << place {
                let lower = at_least[d];
                for i in 0..N / 8 {
                    (at_least[d][i], at_least[d + (1 << place)][i]) =
                        (bit[i] | lower[i], bit[i] & lower[i]);
                }
            }
        }
    }
    for (threshold, reached) in THRESHOLDS.iter().zip(reached) {
        let mut so_far = *reached;
        for (place, at_least) in digits[..4].iter().enumerate() {
            let d = usize::from(threshold[limb] >> (4 * place) & 15);
            for i in 0..N / 8 {
                so_far[i] = at_least[d + 1][i] | at_least[d][i] & so_far[i];
            }
        }
        *reached = so_far;
    }
}

/// A sample reaches its first m thresholds, so bit b of m is the parity of every 2ᵇth of them.
#[inline(always)]
fn count(reached: &[Plane], magnitudes: &mut [i16]) {
    for b in 0..6 {
        let mut parity = [0; N / 8];
        for multiple in 1..=reached.len() >> b {
            parity.iter_mut().zip(&reached[(multiple << b) - 1]).for_each(|(p, r)| *p ^= r);
        }
        for (magnitude, bit) in magnitudes.iter_mut().zip(spread::<N>(&parity)) {
            *magnitude |= i16::from(bit) << b;
        }
    }
}
