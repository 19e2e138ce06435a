//! Squeezes a sponge in pieces so small that they fit in the gaps of other work.
//!
//! A matrix product keeps the vector pipes full and leaves the integer pipes idle. If it calls
//! [`Squeezer::advance`] every few dozen cycles, the processor runs both at once.

use super::round::{OFFSETS, ROUND_CONSTANTS, parities, plane};
use crate::arch::{Portable, unroll};

/// A sponge's state, and the room for the blocks that are still wanted from it.
pub(crate) struct Squeezer<'a> {
    /// Even rounds read the first and write the second, and odd rounds the reverse.
    states: [[u64; 25]; 2],
    /// What θ adds to each column in this round.
    theta: [u64; 5],
    round: usize,
    next: Piece,
    /// The lanes in a block.
    rate: usize,
    out: &'a mut [[u8; 8]],
    /// The lanes written to `out`.
    filled: usize,
}

/// The thirds of a round, of about 60 instructions each.
#[derive(Clone, Copy, PartialEq)]
enum Piece {
    First,
    Second,
    Third,
    /// There is no room for another block.
    None,
}

impl<'a> Squeezer<'a> {
    /// Will fill `out` with whole blocks of `rate` bytes, each after a permutation of `state`.
    pub(crate) fn new(state: [u64; 25], rate: usize, out: &'a mut [u8]) -> Self {
        let next = if out.len() < rate { Piece::None } else { Piece::First };
        let out = out.as_chunks_mut().0;
        Self { states: [state; 2], theta: [0; 5], round: 0, next, rate: rate / 8, out, filled: 0 }
    }

    /// One with nothing to do.
    pub(crate) fn idle() -> Self {
        Self::new([0; 25], 8, &mut [])
    }

    /// Does a third of a round.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(crate) fn advance(&mut self) {
        if self.next == Piece::None {
            return;
        }
        let [even, odd] = &mut self.states;
        let (from, to) = if self.round % 2 == 0 { (&*even, odd) } else { (&*odd, even) };
        if self.next == Piece::First {
            let parity = parities(Portable, from);
            unroll!(X in [0 1 2 3 4] {
                self.theta[X] = parity[(X + 4) % 5] ^ parity[(X + 1) % 5].rotate_left(1);
            });
            write_plane(from, &self.theta, 0, to);
            to[0] ^= ROUND_CONSTANTS[self.round];
            self.next = Piece::Second;
        } else if self.next == Piece::Second {
            write_plane(from, &self.theta, 1, to);
            write_plane(from, &self.theta, 2, to);
            self.next = Piece::Third;
        } else {
            write_plane(from, &self.theta, 3, to);
            write_plane(from, &self.theta, 4, to);
            (self.round, self.next) = (self.round + 1, Piece::First);
            if self.round == ROUND_CONSTANTS.len() {
                self.write_block();
            }
        }
    }

    /// Completes the block that is under way. Returns the state, and how many bytes were written.
    pub(crate) fn stop(mut self) -> ([u64; 25], usize) {
        while self.round > 0 || matches!(self.next, Piece::Second | Piece::Third) {
            self.advance();
        }
        (self.states[0], 8 * self.filled)
    }

    #[inline(always)]
    fn write_block(&mut self) {
        let block = &mut self.out[self.filled..][..self.rate];
        // A loop would become a call to memcpy, around which the product would have to save its sums.
        unroll!(I in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20] {
            if let Some(bytes) = block.get_mut(I) {
                *bytes = self.states[0][I].to_le_bytes();
            }
        });
        (self.round, self.filled) = (0, self.filled + self.rate);
        if self.filled + self.rate > self.out.len() {
            self.next = Piece::None;
        }
    }
}

#[inline(always)]
fn write_plane(from: &[u64; 25], theta: &[u64; 5], y: usize, to: &mut [u64; 25]) {
    to.as_chunks_mut().0[y] = plane(
        Portable,
        y,
        #[inline(always)]
        |i| (from[i] ^ theta[i % 5]).rotate_left(OFFSETS[i]),
    );
}
