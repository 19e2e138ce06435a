//! Both products with an AES matrix, scheduled for AVX2 with VAES.
//!
//! There the separate loops of [`product`](super::product) are lopsided: AES fills two vector pipes
//! of four, and multiplying is short of instruction slots. So this multiplies six vectors of A while
//! it encrypts the next six, and A never leaves the registers.

#![allow(clippy::needless_range_loop)] // Indices run over several arrays at once.

use core::arch::x86_64::__m256i as Vector;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::aes_rows::AesTables;
use super::matrix::{BAND, Matrix};
use super::product::totals;
use crate::arch::{AesRounds, Avx2, Simd};
use crate::keccak::unroll;
use crate::secret::Wiped;

type Cpu = Avx2<true>;

/// Two sets of these, a key, a product and a sum take 15 of the 16 registers.
const STREAMS: usize = 6;
type Group = [Vector; STREAMS];

/// A·S, given at most eight rows of Sᵀ. A group is six vectors along a row.
#[inline(always)]
pub(super) fn right(cpu: Cpu, a: &AesTables, s: &Matrix, product: &mut [u16]) {
    let width = s.columns.div_ceil(Cpu::WORDS);
    let groups = width.div_ceil(STREAMS);
    let (mut weights, mut columns) = (
        Wiped::<u16>::new(groups * BAND * size_of::<Group>() / 2),
        Wiped::<u16>::new(groups * size_of::<Group>() / 2),
    );
    let weights = &mut cast_slice_mut::<_, [Group; BAND]>(&mut weights)[..groups];
    for (k, row) in s.window::<Vector, BAND>(0, 0, width).iter().enumerate() {
        for (v, vector) in row.iter().enumerate() {
            weights[v / STREAMS][k][v % STREAMS] = *vector;
        }
    }
    cast_slice_mut(&mut columns)[..width].copy_from_slice(&a.column_terms::<Vector>()[..width]);
    let (columns, keys) = (&cast_slice::<_, Group>(&columns)[..groups], a.late_keys(cpu));

    let rows = a.row_terms();
    let mut current = first(cpu, &keys, cpu.splat_block(&rows[0]), &columns[0]);
    for (i, out) in product.as_chunks_mut::<BAND>().0.iter_mut().enumerate() {
        let mut sums = [[Vector::zeroed()]; BAND];
        for g in 0..groups {
            let (row, column) =
                if g + 1 < groups { (i, g + 1) } else { ((i + 1).min(rows.len() - 1), 0) };
            step(
                cpu,
                &keys,
                cpu.splat_block(&rows[row]),
                &columns[column],
                &mut current,
                &weights[g],
                &mut sums,
                0,
            );
        }
        let sums = sums.as_flattened_mut();
        for sum in &mut *sums {
            *sum = cpu.mul_add(Vector::zeroed(), *sum, cpu.splat_pair(&[1, 1]));
        }
        *out = totals(cpu, &sums[..4], &sums[4..]);
    }
}

/// S′·A, for at most eight rows of S′. A group is the same vector of six rows.
#[inline(always)]
pub(super) fn left(cpu: Cpu, s: &Matrix, a: &AesTables, product: &mut Matrix) {
    let (n, keys) = (s.columns, a.late_keys(cpu));
    let columns = &a.column_terms::<Vector>()[..n.div_ceil(Cpu::WORDS)];
    let mut sums = product.window_mut::<Vector, BAND>(0, 0, columns.len());
    let s = s.window::<u16, BAND>(0, 0, n);

    for start in (0..n.div_ceil(STREAMS)).map(|group| group * STREAMS) {
        // Rows past the end keep a weight of zero.
        let mut rows = [Vector::zeroed(); STREAMS];
        let mut weights = [rows; BAND];
        for i in 0..STREAMS.min(n - start) {
            rows[i] = cpu.splat_block(&a.row_terms()[start + i]);
            for k in 0..BAND {
                weights[k][i] = cpu.splat_pair(&[s[k][start + i]; 2]);
            }
        }
        let mut current = first(cpu, &keys, columns[0], &rows);
        for v in 0..columns.len() {
            let next = columns[(v + 1).min(columns.len() - 1)];
            step(cpu, &keys, next, &rows, &mut current, &weights, &mut sums, v);
        }
    }
}

/// The group for `term` with each of `terms`, to start the pipeline.
#[inline(always)]
fn first(cpu: Cpu, keys: &[Vector; 8], term: Vector, terms: &Group) -> Group {
    let zeros = [Vector::zeroed(); STREAMS];
    let mut group = zeros;
    step(cpu, keys, term, terms, &mut group, &[zeros; BAND], &mut [zeros; BAND], 0);
    group
}

/// Adds `group`, weighted, to entry `at` of each of `sums`, and replaces it by the group for `term`
/// with each of `terms`. Each of the eight AES rounds is paired with one of the eight sums.
#[inline(always)]
#[allow(clippy::too_many_arguments)]
fn step(
    cpu: Cpu,
    keys: &[Vector; 8],
    term: Vector,
    terms: &Group,
    group: &mut Group,
    weights: &[Group; BAND],
    sums: &mut [impl AsMut<[Vector]>; BAND],
    at: usize,
) {
    let mut next = *terms;
    for state in &mut next {
        *state = cpu.add_key(*state, term);
    }
    unroll!(K in [0 1 2 3 4 5 6 7] {
        let mut sum = sums[K].as_mut()[at];
        for i in 0..STREAMS {
            sum = cpu.in_order(cpu.add(sum, cpu.mul(group[i], weights[K][i])));
            next[i] = cpu.in_order(if K < 7 { cpu.round(next[i], keys[K]) } else { cpu.last_round(next[i], keys[K]) });
        }
        sums[K].as_mut()[at] = sum;
    });
    *group = next;
}
