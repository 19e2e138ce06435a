//! The long factor of a product, a piece at a time: A as it is generated, or a matrix in memory.

use super::aes_rows::{AesLibrary, AesTables};
use super::matrix::{BAND, Matrix};
use super::shake_rows::ShakeRows;
use crate::arch::{Backend, Simd, dispatch};
use crate::secret::Wiped;

/// How FrodoKEM expands a seed into the public matrix A. The 2016 exchange always uses AES.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expansion {
    /// AES-128 on each group of eight entries.
    Aes,
    /// SHAKE128 on each row.
    Shake,
}

/// One vector from each row of a band.
pub(super) type Tile<S> = [<S as Simd>::Words; BAND];

pub(crate) struct Source<'a> {
    pub(super) rows: usize,
    pub(super) columns: usize,
    kind: Kind<'a>,
}

#[allow(clippy::large_enum_variant)] // One exists at a time, and it does not move.
enum Kind<'a> {
    AesTables(AesTables),
    AesLibrary(AesLibrary),
    Shake(ShakeRows),
    Stored(&'a Matrix),
}

/// Eight rows, in the layout that costs their source least.
#[derive(Clone, Copy)]
pub(super) enum Band<'a> {
    /// One tile after another.
    Tiles(&'a [u16]),
    /// The rows of a matrix, from this one.
    Rows(&'a Matrix, usize),
}

impl<'a> Source<'a> {
    /// Gen(seed), n×n, where n is a multiple of 8.
    pub(crate) fn generated(
        backend: Backend,
        expansion: Expansion,
        seed: &[u8; 16],
        n: usize,
    ) -> Self {
        let kind = match expansion {
            Expansion::Aes => match AesTables::new(backend, seed, n) {
                Some(tables) => Kind::AesTables(tables),
                None => Kind::AesLibrary(AesLibrary::new(seed, n)),
            },
            Expansion::Shake => Kind::Shake(ShakeRows::new(seed, n)),
        };
        Self { rows: n, columns: n, kind }
    }

    pub(crate) fn stored(matrix: &'a Matrix) -> Self {
        Self { rows: matrix.rows, columns: matrix.columns, kind: Kind::Stored(matrix) }
    }

    /// All of A, to keep.
    pub(crate) fn expand(self, backend: Backend) -> Matrix {
        let mut matrix = Matrix::public(self.rows, self.columns);
        self.for_each_band(backend, &mut |first, band| match band {
            Band::Tiles(words) => {
                dispatch!(backend, |cpu| store_tiles(cpu, words, first, &mut matrix))
            }
            Band::Rows(rows, from) => (0..BAND)
                .for_each(|i| matrix.row_mut(first + i).copy_from_slice(rows.row(from + i))),
        });
        matrix
    }

    /// With these, any block of A can be had directly, so a tall strip costs no more than a band.
    pub(super) fn aes_tables(&self) -> Option<&AesTables> {
        match &self.kind {
            Kind::AesTables(tables) => Some(tables),
            _ => None,
        }
    }

    /// Gives each band, with the number of its first row.
    pub(super) fn for_each_band(
        mut self,
        backend: Backend,
        consume: &mut dyn FnMut(usize, Band<'_>),
    ) {
        let in_tiles = matches!(self.kind, Kind::AesTables(_) | Kind::Shake(_));
        let words = dispatch!(backend, |cpu| band_words(cpu, self.columns));
        let mut buffer = Wiped::public(if in_tiles { words } else { 0 });
        for band in 0..self.rows.div_ceil(BAND) {
            let rows = match &mut self.kind {
                Kind::AesTables(tables) => {
                    dispatch!(backend, |cpu| tables.fill_band(
                        cpu,
                        band,
                        tiles_mut(cpu, &mut buffer)
                    ));
                    Band::Tiles(&buffer)
                }
                Kind::Shake(shake) => {
                    shake.squeeze_band(backend, band);
                    dispatch!(backend, |cpu| shake.untangle(cpu, tiles_mut(cpu, &mut buffer)));
                    Band::Tiles(&buffer)
                }
                Kind::AesLibrary(library) => Band::Rows(library.band(band), 0),
                Kind::Stored(matrix) => Band::Rows(matrix, band * BAND),
            };
            consume(band * BAND, rows);
        }
    }
}

#[inline(always)]
fn band_words<S: Simd>(_: S, columns: usize) -> usize {
    BAND * columns.next_multiple_of(S::WORDS)
}

#[inline(always)]
pub(super) fn tiles<S: Simd>(_: S, words: &[u16]) -> &[Tile<S>] {
    bytemuck::cast_slice(words)
}

#[inline(always)]
pub(super) fn tiles_mut<S: Simd>(_: S, words: &mut [u16]) -> &mut [Tile<S>] {
    bytemuck::cast_slice_mut(words)
}

#[inline(always)]
fn store_tiles<S: Simd>(cpu: S, words: &[u16], first: usize, matrix: &mut Matrix) {
    let tiles = tiles(cpu, words);
    for (i, row) in matrix.window_mut::<_, BAND>(first, 0, tiles.len()).into_iter().enumerate() {
        for (vector, tile) in row.iter_mut().zip(tiles) {
            *vector = tile[i];
        }
    }
}

#[cfg(test)]
impl Source<'_> {
    /// See [`AesTables::repeat_first_block`]. Other sources stay as they are.
    pub(crate) fn with_one_block(mut self) -> Self {
        if let Kind::AesTables(tables) = &mut self.kind {
            tables.repeat_first_block();
        }
        self
    }
}
