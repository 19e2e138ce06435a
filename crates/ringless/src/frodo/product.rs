//! The two matrix products. Each generates a panel that fits the first-level cache, then multiplies
//! by it: one loop that does both runs out of registers and is slower.

use core::array::from_fn;

use bytemuck::{Zeroable, cast_slice};

use super::matrix::{BAND, Matrix};
use super::source::{Panel, Source, Tile, tiles};
use crate::arch::{Backend, Simd, dispatch};
use crate::secret::Wiped;

/// The bands in a strip of S′·A: 8 KiB of AVX2 vectors, for which its accumulators last.
const STRIP_BANDS: usize = 32;

/// A·S, row by row, given Sᵀ.
pub(crate) fn right(backend: Backend, mut a: Source<'_>, s_transposed: &Matrix) -> Wiped<u16> {
    assert_eq!(a.columns, s_transposed.columns);
    let (rows, columns) = (a.rows, s_transposed.rows);
    let stride = columns.next_multiple_of(BAND);
    let mut product = Wiped::new(rows.next_multiple_of(BAND) * stride);
    let shape = (1, a.vectors(backend));
    a.for_each_panel::<false>(backend, shape, &mut |panel, words| {
        let out = &mut product[panel.bands.start * BAND * stride..][..BAND * stride];
        dispatch!(backend, |cpu| dot_band(cpu, tiles(cpu, words), s_transposed, out, stride));
    });
    if product.len() == rows * columns {
        return product;
    }
    let mut unpadded = Wiped::new(rows * columns);
    for i in 0..rows {
        unpadded[i * columns..][..columns].copy_from_slice(&product[i * stride..][..columns]);
    }
    unpadded
}

/// S′·A. The padding of the result is not zero, so it cannot be a factor.
pub(crate) fn left(backend: Backend, s: &Matrix, mut a: Source<'_>) -> Matrix {
    assert_eq!(s.columns, a.rows);
    let mut product = Matrix::zero(s.rows, a.columns);
    let shape = if a.gives_strips() { (STRIP_BANDS, 1) } else { (1, a.vectors(backend)) };
    a.for_each_panel::<true>(backend, shape, &mut |panel, words| {
        dispatch!(backend, |cpu| add_panel(cpu, s, panel, tiles(cpu, words), &mut product));
    });
    product
}

/// Each row of a band times each row of `s`.
#[inline(always)]
fn dot_band<S: Simd>(cpu: S, band: &[Tile<S>], s: &Matrix, out: &mut [u16], stride: usize) {
    if S::REGISTERS >= 32 {
        dot_pairs::<S, 8>(cpu, band, s, out, stride);
    } else {
        dot_pairs::<S, 4>(cpu, band, s, out, stride);
    }
}

/// Two rows of the band by `K` rows of `s` at a time.
#[inline(always)]
fn dot_pairs<S: Simd, const K: usize>(
    cpu: S,
    band: &[Tile<S>],
    s: &Matrix,
    out: &mut [u16],
    stride: usize,
) {
    for first in (0..s.rows.div_ceil(K)).map(|group| group * K) {
        let s: [&[S::Words]; K] = from_fn(|k| &s.vectors(first + k)[..band.len()]);
        for i in (0..BAND / 2).map(|pair| 2 * pair) {
            let mut sums = [[S::Words::zeroed(); 2]; K];
            for (v, tile) in band.iter().enumerate() {
                for k in 0..K {
                    sums[k][0] = cpu.mul_add(sums[k][0], tile[i], s[k][v]);
                    sums[k][1] = cpu.mul_add(sums[k][1], tile[i + 1], s[k][v]);
                }
            }
            for (quad, sums) in sums.as_chunks::<4>().0.iter().enumerate() {
                let totals = totals(cpu, sums);
                out[i * stride + first + 4 * quad..][..4].copy_from_slice(&totals[..4]);
                out[(i + 1) * stride + first + 4 * quad..][..4].copy_from_slice(&totals[4..]);
            }
        }
    }
}

/// Adds up each accumulator: entry 4i + k is the total of `sums[k][i]`. Narrowing first halves the
/// vectors to shuffle.
#[inline(always)]
fn totals<S: Simd>(cpu: S, sums: &[[S::Words; 2]; 4]) -> [u16; 8] {
    #[inline(always)]
    fn fold<S: Simd>(cpu: S, a: S::Words, b: S::Words) -> S::Words {
        let [low, high] = cpu.zip(a, b);
        cpu.add(low, high)
    }
    let mut pairs = [S::Words::zeroed(); 4];
    for k in 0..4 {
        pairs[k] = cpu.narrow(sums[k][0], sums[k][1]);
    }
    // Each block of pairs[k] is [k0 k0 k0 k0 k1 k1 k1 k1]: transpose, then add the four columns.
    let [a0, a1] = cpu.zip(pairs[0], pairs[2]);
    let [b0, b1] = cpu.zip(pairs[1], pairs[3]);
    let (first, second) = ([fold(cpu, a0, b0)], [fold(cpu, a1, b1)]);
    let mut totals = [0u16; 8];
    for (totals, words) in totals.as_chunks_mut::<4>().0.iter_mut().zip([first, second]) {
        for quad in cast_slice::<_, [u16; 4]>(&words) {
            *totals = from_fn(|k| totals[k].wrapping_add(quad[k]));
        }
    }
    totals
}

/// Adds the part of S′·A that a zipped panel of A contributes.
#[inline(always)]
fn add_panel<S: Simd>(cpu: S, s: &Matrix, panel: &Panel, tiles: &[Tile<S>], product: &mut Matrix) {
    if S::REGISTERS >= 32 {
        add_strips::<S, 8>(cpu, s, panel, tiles, product);
    } else {
        add_strips::<S, 4>(cpu, s, panel, tiles, product);
    }
}

/// One vector of `K` rows of the product at a time, walking down the panel two rows a step.
#[inline(always)]
fn add_strips<S: Simd, const K: usize>(
    cpu: S,
    s: &Matrix,
    panel: &Panel,
    tiles: &[Tile<S>],
    product: &mut Matrix,
) {
    let height = panel.bands.len();
    for first in (0..s.rows.div_ceil(K)).map(|group| group * K) {
        let s: [&[[[u16; 2]; BAND / 2]]; K] =
            from_fn(|k| &s.vectors(first + k)[panel.bands.start..][..height]);
        for (offset, v) in panel.vectors.clone().enumerate() {
            let mut sums = [[S::Words::zeroed(); 2]; K];
            for (band, tile) in tiles[offset * height..][..height].iter().enumerate() {
                for pair in 0..BAND / 2 {
                    for k in 0..K {
                        let weights = cpu.splat_pair(&s[k][band][pair]);
                        sums[k][0] = cpu.mul_add(sums[k][0], tile[2 * pair], weights);
                        sums[k][1] = cpu.mul_add(sums[k][1], tile[2 * pair + 1], weights);
                    }
                }
            }
            for (k, [low, high]) in sums.into_iter().enumerate() {
                let out = &mut product.vectors_mut(first + k)[v];
                *out = cpu.add(*out, cpu.narrow(low, high));
            }
        }
    }
}
