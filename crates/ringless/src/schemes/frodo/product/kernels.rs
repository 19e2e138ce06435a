//! A piece of A times a band of the noise, from the right and from the left.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::merged::{MERGED, merge, separate};
use super::stored::accumulate;
use super::walk::{LONGEST_RUN, Walk};
use crate::arch::Simd;
use crate::primitives::chain::Background;
use crate::schemes::frodo::matrix::{BAND, Matrix};
use crate::schemes::frodo::source::{Area, cut};
use crate::secret::Wiped;

/// Eight rows of `s`.
#[derive(Clone, Copy)]
pub(super) struct Band<'a> {
    pub(super) matrix: &'a Matrix,
    pub(super) first_row: usize,
    /// The most steps that may be added up at once.
    pub(super) most_steps: usize,
}

/// The `K` weights of each strip, for [`right`].
#[inline(always)]
pub(super) fn weights_of_strips<S: Simd, const K: usize>(cpu: S, s: Band<'_>) -> Wiped<u16> {
    let strips = s.matrix.columns.div_ceil(S::WORDS);
    let rows = s.matrix.window::<S::Words, BAND>(s.first_row, 0..strips);
    let mut weights = Wiped::new(strips * K * S::WORDS);
    let all = &mut cast_slice_mut(&mut weights).as_chunks_mut::<K>().0[..strips];
    for strip in 0..strips {
        all[strip] = as_weights(cpu, column(&rows, strip));
    }
    weights
}

/// Adds what `area` contributes to each row of A·S, in runs of at most `most_steps`.
#[inline(always)]
pub(super) fn right<S: Simd, const K: usize>(
    cpu: S,
    mut a: impl Walk<S>,
    area: &Area,
    (weights, most_steps): (&[u16], usize),
    out: &mut [[u16; BAND]],
    background: &mut impl Background,
) {
    assert!(K == BAND || S::WIDE_SUMS);
    let weights = cast_slice(weights).as_chunks::<K>().0;
    for pair in area.pairs() {
        let mut sums = [[S::Words::zeroed(); BAND / 2]; 2];
        for run in cut(area.strips::<S::Words>(), most_steps) {
            let [upper, lower] = a.multiply(cpu, pair, run.clone(), &weights[run], background);
            let (upper, lower) =
                (narrow_pairs(cpu, sums_by_row(upper)), narrow_pairs(cpu, sums_by_row(lower)));
            for k in 0..BAND / 2 {
                sums[0][k] = cpu.add(sums[0][k], upper[k]);
                sums[1][k] = cpu.add(sums[1][k], lower[k]);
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

/// [`right`] for a matrix of a few rows, which would not repay laying out the weights.
#[inline(always)]
pub(super) fn right_of_few_rows<S: Simd>(cpu: S, a: &Matrix, s: Band<'_>, out: &mut [[u16; BAND]]) {
    let strips = a.columns.div_ceil(S::WORDS);
    let s = s.matrix.window::<S::Words, BAND>(s.first_row, 0..strips);
    for pair in 0..a.rows.div_ceil(2) {
        let rows = a.window::<S::Words, 2>(2 * pair, 0..strips);
        let [upper, lower] = accumulate::<S, BAND>(
            cpu,
            strips,
            &mut (),
            #[inline(always)]
            |strip, k| s[k][strip],
            #[inline(always)]
            |strip| column(&rows, strip),
        );
        out[2 * pair] = totals(cpu, narrow_pairs(cpu, upper));
        out[2 * pair + 1] = totals(cpu, narrow_pairs(cpu, lower));
    }
}

/// Memory for [`left`], in which each of a run's weights fills a vector.
#[inline(always)]
pub(super) fn room_for_weights<S: Simd, const K: usize>(_: S, s: Band<'_>) -> Wiped<u16> {
    Wiped::new(s.most_steps.min(LONGEST_RUN) * K * S::WORDS)
}

/// Adds what `area` contributes to the same rows of S′·A as `s` has of S′.
#[inline(always)]
pub(super) fn left<S: Simd, const K: usize>(
    cpu: S,
    (s, room): (Band<'_>, &mut [u16]),
    mut a: impl Walk<S>,
    area: &Area,
    product: &mut Matrix,
    background: &mut impl Background,
) {
    assert!(K == BAND || S::WIDE_SUMS);
    let strips = area.strips::<S::Words>();
    let out = product.window_mut::<S::Words, BAND>(s.first_row, strips.clone());
    let room = cast_slice_mut(room).as_chunks_mut::<K>().0;
    for run in cut(area.pairs(), s.most_steps.min(LONGEST_RUN)) {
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
            let [low, high] = a.multiply(cpu, strips.start + i, run.clone(), weights, background);
            let (low, high) = (sums_by_row(low), sums_by_row(high));
            for k in 0..BAND {
                out[k][i] = cpu.add(out[k][i], cpu.narrow(low[k], high[k]));
            }
        }
    }
}

/// One vector from each of `rows`.
#[inline(always)]
fn column<V: Pod, const K: usize>(rows: &[&[V]; K], strip: usize) -> [V; K] {
    let mut column = [V::zeroed(); K];
    for k in 0..K {
        column[k] = rows[k][strip];
    }
    column
}

/// The `K` weights for a vector from each row of a band: the eight themselves, or six merged ones.
#[inline(always)]
fn as_weights<S: Simd, const K: usize>(cpu: S, entries: [S::Words; BAND]) -> [S::Words; K] {
    // The merged six are enough only when K is `MERGED`. Otherwise the merge is optimised away.
    *merge(cpu, entries).first_chunk().or(entries.first_chunk()).expect("K is six or eight")
}

/// The sums for the eight rows of a band, from those for its `K` weights.
#[inline(always)]
fn sums_by_row<V: Pod, const K: usize>(sums: [V; K]) -> [V; BAND] {
    match sums.first_chunk() {
        Some(plain) => *plain,
        None => separate(*sums.first_chunk::<MERGED>().expect("K is six or eight")),
    }
}

/// Only 16 bits of a sum matter, so the sums for two rows of the band fit in one vector.
#[inline(always)]
fn narrow_pairs<S: Simd>(cpu: S, sums: [S::Words; BAND]) -> [S::Words; BAND / 2] {
    let mut narrowed = [sums[0]; BAND / 2];
    for k in 0..BAND / 2 {
        narrowed[k] = cpu.narrow(sums[2 * k], sums[2 * k + 1]);
    }
    narrowed
}

/// The total for each row of the band, from sums as [`narrow_pairs`] leaves them.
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
