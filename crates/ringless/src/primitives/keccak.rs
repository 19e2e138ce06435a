//! Keccak-f\[1600\] (FIPS 202, section 3), on as many states as a lane type holds.

use crate::arch::{Lanes, unroll};

/// Lane (x, y) is at x + 5y.
pub(crate) type State<L> = [<L as Lanes>::Lane; 25];

#[inline(always)]
pub(crate) fn permute<L: Lanes>(cpu: L, state: &mut State<L>) {
    let mut other = *state;
    for [even, odd] in ROUND_CONSTANTS.as_chunks().0 {
        round(cpu, state, &mut other, *even);
        round(cpu, &other, state, *odd);
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
fn round<L: Lanes>(cpu: L, a: &State<L>, out: &mut State<L>, constant: u64) {
    // θ
    let (mut parity, mut rotated) = ([a[0]; 5], [a[0]; 5]);
    unroll!(X in [0 1 2 3 4] {
        parity[X] = cpu.xor3(a[X], a[X + 20], cpu.xor3(a[X + 15], a[X + 10], a[X + 5]));
        rotated[X] = cpu.rotate_left(parity[X], 1);
    });
    // In this order the compiler spills least.
    unroll!(Y in [1 2 3 4 0] {
        // The rest of θ, then ρ and π, one plane of the output at a time.
        let mut b = [a[0]; 5];
        unroll!(X in [0 1 2 3 4] {
            const COLUMN: usize = (X + 3 * Y) % 5;
            const FROM: usize = COLUMN + 5 * X;
            let lane = cpu.xor3(a[FROM], parity[(COLUMN + 4) % 5], rotated[(COLUMN + 1) % 5]);
            b[X] = if FROM == 0 { lane } else { cpu.rotate_left(lane, OFFSETS[FROM]) };
        });
        unroll!(X in [0 1 2 3 4] {
            out[X + 5 * Y] = cpu.chi(b[X], b[(X + 1) % 5], b[(X + 2) % 5]);
        });
    });
    // ι
    out[0] = cpu.xor(out[0], cpu.splat(constant));
}

/// Algorithm 2.
const OFFSETS: [u32; 25] = {
    let mut offsets = [0; 25];
    let (mut x, mut y, mut t) = (1, 0, 0);
    while t < 24 {
        offsets[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        (x, y, t) = (y, (2 * x + 3 * y) % 5, t + 1);
    }
    offsets
};

/// Algorithms 5 and 6.
const ROUND_CONSTANTS: [u64; 24] = {
    let mut constants = [0; 24];
    let (mut register, mut t) = (1, 0);
    while t < 7 * 24 {
        constants[t / 7] |= (register & 1) << ((1 << (t % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x171);
        t += 1;
    }
    constants
};
