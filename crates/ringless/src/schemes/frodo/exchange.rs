//! The key exchange of "Frodo: Take off the Ring!" (Bos et al., CCS 2016), Figure 1.

use alloc::{vec, vec::Vec};

use rand_core::TryCryptoRng;

use super::matrix::Matrix;
use super::parameters::{FrodoParameters, SEED_A_LEN};
use super::product;
use super::source::{Expansion, Source};
use crate::Error;
use crate::arch::Backend;
use crate::primitives::coins::Coins;
use crate::primitives::pack::{pack, unpack};
use crate::secret::{SharedSecret, Wiped, draw};

/// The seed of A, and A itself if it is kept.
pub(crate) struct Parameter {
    pub(crate) seed: [u8; SEED_A_LEN],
    pub(crate) a: Option<Matrix>,
}

/// What the two sides draw at random.
pub(crate) trait Draws {
    /// Adds the next samples of noise to `entries`.
    fn add_noise(&mut self, frodo: Frodo<'_>, entries: &mut [u16]);
    /// Uniform bytes, for Bob's refill.
    fn uniform(&mut self, len: usize) -> Wiped<u8>;
}

impl Draws for Coins {
    fn add_noise(&mut self, Frodo(backend, set): Frodo<'_>, entries: &mut [u16]) {
        set.noise.add_samples(backend, &self.bytes(2 * entries.len()), entries);
    }

    fn uniform(&mut self, len: usize) -> Wiped<u8> {
        self.bytes(len)
    }
}

/// One set on one back end.
#[derive(Clone, Copy)]
pub(crate) struct Frodo<'a>(pub(crate) Backend, pub(crate) &'a FrodoParameters);

/// How far apart Alice and Bob ended up in one exchange.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// V − W for each shared entry, in −q/2..q/2.
    pub errors: Vec<i32>,
    /// The entries that gave the two sides different key bits.
    pub wrong_entries: usize,
}

impl FrodoParameters {
    /// Runs both sides of one exchange on throwaway secrets, to study its errors.
    ///
    /// # Errors
    ///
    /// The set is invalid, or the generator fails.
    pub fn trial<R: TryCryptoRng + ?Sized>(&self, rng: &mut R) -> Result<Trial, Error> {
        self.validate()?;
        let frodo = Frodo(Backend::selected()?, self);
        let mut coins = Coins::new(frodo.0, &draw(rng, Coins::KEY_LEN)?);
        let parameter = Parameter { seed: coins.array(), a: None };
        let (s_transposed, first) = frodo.generate(&parameter, &mut coins);
        let (v, reply) = frodo.reply(&first, &mut coins);
        let w = frodo.receive(&s_transposed, &reply);

        let unused = 32 - self.log_q;
        let centre = |(&v, &w): (&u16, &u16)| (i32::from(v) - i32::from(w)) << unused >> unused;
        let wrong = |&(&v, &w): &(&u16, &u16)| self.round(v) != self.reconcile(w, self.cross(v));
        let pairs = v.iter().zip(w.iter());
        Ok(Trial {
            errors: pairs.clone().map(centre).collect(),
            wrong_entries: pairs.filter(wrong).count(),
        })
    }

    pub(crate) const fn first_message_len(&self) -> usize {
        SEED_A_LEN + self.alice_matrix_len()
    }

    pub(crate) const fn reply_len(&self) -> usize {
        self.bob_matrix_len() + self.entries().div_ceil(8)
    }

    /// ⌊x⌉: the top B bits, rounded with halves up.
    pub(crate) fn round(&self, x: u16) -> u16 {
        self.top_bits(x, 2)
    }

    /// ⟨x⟩: the bit below them.
    pub(crate) fn cross(&self, x: u16) -> u16 {
        x >> (self.log_q - self.bits_per_entry - 1) & 1
    }

    /// rec: the rounding of the nearest value whose cross-rounding is `hint`.
    pub(crate) fn reconcile(&self, x: u16, hint: u16) -> u16 {
        self.top_bits(x, 1 + 2 * hint)
    }

    /// The top B bits of x, once `quarters` of a step have been added.
    fn top_bits(&self, x: u16, quarters: u16) -> u16 {
        let shift = self.log_q - self.bits_per_entry;
        x.wrapping_add(quarters << (shift - 2)) >> shift & ((1 << self.bits_per_entry) - 1)
    }
}

