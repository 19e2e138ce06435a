//! Keys in files, for FrodoKEM and its hybrids: PKCS#8, SubjectPublicKeyInfo and certificates, as
//! PEM or DER, short keys, and raw bytes.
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

mod bech32;
mod certificate;
mod entries;
mod error;
mod file_type;
mod fingerprint;
mod identifier;
#[cfg(not(feature = "passphrase"))]
mod no_passphrase;
mod outline;
#[cfg(feature = "passphrase")]
mod passphrase;
#[cfg(feature = "passphrase")]
mod pbes2;
pub mod pem;
mod read;
mod recipients;
mod recognise;
mod short;
mod structure;
mod text;
mod write;

pub use certificate::Certificate;
pub use error::{KeyFileError, Kind, Typo, passphrase_hint};
pub use file_type::{FileType, Recognised};
pub use identifier::{algorithm_of, name_of, object_identifier, object_identifiers};
#[cfg(not(feature = "passphrase"))]
use no_passphrase as passphrase;
pub use passphrase::decrypt;
pub use pkcs8::ObjectIdentifier;
pub use read::{Contents, MAX_LEN};
pub use recipients::MAX_RECIPIENTS_LEN;
pub use recognise::recognise;
pub use short::ShortKey;
pub use structure::identify;
pub use write::Format;
