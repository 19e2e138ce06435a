//! Why a call was refused.

use alloc::string::String;
use core::fmt;

use crate::Backend;

/// Why a call was refused. No variant holds a secret.
///
/// A ciphertext of the right length is never an error: a wrong one gives a different secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No algorithm has this name.
    UnknownAlgorithm {
        /// The name given.
        name: String,
        /// The most similar name that is known.
        nearest: String,
    },
    /// The algorithm is made to be broken, and was not asked for as such.
    InsecureAlgorithm(&'static str),
    /// A key, seed or ciphertext is not of the algorithm's length.
    WrongLength {
        /// What was given.
        item: Item,
        /// The algorithm asked for.
        algorithm: &'static str,
        /// Its length for the item.
        expected: usize,
        /// The length given.
        actual: usize,
        /// An algorithm and item that have the length given.
        fits: Option<(&'static str, Item)>,
    },
    /// The algorithm's secret opens one message, so it cannot be stored, seeded or prepared.
    OneTimeOnly(&'static str),
    /// The algorithm makes its public parameter with each key, so that cannot be cached.
    NotCacheable(&'static str),
    /// Key generation for this algorithm cannot have made the private key.
    DamagedPrivateKey(&'static str),
    /// A parameter set or limit breaks the rule given.
    InvalidParameters(String),
    /// The random number generator failed, with this message.
    Randomness(String),
    /// `RINGLESS_BACKEND` has this value, which is no back end of this CPU.
    UnavailableBackend(String),
    /// A key file cannot be used.
    #[cfg(feature = "keyfile")]
    KeyFile(crate::keyfile::KeyFileError),
}

/// Something whose length an algorithm fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// A public key: the papers' first message.
    PublicKey,
    /// A ciphertext: the papers' second message.
    Ciphertext,
    /// A private key in full.
    PrivateKey,
    /// The randomness from which a key pair is made.
    Seed,
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PublicKey => "public key",
            Self::Ciphertext => "ciphertext",
            Self::PrivateKey => "private key",
            Self::Seed => "seed",
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownAlgorithm { name, nearest } => {
                write!(f, "unknown algorithm {name:?}; did you mean {nearest}?")
            }
            Self::InsecureAlgorithm(name) => {
                write!(f, "{name} is made to be broken; to study it, ask for insecure-{name}")
            }
            Self::WrongLength { item, algorithm, expected, actual, fits } => {
                write!(f, "the {item} is {actual} bytes long, but {algorithm} needs {expected}")?;
                match fits {
                    Some((other, item)) => write!(f, "; that length fits a {item} of {other}"),
                    None => Ok(()),
                }
            }
            Self::OneTimeOnly(name) => write!(
                f,
                "{name} has one-time secrets only, because reusing one reveals it; \
                 use FrodoKEM for a key that is kept"
            ),
            Self::NotCacheable(name) => {
                write!(f, "{name} derives its matrix from each key; prepare the key instead")
            }
            Self::DamagedPrivateKey(name) => write!(
                f,
                "this is not a valid {name} private key: it is damaged, \
                 or belongs to the set with the other of AES and SHAKE in its name"
            ),
            Self::InvalidParameters(rule) => write!(f, "invalid parameters: {rule}"),
            Self::Randomness(cause) => write!(f, "the random number generator failed: {cause}"),
            #[cfg(feature = "keyfile")]
            Self::KeyFile(error) => error.fmt(f),
            Self::UnavailableBackend(name) => {
                write!(f, "RINGLESS_BACKEND is {name:?}, but this CPU can run only:")?;
                Backend::available().try_for_each(|backend| write!(f, " {}", backend.name()))
            }
        }
    }
}

impl core::error::Error for Error {}
