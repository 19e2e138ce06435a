//! The DER structures that hold a key: telling them apart, and finding the raw key in each.

use pkcs8::der::asn1::{AnyRef, OctetStringRef};
use pkcs8::der::{Decode, Reader, Tag, Tagged};
use pkcs8::{PrivateKeyInfoRef, SubjectPublicKeyInfoRef};

use super::certificate::Certificate;
use super::error::{KeyFileError, Kind, malformed};
use super::identifier;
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

/// DER starts with a SEQUENCE whose length is exact, or is in the long form, which is not UTF-8.
pub(super) fn is_der(file: &[u8]) -> bool {
    let [0x30, length, rest @ ..] = file else { return false };
    (0x81..=0x84).contains(length) || usize::from(*length) == rest.len()
}

pub(super) fn parse(der: &[u8]) -> Result<Structure<'_>, KeyFileError> {
    // The tags of the first two fields tell the structures apart.
    let tags = AnyRef::from_der(der).and_then(|any| {
        any.sequence(|fields| {
            let tags = [AnyRef::decode(fields)?.tag(), AnyRef::decode(fields)?.tag()];
            fields.read_slice(fields.remaining_len()).map(|_| tags)
        })
    });
    match tags.map_err(malformed)? {
        [Tag::Integer, Tag::Sequence] => private_key(der),
        [Tag::Sequence, Tag::BitString] => public_key(der, None),
        [Tag::Sequence, Tag::Sequence] => {
            let (certificate, key) = Certificate::parse(der).map_err(malformed)?;
            public_key(key, Some(certificate))
        }
        // Nobody should be asked for the passphrase of a key that cannot be ours.
        [Tag::Sequence, Tag::OctetString]
            if Some(der.len()) < Algorithm::FRODOKEM_640_AES.private_key_len() =>
        {
            Err(KeyFileError::OtherAlgorithm("an encrypted one with short keys".into()))
        }
        [Tag::Sequence, Tag::OctetString] => Ok(Structure::Encrypted),
        // PKCS#1 and SEC 1.
        [Tag::Integer, Tag::Integer] => Err(KeyFileError::OtherAlgorithm("RSA".into())),
        [Tag::Integer, Tag::OctetString] => Err(KeyFileError::OtherAlgorithm("EC".into())),
        _ => Err(malformed("it is not PKCS#8, a SubjectPublicKeyInfo or a certificate")),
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
