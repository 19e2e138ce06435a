//! Who may connect to the server end.

use std::sync::Arc;

use ringless_tls::certificates::{self, Trust};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::NoClientAuth;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error};
use rustls::{OtherError, SignatureScheme};

/// The clients that a server end admits.
#[derive(Debug)]
pub enum Clients {
    /// Whoever can reach it.
    Anyone,
    /// Whoever has a trusted certificate.
    Trusted(Trust),
    /// Whoever has a trusted certificate with one of these [names](certificates::names).
    Named(Trust, Vec<String>),
}

impl Clients {
    pub(crate) fn verifier(self) -> Arc<dyn ClientCertVerifier> {
        match self {
            Self::Anyone => Arc::new(NoClientAuth),
            Self::Trusted(trust) => Arc::new(trust),
            Self::Named(trust, allowed) => Arc::new(NameCheck { trust, allowed }),
        }
    }
}

/// A trusted certificate that has only these other names.
#[derive(Debug, thiserror::Error)]
#[error("it is for {0:?}, and --allow-name lists none of those")]
struct NotAllowed(Vec<String>);

/// Checks the name within the handshake, so that a client that is refused gets an alert.
#[derive(Debug)]
struct NameCheck {
    trust: Trust,
    allowed: Vec<String>,
}

/// Host names ignore case. A wildcard is only itself: `*.example.com` is no proof of being `app`.
fn same_name(one: &str, other: &str) -> bool {
    match (ServerName::try_from(one), ServerName::try_from(other)) {
        (Ok(one), Ok(other)) => one == other,
        _ => one == other,
    }
}

impl ClientCertVerifier for NameCheck {
    fn verify_client_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let verified = self.trust.verify_client_cert(certificate, intermediates, now)?;
        let names = certificates::names(certificate);
        let is_allowed = |name: &String| self.allowed.iter().any(|it| same_name(it, name));
        if names.iter().any(is_allowed) {
            return Ok(verified);
        }
        Err(CertificateError::Other(OtherError(Arc::new(NotAllowed(names)))).into())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.trust.root_hint_subjects()
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.trust.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.trust.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.trust.supported_verify_schemes()
    }
}
