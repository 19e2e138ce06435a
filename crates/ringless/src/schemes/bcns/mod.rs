//! "Post-quantum key exchange for the TLS protocol from the ring learning with errors problem"
//! (Bos, Costello, Naehrig, Stebila; IEEE S&P 2015), in Z_q\[X\]/(X¹⁰²⁴ + 1) with q = 2³² − 1.

pub(crate) mod gaussian;
mod ring;
pub(crate) mod table;

use alloc::vec::Vec;

use crate::arch::{Backend, dispatch};
use crate::primitives::bits::{gather, spread};
use crate::primitives::ntt::N;
use crate::primitives::sponge::SHAKE128;
use crate::secret::{Masks, SharedSecret, Wiped};
use gaussian::Noise;
use ring::Q;
pub(crate) use ring::Transformed;

pub(crate) const FIRST_MESSAGE_LEN: usize = 4 * N;
pub(crate) const KEY_LEN: usize = N / 8;
pub(crate) const REPLY_LEN: usize = FIRST_MESSAGE_LEN + KEY_LEN;
/// Two bits for each ε of dbl.
pub(crate) const DITHER_LEN: usize = 2 * N / 8;

#[derive(Clone, Copy)]
pub(crate) struct Bcns(pub(crate) Backend);

impl Bcns {
    /// The polynomial a: little-endian words of SHAKE128("ringless BCNS a"). None of the first 1024
    /// is 0xFFFFFFFF, which would be skipped.
    pub(crate) fn parameter(self) -> Transformed {
        let mut a = Wiped::new(FIRST_MESSAGE_LEN);
        SHAKE128.stream(self.0, &[b"ringless BCNS a"]).read(&mut a);
        Transformed::from_bytes(self.0, &a)
    }

    /// Alice: s, and b = a·s + e.
    pub(crate) fn generate(self, a: &Transformed, [s, e]: [Noise; 2]) -> (Transformed, Vec<u8>) {
        let s = Transformed::from_noise(self.0, &s);
        let message = encode(&a.times_plus(self.0, &s, &e), &[]);
        (s, message)
    }

    /// Bob: ⌊v̄⌉, and b′ = a·s′ + e′ with ⟨v̄⟩, where v̄ = dbl(b·s′ + e″).
    pub(crate) fn encapsulate(
        self,
        a: &Transformed,
        first: &[u8],
        [s, e, e2]: [Noise; 3],
        dither: &[u8; DITHER_LEN],
    ) -> (SharedSecret, Vec<u8>) {
        let s = Transformed::from_noise(self.0, &s);
        let v = Transformed::from_bytes(self.0, first).times_plus(self.0, &s, &e2);
        let (key, hints) = self.key_and_hints(&v, dither);
        (SharedSecret::concat(&[&key]), encode(&a.times_plus(self.0, &s, &e), &hints))
    }

    pub(crate) fn key_and_hints(
        self,
        v: &[u32],
        dither: &[u8; DITHER_LEN],
    ) -> ([u8; KEY_LEN], [u8; KEY_LEN]) {
        dispatch!(self.0, |_| {
            let coins: [u8; 2 * N] = spread(dither);
            let (v, mut key, mut hints) = (&v[..N], [0; N], [0; N]);
            for i in 0..N {
                (key[i], hints[i]) =
                    round_and_cross(double(v[i], i64::from(coins[i]) - i64::from(coins[N + i])));
            }
            (gather(&key), gather(&hints))
        })
    }

    /// Alice: rec(2·b′·s, c).
    pub(crate) fn decapsulate(self, s: &Transformed, reply: &[u8]) -> SharedSecret {
        let (b, hints) = reply.split_at(FIRST_MESSAGE_LEN);
        let w = Transformed::from_bytes(self.0, b).times_plus(self.0, s, &[0; N]);
        let key: [u8; KEY_LEN] = dispatch!(self.0, |_| {
            let mut bits: [u8; N] = spread(hints);
            for (bit, &w) in bits.iter_mut().zip(w.iter()) {
                *bit = reconcile(w, *bit);
            }
            gather(&bits)
        });
        SharedSecret::concat(&[&key])
    }
}

fn encode(poly: &[u32], hints: &[u8]) -> Vec<u8> {
    let mut message = alloc::vec![0; FIRST_MESSAGE_LEN + hints.len()];
    for (bytes, x) in message.as_chunks_mut().0.iter_mut().zip(poly) {
        *bytes = x.to_le_bytes();
    }
    message[FIRST_MESSAGE_LEN..].copy_from_slice(hints);
    message
}

/// dbl: 2v − ε mod 2q, for v in 0..q.
#[inline(always)]
pub(crate) fn double(v: u32, epsilon: i64) -> i64 {
    let doubled = 2 * i64::from(v) - epsilon;
    doubled.wrapping_add(Masks::new().negative(doubled) & (2 * Q))
}

/// ⌊v̄⌉ and ⟨v̄⟩. The authors' code takes the key bit from v, and so disagrees once in 2²² exchanges.
#[inline(always)]
pub(crate) fn round_and_cross(doubled: i64) -> (u8, u8) {
    // ⌊2v̄/q⌋, as 1/q = 2⁻³²(1 + 2⁻³² + …).
    let twice = doubled << 1;
    let quarter = twice.wrapping_add((twice >> 32) + 1) >> 32;
    (((quarter + 1) >> 1 & 1) as u8, (quarter & 1) as u8)
}

/// rec(2w, hint): 1 on the half of the circle that starts at 3·2²⁹, or at 2²⁹ if the hint is set.
#[inline(always)]
pub(crate) fn reconcile(w: u32, hint: u8) -> u8 {
    (w.wrapping_add((1 << 29) + (u32::from(hint) << 30)) >> 31) as u8
}
