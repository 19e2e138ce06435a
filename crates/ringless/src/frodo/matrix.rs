//! A matrix of 16-bit words, laid out for the kernels.

use bytemuck::Pod;

use super::pack::unpack;
use crate::arch::{Backend, dispatch};
use crate::secret::Wiped;

/// Kernels take rows in bands of this many.
pub(crate) const BAND: usize = 8;
/// The words in the widest vector.
pub(crate) const ROW_ALIGNMENT: usize = 32;

/// Row by row, padded to whole bands and whole vectors. The padding of a factor is zero, so a
/// kernel need not mask the columns that it generates past the end of A.
pub(crate) struct Matrix {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    stride: usize,
    words: Wiped<u16>,
}

impl Matrix {
    pub(crate) fn zero(rows: usize, columns: usize) -> Self {
        let stride = columns.next_multiple_of(ROW_ALIGNMENT);
        Self { rows, columns, stride, words: Wiped::new(rows.next_multiple_of(BAND) * stride) }
    }

    /// Reads packed entries of `bits` bits. `columns` is a multiple of 8.
    pub(crate) fn unpack(
        backend: Backend,
        bytes: &[u8],
        bits: u32,
        rows: usize,
        columns: usize,
    ) -> Self {
        let mut matrix = Self::zero(rows, columns);
        let row_len = columns / 8 * bits as usize;
        for i in 0..rows {
            unpack(backend, &bytes[i * row_len..][..row_len], bits, matrix.row_mut(i));
        }
        matrix
    }

    /// The `rows`×`columns` transpose of a matrix given row by row. `columns` is a multiple of 8.
    pub(crate) fn transpose_of(
        backend: Backend,
        entries: &[u16],
        rows: usize,
        columns: usize,
    ) -> Self {
        #[inline(always)]
        fn copy(entries: &[u16], rows: usize, matrix: &mut Matrix) {
            let (stride, words) = (matrix.stride, &mut *matrix.words);
            for j in (0..matrix.columns / 8).map(|group| 8 * group) {
                let group = &entries[j * rows..][..8 * rows];
                for i in 0..rows {
                    let column: [u16; 8] = core::array::from_fn(|k| group[k * rows + i]);
                    words[i * stride + j..][..8].copy_from_slice(&column);
                }
            }
        }
        let mut matrix = Self::zero(rows, columns);
        dispatch!(backend, |_| match rows {
            8 => copy(entries, 8, &mut matrix), // Every named set: a constant lets it vectorise.
            _ => copy(entries, rows, &mut matrix),
        });
        matrix
    }

    #[inline(always)]
    pub(crate) fn row(&self, i: usize) -> &[u16] {
        &self.words[i * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, i: usize) -> &mut [u16] {
        &mut self.words[i * self.stride..][..self.columns]
    }

    /// Row `i` with its padding, which may itself be a row of padding.
    #[inline(always)]
    pub(crate) fn vectors<V: Pod>(&self, i: usize) -> &[V] {
        bytemuck::cast_slice(&self.words[i * self.stride..][..self.stride])
    }

    #[inline(always)]
    pub(crate) fn vectors_mut<V: Pod>(&mut self, i: usize) -> &mut [V] {
        bytemuck::cast_slice_mut(&mut self.words[i * self.stride..][..self.stride])
    }
}
