//! Both products of an AES matrix with noise, scheduled for AVX2 with VAES.
//!
//! There the separate loops of [`product`](super::product) are lopsided: AES fills two vector pipes
//! of four, and multiplying is short of instruction slots. So this multiplies some vectors of A while
//! it encrypts later ones, and [merges](super::merged) the noise to save a quarter of the products.

#![allow(clippy::needless_range_loop)] // Indices run over several arrays at once.

use core::arch::x86_64::__m256i as Vector;

use bytemuck::{Zeroable, cast_slice_mut};

use super::aes_rows::AesTables;
use super::matrix::{BAND, Matrix};
use super::merged::{LARGEST_NOISE, MERGED, merge, most_terms, separate};
use super::product::totals;
use super::source::Source;
use crate::arch::{self, AesRounds, Avx2, Backend, Simd, unroll};
use crate::primitives::aes_key::Block;
use crate::secret::Wiped;

type Cpu = Avx2<true>;

type Merged = [Vector; MERGED];

/// The vectors of A in a group. With the sums, a key, a factor and a product, they fill the registers.
const STREAMS: usize = 7;
type Group = [Vector; STREAMS];
/// What a group is multiplied by.
type Weights = [Merged; STREAMS];

/// The token and the tables, if these products can take `a` and `s`.
pub(super) fn applies<'a>(
    backend: Backend,
    a: &'a Source<'_>,
    s: &Matrix,
) -> Option<(Cpu, &'a AesTables)> {
    match (backend.0, s.rows, s.largest) {
        (arch::Cpu::Avx2(cpu), ..=BAND, ..=LARGEST_NOISE) => Some((cpu, a.aes_tables()?)),
        _ => None,
    }
}

/// A·S, given at most eight rows of Sᵀ. A group lies along a row of A.
#[inline(always)]
pub(super) fn right(cpu: Cpu, a: &AesTables, s: &Matrix, product: &mut [u16]) {
    let width = s.columns.div_ceil(Cpu::WORDS);
    let (groups, run) = (width.div_ceil(STREAMS), groups_in_a_run(s));
    let mut weights = Wiped::new(groups * STREAMS * MERGED * Cpu::WORDS);
    let mut public = Wiped::<u16>::public(2 * groups * STREAMS * Cpu::WORDS);
    let weights = &mut cast_slice_mut::<u16, Weights>(&mut weights)[..groups];
    let (columns, row) = cast_slice_mut(&mut public)[..2 * groups].split_at_mut(groups);

    let s = s.window::<Vector, BAND>(0, 0, width);
    for (v, merged) in weights.as_flattened_mut()[..width].iter_mut().enumerate() {
        let mut noise = [Vector::zeroed(); BAND];
        for k in 0..BAND {
            noise[k] = s[k][v];
        }
        *merged = merge(noise);
    }
    columns.as_flattened_mut()[..width].copy_from_slice(&a.column_terms()[..width]);
    let (rows, keys) = (a.row_terms(), &a.late_keys(cpu));

    encrypt(cpu, keys, cpu.splat_block(&rows[0]), columns, row);

    for (i, out) in product.as_chunks_mut::<BAND>().0.iter_mut().enumerate() {
        let next_row = &cpu.splat_block(&rows[(i + 1).min(rows.len() - 1)]);
        let (mut sums, mut start) = ([Vector::zeroed(); BAND], 0);
        while start < groups {
            let mut merged = Merged::zeroed();
            for g in start..groups.min(start + run) {
                row[g] = step(
                    cpu,
                    (keys, next_row, &columns[g]),
                    #[inline(always)]
                    |i| row[g][i],
                    &weights[g],
                    &mut merged,
                );
            }
            for (sum, part) in sums.iter_mut().zip(separate(merged)) {
                *sum = cpu.add(*sum, part);
            }
            start += run;
        }
        *out = totals(cpu, &sums[..4], &sums[4..]);
    }
}

