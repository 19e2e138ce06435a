//! Why a key file was refused.

use alloc::string::String;
use core::fmt;

use super::Kind;
use crate::Error;

/// Why a key file was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyFileError {
    /// It is longer than [`MAX_LEN`](super::MAX_LEN).
    TooLarge,
    /// It is neither PEM nor DER.
    NotAKeyFile,
    /// Its armour or its DER is broken, for this reason.
    Malformed(String),
    /// It holds this kind of key, and the other was asked for.
    OtherKind(Kind),
    /// It holds an encrypted private key.
    Encrypted,
    /// It holds a key of the algorithm with this name or identifier.
    OtherAlgorithm(String),
    /// It holds this, which is not a key.
    OtherContent(String),
    /// The public key attached to the private key is not that key's own.
    OtherPublicKey,
}

impl From<KeyFileError> for Error {
    fn from(error: KeyFileError) -> Self {
        Self::KeyFile(error)
    }
}

impl fmt::Display for KeyFileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the file is over 1 MiB, far larger than any key"),
            Self::NotAKeyFile => f.write_str(
                "this is not a PEM or DER key file; a raw key needs its algorithm named",
            ),
            Self::Malformed(cause) => write!(f, "the key file is damaged: {cause}"),
            Self::OtherKind(Kind::Public) => {
                f.write_str("this is a public key, but a private key is needed")
            }
            Self::OtherKind(Kind::Private) => {
                f.write_str("this is a private key, but a public key is needed")
            }
            Self::Encrypted => f.write_str(
                "this private key is encrypted; decrypt it first, for example with `openssl pkey`",
            ),
            Self::OtherAlgorithm(name) => {
                write!(f, "this is a key for another algorithm ({name}), not FrodoKEM")
            }
            Self::OtherContent(what) => write!(f, "this is {what}, not a key"),
            Self::OtherPublicKey => f.write_str(
                "the key file is damaged: its public key does not belong to its private key",
            ),
        }
    }
}