impl Frodo<'_> {
    pub(crate) fn parameter(self, coins: &mut Coins, keep_a: bool) -> Parameter {
        let seed = coins.array();
        Parameter { seed, a: keep_a.then(|| self.a(&seed).expand(self.0)) }
    }

    /// Alice: Sᵀ, and seed ‖ Pack(A·S + E).
    pub(crate) fn generate(
        self,
        parameter: &Parameter,
        draws: &mut impl Draws,
    ) -> (Matrix, Vec<u8>) {
        let Self(backend, set) = self;
        let s_transposed = self.noise_matrix(set.n_bar, draws);
        let a = parameter.a.as_ref().map_or_else(|| self.a(&parameter.seed), Source::stored);
        let mut b = product::right(backend, &a, &s_transposed);
        draws.add_noise(self, &mut b);
        let mut message = vec![0; set.first_message_len()];
        message[..SEED_A_LEN].copy_from_slice(&parameter.seed);
        self.truncate_and_pack(&mut b, set.alice_dropped_bits, &mut message[SEED_A_LEN..]);
        (s_transposed, message)
    }

    /// Bob: the key, and Pack(S′·A + E′) ‖ ⟨V⟩.
    pub(crate) fn encapsulate(
        self,
        first: &[u8],
        draws: &mut impl Draws,
    ) -> (SharedSecret, Vec<u8>) {
        let (v, reply) = self.reply(first, draws);
        (self.key(|t| self.1.round(v[t])), reply)
    }

    /// Alice: rec(B′·S, C).
    pub(crate) fn decapsulate(self, s_transposed: &Matrix, reply: &[u8]) -> SharedSecret {
        let (w, hints) = (self.receive(s_transposed, reply), &reply[self.1.bob_matrix_len()..]);
        self.key(|t| self.1.reconcile(w[t], u16::from(hints[t / 8] >> (t % 8) & 1)))
    }

    /// V = S′·B + E″, and Bob's message.
    fn reply(self, first: &[u8], draws: &mut impl Draws) -> (Wiped<u16>, Vec<u8>) {
        let Self(backend, set) = self;
        let (seed, packed) = first.split_first_chunk().expect("the length was checked");
        let s = self.noise_matrix(set.m_bar, draws);

        let mut message = vec![0; set.reply_len()];
        let row_len = set.n / 8 * (set.log_q - set.bob_dropped_bits) as usize;
        let mut b_prime = product::left(backend, &s, &self.a(seed));
        for i in 0..set.m_bar {
            draws.add_noise(self, b_prime.row_mut(i));
            let out = &mut message[i * row_len..][..row_len];
            self.truncate_and_pack(b_prime.row_mut(i), set.bob_dropped_bits, out);
        }

        let b_transposed =
            Matrix::transpose_of(backend, &self.refilled(packed, draws), set.n_bar, set.n);
        let mut v = product::right(backend, &Source::stored(&s), &b_transposed);
        draws.add_noise(self, &mut v);
        for (t, &entry) in v.iter().enumerate() {
            message[set.bob_matrix_len() + t / 8] |= (set.cross(entry) as u8) << (t % 8);
        }
        (v, message)
    }

    /// Alice's B, made uniform again as the proof needs. A refill that is not centred would bias V.
    fn refilled(self, packed: &[u8], draws: &mut impl Draws) -> Wiped<u16> {
        let Self(backend, set) = self;
        let dropped = set.alice_dropped_bits;
        let mut b = Wiped::new(set.n * set.n_bar);
        b.secret = dropped > 0; // The refill is Bob's own.
        unpack(backend, packed, set.log_q - dropped, &mut b);
        if dropped > 0 {
            let random = draws.uniform(2 * b.len());
            for (entry, bytes) in b.iter_mut().zip(random.as_chunks().0) {
                *entry = (*entry << dropped)
                    .wrapping_add_signed(i16::from_le_bytes(*bytes) >> (16 - dropped));
            }
        }
        b
    }

    /// W = B′·S
    fn receive(self, s_transposed: &Matrix, reply: &[u8]) -> Wiped<u16> {
        let Self(backend, set) = self;
        let b_prime =
            Matrix::unpack(backend, reply, set.log_q - set.bob_dropped_bits, set.m_bar, set.n);
        let mut w = product::right(backend, &Source::stored(&b_prime), s_transposed);
        // The same as restoring the dropped zeros of B′ first.
        w.iter_mut().for_each(|entry| *entry <<= set.bob_dropped_bits);
        w
    }

    fn truncate_and_pack(self, entries: &mut [u16], dropped: u32, out: &mut [u8]) {
        if dropped > 0 {
            entries.iter_mut().for_each(|x| *x = x.wrapping_add(1 << (dropped - 1)) >> dropped);
        }
        pack(self.0, entries, self.1.log_q - dropped, out);
    }

    /// Packs B bits from each shared entry. A last, partial byte ends in zeros.
    fn key(self, bits_of_entry: impl Fn(usize) -> u16) -> SharedSecret {
        let Self(backend, set) = self;
        let mut values = Wiped::new(set.entries().next_multiple_of(8));
        (0..set.entries()).for_each(|t| values[t] = bits_of_entry(t));
        let mut packed = Wiped::new(values.len() / 8 * set.bits_per_entry as usize);
        pack(backend, &values, set.bits_per_entry, &mut packed);
        SharedSecret::concat(&[&packed[..set.key_len()]])
    }

    fn noise_matrix(self, rows: usize, draws: &mut impl Draws) -> Matrix {
        let mut matrix = Matrix::for_noise(rows, self.1.n, self.1.noise.largest());
        (0..rows).for_each(|i| draws.add_noise(self, matrix.row_mut(i)));
        matrix
    }

    fn a<'a>(self, seed: &[u8; SEED_A_LEN]) -> Source<'a> {
        Source::generated(self.0, Expansion::Aes, seed, self.1.n)
    }
}
