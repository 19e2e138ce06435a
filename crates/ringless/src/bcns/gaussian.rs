//! The discrete Gaussian with σ = 8/√(2π), by inversion at 192 bits.

use super::Noise;
use super::table::{LIMBS, THRESHOLDS};
use crate::arch::{Backend, dispatch};
use crate::ntt::N;
use crate::random::Coins;
use crate::secret::Wiped;

/// Samples at a time.
pub(crate) const BATCH: usize = 32;

/// A batch of 192-bit values: limb i of each, from the least significant, as little-endian bytes.
pub(crate) type Uniform = [[[u8; 2]; BATCH]; LIMBS];

/// The thresholds' limbs, shifted for signed comparison, and doubled so that x86 can broadcast
/// them with a plain load.
static SHIFTED: [[[i16; 2]; LIMBS]; THRESHOLDS.len()] = {
    let (mut shifted, mut i) = ([[[0; 2]; LIMBS]; THRESHOLDS.len()], 0);
    while i < THRESHOLDS.len() * LIMBS {
        let limb = THRESHOLDS[i / LIMBS][i % LIMBS];
        assert!(limb != 0, "subtracting the carry from a limb must not wrap");
        shifted[i / LIMBS][i % LIMBS] = [limb as i16 ^ i16::MIN; 2];
        i += 1;
    }
    shifted
};

pub(crate) fn noise(backend: Backend, coins: &mut Coins) -> Noise {
    let mut noise = Noise::new(N);
    let mut random = Wiped::<u8>::new(8 * size_of::<Uniform>());
    for piece in noise.chunks_mut(8 * BATCH) {
        coins.fill(&mut random);
        magnitudes(backend, bytemuck::cast_slice(&random), piece);
    }
    let signs = coins.bytes(N);
    dispatch!(backend, |_| for (x, &byte) in noise.iter_mut().zip(signs.iter()) {
        let sign = i16::from(byte as i8) >> 15;
        *x = (*x ^ sign) - sign;
    });
    noise
}

/// For each value, the number of thresholds that are not above it. Every limb is compared.
pub(crate) fn magnitudes(backend: Backend, random: &[Uniform], out: &mut [i16]) {
    dispatch!(backend, |_| for (random, out) in random.iter().zip(out.as_chunks_mut().0) {
        *out = count_thresholds(random);
    });
}

#[inline(always)]
fn count_thresholds(random: &Uniform) -> [i16; BATCH] {
    let mut values = [[0; BATCH]; LIMBS];
    for (value, bytes) in values.as_flattened_mut().iter_mut().zip(random.as_flattened()) {
        *value = i16::from_le_bytes(*bytes) ^ i16::MIN;
    }
    let mut counts = [0; BATCH];
    for threshold in &SHIFTED {
        // −1 where the limbs so far are at least the threshold's.
        let mut reached = [-1i16; BATCH];
        for (values, limb) in values.iter().zip(threshold) {
            let limb: [i16; BATCH] = bytemuck::cast([bytemuck::cast::<_, u32>(*limb); BATCH / 2]);
            for i in 0..BATCH {
                reached[i] = -i16::from(values[i] > limb[i].wrapping_add(reached[i]));
            }
        }
        for i in 0..BATCH {
            counts[i] -= reached[i];
        }
    }
    counts
}
