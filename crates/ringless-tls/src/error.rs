//! Why a call was refused.

use std::fmt;

use ringless::Item;

use crate::Curve;

/// Why a call was refused. No variant holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A cause that has nothing to do with curves or groups.
    Core(ringless::Error),
    /// No TLS group has this name.
    UnknownGroup {
        /// The name given.
        name: String,
        /// The most similar name that is known.
        nearest: &'static str,
    },
    /// A hybrid's key, seed or ciphertext, or a TLS share, is not of the right length.
    WrongLength {
        /// What was given.
        item: Item,
        /// The hybrid or group asked for.
        name: String,
        /// Its length for the item.
        expected: usize,
        /// The length given.
        actual: usize,
        /// One of the same kind that has the length given.
        fits: Option<String>,
    },
    /// The peer's point is not on the curve, is not in uncompressed form, or is of small order.
    InvalidPoint(Curve),
    /// The curve's private key is zero, or not below the order of the curve.
    InvalidScalar(Curve),
    /// A one-time secret of this algorithm has already opened a different ciphertext.
    AlreadyUsed(&'static str),
    /// A one-time secret of this algorithm was made by another process, which has forked.
    Forked(&'static str),
    /// Key files have no identifier for this hybrid.
    NoKeyFile(String),
    /// This hybrid was asked for a cached parameter.
    NotCacheable(String),
}

impl From<ringless::Error> for Error {
    fn from(error: ringless::Error) -> Self {
        Self::Core(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(error) => error.fmt(f),
            Self::UnknownGroup { name, nearest } => {
                write!(f, "unknown TLS group {name:?}; did you mean {nearest}?")
            }
            Self::WrongLength { item, name, expected, actual, fits } => {
                write!(f, "the {item} is {actual} bytes long, but {name} needs {expected}")?;
                fits.iter()
                    .try_for_each(|other| write!(f, "; that length fits a {item} of {other}"))
            }
            Self::InvalidPoint(curve) => {
                write!(f, "the peer's {curve} public key is not a valid point")
            }
            Self::InvalidScalar(curve) => write!(f, "the {curve} private key is out of range"),
            Self::AlreadyUsed(name) => write!(
                f,
                "this one-time {name} secret has already opened another ciphertext, \
                 and reusing it would reveal it; generate a new one"
            ),
            Self::Forked(name) => write!(
                f,
                "this one-time {name} secret was copied by a fork, and using a copy would reveal it; \
                 generate it in the process that uses it"
            ),
            Self::NoKeyFile(name) => {
                write!(f, "no key file format exists for the hybrid {name}; store its raw bytes")
            }
            Self::NotCacheable(name) => {
                write!(f, "the hybrid {name} cannot use a cached parameter")
            }
        }
    }
}

impl std::error::Error for Error {}
