//! Keys in files, for FrodoKEM and its hybrids: PKCS#8, SubjectPublicKeyInfo and certificates, as
//! PEM or DER, and raw bytes.
//!
//! ```
//! use ringless::keyfile::Format;
//! use ringless::{Algorithm, PrivateKey};
//!
//! let key = PrivateKey::generate(Algorithm::FRODOKEM_976_AES)?;
//! let stored = key.encode(Format::Pem, None)?;
//! assert_eq!(PrivateKey::decode(stored.as_bytes(), None, None)?.public_key(), key.public_key());
//! # Ok::<(), ringless::Error>(())
//! ```

mod certificate;
mod error;
mod fingerprint;
mod identifier;
#[cfg(not(feature = "passphrase"))]
mod no_passphrase;
#[cfg(feature = "passphrase")]
mod passphrase;
mod pem;
mod read;
mod structure;
mod write;

pub use certificate::Certificate;
pub use error::{KeyFileError, Kind};
pub use identifier::{algorithm_of, object_identifier, object_identifiers};
#[cfg(not(feature = "passphrase"))]
use no_passphrase as passphrase;
pub use passphrase::decrypt;
pub use pkcs8::ObjectIdentifier;
pub use read::{Contents, MAX_LEN};
pub use structure::identify;
pub use write::Format;
