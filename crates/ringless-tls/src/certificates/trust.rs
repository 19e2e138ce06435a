//! Which peers to believe.

use std::cell::Cell;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, TrustAnchor, UnixTime,
};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};
use x509_cert::der::asn1::Any;

use super::encoding::{self, Entry};
use super::error::FileError;
use super::fault::Fault;
use super::leaf::{Leaf, has_name, names};
use super::parsed::{Parsed, Side};
use super::trusted::Trusted;

/// The most certificates of a peer's that are searched for the cause of a failure.
const MAX_CHAIN: usize = 10;

/// Trusted certificates, as rustls's verifier of servers or of clients.
///
/// A peer is believed if its certificate is one of them, or leads to one that is an authority's.
/// A refusal carries a [`Fault`]. Revocation is not checked.
#[derive(Debug)]
pub struct Trust {
    trusted: Vec<Trusted>,
    /// The same certificates in the same order, as `webpki` takes them.
    anchors: Vec<TrustAnchor<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    /// Trusts the certificates in a file of PEM or DER.
    ///
    /// # Errors
    ///
    /// The file holds none, or one of them is damaged.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FileError> {
        let mut trust = Self::nobody();
        for (entry, number) in encoding::certificates(file)?.into_iter().zip(1..) {
            trust.add(entry).ok_or(FileError::DamagedCertificate(number))?;
        }
        Ok(trust)
    }

    /// Trusts the system's certificates, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    ///
    /// # Errors
    ///
    /// None of them can be read.
    pub fn system() -> Result<Self, FileError> {
        let mut trust = Self::nobody();
        for der in rustls_native_certs::load_native_certs().certs {
            // One odd certificate in a store that the user did not make must not void the rest.
            _ = trust.add(Entry { der: der.to_vec(), trust_settings: Vec::new() });
        }
        if trust.trusted.is_empty() { Err(FileError::NoSystemCertificates) } else { Ok(trust) }
    }

    /// Trusts no certificate.
    pub fn nobody() -> Self {
        let algorithms = default_provider().signature_verification_algorithms;
        Self { trusted: Vec::new(), anchors: Vec::new(), algorithms }
    }

    fn add(&mut self, entry: Entry) -> Option<()> {
        let trusted = Trusted::new(entry).ok()?;
        self.anchors.push(webpki::anchor_from_trusted_cert(&trusted.der).ok()?.to_owned());
        self.trusted.push(trusted);
        Some(())
    }

    fn judge(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        side: Side,
        now: UnixTime,
    ) -> Result<(), Fault> {
        let leaf = Leaf::new(der)?;
        leaf.parsed.check_as_leaf(side, now)?;
        self.check_kind_of_key(&leaf.parsed)?;
        self.check_settings(der, side)?;
        if self.trusted.iter().any(|trusted| trusted.der == *der) {
            return Ok(());
        }
        self.find_chain(&leaf, intermediates, side, now)
    }

    /// A block that rules a certificate out stands, even if another copy or a root is trusted.
    fn check_settings(&self, der: &CertificateDer<'_>, side: Side) -> Result<(), Fault> {
        let mut copies = self.trusted.iter().filter(|trusted| trusted.der == *der);
        copies.try_for_each(|copy| copy.check_use(side))
    }

    fn check_kind_of_key(&self, leaf: &Parsed) -> Result<(), Fault> {
        let kind = &leaf.fields().subject_public_key_info().algorithm;
        let encoded = Any::encode_from(kind)?;
        let mut known = self.algorithms.all.iter().map(|algorithm| algorithm.public_key_alg_id());
        if known.any(|known| *known == *encoded.value()) {
            Ok(())
        } else {
            Err(Fault::UnsupportedKey(kind.oid.to_string()))
        }
    }

    fn find_chain(
        &self,
        leaf: &Leaf,
        intermediates: &[CertificateDer<'_>],
        side: Side,
        now: UnixTime,
    ) -> Result<(), Fault> {
        let redirected: Vec<_> = self.algorithms.all.iter().map(|it| leaf.redirect(*it)).collect();
        let algorithms: Vec<&dyn SignatureVerificationAlgorithm> =
            redirected.iter().map(|algorithm| algorithm as _).collect();
        let usage = match side {
            Side::Server => KeyUsage::server_auth(),
            Side::Client => KeyUsage::client_auth(),
        };
        // Refusing a chain here makes `webpki` look for another, as to a renewed root.
        let refusal = Cell::new(None);
        let check_authorities = |path: &VerifiedPath<'_>| {
            self.check_authorities(path, side, now).map_err(|fault| {
                refusal.set(Some(fault));
                webpki::Error::UnknownIssuer
            })
        };
        let search = EndEntityCert::try_from(&leaf.stand_in).and_then(|stand_in| {
            let check = Some(&check_authorities as _);
            stand_in
                .verify_for_usage(
                    &algorithms,
                    &self.anchors,
                    intermediates,
                    now,
                    usage,
                    None,
                    check,
                )
                .map(drop)
        });
        search.map_err(|error| {
            let named = || self.faulty_issuer(&leaf.parsed, intermediates, side, now);
            refusal.take().or_else(named).unwrap_or_else(|| translate(&error, &leaf.parsed))
        })
    }

    /// What `webpki` does not check of a chain: all about its root, and intermediates' key usage.
    fn check_authorities(
        &self,
        path: &VerifiedPath<'_>,
        side: Side,
        now: UnixTime,
    ) -> Result<(), Fault> {
        let check = |der: &CertificateDer<'_>, authority: &Parsed, below| {
            self.check_settings(der, side).map_err(|fault| authority.blame(fault))?;
            authority.check_as_authority(side, now, below)
        };
        let mut below = 0;
        for der in path.intermediate_certificates().map(|intermediate| intermediate.der()) {
            check(&der, &Parsed::new(&der)?, below)?;
            below += 1;
        }
        // By address: a renewed root makes an anchor equal to that of the expired one.
        let index = self.anchors.iter().position(|anchor| std::ptr::eq(anchor, path.anchor()));
        let root = &self.trusted[index.expect("the anchor is one of ours")];
        check(&root.der, &root.parsed, below)
    }

    /// Follows issuers by name, to say which one is at fault. This only explains a refusal.
    fn faulty_issuer(
        &self,
        leaf: &Parsed,
        intermediates: &[CertificateDer<'_>],
        side: Side,
        now: UnixTime,
    ) -> Option<Fault> {
        let sent: Vec<_> =
            intermediates.iter().take(MAX_CHAIN).filter_map(|der| Parsed::new(der).ok()).collect();
        let mut current = leaf;
        for _ in 0..=sent.len() {
            let mut known = self.trusted.iter().map(|trusted| &trusted.parsed).chain(&sent);
            let issuer = current.fields().issuer();
            if issuer == current.fields().subject() {
                break;
            }
            current = known.find(|candidate| candidate.fields().subject() == issuer)?;
            if let Err(fault) = current.check_as_authority(side, now, 0) {
                return Some(fault);
            }
        }
        None
    }
}

