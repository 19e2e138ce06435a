//! Keccak on 32 states at once, laid out so that most of a rotation is a change of name.
//!
//! A lane is eight vectors, its slices. Bit z of the lane lives in word z / 8 of slice z % 8, and
//! the 16 bits of that word belong to 16 different states. Each 128-bit block has its own 16.
//!
//! ```text
//!             word 0   word 1         word 7
//! slice 0  [  bit 0  | bit 8  |  …  | bit 56 ]      Rotating a lane left by r makes
//! slice 1  [  bit 1  | bit 9  |  …  | bit 57 ]      slice k out of slice (k − r) mod 8,
//!    …                                              with its words moved up: one shuffle,
//! slice 7  [  bit 7  | bit 15 |  …  | bit 63 ]      in place of two shifts and an OR.
//! ```
//!
//! The states are too large for registers, so each round reads one buffer and writes another.

use core::mem::replace;

use super::round::{OFFSETS, ROUND_CONSTANTS, State, parities, plane};
use crate::arch::{BitSlices, Block, Lanes, splat_block, unroll};

const SLICES: usize = 8;

/// The states of eight vectors, in memory that the caller keeps.
pub(crate) struct Sliced<'a, L: Lanes, B> {
    cpu: L,
    slicer: B,
    /// The states are in the first. Odd rounds leave them in the second.
    buffers: &'a mut [Buffer<L::Lane>; 2],
}

/// For each slice, the 25 lanes, and then what the next θ adds to each column.
type Buffer<V> = [[V; 30]; SLICES];
const THETA: usize = 25;

impl<'a, L: Lanes, B: BitSlices<L::Lane>> Sliced<'a, L, B> {
    /// Takes up the states that are in `memory`, which must have room for 480 vectors.
    #[inline(always)]
    pub(crate) fn new(cpu: L, slicer: B, memory: &'a mut [L::Lane]) -> Self {
        let buffers = memory.as_chunks_mut().0.as_chunks_mut().0.first_chunk_mut();
        Self { cpu, slicer, buffers: buffers.expect("the caller made room") }
    }

    /// Sets the states: `lane(v, i)` is lane i of those in vector v, in the ordinary layout.
    #[inline(always)]
    pub(crate) fn set(&mut self, lane: impl Fn(usize, usize) -> L::Lane) {
        let (cpu, buffer) = (self.cpu, &mut self.buffers[0]);
        for i in 0..25 {
            let mut lanes = [cpu.splat(0); SLICES];
            for (v, out) in lanes.iter_mut().enumerate() {
                *out = lane(v, i);
            }
            for (slice, vector) in buffer.iter_mut().zip(self.slicer.slice(lanes)) {
                slice[i] = vector;
            }
        }
        let mut previous = [cpu.splat(0); 5];
        for k in 0..SLICES {
            let lanes: &State<L> = buffer[k].first_chunk().expect("a slice has 25 lanes");
            let parity = parities(cpu, lanes);
            set_theta(cpu, self.slicer, buffer, k, parity, replace(&mut previous, parity));
        }
    }

    /// Lane `i` of each of the eight vectors of states, in the ordinary layout.
    #[inline(always)]
    pub(crate) fn lane(&self, i: usize) -> [L::Lane; SLICES] {
        let mut slices = [self.cpu.splat(0); SLICES];
        for (out, slice) in slices.iter_mut().zip(&self.buffers[0]) {
            *out = slice[i];
        }
        self.slicer.unslice(slices)
    }

    #[inline(always)]
    pub(crate) fn permute(&mut self) {
        let [mut from, mut to] = self.buffers.each_mut();
        for constant in &SLICED_CONSTANTS {
            round(self.cpu, self.slicer, from, to, constant);
            (from, to) = (to, from);
        }
    }
}

/// Makes one slice of the output at a time. Stores are the limit, so the parities stay in registers
/// while the slice's planes are made, and only θ's sums are stored for the next round.
#[cfg_attr(not(unoptimised), inline(always))]
fn round<L: Lanes>(
    cpu: L,
    slicer: impl BitSlices<L::Lane>,
    from: &Buffer<L::Lane>,
    to: &mut Buffer<L::Lane>,
    constant: &[Block; SLICES],
) {
    let mut previous = [cpu.splat(0); 5];
    unroll!(K in [0 1 2 3 4 5 6 7] {
        let parity = slice_of_round(cpu, slicer, from, K, &mut to[K], splat_block(&constant[K]));
        set_theta(cpu, slicer, to, K, parity, replace(&mut previous, parity));
    });
}

/// Writes slice `k` of a round's output, and returns its parities.
#[cfg_attr(not(unoptimised), inline(always))]
fn slice_of_round<L: Lanes>(
    cpu: L,
    slicer: impl BitSlices<L::Lane>,
    from: &Buffer<L::Lane>,
    k: usize,
    out: &mut [L::Lane; 30],
    constant: L::Lane,
) -> [L::Lane; 5] {
    let mut parity = [cpu.splat(0); 5];
    unroll!(Y in [0 1 2 3 4] {
        let mut lanes = plane(cpu, Y, #[inline(always)] |i| {
            let offset = OFFSETS[i] as usize;
            let source = (k + 64 - offset) % SLICES;
            let lane = cpu.xor(from[source][i], from[source][THETA + i % 5]);
            slicer.rotate_words(lane, ((source + offset - k) / SLICES) as u32)
        });
        if Y == 0 {
            lanes[0] = cpu.xor(lanes[0], constant);
        }
        unroll!(X in [0 1 2 3 4] {
            out[X + 5 * Y] = lanes[X];
            parity[X] = cpu.xor(parity[X], lanes[X]);
        });
        // Left alone, the compiler starts on later planes early, and runs out of registers.
        unroll!(X in [0 1 2 3 4] {
            parity[X] = slicer.pin(parity[X]);
        });
    });
    parity
}

/// Works out θ's sums for slice `k`, from its parities and those of the slice before, which is what a
/// rotation by one gives. Slice 0 follows slice 7, so its sums are completed last.
#[inline(always)]
fn set_theta<L: Lanes>(
    cpu: L,
    slicer: impl BitSlices<L::Lane>,
    buffer: &mut Buffer<L::Lane>,
    k: usize,
    parity: [L::Lane; 5],
    previous: [L::Lane; 5],
) {
    unroll!(X in [0 1 2 3 4] {
        buffer[k][THETA + X] = cpu.xor(parity[(X + 4) % 5], previous[(X + 1) % 5]);
        if k == SLICES - 1 {
            let rotated = slicer.rotate_words(parity[(X + 1) % 5], 1);
            buffer[0][THETA + X] = cpu.xor(buffer[0][THETA + X], rotated);
        }
    });
}

/// Each bit of each round constant as a word of all ones or all zeros, since every state gets it.
const SLICED_CONSTANTS: [[Block; SLICES]; 24] = {
    let (mut sliced, mut bit) = ([[[0; 8]; SLICES]; 24], 0);
    while bit < 24 * 64 {
        let (round, z) = (bit / 64, bit % 64);
        sliced[round][z % SLICES][z / SLICES] = (ROUND_CONSTANTS[round] >> z & 1) as u16 * u16::MAX;
        bit += 1;
    }
    sliced
};
