//! Walks through a tile that is in memory.

use core::ops::Range;

use bytemuck::Zeroable;

use super::walk::Walk;
use crate::arch::Simd;
use crate::primitives::chain::Background;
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
        background: &mut impl Background,
    ) -> [[S::Words; K]; 2] {
        let Vectors { down, right, .. } = self.0;
        let a = self.0.starting_at(2 * pair, strips.start);
        accumulate(
            cpu,
            weights.len(),
            background,
            #[inline(always)]
            |step, k| weights[step][k],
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
        background: &mut impl Background,
    ) -> [[S::Words; K]; 2] {
        let (a, down) = (self.0.starting_at(2 * pairs.start, strip), self.0.down);
        accumulate(
            cpu,
            weights.len(),
            background,
            #[inline(always)]
            |step, k| weights[step][k],
            #[inline(always)]
            |step| {
                let (upper, lower) = (&a[2 * step * down], &a[(2 * step + 1) * down]);
                // A run crosses more rows of a kept A than the processor can follow by itself.
                cpu.prefetch_after(upper);
                cpu.prefetch_after(lower);
                cpu.zip(*upper, *lower)
            },
        )
    }
}

/// Multiplies each step's two vectors by its weights. Where the registers hold all the sums, each
/// weight is loaded once for both vectors. Otherwise there is a pass for each.
#[inline(always)]
pub(super) fn accumulate<S: Simd, const K: usize>(
    cpu: S,
    steps: usize,
    background: &mut impl Background,
    weight: impl Fn(usize, usize) -> S::Words,
    vectors: impl Fn(usize) -> [S::Words; 2],
) -> [[S::Words; K]; 2] {
    let mut first_sums = [S::Words::zeroed(); K];
    let mut second_sums = first_sums;
    let one_pass = const { 2 * K + 4 <= S::REGISTERS };
    for step in 0..steps {
        let [first, second] = vectors(step);
        for k in 0..K {
            let weight = weight(step, k);
            first_sums[k] = cpu.mul_add(first_sums[k], first, weight);
            if one_pass {
                second_sums[k] = cpu.mul_add(second_sums[k], second, weight);
            }
        }
        // Four steps take about as long as a round of Keccak.
        if step % 4 == 1 {
            background.step();
        }
    }
    if one_pass {
        return [first_sums, second_sums];
    }
    // Sends the first sums to memory, so that the second pass has the registers.
    let first_sums = core::hint::black_box(first_sums);
    for step in 0..steps {
        let [_, second] = vectors(step);
        for k in 0..K {
            second_sums[k] = cpu.mul_add(second_sums[k], second, weight(step, k));
        }
    }
    [first_sums, second_sums]
}
