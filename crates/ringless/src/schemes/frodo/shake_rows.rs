//! A from SHAKE128: row i is the output for `le16(i) ‖ seed`, with one row to each Keccak state.

use bytemuck::{cast_slice, cast_slice_mut};

use super::matrix::{BAND, ROW_ALIGNMENT};
use super::source::Tile;
use crate::arch::{Backend, Lanes, Simd, dispatch, unroll};
use crate::primitives::keccak::permute;
use crate::primitives::sponge::SHAKE128;
use crate::secret::Wiped;

const RATE_LANES: usize = SHAKE128.rate / 8;

pub(super) struct ShakeRows {
    /// The padded input block for row 0.
    block: [u64; RATE_LANES],
    /// The 64-bit lanes of output that make a row, and the room for them.
    row_lanes: usize,
    stride: usize,
    /// A band, as the permutation leaves it: each group of rows has its lanes interleaved.
    output: Wiped<u64>,
}

impl ShakeRows {
    pub(super) fn new(seed: &[u8; 16], n: usize) -> Self {
        let mut block = [0; SHAKE128.rate];
        block[2..18].copy_from_slice(seed);
        (block[18], block[SHAKE128.rate - 1]) = (SHAKE128.suffix, 0x80);
        let block = core::array::from_fn(|i| u64::from_le_bytes(block.as_chunks().0[i]));
        let stride = n.next_multiple_of(ROW_ALIGNMENT) / 4 + RATE_LANES;
        Self { block, row_lanes: n / 4, stride, output: Wiped::public(BAND * stride) }
    }

    pub(super) fn squeeze_band(&mut self, backend: Backend, band: usize) {
        dispatch!(backend, |cpu| self.squeeze(cpu, band));
    }

    #[inline(always)]
    fn squeeze<L: Lanes>(&mut self, cpu: L, band: usize) {
        for group in 0..BAND / L::STATES {
            let mut state = [cpu.splat(0); 25];
            for (lane, &word) in state.iter_mut().zip(&self.block) {
                *lane = cpu.splat(word);
            }
            let mut rows = [cpu.splat(0)];
            for (i, row) in cast_slice_mut::<_, u64>(&mut rows).iter_mut().enumerate() {
                *row = (band * BAND + group * L::STATES + i) as u64;
            }
            state[0] = cpu.xor(state[0], rows[0]);

            let output = &mut cast_slice_mut::<_, L::Lane>(&mut self.output)[group * self.stride..];
            let mut done = 0;
            while done < self.row_lanes {
                permute(cpu, &mut state);
                // A loop of copies would become a call to memcpy.
                let block = &mut output[done..][..RATE_LANES];
                unroll!(I in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20] {
                    block[I] = state[I];
                });
                done += RATE_LANES;
            }
        }
    }

    /// Writes the band last squeezed.
    #[inline(always)]
    pub(super) fn untangle<S: Simd>(&self, cpu: S, tiles: &mut [Tile<S>]) {
        let (output, lanes) = (cast_slice::<_, S::Lane>(&self.output), S::WORDS / 4);
        for group in 0..BAND / S::STATES {
            let tangled = &output[group * self.stride..][..tiles.len() * lanes];
            for (v, tile) in tiles.iter_mut().enumerate() {
                cpu.untangle(&tangled[v * lanes..][..lanes], &mut tile[group * S::STATES..]);
            }
        }
    }
}
