//! Which certificates to believe.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{aws_lc_rs::default_provider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;

use crate::files;

/// The usual verification, plus certificates that vouch for themselves.
///
/// `openssl req -x509` marks a self-signed certificate as an authority's, and often names the host
/// only in its common name. The Web PKI allows neither for a server, but OpenSSL and curl accept such
/// a certificate if it is itself trusted, and so does this. Its dates and name are still checked.
#[derive(Debug)]
pub(super) struct Trust {
    web_pki: Arc<WebPkiServerVerifier>,
    pinned: Vec<CertificateDer<'static>>,
}

impl Trust {
    pub(super) fn system() -> Result<Self> {
        let roots = rustls_native_certs::load_native_certs().certs;
        Self::new(&roots, Vec::new())
            .context("the system has no trusted certificates; pass --ca FILE")
    }

    pub(super) fn from_file(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let parse = || {
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let lines = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
            let mut certificates =
                CertificateDer::pem_slice_iter(lines.as_bytes()).collect::<Result<Vec<_>, _>>()?;
            if certificates.is_empty() {
                certificates.push(bytes.to_vec().into());
            }
            Self::of(certificates)
        };
        parse().with_context(|| {
            format!("{} holds no usable certificate, as PEM or DER", path.display())
        })
    }

    pub(super) fn of(certificates: Vec<CertificateDer<'static>>) -> Result<Self> {
        Self::new(&certificates.clone(), certificates)
    }

    fn new(
        roots: &[CertificateDer<'static>],
        pinned: Vec<CertificateDer<'static>>,
    ) -> Result<Self> {
        let mut store = RootCertStore::empty();
        ensure!(store.add_parsable_certificates(roots.iter().cloned()).0 > 0, "none could be read");
        let web_pki =
            WebPkiServerVerifier::builder_with_provider(store.into(), default_provider().into())
                .build()?;
        Ok(Self { web_pki, pinned })
    }

    fn pinned(&self, der: &CertificateDer<'_>) -> Option<Certificate> {
        self.pinned
            .iter()
            .find(|pinned| *pinned == der)
            .and_then(|der| Certificate::from_der(der).ok())
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(certificate) = self.pinned(der) else {
            return self.web_pki.verify_server_cert(der, intermediates, name, ocsp, now);
        };
        let fields = certificate.tbs_certificate();
        let validity = fields.validity();
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        if !matches!(fields.get_extension::<SubjectAltName>(), Ok(None)) {
            rustls::client::verify_server_name(&der.try_into()?, name)?;
        } else {
            let presented: Vec<String> = fields
                .subject()
                .common_name()
                .into_iter()
                .flatten()
                .map(|name| name.value().into())
                .collect();
            if !presented.iter().any(|presented| presented.eq_ignore_ascii_case(&name.to_str())) {
                return Err(CertificateError::NotValidForNameContext {
                    expected: name.to_owned(),
                    presented,
                }
                .into());
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.web_pki.verify_tls12_signature(message, der, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // A pinned certificate may be of version 1, which the Web PKI's parser refuses.
        match self
            .pinned(der)
            .and_then(|pinned| pinned.tbs_certificate().subject_public_key_info().to_der().ok())
        {
            Some(key) => verify_tls13_signature_with_raw_key(
                message,
                &key.into(),
                signed,
                &default_provider().signature_verification_algorithms,
            ),
            None => self.web_pki.verify_tls13_signature(message, der, signed),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.web_pki.supported_verify_schemes()
    }
}
