//! The hashes that name a public key.

use sha2::{Digest, Sha256};

use crate::{Error, PublicKey};

impl PublicKey {
    /// The SHA-256 of [`to_der`](Self::to_der), for people to compare. It covers the algorithm too.
    ///
    /// # Errors
    ///
    /// As for [`to_der`](Self::to_der).
    pub fn fingerprint(&self) -> Result<[u8; 32], Error> {
        Ok(Sha256::digest(self.to_der()?).into())
    }

    /// The first 20 bytes of the raw key's SHA-256 (RFC 7093, method 1), by which an encrypted file
    /// names its recipient.
    pub fn key_identifier(&self) -> [u8; 20] {
        *Sha256::digest(self.as_bytes()).first_chunk().expect("a hash has 32 bytes")
    }
}
