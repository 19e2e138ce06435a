//! What can be wrong with a peer's certificate.

use std::sync::Arc;

use rustls::{CertificateError, OtherError};

use crate::dates::Time;
use crate::name::Name;
use crate::side::Side;

/// Why a peer's certificate is refused. The peer's own text is quoted and escaped when this is
/// displayed, so it is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// Its `notAfter` has passed.
    #[error("it expired at {0}")]
    Expired(Time),
    /// Its `notBefore` is to come.
    #[error("it is not valid before {0}")]
    NotYetValid(Time),
    /// It is for other servers.
    #[error("it is for {}, not for {expected:?}", listed(.presented))]
    WrongName {
        /// The name that was asked for.
        expected: String,
        /// The names that it has.
        presented: Vec<Name>,
    },
    /// It is valid, but no [`Rule`](crate::Rule) admits any of its names.
    #[error("it is for {}, which no name rule admits", listed(.0))]
    NotAllowed(Vec<Name>),
    /// Its `keyUsage`, `extendedKeyUsage` or `nsCertType` leaves out this side of TLS.
    #[error("its key usage does not allow it to be a TLS {0}'s")]
    WrongPurpose(Side),
    /// Its RSA or DSA key has this few bits.
    #[error("its key has only {0} bits")]
    WeakKey(usize),
    /// Signatures by its kind of key, which is named, cannot be checked.
    #[error("its kind of key ({0}) cannot be checked here")]
    UnsupportedKey(String),
    /// It is signed with SHA-1, MD5 or an unknown algorithm.
    #[error("its signature is of a kind that is weak or unknown, such as SHA-1")]
    UnsupportedSignature,
    /// No chain leads from it, whose issuer is named, to a trusted certificate.
    #[error("it is not signed by an authority that is trusted: its issuer is {0:?}")]
    Untrusted(String),
    /// Its `TRUSTED CERTIFICATE` block rejects this use.
    #[error("its TRUSTED CERTIFICATE block does not trust it for this use")]
    Distrusted,
    /// A CA has its issuer's name, but another key.
    #[error("it is not signed by the CA {0:?} that is trusted, but by another of that name")]
    BadSignature(String),
    /// A certificate above it, whose subject is named, is at fault.
    #[error("its CA {0:?} is not valid, because {1}")]
    Authority(String, Box<Fault>),
    /// It has signed another certificate, and may not.
    #[error("it is not a CA certificate (CA:TRUE, keyCertSign), and so cannot sign others")]
    NotAnAuthority,
    /// It breaks a CA's name constraints or `pathLenConstraint`.
    #[error("it is outside a CA's name constraints or path length")]
    Constrained,
    /// A CRL lists it.
    #[error("it is revoked")]
    Revoked,
    /// CRLs were given, but none is from its issuer, which is named.
    #[error("a CRL is missing: none of those given is from its issuer {0:?}")]
    NoCrl(String),
    /// The CRL of its issuer, which is named, cannot be used, for this reason.
    #[error("the CRL of its issuer {0:?} cannot be used ({1})")]
    UnusableCrl(String, String),
    /// The CRL of its issuer, which is named, is past its `nextUpdate`.
    #[error("the CRL of its issuer {0:?} is stale: its nextUpdate has passed")]
    StaleCrl(String),
    /// It cannot be read, or has a critical extension that is unknown.
    #[error("it is malformed ({0})")]
    Malformed(String),
}

impl Fault {
    /// The fault behind a handshake's error, if [`Trust`](crate::Trust) raised it.
    pub fn of(error: &rustls::Error) -> Option<&Self> {
        match error {
            rustls::Error::InvalidCertificate(CertificateError::Other(other)) => {
                other.0.downcast_ref()
            }
            _ => None,
        }
    }

    /// The fault itself, whichever certificate of the chain has it.
    pub fn cause(&self) -> &Self {
        if let Self::Authority(_, fault) = self { fault } else { self }
    }

    /// A name for programs, which stays the same from release to release.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Expired(_) => "expired",
            Self::NotYetValid(_) => "not_yet_valid",
            Self::WrongName { .. } => "wrong_name",
            Self::NotAllowed(_) => "not_allowed",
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
            Self::Revoked => "revoked",
            Self::NoCrl(_) | Self::UnusableCrl(..) => "crl_missing",
            Self::StaleCrl(_) => "crl_stale",
            Self::Malformed(_) => "malformed",
        }
    }
}

impl From<Fault> for rustls::Error {
    fn from(fault: Fault) -> Self {
        CertificateError::Other(OtherError(Arc::new(fault))).into()
    }
}

fn listed(names: &[Name]) -> String {
    let quoted = names.iter().map(|name| format!("{} {:?}", name.kind(), name.to_string()));
    quoted
        .reduce(|list, name| list + ", " + &name)
        .unwrap_or_else(|| "nothing that counts as a name".into())
}
