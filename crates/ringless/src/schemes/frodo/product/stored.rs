//! Walks through a tile that is in memory.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::walk::Walk;
use crate::arch::{Simd, unroll};
use crate::primitives::keccak::Squeezer;
use crate::schemes::frodo::source::{Tile, Vectors};

pub(super) struct Along<'a, V>(Vectors<'a, V>);

#[inline(always)]
pub(super) fn along<'a, V: Pod>(tile: &Tile<'a>) -> Along<'a, V> {
    Along(tile.vectors())
}

pub(super) struct Down<'a, 's, V> {
    a: Vectors<'a, V>,
    spare: &'a mut Squeezer<'s>,
}

/// The squeezer is advanced on the way.
#[inline(always)]
pub(super) fn down<'a, 's, V: Pod>(
    tile: &Tile<'a>,
    spare: &'a mut Squeezer<'s>,
) -> Down<'a, 's, V> {
    Down { a: tile.vectors(), spare }
}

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

impl<S: Simd> Walk<S> for Down<'_, '_, S::Words> {
    #[inline(always)]
    fn multiply<const K: usize>(
        &mut self,
        cpu: S,
        strip: usize,
        pairs: Range<usize>,
        weights: &[[S::Words; K]],
    ) -> [[S::Words; K]; 2] {
        let (a, down) = (self.a.starting_at(2 * pairs.start, strip), self.a.down);
        accumulate(
            cpu,
            weights,
            #[inline(always)]
            |step| {
                // Once for each 128 entries, which is about what it takes to squeeze all of E′.
                if S::SPARE_INTEGER_PIPES && step % (64 / S::WORDS) == 0 {
                    self.spare.advance();
                }
                cpu.zip(a[2 * step * down], a[(2 * step + 1) * down])
            },
        )
    }
}

/// Multiplies each step's two vectors by its weights. Where the registers hold all the sums, each
/// weight is loaded once for both vectors. Otherwise there is a pass for each.
#[inline(always)]
fn accumulate<S: Simd, const K: usize>(
    cpu: S,
    weights: &[[S::Words; K]],
    mut vectors: impl FnMut(usize) -> [S::Words; 2],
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
