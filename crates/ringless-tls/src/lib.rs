//! Hybrids of [`ringless`]'s algorithms with elliptic curves, and the TLS 1.3 groups built on them.
//!
//! For TLS, give [`rustls::provider`] to rustls. The [`Group`]s are wire-compatible with
//! oqs-provider.
//!
//! Outside TLS, a [`Kem`] is an algorithm alone or in a hybrid, whose two secrets are hashed into
//! one:
//!
//! ```
//! use ringless_tls::PrivateKey;
//!
//! let key = PrivateKey::generate("FrodoKEM-976-AES+P-384".parse()?)?;
//! let (secret, ciphertext) = key.public_key().encapsulate()?;
//! assert_eq!(key.decapsulate(&ciphertext)?, secret);
//! assert_eq!(secret.as_bytes().len(), 32);
//! # Ok::<(), ringless_tls::Error>(())
//! ```

mod curve;
mod error;
mod group;
mod handle;
mod kem;
mod keys;
mod policy;
#[cfg(feature = "rustls")]
pub mod rustls;

pub use curve::Curve;
pub use error::Error;
pub use group::Group;
pub use handle::KeyHandle;
pub use kem::Kem;
pub use keys::{EphemeralSecret, PrivateKey, PublicKey};
pub use policy::{Policy, PostQuantumGroup, Selection};
pub use ringless;

#[cfg(all(doctest, feature = "rustls"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
