//! Randomness. Each operation makes one request, before any other work.

use aes::Aes256Enc;
use aes::cipher::{KeyIvInit, StreamCipher};
use alloc::string::ToString;
use rand_core::TryCryptoRng;

use crate::{Error, secret::Wiped};

pub(crate) fn draw<R: TryCryptoRng + ?Sized>(rng: &mut R, len: usize) -> Result<Wiped<u8>, Error> {
    let mut bytes = Wiped::new(len);
    rng.try_fill_bytes(&mut bytes).map_err(|error| Error::Randomness(error.to_string()))?;
    Ok(bytes)
}

/// The papers' exchanges leave the generator free: this is AES-256-CTR, keyed for one operation.
/// Public seeds come from it too, which keeps the system's own output off the wire.
pub(crate) struct Coins(ctr::Ctr32LE<Aes256Enc>);

impl Coins {
    pub(crate) const KEY_LEN: usize = 32;

    pub(crate) fn new(key: &[u8]) -> Self {
        Self(KeyIvInit::new_from_slices(key, &[0; 16]).expect("callers draw KEY_LEN bytes"))
    }

    pub(crate) fn fill(&mut self, out: &mut [u8]) {
        self.0.write_keystream(out);
    }

    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Wiped<u8> {
        let mut bytes = Wiped::new(len);
        self.fill(&mut bytes);
        bytes
    }
}
