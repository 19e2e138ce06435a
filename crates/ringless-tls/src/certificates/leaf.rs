//! A peer's own certificate, put in the form that the `webpki` crate can judge.
//!
//! `webpki` refuses a certificate of version 1 or with an authority's mark, and ignores the common
//! name. Rather than build chains a second time for these, we give it a stand-in: the same
//! certificate as version 3, unmarked, with its common name as an alternative name. Signatures are
//! still checked on the original bytes, and an authority's name constraints now reach that name.

use std::net::IpAddr;

use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, ServerName,
    SignatureVerificationAlgorithm,
};
use x509_cert::certificate::Version;
use x509_cert::der::asn1::{Any, Ia5String, OctetString};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::{self, Decode, Encode, Reader, SliceReader, Tag, TagNumber, Tagged};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};

use super::parsed::Parsed;

/// The tags of the first and the last field of RFC 5280's `TBSCertificate`.
const VERSION: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(0) };
const EXTENSIONS: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(3) };

/// The names that a certificate proves: the hosts, IP addresses, URIs and email addresses among its
/// alternative names or, if it has none of those, its common name. They are the peer's own text, so
/// escape them to print them.
///
/// An authority checks and constrains each kind of name apart. So a name that is written like one of
/// another kind, such as the URI `db.example.com`, is left out.
pub fn names(certificate: &CertificateDer<'_>) -> Vec<String> {
    let Ok(parsed) = Parsed::new(certificate) else { return Vec::new() };
    let alternatives = alternative_names(&parsed).unwrap_or_default();
    if alternatives.iter().all(|name| text_of(name).is_none()) {
        return common_name(&parsed).into_iter().collect();
    }
    alternatives.iter().filter(|name| looks_like_its_kind(name)).filter_map(text_of).collect()
}

/// Whether a certificate is for this host, by an alternative name or a wildcard or, if no alternative
/// name is a host's, by its common name.
pub fn has_name(certificate: &CertificateDer<'_>, name: &ServerName<'_>) -> bool {
    Leaf::new(certificate).is_ok_and(|leaf| {
        webpki::EndEntityCert::try_from(&leaf.stand_in)
            .is_ok_and(|stand_in| stand_in.verify_is_valid_for_subject_name(name).is_ok())
    })
}

pub(super) struct Leaf {
    pub(super) parsed: Parsed,
    pub(super) stand_in: CertificateDer<'static>,
    /// The part of the original that its issuer signed, and the same part of the stand-in.
    signed: Vec<u8>,
    signed_stand_in: Vec<u8>,
}

impl Leaf {
    pub(super) fn new(der: &[u8]) -> der::Result<Self> {
        let parsed = Parsed::new(der)?;
        // The signed fields, the signature's algorithm and the signature, as `Parsed` has checked.
        let mut parts = Vec::<Any>::from_der(der)?;
        let signed = SliceReader::new(Any::from_der(der)?.value())?.tlv_bytes()?.to_vec();

        // Fields are copied as they stand, since `webpki` compares issuers' names byte for byte.
        let mut fields: Vec<Any> = parts[0].decode_as()?;
        fields.retain(|field| ![VERSION, EXTENSIONS].contains(&field.tag()));
        fields.insert(0, Any::new(VERSION, Version::V3.to_der()?)?);
        let extensions = stand_in_extensions(&parsed)?;
        if !extensions.is_empty() {
            fields.push(Any::new(EXTENSIONS, extensions.to_der()?)?);
        }
        parts[0] = Any::encode_from(&fields)?;
        let stand_in = parts.to_der()?.into();
        Ok(Self { parsed, stand_in, signed, signed_stand_in: fields.to_der()? })
    }

    /// `algorithm`, but checking the original where it is asked to check the stand-in.
    pub(super) fn redirect(
        &self,
        algorithm: &'static dyn SignatureVerificationAlgorithm,
    ) -> impl SignatureVerificationAlgorithm {
        Redirected { algorithm, from: &self.signed_stand_in, to: &self.signed }
    }
}

fn stand_in_extensions(parsed: &Parsed) -> der::Result<Vec<Extension>> {
    let mut extensions = parsed.fields().extensions().cloned().unwrap_or_default();
    extensions.retain(|extension| extension.extn_id != BasicConstraints::OID);
    let mut alternatives = alternative_names(parsed)?;
    if !alternatives.iter().any(is_host)
        && let Some(host) = common_name(parsed).and_then(|name| host_named(&name))
    {
        alternatives.push(host);
        extensions.retain(|extension| extension.extn_id != SubjectAltName::OID);
        let extn_value = OctetString::new(alternatives.to_der()?)?;
        extensions.push(Extension { extn_id: SubjectAltName::OID, critical: false, extn_value });
    }
    Ok(extensions)
}

fn alternative_names(parsed: &Parsed) -> der::Result<Vec<GeneralName>> {
    Ok(parsed.extension::<SubjectAltName>()?.unwrap_or_default().0)
}

fn common_name(parsed: &Parsed) -> Option<String> {
    Some(parsed.fields().subject().common_name().ok()??.value().into())
}

fn is_host(name: &GeneralName) -> bool {
    matches!(name, GeneralName::DnsName(_) | GeneralName::IpAddress(_))
}

/// A common name as an alternative name, if it is a host's and not, say, a person's.
fn host_named(name: &str) -> Option<GeneralName> {
    let octets = match name.parse() {
        Ok(IpAddr::V4(address)) => address.octets().to_vec(),
        Ok(IpAddr::V6(address)) => address.octets().to_vec(),
        Err(_) => {
            ServerName::try_from(name.strip_prefix("*.").unwrap_or(name)).ok()?;
            return Ia5String::new(name).ok().map(GeneralName::DnsName);
        }
    };
    OctetString::new(octets).ok().map(GeneralName::IpAddress)
}

fn looks_like_its_kind(name: &GeneralName) -> bool {
    match name {
        GeneralName::DnsName(text) => {
            matches!(host_named(text.as_str()), Some(GeneralName::DnsName(_)))
        }
        GeneralName::Rfc822Name(text) => {
            text.as_str().contains('@') && !text.as_str().contains(':')
        }
        GeneralName::UniformResourceIdentifier(text) => {
            text.as_str().contains(':') && host_named(text.as_str()).is_none()
        }
        _ => true,
    }
}

fn text_of(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DnsName(text)
        | GeneralName::Rfc822Name(text)
        | GeneralName::UniformResourceIdentifier(text) => Some(text.to_string()),
        GeneralName::IpAddress(octets) => {
            let version_4 = <[u8; 4]>::try_from(octets.as_bytes()).map(IpAddr::from);
            let version_6 = <[u8; 16]>::try_from(octets.as_bytes()).map(IpAddr::from);
            version_4.or(version_6).ok().map(|address| address.to_string())
        }
        _ => None,
    }
}

#[derive(Debug)]
struct Redirected<'a> {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    from: &'a [u8],
    to: &'a [u8],
}

impl SignatureVerificationAlgorithm for Redirected<'_> {
    /// A peer gains nothing by sending the stand-in as an intermediate: it is no authority's.
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let message = if message == self.from { self.to } else { message };
        self.algorithm.verify_signature(public_key, message, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
