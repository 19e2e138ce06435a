//! The DER structures that hold a key: telling them apart, and finding the raw key in each.

use pkcs8::der::Decode;
use pkcs8::der::asn1::{AnyRef, OctetStringRef};
use pkcs8::{PrivateKeyInfoRef, SubjectPublicKeyInfoRef};

use super::certificate::Certificate;
use super::error::{KeyFileError, Kind, malformed};
use super::file_type::FileType;
use super::identifier;
use super::outline::recognise_der;
use crate::{Algorithm, Error};

pub(super) enum Structure<'a> {
    Private { algorithm: Algorithm, raw: &'a [u8], attached_public_key: Option<&'a [u8]> },
    Encrypted,
    Public { algorithm: Algorithm, raw: &'a [u8], certificate: Option<Certificate> },
}

/// Says what a DER key is, without the work of checking it.
///
/// # Errors
///
/// It is not the unencrypted PKCS#8 or the SubjectPublicKeyInfo of one of our algorithms.
pub fn identify(der: &[u8]) -> Result<(Kind, Algorithm), Error> {
    match parse(der)? {
        Structure::Private { algorithm, .. } => Ok((Kind::Private, algorithm)),
        Structure::Public { algorithm, certificate: None, .. } => Ok((Kind::Public, algorithm)),
        Structure::Public { .. } => Err(KeyFileError::OtherContent("a certificate".into()).into()),
        Structure::Encrypted => Err(KeyFileError::Encrypted.into()),
    }
}

pub(super) fn parse(der: &[u8]) -> Result<Structure<'_>, KeyFileError> {
    let unknown = || malformed("it is not PKCS#8, a SubjectPublicKeyInfo or a certificate");
    let found = recognise_der(der).ok_or_else(unknown)?;
    match (found.file_type, &found.algorithm) {
        (_, Some(name)) if Algorithm::nameable().all(|ours| ours.name() != name) => {
            Err(KeyFileError::OtherAlgorithm(name.clone()))
        }
        (FileType::PrivateKey, _) => private_key(der),
        (FileType::PublicKey, _) => public_key(der, None),
        (FileType::Certificate, _) => {
            let (certificate, key) = Certificate::parse(der).map_err(malformed)?;
            public_key(key, Some(certificate))
        }
        (FileType::EncryptedPrivateKey, _) => {
            AnyRef::from_der(der).map_err(malformed)?;
            // Nobody should be asked for the passphrase of a key that cannot be ours.
            match Some(der.len()) < Algorithm::FRODOKEM_640_AES.private_key_len() {
                true => Err(KeyFileError::OtherAlgorithm("encrypted, and of a small size".into())),
                false => Ok(Structure::Encrypted),
            }
        }
        _ => Err(KeyFileError::OtherContent(found.with_advice())),
    }
}

fn private_key(der: &[u8]) -> Result<Structure<'_>, KeyFileError> {
    let info = PrivateKeyInfoRef::from_der(der).map_err(malformed)?;
    let algorithm = identifier::find(&info.algorithm)?;
    let mut raw = info.private_key.as_bytes();
    if identifier::wraps_private_key(&info.algorithm.oid) {
        raw = <&OctetStringRef>::from_der(raw).map_err(malformed)?.as_bytes();
    }
    let mut attached_public_key = info.public_key.map(|bits| bits.raw_bytes());
    // oqs-provider appends the public key to the private one.
    if let Some((private, public)) =
        algorithm.private_key_len().and_then(|len| raw.split_at_checked(len))
        && public.len() == algorithm.public_key_len()
        && attached_public_key.is_none()
    {
        (raw, attached_public_key) = (private, Some(public));
    }
    Ok(Structure::Private { algorithm, raw, attached_public_key })
}

fn public_key(der: &[u8], certificate: Option<Certificate>) -> Result<Structure<'_>, KeyFileError> {
    let info = SubjectPublicKeyInfoRef::from_der(der).map_err(malformed)?;
    let algorithm = identifier::find(&info.algorithm)?;
    let raw =
        info.subject_public_key.as_bytes().ok_or_else(|| malformed("the key has unused bits"))?;
    Ok(Structure::Public { algorithm, raw, certificate })
}
