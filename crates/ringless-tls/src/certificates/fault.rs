//! What can be wrong with a peer's certificate.

use std::sync::Arc;

use rustls::{CertificateError, OtherError};

/// Why a peer's certificate is refused. The peer's own text is quoted and escaped when this is
/// displayed, so it is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// Its last day has passed.
    #[error("it expired at {0}")]
    Expired(String),
    /// Its first day is to come.
    #[error("its time has not begun: it starts at {0}")]
    NotYetValid(String),
    /// It is for other names.
    #[error("it is for {presented:?}, not for {expected:?}")]
    WrongName {
        /// The name that was asked for.
        expected: String,
        /// The names that it has.
        presented: Vec<String>,
    },
    /// Its key usage leaves out this side of TLS: "server" or "client".
    #[error("its key usage does not allow it to be a TLS {0}'s")]
    WrongPurpose(&'static str),
    /// Its RSA key has this few bits.
    #[error("its RSA key has only {0} bits")]
    WeakKey(usize),
    /// Its key's algorithm, which has this identifier, is not one that rustls can check.
    #[error("its kind of key ({0}) cannot be checked here")]
    UnsupportedKey(String),
    /// It, or an intermediate, is signed with SHA-1, MD5 or an unknown algorithm.
    #[error("its chain has a signature of a kind that is weak or unknown, such as SHA-1")]
    UnsupportedSignature,
    /// No chain leads from it, whose issuer is named, to a trusted certificate.
    #[error("it is not signed by an authority that is trusted: its issuer is {0:?}")]
    Untrusted(String),
    /// Its `TRUSTED CERTIFICATE` block withholds trust for this use.
    #[error("its TRUSTED CERTIFICATE block does not trust it for this use")]
    Distrusted,
    /// A trusted certificate has its issuer's name, but another key.
    #[error("it is not signed by the authority {0:?} that is trusted, but by another of that name")]
    BadSignature(String),
    /// A certificate above it, whose subject is named, is at fault.
    #[error("its authority {0:?} is not valid, because {1}")]
    Authority(String, Box<Fault>),
    /// It has signed another certificate, and may not.
    #[error("it is not an authority's certificate, and so cannot sign others")]
    NotAnAuthority,
    /// An authority's limits on names or on the length of the chain are broken.
    #[error("it is outside the limits that its authority has on names or on the chain's length")]
    Constrained,
    /// It cannot be read, or has a critical extension that is unknown.
    #[error("it is malformed ({0})")]
    Malformed(String),
}

impl Fault {
    /// The fault behind a handshake's error, if [`Trust`](crate::certificates::Trust) raised it.
    pub fn of(error: &rustls::Error) -> Option<&Self> {
        match error {
            rustls::Error::InvalidCertificate(CertificateError::Other(other)) => {
                other.0.downcast_ref()
            }
            _ => None,
        }
    }

    /// A name for programs, which stays the same from release to release.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Expired(_) => "expired",
            Self::NotYetValid(_) => "not_yet_valid",
            Self::WrongName { .. } => "wrong_name",
            Self::WrongPurpose(_) => "wrong_purpose",
            Self::WeakKey(_) => "weak_key",
            Self::UnsupportedKey(_) => "unsupported_key",
            Self::UnsupportedSignature => "unsupported_signature",
            Self::Untrusted(_) => "untrusted",
            Self::Distrusted => "distrusted",
            Self::BadSignature(_) => "bad_signature",
            Self::Authority(_, fault) => fault.name(),
            Self::NotAnAuthority => "not_an_authority",
            Self::Constrained => "constrained",
            Self::Malformed(_) => "malformed",
        }
    }

    /// What to do about it, for the user of a command that has `--ca`.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Expired(_) => "Renew it, or check this machine's clock.",
            Self::NotYetValid(_) => "Check this machine's clock.",
            Self::WrongName { .. } => "Use a name that it lists.",
            Self::WrongPurpose(_) => "Replace it with one whose key usage allows that.",
            Self::WeakKey(_) => "Replace it with one whose key has at least 2048 bits.",
            Self::UnsupportedKey(_) => {
                "Plain RSA, ECDSA on P-256, P-384 or P-521, and Ed25519 can be."
            }
            Self::UnsupportedSignature => "Have it signed again, with SHA-256.",
            Self::Untrusted(_) | Self::BadSignature(_) => {
                "Pass --ca FILE with the authority's certificate or, if it is self-signed, its \
                 own. The peer must send any intermediate certificates."
            }
            Self::Distrusted => "`openssl x509 -in FILE` prints it without those settings.",
            Self::Authority(_, fault) => fault.advice(),
            Self::NotAnAuthority | Self::Constrained | Self::Malformed(_) => {
                "Have the certificate issued again."
            }
        }
    }
}

impl From<Fault> for rustls::Error {
    fn from(fault: Fault) -> Self {
        CertificateError::Other(OtherError(Arc::new(fault))).into()
    }
}

impl From<x509_cert::der::Error> for Fault {
    fn from(error: x509_cert::der::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
