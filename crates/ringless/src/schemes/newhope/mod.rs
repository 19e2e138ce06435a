//! "Post-quantum key exchange – a new hope" (Alkim, Ducas, Pöppelmann, Schwabe; USENIX Security
//! 2016), in its final form and that of 2015.

mod encoding;
mod field;
pub(crate) mod reconcile;

use alloc::vec::Vec;

use crate::arch::{Backend, Simd, dispatch};
use crate::primitives::coins::Coins;
use crate::primitives::ntt::N;
use crate::primitives::sponge::{SHA3_256, SHAKE128};
use crate::secret::{SharedSecret, Wiped};
pub(crate) use field::{Q, RING, canonical, quotient};

pub(crate) const KEY_LEN: usize = 32;
pub(crate) const REPLY_LEN: usize = 2 * N;

pub(crate) type Poly = Wiped<i16>;
type Seed = [u8; 32];

/// The revisions of NewHope. They do not interoperate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewHopeRevision {
    /// The authors' final code: ψ16, â from 16-bit values below 5q, and packed messages.
    Final,
    /// The paper of November 2015, corrected: ψ12, â from 14-bit values, and 16-bit words.
    November2015,
}

impl NewHopeRevision {
    /// The noise is ψ_k for this k: the ones in k random bits, less those in k more.
    pub const fn binomial_k(self) -> u32 {
        match self {
            Self::Final => 16,
            Self::November2015 => 12,
        }
    }
}

/// The seed and â.
pub(crate) struct Parameter {
    seed: Seed,
    pub(crate) a_hat: Poly,
}

/// One revision on one back end.
#[derive(Clone, Copy)]
pub(crate) struct NewHope(pub(crate) Backend, pub(crate) NewHopeRevision);

impl NewHope {
    /// Parse, by rejection. Everything here is public.
    pub(crate) fn parameter(self, seed: Seed) -> Parameter {
        let (mask, bound) = match self.1 {
            NewHopeRevision::Final => (0xffff, 5 * Q as u16),
            NewHopeRevision::November2015 => (0x3fff, Q as u16),
        };
        let mut stream = SHAKE128.stream(self.0, &[&seed]);
        let (mut accepted, mut count) = ([0u16; N + SHAKE128.rate], 0);
        let mut buffer = [0; 13 * SHAKE128.rate];
        while count < N {
            // Only blocks that are sure to be needed.
            let bytes = &mut buffer[..(2 * (N - count)).next_multiple_of(SHAKE128.rate)];
            stream.read(bytes);
            // Twelve values at a time, of which a block has a whole number.
            count = dispatch!(self.0, |cpu| {
                let mut count = count;
                for bytes in bytes.as_chunks::<24>().0 {
                    let mut words: [u16; 12] = bytemuck::cast(*bytes);
                    for word in &mut words {
                        *word = u16::from_le(*word) & mask;
                    }
                    let room =
                        accepted[count..].first_chunk_mut().expect("there is a block to spare");
                    count += cpu.keep_below(&words, bound, room);
                }
                count
            });
        }
        let mut a_hat = Poly::public(N);
        dispatch!(self.0, |_| for (entry, value) in a_hat.iter_mut().zip(&accepted) {
            *entry = (value - Q as u16 * quotient(*value)) as i16;
        });
        Parameter { seed, a_hat }
    }

    /// A polynomial from ψ_k.
    pub(crate) fn noise(self, coins: &mut Coins) -> Poly {
        let mut random = [0; 4 * N]; // Each operation wipes its stack.
        coins.fill(&mut random);
        self.binomial(&random)
    }

    pub(crate) fn binomial(self, random: &[u8]) -> Poly {
        let mask = u16::MAX >> (16 - self.1.binomial_k());
        let (plus, minus) = random.as_chunks().0.split_at(N);
        let mut poly = Poly::new(N);
        dispatch!(
            self.0,
            |_| for (x, (plus, minus)) in poly.iter_mut().zip(plus.iter().zip(minus)) {
                *x = ones(u16::from_le_bytes(*plus) & mask)
                    - ones(u16::from_le_bytes(*minus) & mask);
            }
        );
        poly
    }

    /// Alice: ŝ, and the encoding of b̂ = â∘ŝ + ê with the seed.
    pub(crate) fn generate(self, parameter: &Parameter, [s, e]: [Poly; 2]) -> (Poly, Vec<u8>) {
        let (s_hat, b_hat) = self.share(&parameter.a_hat, s, e);
        (s_hat, self.encode(&b_hat, &parameter.seed))
    }

    /// Bob: the key, and the encoding of û = â∘ŝ′ + ê′ with the hints for v = b·s′ + e″.
    pub(crate) fn encapsulate(
        self,
        first: &[u8],
        [s, e, e2]: [Poly; 3],
        dither: &[u8; 32],
    ) -> (SharedSecret, Vec<u8>) {
        let (mut v, seed) = self.decode(first); // b̂, until it is multiplied.
        let (s_hat, u_hat) = self.share(&self.parameter(seed).a_hat, s, e);
        RING.product(self.0, &mut v, &s_hat);
        dispatch!(self.0, |_| for (v, e) in v.iter_mut().zip(e2.iter()) {
            *v = canonical(v.wrapping_add(*e));
        });
        let hints = reconcile::help(self.0, &v, dither);
        (self.key(&v, &hints), self.encode_reply(&u_hat, &hints))
    }

    /// Alice: the key from w = u·s.
    pub(crate) fn decapsulate(self, s_hat: &Poly, reply: &[u8]) -> SharedSecret {
        let (mut w, hints) = self.decode_reply(reply); // û, until it is multiplied.
        RING.product(self.0, &mut w, s_hat);
        dispatch!(self.0, |_| for w in w.iter_mut() {
            *w = canonical(*w);
        });
        self.key(&w, &hints)
    }

    /// ŝ, scaled for products, and â∘ŝ + ê in 0..q.
    fn share(self, a_hat: &[i16], mut s: Poly, mut e: Poly) -> (Poly, Poly) {
        RING.forward_scaled(self.0, &mut s);
        RING.forward(self.0, &mut e);
        dispatch!(self.0, |_| for (e, (&a, &s)) in e.iter_mut().zip(a_hat.iter().zip(s.iter())) {
            *e = canonical(RING.prime.reduce(*e).wrapping_add(RING.prime.mul(a, s)));
        });
        (s, e)
    }

    fn key(self, x: &[i16], hints: &[u8; N]) -> SharedSecret {
        let nu = reconcile::reconcile(self.0, x, hints);
        SharedSecret::with(KEY_LEN, |key| SHA3_256.stream(self.0, &[&nu]).read(key))
    }
}

/// `count_ones`, in a form that the compiler vectorises.
#[inline(always)]
fn ones(x: u16) -> i16 {
    let pairs = x.wrapping_sub(x >> 1 & 0x5555);
    let nibbles = (pairs & 0x3333) + (pairs >> 2 & 0x3333);
    let bytes = (nibbles + (nibbles >> 4)) & 0x0f0f;
    ((bytes & 0xff) + (bytes >> 8)) as i16
}
