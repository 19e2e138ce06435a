//! A from AES-128: the block `le16(i) ‖ le16(j) ‖ zeros` gives entries j to j + 7 of row i.
//! Nothing here is secret.

use aes::Aes128Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::tile::{Area, TILE_COLUMNS, TILE_ROWS, Tile};
use crate::arch::{AesRounds, Backend, Block, Simd, dispatch, unroll};
use crate::primitives::aes_key;
use crate::schemes::frodo::matrix::{Matrix, ROW_ALIGNMENT};
use crate::secret::Wiped;

/// For CPUs with AES instructions: any block of A in eight rounds, in place of ten.
///
/// The four bytes that vary land in four different columns in round 1, so they meet only in the
/// linear part of round 2. With T for the first two rounds, T(i, j) = T(i, 0) ⊕ T(0, j) ⊕ T(0, 0):
/// the XOR of a term for the row and a term for the columns.
pub(crate) struct AesTables {
    pub(crate) n: usize,
    round_keys: [Block; 11],
    /// T(i, 0) ⊕ T(0, 0) for each row.
    row_terms: Wiped<u16>,
    /// T(0, j) for each block of a row.
    column_terms: Wiped<u16>,
}

impl AesTables {
    /// The products encrypt ahead of what they multiply, and so read this far past the last row.
    pub(crate) const SPARE_ROWS: usize = 96;

    /// `None` if the back end has no AES instructions.
    pub(super) fn new(backend: Backend, seed: &[u8; 16], n: usize) -> Option<Self> {
        dispatch!(backend, |cpu| Some(Self::compute(cpu, cpu.aes()?, seed, n)))
    }

    #[inline(always)]
    fn compute<S: Simd>(cpu: S, aes: impl AesRounds<S::Words>, seed: &[u8; 16], n: usize) -> Self {
        let round_keys = aes_key::expand(cpu, aes, seed);
        let mut row_terms = Wiped::public(8 * (n + Self::SPARE_ROWS));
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
        Self { n, round_keys, row_terms, column_terms }
    }

    #[inline(always)]
    pub(crate) fn row_terms(&self) -> &[Block] {
        self.row_terms.as_chunks().0
    }

    /// The terms of each strip.
    #[inline(always)]
    pub(crate) fn column_terms<V: Pod>(&self) -> &[V] {
        cast_slice(&self.column_terms)
    }

    #[inline(always)]
    pub(crate) fn late_rounds<S: Simd>(
        &self,
        cpu: S,
    ) -> LateRounds<S::Words, impl AesRounds<S::Words> + use<S>> {
        let aes = cpu.aes().expect("the tables were made with it");
        let mut keys = [aes.splat_block(&self.round_keys[3]); 8];
        for (key, block) in keys.iter_mut().zip(&self.round_keys[3..]) {
            *key = aes.splat_block(block);
        }
        LateRounds { aes, keys }
    }

    /// Writes all of A.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&self, cpu: S, matrix: &mut Matrix) {
        let (rounds, columns) = (self.late_rounds(cpu), self.column_terms());
        for (i, row) in self.row_terms()[..self.n].iter().enumerate() {
            matrix.add_rows(i + 1);
            let [vectors] = matrix.window_mut(i, 0..columns.len());
            for (vector, &column) in vectors.iter_mut().zip(columns) {
                *vector = rounds.encrypt(row, column);
            }
        }
    }
}

/// AES's rounds 3 to 10, which are numbered 0 to 7 here.
pub(crate) struct LateRounds<V, A> {
    aes: A,
    keys: [V; 8],
}

impl<V: Copy, A: AesRounds<V>> LateRounds<V, A> {
    /// One vector of A, from its row's term and its strip's.
    #[inline(always)]
    pub(crate) fn encrypt(&self, row: &Block, column: V) -> V {
        let mut state = self.start(row, column);
        unroll!(ROUND in [0 1 2 3 4 5 6 7] {
            state = self.round(ROUND, state);
        });
        state
    }

    /// The state before these rounds.
    #[inline(always)]
    pub(crate) fn start(&self, row: &Block, column: V) -> V {
        self.aes.add_key(self.aes.splat_block(row), column)
    }

    #[inline(always)]
    pub(crate) fn round(&self, round: usize, state: V) -> V {
        match round {
            7 => self.aes.last_round(state, self.keys[round]),
            _ => self.aes.round(state, self.keys[round]),
        }
    }
}

/// For other CPUs: whole blocks through the `aes` crate. Their vectors are one block wide.
pub(super) fn for_each_tile(seed: &[u8; 16], n: usize, consume: &mut dyn FnMut(Tile<'_>)) {
    let cipher = Aes128Enc::new(seed.into());
    let mut buffer = Wiped::<u16>::public(TILE_ROWS * TILE_COLUMNS);
    for area in Area::of_tiles(n) {
        let words = &mut buffer[..TILE_ROWS * area.columns.len()];
        let blocks = cast_slice_mut::<_, [u8; 16]>(words);
        for (strip, j) in
            blocks.as_chunks_mut::<TILE_ROWS>().0.iter_mut().zip(area.strips::<Block>())
        {
            for (block, i) in strip.iter_mut().zip(area.rows.start..) {
                *block = (i as u128 | ((8 * j) as u128) << 16).to_le_bytes();
            }
        }
        cipher.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
        words.iter_mut().for_each(|word| *word = u16::from_le(*word));
        consume(Tile::generated(area, words));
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
