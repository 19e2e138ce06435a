//! The two matrix products. Each generates a piece of A that fits the first-level cache, then
//! multiplies by it. Only on AVX2 with VAES does one loop that does both pay: that is `fused`.

#![allow(clippy::needless_range_loop)] // Indices run over several arrays at once.

use bytemuck::Zeroable;

use super::aes_rows::AesTables;
#[cfg(target_arch = "x86_64")]
use super::fused;
use super::matrix::{BAND, Matrix, ROW_ALIGNMENT};
use super::source::{Band, Source, Tile, tiles, tiles_mut};
use crate::arch::{Backend, Simd, dispatch, unroll};
use crate::secret::Wiped;

/// The bands in a strip of S′·A: 16 KiB of the widest vectors, for which its accumulators last.
const STRIP_BANDS: usize = 32;

/// A·S, row by row, given Sᵀ.
pub(crate) fn right(backend: Backend, a: Source<'_>, s_transposed: &Matrix) -> Wiped<u16> {
    assert_eq!(a.columns, s_transposed.columns);
    let (rows, columns) = (a.rows, s_transposed.rows);
    let stride = columns.next_multiple_of(BAND);
    let mut product = Wiped::new(rows.next_multiple_of(BAND) * stride);
    fill_right(backend, a, s_transposed, &mut product, stride);
    if product.len() == rows * columns {
        return product;
    }
    let mut unpadded = Wiped::new(rows * columns);
    for i in 0..rows {
        unpadded[i * columns..][..columns].copy_from_slice(&product[i * stride..][..columns]);
    }
    unpadded
}

fn fill_right(backend: Backend, a: Source<'_>, s: &Matrix, product: &mut [u16], stride: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some((cpu, tables)) = fused::applies(backend, &a, s) {
        return cpu.run(
            #[inline(always)]
            |cpu| fused::right(cpu, tables, s, product),
        );
    }
    a.for_each_band(backend, &mut |first, band| {
        let out = &mut product[first * stride..][..BAND * stride];
        dispatch!(backend, |cpu| dot_band(cpu, band, s, out, stride));
    });
}

/// S′·A. The padding of the result is not zero, so it cannot be a factor.
pub(crate) fn left(backend: Backend, s: &Matrix, a: Source<'_>) -> Matrix {
    assert_eq!(s.columns, a.rows);
    let mut product = Matrix::zero(s.rows, a.columns);
    #[cfg(target_arch = "x86_64")]
    if let Some((cpu, tables)) = fused::applies(backend, &a, s) {
        cpu.run(
            #[inline(always)]
            |cpu| fused::left(cpu, s, tables, &mut product),
        );
        return product;
    }
    match a.aes_tables() {
        Some(tables) => dispatch!(backend, |cpu| add_strips(cpu, s, tables, &mut product)),
        None => a.for_each_band(backend, &mut |first, band| {
            dispatch!(backend, |cpu| add_band(cpu, s, first, band, &mut product));
        }),
    }
    product
}

/// Each row of a band times each row of `s`.
#[inline(always)]
fn dot_band<S: Simd>(cpu: S, band: Band<'_>, s: &Matrix, out: &mut [u16], stride: usize) {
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
    band: Band<'_>,
    s: &Matrix,
    out: &mut [u16],
    stride: usize,
) {
    let width = s.columns.div_ceil(S::WORDS);
    for first in (0..s.rows.div_ceil(K)).map(|group| group * K) {
        let s = s.window::<S::Words, K>(first, 0, width);
        for i in (0..BAND / 2).map(|pair| 2 * pair) {
            let sums = match band {
                Band::Tiles(words) => {
                    let tiles = &tiles(cpu, words)[..width];
                    dot(
                        cpu,
                        &s,
                        #[inline(always)]
                        |v| [tiles[v][i], tiles[v][i + 1]],
                    )
                }
                Band::Rows(matrix, from) => {
                    let rows = matrix.window::<_, 2>(from + i, 0, width);
                    dot(
                        cpu,
                        &s,
                        #[inline(always)]
                        |v| [rows[0][v], rows[1][v]],
                    )
                }
            };
            for k in (0..K / 4).map(|quad| 4 * quad) {
                let totals = totals(cpu, &sums[0][k..], &sums[1][k..]);
                out[i * stride + first + k..][..4].copy_from_slice(&totals[..4]);
                out[(i + 1) * stride + first + k..][..4].copy_from_slice(&totals[4..]);
            }
        }
    }
}

#[inline(always)]
fn dot<S: Simd, const K: usize>(
    cpu: S,
    s: &[&[S::Words]; K],
    pair: impl Fn(usize) -> [S::Words; 2],
) -> [[S::Words; K]; 2] {
    let mut sums = [[S::Words::zeroed(); K]; 2];
    for v in 0..s[0].len() {
        let pair = pair(v);
        for k in 0..K {
            sums[0][k] = cpu.mul_add(sums[0][k], pair[0], s[k][v]);
            sums[1][k] = cpu.mul_add(sums[1][k], pair[1], s[k][v]);
        }
    }
    sums
}

