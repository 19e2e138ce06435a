//! Four inner products with noise, for the price of three.
//!
//! Noise fills few of a word's bits, and a pair of words has room for a sum of 32. So a row `a` is
//! multiplied by s₀ + 2⁷s₁, s₁ + 2⁷s₂ and s₂ + 2¹¹s₃. With xᵢ for a·sᵢ, that gives
//!
//! y₀ = x₀ + 2⁷x₁, y₁ = x₁ + 2⁷x₂ and y₂ = x₂ + 2¹¹x₃, modulo 2³².
//!
//! Then y₀ − 2⁷y₁ + 2¹⁴y₂ is x₀ modulo 2²⁵, which is all of it while |xᵢ| < 2²⁴. The others follow
//! in turn. [`most_terms`] keeps that bound for every `a`, so the result is always exact.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::arch::{Simd, unroll};
use crate::schemes::frodo::matrix::BAND;

/// The rows that stand for a band of noise.
pub(crate) const MERGED: usize = 6;
/// Larger noise would overflow s₂ + 2¹¹s₃.
pub(crate) const LARGEST_NOISE: u16 = 15;
const SHIFTS: [u32; 3] = [7, 7, 11];

/// How many terms a sum may have, for noise of up to `largest`, which is public. An entry of `a` is
/// up to 2¹⁵, so the terms times `largest` must stay under 2⁹.
pub(crate) fn most_terms(largest: u16) -> usize {
    ((1 << 9) - 1) / usize::from(largest)
}

/// The weights that stand for a vector from each of eight rows of noise.
#[inline(always)]
pub(crate) fn merge<S: Simd>(cpu: S, s: [S::Words; BAND]) -> [S::Words; MERGED] {
    let mut merged = [s[0]; MERGED];
    unroll!(FOUR in [0 1] {
        for k in 0..3 {
            let above = cpu.mul(s[4 * FOUR + k + 1], cpu.splat_pair(&[1 << SHIFTS[k]; 2]));
            merged[3 * FOUR + k] = cpu.add(s[4 * FOUR + k], above);
        }
    });
    merged
}

/// The sums for the eight rows of noise, right in their low words, from those for the merged rows.
#[inline(always)]
pub(crate) fn separate<V: Pod>(sums: [V; MERGED]) -> [V; BAND] {
    let len = size_of::<V>() / 4;
    let mut separate = [V::zeroed(); BAND];
    unroll!(FOUR in [0 1] {
        let y = cast_slice::<_, i32>(&sums[3 * FOUR..][..3]);
        let x = cast_slice_mut::<_, i32>(&mut separate[4 * FOUR..][..4]);
        for i in 0..len {
            let x0 = y[i].wrapping_sub(y[len + i].wrapping_sub(y[2 * len + i] << 7) << 7);
            x[i] = x0 << 7 >> 7; // Its sign is in bit 24.
            for k in 0..3 {
                x[(k + 1) * len + i] = y[k * len + i].wrapping_sub(x[k * len + i]) >> SHIFTS[k];
            }
        }
    });
    separate
}
