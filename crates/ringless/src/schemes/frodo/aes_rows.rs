//! A from AES-128: the block `le16(i) ‖ le16(j) ‖ zeros` gives entries j to j + 7 of row i.
//! Nothing here is secret.

use aes::Aes128Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::matrix::{BAND, Matrix, ROW_ALIGNMENT};
use super::source::Tile;
use crate::arch::{AesRounds, Backend, Simd, dispatch};
use crate::primitives::aes_key::{self, Block};
use crate::secret::Wiped;

/// For CPUs with AES instructions: eight rounds a block in place of ten.
///
/// The four bytes that vary land in four different columns in round 1, so they meet only in the
/// linear part of round 2. With T for the first two rounds, T(i, j) = T(i, 0) ⊕ T(0, j) ⊕ T(0, 0).
pub(super) struct AesTables {
    round_keys: [Block; 11],
    /// T(i, 0) ⊕ T(0, 0) for each row.
    row_terms: Wiped<u16>,
    /// T(0, j) for each block of a row.
    column_terms: Wiped<u16>,
}

impl AesTables {
    pub(super) fn new(backend: Backend, seed: &[u8; 16], n: usize) -> Option<Self> {
        dispatch!(backend, |cpu| Some(Self::compute(cpu, cpu.aes()?, seed, n)))
    }

    #[inline(always)]
    fn compute<S: Simd>(cpu: S, aes: impl AesRounds<S::Words>, seed: &[u8; 16], n: usize) -> Self {
        let round_keys = aes_key::expand(cpu, aes, seed);
        let mut row_terms = Wiped::public(8 * n);
        let mut column_terms = Wiped::public(n.next_multiple_of(ROW_ALIGNMENT));
        for (i, block) in row_terms.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            block[0] = i as u16;
        }
        for (j, block) in column_terms.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            block[1] = 8 * j as u16;
        }
        for terms in [&mut row_terms, &mut column_terms] {
            for state in cast_slice_mut::<_, S::Words>(terms) {
                *state = aes.add_key(*state, aes.splat_block(&round_keys[0]));
                *state = aes.round(*state, aes.splat_block(&round_keys[1]));
                *state = aes.round(*state, aes.splat_block(&round_keys[2]));
            }
        }
        let origin = aes.splat_block(&column_terms.as_chunks().0[0]);
        for term in cast_slice_mut::<_, S::Words>(&mut row_terms) {
            *term = aes.add_key(*term, origin);
        }
        Self { round_keys, row_terms, column_terms }
    }

    #[inline(always)]
    pub(super) fn row_terms(&self) -> &[Block] {
        self.row_terms.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn column_terms<V: Pod>(&self) -> &[V] {
        cast_slice(&self.column_terms)
    }

    /// The keys of rounds 3 to 10.
    #[inline(always)]
    pub(super) fn late_keys<V: Pod>(&self, aes: impl AesRounds<V>) -> [V; 8] {
        let mut keys = [V::zeroed(); 8];
        for (key, block) in keys.iter_mut().zip(&self.round_keys[3..]) {
            *key = aes.splat_block(block);
        }
        keys
    }

    /// Along a band, from its first column.
    #[inline(always)]
    pub(super) fn fill_band<S: Simd>(&self, cpu: S, band: usize, tiles: &mut [Tile<S>]) {
        let aes = cpu.aes().expect("the tables were made with it");
        let (rows, keys) = (&self.row_terms().as_chunks().0[band], self.late_keys(aes));
        for (tile, &column) in tiles.iter_mut().zip(self.column_terms()) {
            *tile = encrypt_tile(aes, &keys, rows, column);
        }
    }

    /// Down vector `v` from a band, with rows 2i and 2i + 1 of each tile zipped.
    #[inline(always)]
    pub(super) fn fill_strip<S: Simd>(&self, cpu: S, band: usize, v: usize, tiles: &mut [Tile<S>]) {
        let aes = cpu.aes().expect("the tables were made with it");
        let (column, keys) = (self.column_terms()[v], self.late_keys(aes));
        for (out, rows) in tiles.iter_mut().zip(&self.row_terms().as_chunks().0[band..]) {
            let mut tile = encrypt_tile(aes, &keys, rows, column);
            for pair in tile.as_chunks_mut::<2>().0 {
                *pair = cpu.zip(pair[0], pair[1]);
            }
            *out = tile;
        }
    }
}

/// Rounds 3 to 10.
#[inline(always)]
fn encrypt_tile<V: Copy, A: AesRounds<V>>(
    aes: A,
    keys: &[V; 8],
    rows: &[Block; BAND],
    column: V,
) -> [V; BAND] {
    let mut tile = [column; BAND];
    for group in 0..BAND / A::STREAMS {
        let streams = group * A::STREAMS..(group + 1) * A::STREAMS;
        for i in streams.clone() {
            tile[i] = aes.add_key(column, aes.splat_block(&rows[i]));
        }
        for key in &keys[..7] {
            for i in streams.clone() {
                tile[i] = aes.round(tile[i], *key);
            }
        }
        for i in streams {
            tile[i] = aes.last_round(tile[i], keys[7]);
        }
    }
    tile
}

/// For other CPUs: whole blocks through the `aes` crate.
pub(super) struct AesLibrary {
    cipher: Aes128Enc,
    band: Matrix,
}

impl AesLibrary {
    pub(super) fn new(seed: &[u8; 16], n: usize) -> Self {
        Self { cipher: Aes128Enc::new(seed.into()), band: Matrix::zero(BAND, n) }
    }

    pub(super) fn band(&mut self, band: usize) -> &Matrix {
        for i in 0..BAND {
            let row = self.band.row_mut(i);
            let blocks = cast_slice_mut::<_, [u8; 16]>(row);
            for (j, block) in blocks.iter_mut().enumerate() {
                *block = ((band * BAND + i) as u128 | ((8 * j) as u128) << 16).to_le_bytes();
            }
            self.cipher.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
            row.iter_mut().for_each(|word| *word = u16::from_le(*word));
        }
        &self.band
    }
}

#[cfg(test)]
impl AesTables {
    /// Makes every block of A the same, which no seed does.
    pub(super) fn repeat_first_block(&mut self) {
        for terms in [&mut self.row_terms, &mut self.column_terms] {
            let blocks = terms.as_chunks_mut::<8>().0;
            blocks.fill(blocks[0]);
        }
    }
}
