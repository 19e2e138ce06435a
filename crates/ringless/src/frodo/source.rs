//! The long factor of a product, a piece at a time: A as it is generated, or a matrix in memory.

use core::ops::Range;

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

/// A piece of the source: for each of `vectors`, the tiles of all `bands`.
pub(super) struct Panel {
    pub(super) bands: Range<usize>,
    pub(super) vectors: Range<usize>,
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
    pub(crate) fn expand(mut self, backend: Backend) -> Matrix {
        let mut matrix = Matrix::public(self.rows, self.columns);
        let shape = (1, self.vectors(backend));
        self.for_each_panel::<false>(backend, shape, &mut |panel, words| {
            dispatch!(backend, |cpu| store_band(cpu, words, panel.bands.start, &mut matrix));
        });
        matrix
    }

    /// The number of vectors that cover a row.
    pub(super) fn vectors(&self, backend: Backend) -> usize {
        #[inline(always)]
        fn count<S: Simd>(_: S, columns: usize) -> usize {
            columns.div_ceil(S::WORDS)
        }
        dispatch!(backend, |cpu| count(cpu, self.columns))
    }

    /// With these, any block of A can be had directly, so a tall strip costs no more than a band.
    pub(super) fn aes_tables(&self) -> Option<&AesTables> {
        match &self.kind {
            Kind::AesTables(tables) => Some(tables),
            _ => None,
        }
    }

    /// Covers the matrix with panels of at most `height` bands and `width` vectors. Without
    /// [`aes_tables`](Self::aes_tables), they must be whole rows. With `ZIPPED`, rows 2i and
    /// 2i + 1 of each tile are interleaved.
    pub(super) fn for_each_panel<const ZIPPED: bool>(
        &mut self,
        backend: Backend,
        (height, width): (usize, usize),
        consume: &mut dyn FnMut(&Panel, &[u16]),
    ) {
        #[inline(always)]
        fn tile_words<S: Simd>(_: S) -> usize {
            BAND * S::WORDS
        }
        let tile_words = dispatch!(backend, |cpu| tile_words(cpu));
        let mut buffer = Wiped::<u16>::new(height * width * tile_words);
        let all_vectors = self.vectors(backend);
        for bands in pieces(self.rows.div_ceil(BAND), height) {
            for vectors in pieces(all_vectors, width) {
                let words = &mut buffer[..bands.len() * vectors.len() * tile_words];
                let panel = Panel { bands: bands.clone(), vectors };
                self.fill::<ZIPPED>(backend, &panel, words);
                consume(&panel, words);
            }
        }
    }

    fn fill<const ZIPPED: bool>(&mut self, backend: Backend, panel: &Panel, words: &mut [u16]) {
        if let Kind::AesTables(tables) = &self.kind {
            return dispatch!(backend, |cpu| tables.fill::<_, ZIPPED>(
                cpu,
                panel,
                tiles_mut(cpu, words)
            ));
        }
        for (offset, band) in panel.bands.clone().enumerate() {
            let (matrix, first_row) = match &mut self.kind {
                Kind::AesTables(_) => unreachable!("filled above"),
                Kind::AesLibrary(library) => (library.band(band), 0),
                Kind::Stored(matrix) => (*matrix, band * BAND),
                Kind::Shake(shake) => {
                    shake.squeeze_band(backend, band);
                    dispatch!(backend, |cpu| {
                        let tiles = tiles_mut(cpu, words);
                        for v in panel.vectors.clone() {
                            tiles[v * panel.bands.len() + offset] =
                                arrange::<_, ZIPPED>(cpu, shake.tile(cpu, v));
                        }
                    });
                    continue;
                }
            };
            dispatch!(backend, |cpu| load_band::<_, ZIPPED>(
                cpu,
                matrix,
                first_row,
                panel,
                &mut tiles_mut(cpu, words)[offset..]
            ));
        }
    }
}

/// Cuts `0..total` into ranges of at most `size`.
fn pieces(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    core::iter::successors(Some(0), move |start| Some(start + size))
        .take_while(move |&start| start < total)
        .map(move |start| start..total.min(start + size))
}

#[inline(always)]
pub(super) fn tiles<S: Simd>(_: S, words: &[u16]) -> &[Tile<S>] {
    bytemuck::cast_slice(words)
}

#[inline(always)]
fn tiles_mut<S: Simd>(_: S, words: &mut [u16]) -> &mut [Tile<S>] {
    bytemuck::cast_slice_mut(words)
}

#[inline(always)]
pub(super) fn arrange<S: Simd, const ZIPPED: bool>(cpu: S, mut tile: Tile<S>) -> Tile<S> {
    if ZIPPED {
        for pair in tile.as_chunks_mut::<2>().0 {
            *pair = cpu.zip(pair[0], pair[1]);
        }
    }
    tile
}

#[inline(always)]
fn load_band<S: Simd, const ZIPPED: bool>(
    cpu: S,
    matrix: &Matrix,
    first_row: usize,
    panel: &Panel,
    tiles: &mut [Tile<S>],
) {
    let width = panel.vectors.len();
    let rows = matrix.window::<S::Words, BAND>(first_row, 0, width);
    for v in 0..width {
        let mut tile = [rows[0][v]; BAND];
        for (vector, row) in tile.iter_mut().zip(&rows) {
            *vector = row[v];
        }
        tiles[v * panel.bands.len()] = arrange::<S, ZIPPED>(cpu, tile);
    }
}

#[inline(always)]
fn store_band<S: Simd>(cpu: S, words: &[u16], band: usize, matrix: &mut Matrix) {
    let tiles = tiles(cpu, words);
    for (i, row) in
        matrix.window_mut::<_, BAND>(band * BAND, 0, tiles.len()).into_iter().enumerate()
    {
        for (vector, tile) in row.iter_mut().zip(tiles) {
            *vector = tile[i];
        }
    }
}
