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

use super::matrix::Matrix;
use super::parameters::{FrodoKemParameters, FrodoParameters, N_BAR};
use crate::arch::Backend;
use crate::primitives::pack::pack;
use crate::primitives::sponge::{Hash, Stream};

/// The entries that are sampled and packed at a time. The hash runs one such piece behind the noise.
const PIECE: usize = 512;

/// One operation's noise, the message that it packs, and the hash of that message.
pub(super) struct Pipeline<'a> {
    backend: Backend,
    lattice: &'a FrodoParameters,
    noise: Stream,
    hash: Hash,
    message: &'a mut [u8],
    /// How much of `message` exists so far.
    written: usize,
    /// In decapsulation, the ciphertext, which is hashed in place of `message`.
    received: Option<&'a [u8]>,
}

impl<'a> Pipeline<'a> {
    /// Samples from SHAKE(`domain` ‖ `seed`), and packs into `message` after its first `written` bytes.
    pub(super) fn new(
        backend: Backend,
        set: &'a FrodoKemParameters,
        (domain, seed): (u8, &[u8]),
        message: &'a mut [u8],
        written: usize,
    ) -> Self {
        let noise = set.shake().stream(backend, &[&[domain], seed]);
        let hash = set.shake().start(backend);
        Self { backend, lattice: &set.lattice, noise, hash, message, written, received: None }
    }

    /// Makes [`digest`](Self::digest) be of `received`, and not of the message.
    pub(super) fn hash_instead(&mut self, received: &'a [u8]) {
        self.received = Some(received);
    }

    /// SampleMatrix: the next n̄×n samples.
    pub(super) fn sample_matrix(&mut self) -> Matrix {
        let mut matrix = Matrix::for_noise(N_BAR, self.lattice.n, self.lattice.noise.largest());
        for i in 0..N_BAR {
            matrix.row_mut(i).chunks_mut(PIECE).for_each(|piece| self.add_noise(piece));
        }
        matrix
    }

    /// Appends Pack(`entries` + the next samples) to the message.
    pub(super) fn pack_with_error(&mut self, entries: &mut [u16]) {
        for piece in entries.chunks_mut(PIECE) {
            self.add_noise(piece);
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

    fn add_noise(&mut self, piece: &mut [u16]) {
        let mut random = [0; 2 * PIECE]; // Each operation wipes its stack.
        let random = &mut random[..2 * piece.len()];
        let known = self.received.unwrap_or(&self.message[..self.written]);
        self.noise.read_beside(random, &mut self.hash, known);
        self.lattice.noise.add_samples(self.backend, random, piece);
    }
}
