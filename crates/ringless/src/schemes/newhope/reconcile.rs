//! Reconciliation in the lattice D̃4: key bit i comes from coefficients i, i + 256, i + 512 and
//! i + 768, which are in 0..q and secret.
//!
//! This follows the authors' code, which differs from their papers: Rec gives 1 near the origin.

use super::{Q, quotient};
use crate::arch::{Backend, dispatch};
use crate::primitives::bits::{gather, spread};
use crate::primitives::ntt::N;

const BITS: usize = N / 4;

/// HelpRec: two bits for each coefficient. A bit of `dither` adds ½ to each of its four, to remove
/// the bias of an odd q.
pub(crate) fn help(backend: Backend, v: &[i16], dither: &[u8; 32]) -> [u8; N] {
    let v = &v[..N];
    let mut hints = [0; N];
    dispatch!(backend, |_| {
        let coins: [u8; BITS] = spread(dither);
        for i in 0..BITS {
            // z/q is the point in D̃4's coordinates. Round to Z⁴ and to Z⁴ + ½, and keep the nearer.
            let (mut nearest, mut floor, mut distance) = ([0; 4], [0; 4], 0);
            for j in 0..4 {
                let z = 4 * v[i + BITS * j] as u16 + 2 * u16::from(coins[i]);
                (nearest[j], floor[j]) = (quotient(z + Q as u16 / 2), quotient(z));
                distance += (z.wrapping_sub(Q as u16 * nearest[j]) as i16).abs();
            }
            let far = ((Q - 1 - distance) >> 15) as u16;
            let pick = |j: usize| nearest[j] ^ (far & (nearest[j] ^ floor[j]));
            for j in 0..3 {
                hints[i + BITS * j] = (pick(j).wrapping_sub(pick(3)) & 3) as u8;
            }
            hints[i + BITS * 3] = (((far & 1) + 2 * pick(3)) & 3) as u8;
        }
    });
    hints
}

/// Rec: the 256 bits of ν.
pub(crate) fn reconcile(backend: Backend, x: &[i16], hints: &[u8; N]) -> [u8; 32] {
    const Q32: i32 = Q as i32;
    let x = &x[..N];
    dispatch!(backend, |_| {
        let mut bits = [0u8; BITS];
        for i in 0..BITS {
            let (last, mut from_antipode) = (hints[i + BITS * 3], 0);
            for j in 0..4 {
                let steps = if j == 3 { last } else { (2 * hints[i + BITS * j] + last) & 7 };
                // t is in −8q..8q, so its distance from a multiple of 8q is 4q − ||t| − 4q|.
                let t = 8 * i32::from(x[i + BITS * j]) - Q32 * i32::from(steps);
                from_antipode += (t.abs() - 4 * Q32).abs();
            }
            bits[i] = ((8 * Q32 - from_antipode) >> 31 & 1) as u8;
        }
        gather(&bits)
    })
}
