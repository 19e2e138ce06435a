//! Four inner products with noise, for the price of three.
//!
//! Noise fills few of a word's bits, and a pair of words has room for a sum of 32. So a row `a` is
//! multiplied by s₀ + 2⁷s₁, s₁ + 2⁷s₂ and s₂ + 2¹¹s₃. With xᵢ for a·sᵢ, that gives
//!
//! y₀ = x₀ + 2⁷x₁, y₁ = x₁ + 2⁷x₂ and y₂ = x₂ + 2¹¹x₃, modulo 2³².
//!
//! Then y₀ − 2⁷y₁ + 2¹⁴y₂ is x₀ modulo 2²⁵, which is all of it while |xᵢ| < 2²⁴. The others follow
//! in turn. [`most_terms`] keeps that bound for every `a`, so the result is always exact.

use core::arch::x86_64::__m256i as Vector;

use bytemuck::cast;

use super::matrix::BAND;

/// The rows that stand for a band of noise.
pub(crate) const MERGED: usize = 6;
/// Larger noise would overflow s₂ + 2¹¹s₃.
pub(crate) const LARGEST_NOISE: u16 = 15;
const SHIFTS: [u32; 3] = [7, 7, 11];

/// How many terms a sum may have, for noise of up to `largest`: an entry of `a` is up to 2¹⁵.
#[inline(always)]
pub(crate) fn most_terms(largest: u16) -> usize {
    let mut terms = 0;
    while (terms + 1) * usize::from(largest) < 1 << (24 - 15) {
        terms += 1; // Division instructions are banned, even on public values.
    }
    terms
}

#[inline(always)]
pub(crate) fn merge(noise: [Vector; BAND]) -> [Vector; MERGED] {
    let noise: [[[u16; 16]; 4]; 2] = cast(noise);
    let mut merged = [[[0; 16]; 3]; 2];
    for (s, merged) in noise.iter().zip(&mut merged) {
        for k in 0..3 {
            for i in 0..16 {
                merged[k][i] = s[k][i].wrapping_add(s[k + 1][i] << SHIFTS[k]);
            }
        }
    }
    cast(merged)
}

/// The sums for each row of noise, right in their low words.
#[inline(always)]
pub(crate) fn separate(sums: [Vector; MERGED]) -> [Vector; BAND] {
    let sums: [[[i32; 8]; 3]; 2] = cast(sums);
    let mut separate = [[[0; 8]; 4]; 2];
    for (y, x) in sums.iter().zip(&mut separate) {
        for i in 0..8 {
            let x0 = y[0][i].wrapping_sub(y[1][i].wrapping_sub(y[2][i] << 7) << 7);
            x[0][i] = x0 << 7 >> 7;
            for k in 0..3 {
                x[k + 1][i] = y[k][i].wrapping_sub(x[k][i]) >> SHIFTS[k];
            }
        }
    }
    cast(separate)
}
