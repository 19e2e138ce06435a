//! A hybrid's two secrets side by side, and the hash that makes them one.

use super::libraries::sha3_256;
use crate::{Algorithm, SecretBytes, SharedSecret, wiping};

/// The curve's secret, if there is one, then the lattice's: what a TLS group gives its key schedule.
///
/// It is safe only in a protocol that goes on to hash it with both messages, as TLS 1.3 does. So no
/// algorithm or name stands for it. Only the methods that end in `_joined` return it, and it cannot
/// be taken for a [`SharedSecret`]:
///
/// ```compile_fail,E0308
/// # use ringless::{Algorithm, PrivateKey, SharedSecret};
/// let key = PrivateKey::generate(Algorithm::RECOMMENDED)?;
/// let (secret, _): (SharedSecret, _) = key.public_key().encapsulate_joined()?;
/// # Ok::<(), ringless::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinedSecret(SecretBytes);

impl JoinedSecret {
    /// The secret itself. Copies of it are the caller's to wipe.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    pub(crate) fn new(classical: Option<SecretBytes>, lattice: SecretBytes) -> Self {
        Self(match classical {
            Some(classical) => SecretBytes::concat(&[classical.as_bytes(), lattice.as_bytes()]),
            None => lattice,
        })
    }

    /// The algorithm's own secret. A hybrid's is bound to both messages and to its name.
    pub(crate) fn into_shared(
        self,
        algorithm: Algorithm,
        public_key: &[u8],
        ciphertext: &[u8],
    ) -> SharedSecret {
        if algorithm.curve().is_none() {
            return self.0;
        }
        wiping(|| sha3_256(&[self.as_bytes(), public_key, ciphertext, algorithm.name().as_bytes()]))
    }
}