/// S′·A, for at most eight rows of S′. A is cut into bands as tall as a sum may be long, and each is
/// crossed one strip at a time. A group lies down a strip, and two are zipped into pairs of rows.
#[inline(always)]
pub(super) fn left(cpu: Cpu, s: &Matrix, a: &AesTables, product: &mut Matrix) {
    let (n, run, keys) = (s.columns, groups_in_a_run(s), &a.late_keys(cpu));
    let columns = &a.column_terms::<Vector>()[..n.div_ceil(Cpu::WORDS)];
    let mut weights = Wiped::new(run * STREAMS * MERGED * Cpu::WORDS);
    let mut public = Wiped::public(3 * run * 2 * STREAMS * Cpu::WORDS);
    let weights = cast_slice_mut::<u16, Weights>(&mut weights);
    let (rows, strips) = cast_slice_mut::<u16, [Group; 2]>(&mut public).split_at_mut(run);
    let (mut strip, mut next_strip) = strips.split_at_mut(run);
    let out = product.window_mut::<Vector, BAND>(0, 0, columns.len());
    let s = s.window::<[u16; 2], BAND>(0, 0, n / 2);

    load_rows(cpu, a.row_terms(), rows);
    encrypt(cpu, keys, columns[0], rows.as_flattened(), strip.as_flattened_mut());
    let mut first = 0; // In pairs of rows.
    while first < n / 2 {
        let pairs = (run * STREAMS).min(n / 2 - first);
        let weights = &mut weights[..pairs.div_ceil(STREAMS)];
        let (used, past_the_end) = weights.as_flattened_mut().split_at_mut(pairs);
        for (pair, merged) in used.iter_mut().enumerate() {
            let mut noise = [Vector::zeroed(); BAND];
            for k in 0..BAND {
                noise[k] = cpu.splat_pair(&s[k][first + pair]);
            }
            *merged = merge(noise);
        }
        past_the_end.fill(Merged::zeroed());
        first += pairs;

        for v in 0..columns.len() {
            let next_column = columns.get(v + 1).unwrap_or(&columns[0]);
            if v + 1 == columns.len() {
                load_rows(cpu, &a.row_terms()[2 * first..], rows);
            }
            // Zipping leaves the columns in two halves. Each pass makes half of the next strip.
            let mut halves = [[Vector::zeroed(); BAND]; 2];
            unroll!(HALF in [0 1] {
                let (mut merged, len) = (Merged::zeroed(), weights.len());
                let (rows, strip, next_strip) = (&rows[..len], &strip[..len], &mut next_strip[..len]);
                for g in 0..len {
                    let factors = strip[g].as_flattened();
                    next_strip[g][HALF] = step(
                        cpu,
                        (keys, next_column, &rows[g][HALF]),
                        #[inline(always)]
                        |i| cpu.zip(factors[2 * i], factors[2 * i + 1])[HALF],
                        &weights[g],
                        &mut merged,
                    );
                }
                halves[HALF] = separate(merged);
            });
            for k in 0..BAND {
                out[k][v] = cpu.add(out[k][v], cpu.narrow(halves[0][k], halves[1][k]));
            }
            (strip, next_strip) = (next_strip, strip);
        }
    }
}

/// How many groups may be added up before the sums are separated. Each vector gives a sum two terms.
#[inline(always)]
fn groups_in_a_run(s: &Matrix) -> usize {
    most_terms(s.largest) / (2 * STREAMS)
}

#[inline(always)]
fn load_rows(cpu: Cpu, terms: &[Block], rows: &mut [[Group; 2]]) {
    for (row, term) in cast_slice_mut::<_, Vector>(rows).iter_mut().zip(terms) {
        *row = cpu.splat_block(term);
    }
}

/// Starts the pipeline: the groups for `term` with each of `terms`.
#[inline(always)]
fn encrypt(cpu: Cpu, keys: &[Vector; 8], term: Vector, terms: &[Group], groups: &mut [Group]) {
    for (group, terms) in groups.iter_mut().zip(terms) {
        let mut unused = Merged::zeroed();
        *group = step(cpu, (keys, &term, terms), |_| term, &[unused; STREAMS], &mut unused);
    }
}

/// Adds a group of factors, weighted, to `sums`, and meanwhile makes the group for `term` with each
/// of `terms`.
#[inline(always)]
fn step(
    cpu: Cpu,
    (keys, term, terms): (&[Vector; 8], &Vector, &Group),
    factor: impl Fn(usize) -> Vector,
    weights: &Weights,
    sums: &mut Merged,
) -> Group {
    let (mut next, mut current) = (*terms, Vector::zeroed());
    for state in &mut next {
        *state = cpu.add_key(*state, *term);
    }
    unroll!(ROUND in [0 1 2 3 4 5 6 7] {
        unroll!(STREAM in [0 1 2 3 4 5 6] {
            // Three products go with each four AES instructions.
            const SLOT: usize = ROUND * STREAMS + STREAM;
            if SLOT % 4 < 3 {
                let (i, k) = ((SLOT - SLOT / 4) / MERGED, (SLOT - SLOT / 4) % MERGED);
                if k == 0 {
                    current = factor(i);
                }
                sums[k] = cpu.mul_add(sums[k], current, weights[i][k]);
            }
            next[STREAM] = match ROUND {
                7 => cpu.last_round(next[STREAM], keys[ROUND]),
                _ => cpu.round(next[STREAM], keys[ROUND]),
            };
        });
    });
    next
}
