//! One Keccak state in five vectors, a plane in each: lane (x, y) is at position x of vector y.
//!
//! A round is then 48 operations, where a register for each lane makes it 90. It also leaves most of
//! the registers free, so that rounds can run inside another loop.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::round::OFFSETS;
use crate::arch::{Planes, unroll};

pub(crate) struct Planar<P: Planes> {
    cpu: P,
    /// For the three stages of blends.
    masks: [P::Mask; 3],
    planes: [P::Plane; 5],
}

/// The bytes in a plane.
const PLANE: usize = 40;

/// ρ's offsets for diagonal k, which has lane (x, x + k) at position x.
const DIAGONAL_OFFSETS: [[u64; 8]; 5] = {
    let mut offsets = [[0; 8]; 5];
    let mut i = 0;
    while i < 25 {
        let (x, k) = (i % 5, i / 5);
        offsets[k][x] = OFFSETS[x + 5 * ((x + k) % 5)] as u64;
        i += 1;
    }
    offsets
};

impl<P: Planes> Planar<P> {
    #[inline(always)]
    pub(crate) fn load(cpu: P, state: &[u64; 25]) -> Self {
        let masks = [cpu.mask(0b01010), cpu.mask(0b01100), cpu.mask(0b10000)];
        let mut planar = Self { cpu, masks, planes: [cpu.load(&[0; PLANE]); 5] };
        planar.absorb(cast_slice(state));
        planar
    }

    #[inline(always)]
    pub(crate) fn store(&self, state: &mut [u64; 25]) {
        self.squeeze(cast_slice_mut(state));
    }

    /// XORs `block`, which has at least 15 lanes, into the first lanes.
    #[inline(always)]
    pub(crate) fn absorb(&mut self, block: &[u8]) {
        unroll!(Y in [0 1 2 3 4] {
            if let Some(place) = place(Y, block.len()) {
                self.planes[Y] = self.cpu.xor(self.planes[Y], self.cpu.load(&block[place]));
            }
        });
    }

    /// Fills `block`, which has at least 15 lanes, from the first lanes.
    #[inline(always)]
    pub(crate) fn squeeze(&self, block: &mut [u8]) {
        unroll!(Y in [0 1 2 3 4] {
            if let Some(place) = place(Y, block.len()) {
                self.cpu.store(self.planes[Y], &mut block[place]);
            }
        });
    }

    /// One round, where `constant` is ι's.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(crate) fn round(&mut self, constant: &u64) {
        let Self { cpu, masks: [odd, middle, last], planes: a } = *self;
        let parity = cpu.xor3(cpu.xor3(a[0], a[1], a[2]), a[3], a[4]);
        let (next_parity, previous_parity) = (cpu.turn(parity, 1), cpu.turn(parity, 4));
        let next_parity = cpu.rotate_each(next_parity, &[1; 8]);

        // π makes plane y from diagonal 2y, whose lanes are all at different positions. θ depends only
        // on the position, so blends can gather the diagonals while the parity is still on its way.
        let (mut twos, mut moved) = (a, a);
        unroll!(K in [0 1 2 3 4] {
            twos[K] = cpu.blend(a[K], a[(K + 1) % 5], odd);
        });
        unroll!(Y in [0 1 2 3 4] {
            let fours = cpu.blend(twos[2 * Y % 5], twos[(2 * Y + 2) % 5], middle);
            moved[Y] = cpu.blend(fours, a[(2 * Y + 4) % 5], last);
        });

        // θ and ρ
        unroll!(Y in [0 1 2 3 4] {
            let mixed = cpu.xor3(moved[Y], previous_parity, next_parity);
            moved[Y] = cpu.rotate_each(mixed, &DIAGONAL_OFFSETS[2 * Y % 5]);
        });

        // The rest of π, then χ and ι
        unroll!(Y in [0 1 2 3 4] {
            let mut first = cpu.turn(moved[Y], 3 * Y % 5);
            if Y == 0 {
                first = cpu.xor(first, cpu.load(bytemuck::bytes_of(constant)));
            }
            let second = cpu.turn(moved[Y], (3 * Y + 1) % 5);
            let third = cpu.turn(moved[Y], (3 * Y + 2) % 5);
            self.planes[Y] = cpu.chi(first, second, third);
        });
    }
}

/// Where plane `y` is in a block of `len` bytes, if any of it is. The first three are always whole.
#[inline(always)]
fn place(y: usize, len: usize) -> Option<Range<usize>> {
    let (start, end) = (y * PLANE, (y + 1) * PLANE);
    if y < 3 { Some(start..end) } else { (start < len).then_some(start..end.min(len)) }
}
