//! Walks through a tile that is in memory.

use core::ops::Range;

use bytemuck::Zeroable;

use super::walk::Walk;
use crate::arch::{Simd, unroll};
use crate::schemes::frodo::source::Vectors;

pub(super) struct Along<'a, V>(pub(super) Vectors<'a, V>);
pub(super) struct Down<'a, V>(pub(super) Vectors<'a, V>);

impl<S: Simd> Walk<S> for Along<'_, S::Words> {
    #[inline(always)]
    fn multiply<const K: usize>(
        &mut self,
        cpu: S,
        pair: usize,
        strips: Range<usize>,
        weights: &[[S::Words; K]],
    ) -> [[S::Words; K]; 2] {
        let Vectors { down, right, .. } = self.0;
        let a = self.0.starting_at(2 * pair, strips.start);
        accumulate(
            cpu,
            weights,
            #[inline(always)]
            |step| [a[step * right], a[step * right + down]],
        )
    }
}

impl<S: Simd> Walk<S> for Down<'_, S::Words> {
    #[inline(always)]
    fn multiply<const K: usize>(
        &mut self,
        cpu: S,
        strip: usize,
        pairs: Range<usize>,
        weights: &[[S::Words; K]],
    ) -> [[S::Words; K]; 2] {
        let (a, down) = (self.0.starting_at(2 * pairs.start, strip), self.0.down);
        accumulate(
            cpu,
            weights,
            #[inline(always)]
            |step| cpu.zip(a[2 * step * down], a[(2 * step + 1) * down]),
        )
    }
}

/// Multiplies each step's two vectors by its weights. Where the registers hold all the sums, each
/// weight is loaded once for both vectors. Otherwise there is a pass for each.
#[inline(always)]
fn accumulate<S: Simd, const K: usize>(
    cpu: S,
    weights: &[[S::Words; K]],
    vectors: impl Fn(usize) -> [S::Words; 2],
) -> [[S::Words; K]; 2] {
    let one_pass = const { 2 * K + 4 <= S::REGISTERS };
    let mut sums = [[S::Words::zeroed(); K]; 2];
    unroll!(PASS in [0 1] {
        if PASS == 0 || !one_pass {
            for (step, weights) in weights.iter().enumerate() {
                let vectors = vectors(step);
                for k in 0..K {
                    sums[PASS][k] = cpu.mul_add(sums[PASS][k], vectors[PASS], weights[k]);
                    if one_pass {
                        sums[1][k] = cpu.mul_add(sums[1][k], vectors[1], weights[k]);
                    }
                }
            }
        }
    });
    sums
}
