//! Reconciliation in the lattice D̃4: key bit i comes from coefficients i, i + 256, i + 512 and
//! i + 768, which are in 0..q and secret.
//! Nothing overflows, but sums wrap so that a build with overflow checks does not branch on them.
//!
//! This follows the authors' code, which differs from their papers: Rec gives 1 near the origin.

use super::field::{Q, quotient};
use crate::arch::{Backend, dispatch};
use crate::primitives::bits::{gather, spread};
use crate::primitives::ntt::N;
use crate::secret::Masks;

const BITS: usize = N / 4;

/// HelpRec: two bits for each coefficient. A bit of `dither` adds ½ to each of its four, to remove
/// the bias of an odd q.
pub(crate) fn help(backend: Backend, v: &[i16], dither: &[u8; 32]) -> [u8; N] {
    let v = &v[..N];
    let mut hints = [0; N];
    dispatch!(backend, |_| {
        let (coins, masks): ([u8; BITS], _) = (spread(dither), Masks::new());
        for i in 0..BITS {
            // z/q is the point in D̃4's coordinates. Round to Z⁴ and to Z⁴ + ½, and keep the nearer.
            let (mut nearest, mut floor, mut distance) = ([0; 4], [0; 4], 0);
            for j in 0..4 {
                let z = ((v[i + BITS * j] as u16) << 2).wrapping_add(2 * u16::from(coins[i]));
                (nearest[j], floor[j]) = (quotient(z.wrapping_add(Q as u16 / 2)), quotient(z));
                let error = z.wrapping_sub(nearest[j].wrapping_mul(Q as u16)) as i16;
                distance = masks.abs(error).wrapping_add(distance);
            }
            let far = masks.negative((Q - 1).wrapping_sub(distance)) as u16;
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
        let (mut bits, masks) = ([0u8; BITS], Masks::new());
        for i in 0..BITS {
            let (last, mut from_antipode) = (hints[i + BITS * 3], 0);
            for j in 0..4 {
                let steps =
                    if j == 3 { last } else { (hints[i + BITS * j] << 1).wrapping_add(last) & 7 };
                // t is in −8q..8q, so its distance from a multiple of 8q is 4q − ||t| − 4q|.
                let t = 8 * i32::from(x[i + BITS * j]) - Q32 * i32::from(steps);
                from_antipode =
                    masks.abs(masks.abs(t).wrapping_sub(4 * Q32)).wrapping_add(from_antipode);
            }
            bits[i] = (masks.negative((8 * Q32).wrapping_sub(from_antipode)) & 1) as u8;
        }
        gather(&bits)
    })
}
