//! Certificates for both ends, for those who have no authority of their own.

use std::time::{Duration, SystemTime};

use rcgen::{BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer};
use rcgen::{Error, ExtendedKeyUsagePurpose, KeyPair, KeyUsagePurpose};
use rustls::pki_types::ServerName;
use zeroize::Zeroizing;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A new authority's certificate, and the two that it has signed. Its key is already destroyed, so
/// nobody can add a third. Everything is PEM, and the keys are ECDSA on P-256.
pub struct Keys {
    /// The authority's certificate, which both ends trust.
    pub authority: String,
    /// Good only for a server.
    pub server: Identity,
    /// Good only for a client. Its name is `client`.
    pub client: Identity,
}

/// A certificate and its private key.
pub struct Identity {
    /// The certificate.
    pub certificate: String,
    /// The key, in PKCS #8.
    pub key: Zeroizing<String>,
}

impl Keys {
    /// Makes certificates that last for `days`. The server's is for each of `hosts`.
    pub fn generate(hosts: &[ServerName<'_>], days: u16) -> Result<Self, Error> {
        let key = new_key()?;
        // Each authority has a name of its own, so that a mix-up of two folders is plain to see.
        let tag = params("", &[], days)?.key_identifier(&*key);
        let tag = u32::from_be_bytes([tag[0], tag[1], tag[2], tag[3]]);
        let mut authority = params(&format!("ringless tunnel authority {tag:08x}"), &[], days)?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer = Issuer::from_params(&authority, &*key);

        let hosts: Vec<String> = hosts.iter().map(|host| host.to_str().into()).collect();
        let server = params("server", &hosts, days)?;
        let client = params("client", &["client".into()], days)?;
        Ok(Self {
            authority: authority.self_signed(&*key)?.pem(),
            server: issue(server, ExtendedKeyUsagePurpose::ServerAuth, &issuer)?,
            client: issue(client, ExtendedKeyUsagePurpose::ClientAuth, &issuer)?,
        })
    }
}

fn new_key() -> Result<Zeroizing<KeyPair>, Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map(Zeroizing::new)
}

fn params(common_name: &str, names: &[String], days: u16) -> Result<CertificateParams, Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    // A day early, in case the other machine's clock is behind.
    let now = SystemTime::now();
    params.not_before = (now - DAY).into();
    params.not_after = (now + DAY * days.into()).into();
    Ok(params)
}

fn issue(
    mut params: CertificateParams,
    purpose: ExtendedKeyUsagePurpose,
    issuer: &Issuer<'_, &KeyPair>,
) -> Result<Identity, Error> {
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![purpose];
    params.use_authority_key_identifier_extension = true;
    let key = new_key()?;
    let certificate = params.signed_by(&*key, issuer)?.pem();
    Ok(Identity { certificate, key: key.serialize_pem().into() })
}
