//! The numbers that make a Frodo parameter set.

use alloc::format;
use core::ops::RangeInclusive;

use super::{noise::NoiseTable, source::Expansion};
use crate::Error;
use crate::primitives::sponge::{Function, SHAKE128, SHAKE256};

/// The length of seedA, from which A is made, and of z, from which FrodoKEM makes seedA.
pub(super) const SEED_A_LEN: usize = 16;
/// n̄, the short side of FrodoKEM's matrices in every set.
pub(super) const N_BAR: usize = 8;

/// The lattice and the shape of a Frodo exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrodoParameters {
    /// The LWE dimension: a multiple of 8, at most [`MAX_N`](Self::MAX_N).
    pub n: usize,
    /// The modulus is 2 to this power, at most 16.
    pub log_q: u32,
    /// B, the key bits from each shared entry: at most `log_q − 2`.
    pub bits_per_entry: u32,
    /// The columns of Alice's secret, at most [`MAX_BAR`](Self::MAX_BAR).
    pub n_bar: usize,
    /// The rows of Bob's secret, likewise.
    pub m_bar: usize,
    /// The low bits that Alice rounds away and Bob refills: fewer than `log_q`.
    pub alice_dropped_bits: u32,
    /// The low bits that Bob rounds away: fewer than `log_q`.
    pub bob_dropped_bits: u32,
    /// The distribution of secrets and errors.
    pub noise: NoiseTable,
}

impl FrodoParameters {
    /// The largest dimension.
    pub const MAX_N: usize = 4096;
    /// The largest n̄ and m̄.
    pub const MAX_BAR: usize = 64;

    /// A set with n̄ = m̄ = 8 and no truncation, as all the published ones are.
    pub const fn new(n: usize, log_q: u32, bits_per_entry: u32, noise: NoiseTable) -> Self {
        Self {
            n,
            log_q,
            bits_per_entry,
            n_bar: 8,
            m_bar: 8,
            alice_dropped_bits: 0,
            bob_dropped_bits: 0,
            noise,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        fn within(name: &str, value: usize, range: RangeInclusive<usize>) -> Result<(), Error> {
            if range.contains(&value) {
                return Ok(());
            }
            let (low, high) = range.into_inner();
            Err(Error::InvalidParameters(format!(
                "{name} is {value}, but must be from {low} to {high}"
            )))
        }
        within("n", self.n, 8..=Self::MAX_N)?;
        if !self.n.is_multiple_of(8) {
            return Err(Error::InvalidParameters(format!(
                "n is {}, but must be a multiple of 8",
                self.n
            )));
        }
        let log_q = self.log_q as usize;
        within("log_q", log_q, 3..=16)?;
        within("bits_per_entry (B)", self.bits_per_entry as usize, 1..=log_q - 2)?;
        within("n_bar", self.n_bar, 1..=Self::MAX_BAR)?;
        within("m_bar", self.m_bar, 1..=Self::MAX_BAR)?;
        within("alice_dropped_bits", self.alice_dropped_bits as usize, 0..=log_q - 1)?;
        within("bob_dropped_bits", self.bob_dropped_bits as usize, 0..=log_q - 1)
    }

    /// The packed length of B, n×n̄.
    pub(crate) const fn alice_matrix_len(&self) -> usize {
        self.n / 8 * self.n_bar * (self.log_q - self.alice_dropped_bits) as usize
    }

    /// The packed length of B′, m̄×n.
    pub(crate) const fn bob_matrix_len(&self) -> usize {
        self.n / 8 * self.m_bar * (self.log_q - self.bob_dropped_bits) as usize
    }

    /// The number of entries that both sides come to share.
    pub(crate) const fn entries(&self) -> usize {
        self.n_bar * self.m_bar
    }

    /// The length of the key.
    pub(crate) const fn key_len(&self) -> usize {
        (self.entries() * self.bits_per_entry as usize).div_ceil(8)
    }
}

/// One of the twelve FrodoKEM sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrodoKemParameters {
    /// Its lattice.
    pub lattice: FrodoParameters,
    /// How A is made.
    pub expansion: Expansion,
    /// False for eFrodoKEM, whose key may receive at most 255 ciphertexts.
    pub salted: bool,
}

impl FrodoKemParameters {
    /// seedA ‖ b
    pub(crate) const fn public_key_len(&self) -> usize {
        SEED_A_LEN + self.lattice.alice_matrix_len()
    }

    /// s ‖ pk ‖ Sᵀ ‖ pkh
    pub(crate) const fn private_key_len(&self) -> usize {
        2 * self.key_len() + self.public_key_len() + 2 * N_BAR * self.lattice.n
    }

    /// c1 ‖ c2 ‖ salt
    pub(crate) const fn ciphertext_len(&self) -> usize {
        self.encrypted_len() + self.salt_len()
    }

    /// s ‖ seedSE ‖ z
    pub(crate) const fn seed_len(&self) -> usize {
        self.key_len() + self.noise_seed_len() + SEED_A_LEN
    }

    /// u ‖ salt
    pub(crate) const fn encapsulation_seed_len(&self) -> usize {
        self.key_len() + self.salt_len()
    }

    /// The length of s, u, k, pkh and the shared secret.
    pub(crate) const fn key_len(&self) -> usize {
        self.lattice.key_len()
    }

    /// c1 ‖ c2
    pub(super) const fn encrypted_len(&self) -> usize {
        self.lattice.bob_matrix_len() + N_BAR * N_BAR / 8 * self.lattice.log_q as usize
    }

    pub(super) const fn salt_len(&self) -> usize {
        if self.salted { 2 * self.key_len() } else { 0 }
    }

    /// The length of seedSE.
    pub(super) const fn noise_seed_len(&self) -> usize {
        if self.salted { 2 * self.key_len() } else { self.key_len() }
    }

    /// The function that the standard calls SHAKE. A itself always comes from SHAKE128 or AES.
    pub(super) const fn shake(&self) -> Function {
        if self.key_len() == 16 { SHAKE128 } else { SHAKE256 }
    }
}