/// The totals of four accumulators from `a`, then four from `b`.
#[inline(always)]
pub(super) fn totals<S: Simd>(cpu: S, a: &[S::Words], b: &[S::Words]) -> [u16; 8] {
    /// Leaves what belongs to `x` in the even words, and to `y` in the odd ones.
    #[inline(always)]
    fn fold<S: Simd>(cpu: S, x: S::Words, y: S::Words) -> S::Words {
        let [low, high] = cpu.zip(x, y);
        cpu.add(low, high)
    }
    // Only 16 bits of a sum matter, so two accumulators merge before any shuffling.
    let [even_0, odd_0] = cpu.zip(cpu.narrow(a[0], a[1]), cpu.narrow(b[0], b[1]));
    let [even_2, odd_2] = cpu.zip(cpu.narrow(a[2], a[3]), cpu.narrow(b[2], b[3]));
    cpu.add_blocks(fold(cpu, fold(cpu, even_0, even_2), fold(cpu, odd_0, odd_2)))
}

/// Adds the part of S′·A that the band from row `first` contributes. A band is too short to repay
/// zipping its rows, so this multiplies word by word.
#[inline(always)]
fn add_band<S: Simd>(cpu: S, s: &Matrix, first: usize, band: Band<'_>, product: &mut Matrix) {
    let width = product.columns.div_ceil(S::WORDS);
    for top in (0..s.rows.div_ceil(BAND)).map(|group| group * BAND) {
        let mut weights = [[S::Words::zeroed(); BAND]; BAND];
        for (weights, row) in weights.iter_mut().zip(s.window::<u16, BAND>(top, first, BAND)) {
            for i in 0..BAND {
                weights[i] = cpu.splat_pair(&[row[i]; 2]);
            }
        }
        let mut out = product.window_mut::<S::Words, BAND>(top, 0, width);
        match band {
            Band::Tiles(words) => {
                for (v, tile) in tiles(cpu, words)[..width].iter().enumerate() {
                    add_tile(cpu, *tile, &weights, &mut out, v);
                }
            }
            Band::Rows(matrix, from) => {
                let rows = matrix.window::<S::Words, BAND>(from, 0, width);
                for v in 0..width {
                    let mut tile = [rows[0][v]; BAND];
                    for i in 1..BAND {
                        tile[i] = rows[i][v];
                    }
                    add_tile(cpu, tile, &weights, &mut out, v);
                }
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd>(
    cpu: S,
    tile: Tile<S>,
    weights: &[Tile<S>; BAND],
    out: &mut [&mut [S::Words]; BAND],
    v: usize,
) {
    unroll!(K in [0 1 2 3 4 5 6 7] {
        let mut sum = out[K][v];
        for i in 0..BAND {
            sum = cpu.add(sum, cpu.mul(tile[i], weights[K][i]));
        }
        out[K][v] = sum;
    });
}

/// S′·A in tall strips, one vector wide.
#[inline(always)]
fn add_strips<S: Simd>(cpu: S, s: &Matrix, a: &AesTables, product: &mut Matrix) {
    let mut buffer = Wiped::public(STRIP_BANDS * BAND * ROW_ALIGNMENT);
    let (buffer, bands) = (tiles_mut(cpu, &mut buffer), s.columns / BAND);
    for band in (0..bands.div_ceil(STRIP_BANDS)).map(|piece| piece * STRIP_BANDS) {
        let strip = &mut buffer[..STRIP_BANDS.min(bands - band)];
        for v in 0..product.columns.div_ceil(S::WORDS) {
            a.fill_strip(cpu, band, v, strip);
            if S::REGISTERS >= 32 {
                add_strip::<S, 8>(cpu, s, [band, v], strip, product);
            } else {
                add_strip::<S, 4>(cpu, s, [band, v], strip, product);
            }
        }
    }
}

/// `K` rows of the product at a time, walking down the zipped strip two rows a step.
#[inline(always)]
fn add_strip<S: Simd, const K: usize>(
    cpu: S,
    s: &Matrix,
    [band, v]: [usize; 2],
    strip: &[Tile<S>],
    product: &mut Matrix,
) {
    for first in (0..s.rows.div_ceil(K)).map(|group| group * K) {
        let s = s.window::<[[u16; 2]; BAND / 2], K>(first, band, strip.len());
        let mut sums = [[S::Words::zeroed(); 2]; K];
        for band in 0..strip.len() {
            for pair in 0..BAND / 2 {
                for k in 0..K {
                    let weights = cpu.splat_pair(&s[k][band][pair]);
                    sums[k][0] = cpu.mul_add(sums[k][0], strip[band][2 * pair], weights);
                    sums[k][1] = cpu.mul_add(sums[k][1], strip[band][2 * pair + 1], weights);
                }
            }
        }
        let out = product.window_mut::<S::Words, K>(first, v, 1);
        for k in 0..K {
            out[k][0] = cpu.add(out[k][0], cpu.narrow(sums[k][0], sums[k][1]));
        }
    }
}
