//! The order in which FrodoKEM's two long SHAKE computations are done.
//!
//! Each operation squeezes its noise from one sponge, and hashes a public key or a ciphertext in
//! another. Both are serial chains, and together they would take longer than the matrix product. But
//! a vector permutes two states for little more than the price of one. So the hash is advanced over
//! as much of its message as exists, whenever noise is squeezed:
//!
//! ```text
//!          time ─────────────────────────────────────────────────────▶
//! KeyGen   noise for S    │ A·S            │ noise for E
//!                         │                │ hash of the public key
//!
//! Encaps   noise for S′   │ S′·A           │ noise for E′
//!                         │                │ hash of the ciphertext
//!
//! Decaps   noise for S′   │ S′·A           │ noise for E′
//!          hash of the    │                │
//!          ciphertext     │                │
//! ```
//!
//! Some back ends can also run one chain inside the product, for a quarter of its price. There the last
//! column of KeyGen and of Decaps moves into the middle one. That of Encaps cannot: no row of B′ is
//! known until the product ends.

use super::matrix::Matrix;
use super::parameters::{FrodoKemParameters, FrodoParameters, N_BAR};
use super::product::Beside;
use crate::arch::Backend;
use crate::primitives::chain::Chain;
use crate::primitives::pack::pack;
use crate::primitives::sponge::{Hash, Reservoir};

/// The entries that are sampled and packed at a time. The hash runs one such piece behind the noise.
const PIECE: usize = 512;

/// One operation's noise, the message that it packs, and the hash of that message.
pub(super) struct Pipeline<'a> {
    backend: Backend,
    lattice: &'a FrodoParameters,
    noise: Reservoir,
    /// How many errors are still to be sampled.
    errors_left: usize,
    hash: Hash,
    message: &'a mut [u8],
    /// How much of `message` exists so far.
    written: usize,
    /// In decapsulation, the ciphertext, which is hashed in place of `message`.
    received: Option<&'a [u8]>,
}

impl<'a> Pipeline<'a> {
    /// Samples a secret and then so many `errors` from SHAKE(`domain` ‖ `seed`). Packs into `message`
    /// after its first `written` bytes.
    pub(super) fn new(
        backend: Backend,
        set: &'a FrodoKemParameters,
        (domain, seed): (u8, &[u8]),
        errors: usize,
        message: &'a mut [u8],
        written: usize,
    ) -> Self {
        let noise = Reservoir::new(backend, set.shake(), &[&[domain], seed], 2 * errors);
        let hash = set.shake().start(backend);
        Self {
            backend,
            lattice: &set.lattice,
            noise,
            errors_left: errors,
            hash,
            message,
            written,
            received: None,
        }
    }

    /// Makes [`digest`](Self::digest) be of `received`, and not of the message.
    pub(super) fn hash_instead(&mut self, received: &'a [u8]) {
        self.received = Some(received);
    }

    /// SampleMatrix: the next n̄×n samples.
    pub(super) fn sample_matrix(&mut self) -> Matrix {
        let FrodoParameters { n, noise, .. } = self.lattice;
        let mut matrix = Matrix::for_noise(N_BAR, *n, noise.largest());
        let known = self.received.unwrap_or(&self.message[..self.written]);
        let random = self.noise.read(2 * N_BAR * n, &mut self.hash, known);
        for i in 0..N_BAR {
            noise.add_samples(self.backend, &random[2 * i * n..][..2 * n], matrix.row_mut(i));
        }
        matrix
    }

    /// Appends Pack(`entries` + the next samples) to the message.
    pub(super) fn pack_with_error(&mut self, entries: &mut [u16]) {
        for piece in entries.chunks_mut(PIECE) {
            let known = self.received.unwrap_or(&self.message[..self.written]);
            let random = self.noise.read(2 * piece.len(), &mut self.hash, known);
            self.lattice.noise.add_samples(self.backend, random, piece);
            self.errors_left -= piece.len();
            let len = piece.len() / 8 * self.lattice.log_q as usize;
            pack(self.backend, piece, self.lattice.log_q, &mut self.message[self.written..][..len]);
            self.written += len;
        }
    }

    /// What has been packed, and whatever the message had before it.
    pub(super) fn packed(&self) -> &[u8] {
        &self.message[..self.written]
    }

    /// Fills `out` with SHAKE(the whole message ‖ `suffix`).
    pub(super) fn digest(self, suffix: &[u8], out: &mut [u8]) {
        self.hash.finish(self.received.unwrap_or(self.message), &[suffix]).read(out);
    }
}

impl Beside for Pipeline<'_> {
    fn chain(&mut self) -> Option<Chain<'_>> {
        let known = self.received.unwrap_or(&self.message[..self.written]);
        // Encapsulation has nothing to hash yet. It squeezes only the first piece here, since the rest
        // costs less afterwards, beside the hash.
        let ahead = if known.is_empty() { PIECE } else { self.errors_left };
        self.noise.squeezing(2 * ahead).or_else(|| self.hash.absorbing(known))
    }

    fn take_rows(&mut self, entries: &mut [u16]) {
        self.pack_with_error(entries);
    }
}
