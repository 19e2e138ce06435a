//! The two matrix products. Each generates a panel that fits the first-level cache, then multiplies
//! by it. Only on AVX2 with VAES does one loop that does both pay.

#![allow(clippy::needless_range_loop)] // Indices run over several arrays at once.

use bytemuck::Zeroable;

use super::matrix::{BAND, Matrix};
use super::source::{Panel, Source, Tile, tiles};
use crate::arch::{Backend, Simd, dispatch};
use crate::secret::Wiped;
#[cfg(target_arch = "x86_64")]
use {super::fused, crate::arch::Cpu};

/// The bands in a strip of S′·A: 8 KiB of AVX2 vectors, for which its accumulators last.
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

fn fill_right(backend: Backend, mut a: Source<'_>, s: &Matrix, product: &mut [u16], stride: usize) {
    #[cfg(target_arch = "x86_64")]
    if let (Cpu::Avx2(cpu), Some(tables), ..=BAND) = (backend.0, a.aes_tables(), s.rows) {
        return cpu.run(
            #[inline(always)]
            |cpu| fused::right(cpu, tables, s, product),
        );
    }
    let shape = (1, a.vectors(backend));
    a.for_each_panel::<false>(backend, shape, &mut |panel, words| {
        let out = &mut product[panel.bands.start * BAND * stride..][..BAND * stride];
        dispatch!(backend, |cpu| dot_band(cpu, tiles(cpu, words), s, out, stride));
    });
}

/// S′·A. The padding of the result is not zero, so it cannot be a factor.
pub(crate) fn left(backend: Backend, s: &Matrix, mut a: Source<'_>) -> Matrix {
    assert_eq!(s.columns, a.rows);
    let mut product = Matrix::zero(s.rows, a.columns);
    #[cfg(target_arch = "x86_64")]
    if let (Cpu::Avx2(cpu), Some(tables), ..=BAND) = (backend.0, a.aes_tables(), s.rows) {
        cpu.run(
            #[inline(always)]
            |cpu| fused::left(cpu, s, tables, &mut product),
        );
        return product;
    }
    let shape = if a.aes_tables().is_some() { (STRIP_BANDS, 1) } else { (1, a.vectors(backend)) };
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
        let s = s.window::<S::Words, K>(first, 0, band.len());
        for i in (0..BAND / 2).map(|pair| 2 * pair) {
            let mut sums = [[S::Words::zeroed(); K]; 2];
            for v in 0..band.len() {
                for k in 0..K {
                    sums[0][k] = cpu.mul_add(sums[0][k], band[v][i], s[k][v]);
                    sums[1][k] = cpu.mul_add(sums[1][k], band[v][i + 1], s[k][v]);
                }
            }
            for k in (0..K / 4).map(|quad| 4 * quad) {
                let totals = totals(cpu, &sums[0][k..], &sums[1][k..]);
                out[i * stride + first + k..][..4].copy_from_slice(&totals[..4]);
                out[(i + 1) * stride + first + k..][..4].copy_from_slice(&totals[4..]);
            }
        }
    }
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
    let (height, width) = (panel.bands.len(), panel.vectors.len());
    for first in (0..s.rows.div_ceil(K)).map(|group| group * K) {
        let s = s.window::<[[u16; 2]; BAND / 2], K>(first, panel.bands.start, height);
        let out = product.window_mut::<S::Words, K>(first, panel.vectors.start, width);
        for v in 0..width {
            let strip = &tiles[v * height..][..height];
            let mut sums = [[S::Words::zeroed(); 2]; K];
            for band in 0..height {
                for pair in 0..BAND / 2 {
                    for k in 0..K {
                        let weights = cpu.splat_pair(&s[k][band][pair]);
                        sums[k][0] = cpu.mul_add(sums[k][0], strip[band][2 * pair], weights);
                        sums[k][1] = cpu.mul_add(sums[k][1], strip[band][2 * pair + 1], weights);
                    }
                }
            }
            for k in 0..K {
                out[k][v] = cpu.add(out[k][v], cpu.narrow(sums[k][0], sums[k][1]));
            }
        }
    }
}