fn translate(error: &webpki::Error, leaf: &Parsed) -> Fault {
    use webpki::Error::*;
    let issuer = leaf.fields().issuer().to_string();
    match error {
        UnknownIssuer | CertDistrusted => Fault::Untrusted(issuer),
        InvalidSignatureForPublicKey | UnsupportedSignatureAlgorithmForPublicKeyContext(_) => {
            Fault::BadSignature(issuer)
        }
        UnsupportedSignatureAlgorithmContext(_) => Fault::UnsupportedSignature,
        NameConstraintViolation | PathLenConstraintViolated => Fault::Constrained,
        other => Fault::Malformed(other.to_string()),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.judge(der, intermediates, Side::Server, now)?;
        if !has_name(der, name) {
            let expected = name.to_str().into_owned();
            return Err(Fault::WrongName { expected, presented: names(der) }.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = Leaf::new(der).map_err(Fault::from)?;
        verify_tls12_signature(message, &leaf.stand_in, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = Leaf::new(der).map_err(Fault::from)?;
        verify_tls13_signature(message, &leaf.stand_in, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// A client must send a certificate. Its name is not checked: see [`has_name`].
impl ClientCertVerifier for Trust {
    /// None, so that a stranger does not learn who is trusted. A client then sends what it has.
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.judge(der, intermediates, Side::Client, now)?;
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        ServerCertVerifier::verify_tls12_signature(self, message, der, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        ServerCertVerifier::verify_tls13_signature(self, message, der, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
