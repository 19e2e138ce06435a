//! A piece of A times a band of the noise, from the right and from the left.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::merged::{MERGED, merge, separate};
use super::walk::{LONGEST_RUN, Walk};
use crate::arch::Simd;
use crate::schemes::frodo::matrix::{BAND, Matrix};
use crate::schemes::frodo::source::{Area, cut};
use crate::secret::Wiped;

/// Eight rows of the short factor.
#[derive(Clone, Copy)]
pub(super) struct Band<'a> {
    pub(super) matrix: &'a Matrix,
    pub(super) first_row: usize,
    /// The most steps that may be added up at once.
    pub(super) run: usize,
}

/// The `K` weights of each strip, for [`right`].
#[inline(always)]
pub(super) fn weights_of_strips<S: Simd, const K: usize>(cpu: S, s: Band<'_>) -> Wiped<u16> {
    let strips = s.matrix.columns.div_ceil(S::WORDS);
    let rows = s.matrix.window::<S::Words, BAND>(s.first_row, 0..strips);
    let mut weights = Wiped::new(strips * K * S::WORDS);
    let all = &mut cast_slice_mut(&mut weights).as_chunks_mut::<K>().0[..strips];
    for strip in 0..strips {
        let mut entries = [S::Words::zeroed(); BAND];
        for k in 0..BAND {
            entries[k] = rows[k][strip];
        }
        all[strip] = as_weights(cpu, entries);
    }
    weights
}

/// Adds what `area` contributes to each row of A·S, in runs of at most `run` steps.
#[inline(always)]
pub(super) fn right<S: Simd, const K: usize>(
    cpu: S,
    mut a: impl Walk<S>,
    area: &Area,
    (weights, run): (&[u16], usize),
    out: &mut [[u16; BAND]],
) {
    assert!(K == BAND || S::WIDE_SUMS);
    let weights = cast_slice(weights).as_chunks::<K>().0;
    for pair in area.pairs() {
        let mut sums = [[S::Words::zeroed(); BAND / 2]; 2];
        for run in cut(area.strips::<S::Words>(), run) {
            let [upper, lower] = a.multiply(cpu, pair, run.clone(), &weights[run]);
            // Only 16 bits of a sum matter, so two vectors of them fit in one.
            let (upper, lower) = (for_each_row(upper), for_each_row(lower));
            for k in 0..BAND / 2 {
                sums[0][k] = cpu.add(sums[0][k], cpu.narrow(upper[2 * k], upper[2 * k + 1]));
                sums[1][k] = cpu.add(sums[1][k], cpu.narrow(lower[2 * k], lower[2 * k + 1]));
            }
        }
        for (row, sums) in out[2 * pair..][..2].iter_mut().zip(sums) {
            let totals = totals(cpu, sums);
            for k in 0..BAND {
                row[k] = row[k].wrapping_add(totals[k]);
            }
        }
    }
}

/// Memory for [`left`], in which each of a run's weights fills a vector.
#[inline(always)]
pub(super) fn room_for_weights<S: Simd>(_: S) -> Wiped<u16> {
    Wiped::new(LONGEST_RUN * BAND * S::WORDS)
}

/// Adds what `area` contributes to the same rows of S′·A as `s` has of S′.
#[inline(always)]
pub(super) fn left<S: Simd, const K: usize>(
    cpu: S,
    (s, room): (Band<'_>, &mut [u16]),
    mut a: impl Walk<S>,
    area: &Area,
    product: &mut Matrix,
) {
    assert!(K == BAND || S::WIDE_SUMS);
    let strips = area.strips::<S::Words>();
    let out = product.window_mut::<S::Words, BAND>(s.first_row, strips.clone());
    let room = cast_slice_mut(room).as_chunks_mut::<K>().0;
    for run in cut(area.pairs(), s.run.min(LONGEST_RUN)) {
        // Every column of a pair of rows meets the same two entries of a row of S′.
        let rows = s.matrix.window::<[u16; 2], BAND>(s.first_row, run.clone());
        let weights = &mut room[..run.len()];
        for step in 0..run.len() {
            let mut entries = [S::Words::zeroed(); BAND];
            for k in 0..BAND {
                entries[k] = cpu.splat_pair(&rows[k][step]);
            }
            weights[step] = as_weights(cpu, entries);
        }
        for i in 0..strips.len() {
            let [low, high] = a.multiply(cpu, strips.start + i, run.clone(), weights);
            let (low, high) = (for_each_row(low), for_each_row(high));
            for k in 0..BAND {
                out[k][i] = cpu.add(out[k][i], cpu.narrow(low[k], high[k]));
            }
        }
    }
}

/// The `K` weights for a vector from each row of a band: the eight themselves, or six merged ones.
#[inline(always)]
fn as_weights<S: Simd, const K: usize>(cpu: S, entries: [S::Words; BAND]) -> [S::Words; K] {
    *merge(cpu, entries).first_chunk().or(entries.first_chunk()).expect("K is six or eight")
}

/// The sums for the eight rows of a band, from those for its `K` weights.
#[inline(always)]
fn for_each_row<V: bytemuck::Pod, const K: usize>(sums: [V; K]) -> [V; BAND] {
    match sums.first_chunk() {
        Some(plain) => *plain,
        None => separate(*sums.first_chunk::<MERGED>().expect("K is six or eight")),
    }
}

/// The totals of eight sets of addends. `x[i]` has sets 2i and 2i + 1, as `narrow` leaves them.
#[inline(always)]
fn totals<S: Simd>(cpu: S, x: [S::Words; BAND / 2]) -> [u16; BAND] {
    /// Halves the addends of two vectors: those of `a` end in the even words, and of `b` in the odd.
    #[inline(always)]
    fn fold<S: Simd>(cpu: S, a: S::Words, b: S::Words) -> S::Words {
        let [low, high] = cpu.zip(a, b);
        cpu.add(low, high)
    }
    let ([x04, x15], [x26, x37]) = (cpu.zip(x[0], x[2]), cpu.zip(x[1], x[3]));
    cpu.add_blocks(fold(cpu, fold(cpu, x04, x26), fold(cpu, x15, x37)))
}
