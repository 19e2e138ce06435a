//! Key files for FrodoKEM: PKCS#8 and SubjectPublicKeyInfo, as PEM or DER.
//!
//! Two conventions exist, and both are read. The 976 and 1344 sets are written with ISO's
//! identifiers, and the private key in a second OCTET STRING (draft-ietf-lamps-frodokem-certificates).
//! The 640 sets have no ISO identifier, so they are written as Botan writes them.
//!
//! ```
//! use ringless::{Algorithm, PrivateKey};
//!
//! let key = PrivateKey::generate(Algorithm::FRODOKEM_976_AES)?;
//! let stored = key.to_pem();
//! assert_eq!(PrivateKey::from_key_file(stored.as_bytes())?.public_key(), key.public_key());
//! # Ok::<(), ringless::Error>(())
//! ```

mod error;
mod identifier;
mod pem;

use alloc::{string::String, string::ToString, vec::Vec};

use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::der::{Decode, Encode, Reader, Tag, Tagged};
use pkcs8::{PrivateKeyInfoRef, SubjectPublicKeyInfoRef};

use crate::{Algorithm, Error, PrivateKey, PublicKey, SecretBytes, wiping};
pub use error::KeyFileError;
use identifier::Convention;

/// The longest key file that is read.
pub const MAX_LEN: usize = 1 << 20;

/// What a key file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// PKCS#8.
    Private,
    /// SubjectPublicKeyInfo.
    Public,
}

/// Says what a DER key is, without the work of checking it.
///
/// # Errors
///
/// It is not a FrodoKEM key.
pub fn identify(der: &[u8]) -> Result<(Kind, Algorithm), Error> {
    parse(der).map(|key| (key.kind, key.algorithm))
}

/// The object identifiers that are read for an algorithm, in dotted form. The first is written.
pub fn object_identifiers(algorithm: Algorithm) -> Vec<String> {
    let known = algorithm.kem().into_iter().flat_map(identifier::identifiers);
    known.map(|(oid, _)| oid.to_string()).collect()
}

impl PrivateKey {
    /// Reads PKCS#8, as PEM or DER, and checks the key as [`from_bytes`](Self::from_bytes) does.
    ///
    /// # Errors
    ///
    /// The file holds something else, which the error names, or the key is damaged.
    pub fn from_key_file(file: &[u8]) -> Result<Self, Error> {
        read(file, Kind::Private, |parsed| {
            let key = Self::from_bytes(parsed.algorithm, parsed.raw)?;
            match parsed.attached_public_key {
                Some(public) if public != key.public_key().as_bytes() => {
                    Err(KeyFileError::OtherPublicKey.into())
                }
                _ => Ok(key),
            }
        })
    }

    /// PKCS#8, as DER.
    pub fn to_der(&self) -> SecretBytes {
        let (algorithm, convention) = identifier::of(self.algorithm()).expect("it is FrodoKEM");
        let raw = self.to_bytes();
        let key = match convention {
            Convention::Iso => encode(&octets(raw.as_bytes())),
            Convention::Botan => raw,
        };
        encode(&PrivateKeyInfoRef::new(algorithm, octets(key.as_bytes())))
    }

    /// PKCS#8, as PEM text.
    pub fn to_pem(&self) -> SecretBytes {
        wiping(|| pem::encode("PRIVATE KEY", self.to_der().as_bytes()))
    }
}

impl PublicKey {
    /// Reads a SubjectPublicKeyInfo, as PEM or DER.
    ///
    /// # Errors
    ///
    /// The file holds something else, which the error names.
    pub fn from_key_file(file: &[u8]) -> Result<Self, Error> {
        read(file, Kind::Public, |parsed| Self::from_bytes(parsed.algorithm, parsed.raw))
    }

    /// A SubjectPublicKeyInfo, as DER.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, and so has no key files.
    pub fn to_der(&self) -> Result<Vec<u8>, Error> {
        let (algorithm, _) = identifier::of(self.algorithm)?;
        let subject_public_key = BitStringRef::from_bytes(&self.bytes).expect(FITS);
        Ok(SubjectPublicKeyInfoRef { algorithm, subject_public_key }.to_der().expect(FITS))
    }

    /// A SubjectPublicKeyInfo, as PEM.
    ///
    /// # Errors
    ///
    /// As for [`to_der`](Self::to_der).
    pub fn to_pem(&self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(pem::encode("PUBLIC KEY", &self.to_der()?).as_bytes()).into())
    }
}

const FITS: &str = "a key is far below DER's limits";

struct Parsed<'a> {
    kind: Kind,
    algorithm: Algorithm,
    raw: &'a [u8],
    attached_public_key: Option<&'a [u8]>,
}

fn read<T>(
    file: &[u8],
    wanted: Kind,
    import: impl FnOnce(Parsed<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    if file.len() > MAX_LEN {
        return Err(KeyFileError::TooLarge.into());
    }
    // DER starts with a SEQUENCE whose length is in the long form, which is not UTF-8, or is exact.
    let is_der = matches!(file, [0x30, length, rest @ ..] if (0x81..=0x84).contains(length) || usize::from(*length) == rest.len());
    let decoded = if is_der { None } else { Some(wiping(|| pem::decode(file, wanted))?) };
    let parsed = parse(decoded.as_ref().map_or(file, SecretBytes::as_bytes))?;
    if parsed.kind != wanted {
        return Err(KeyFileError::OtherKind(parsed.kind).into());
    }
    import(parsed)
}

fn parse(der: &[u8]) -> Result<Parsed<'_>, Error> {
    // The tags of the first two fields tell the structures apart.
    let tags = AnyRef::from_der(der).and_then(|any| {
        any.sequence(|fields| {
            let tags = [AnyRef::decode(fields)?.tag(), AnyRef::decode(fields)?.tag()];
            fields.read_slice(fields.remaining_len()).map(|_| tags)
        })
    });
    match tags.map_err(malformed)? {
        [Tag::Integer, Tag::Sequence] => {
            let info = PrivateKeyInfoRef::from_der(der).map_err(malformed)?;
            let (algorithm, convention) = identifier::find(&info.algorithm)?;
            let raw = match convention {
                Convention::Iso => {
                    Decode::from_der(info.private_key.as_bytes()).map_err(malformed)?
                }
                Convention::Botan => info.private_key,
            };
            let attached_public_key = info.public_key.map(|bits| bits.raw_bytes());
            Ok(Parsed { kind: Kind::Private, algorithm, raw: raw.as_bytes(), attached_public_key })
        }
        [Tag::Sequence, Tag::BitString] => {
            let info = SubjectPublicKeyInfoRef::from_der(der).map_err(malformed)?;
            let (algorithm, _) = identifier::find(&info.algorithm)?;
            let raw = info
                .subject_public_key
                .as_bytes()
                .ok_or_else(|| malformed("the key has unused bits"))?;
            Ok(Parsed { kind: Kind::Public, algorithm, raw, attached_public_key: None })
        }
        [Tag::Sequence, Tag::OctetString] => Err(KeyFileError::Encrypted.into()),
        [Tag::Sequence, Tag::Sequence] => {
            Err(KeyFileError::OtherContent("a certificate".into()).into())
        }
        // PKCS#1 and SEC 1.
        [Tag::Integer, Tag::Integer] => Err(KeyFileError::OtherAlgorithm("RSA".into()).into()),
        [Tag::Integer, Tag::OctetString] => Err(KeyFileError::OtherAlgorithm("EC".into()).into()),
        _ => Err(malformed("it is neither PKCS#8 nor a SubjectPublicKeyInfo")),
    }
}

fn malformed(cause: impl ToString) -> Error {
    KeyFileError::Malformed(cause.to_string()).into()
}

fn octets(bytes: &[u8]) -> &OctetStringRef {
    OctetStringRef::new(bytes).expect(FITS)
}

fn encode(value: &impl Encode) -> SecretBytes {
    let len = value.encoded_len().and_then(usize::try_from).expect(FITS);
    SecretBytes::with(len, |der| _ = value.encode_to_slice(der).expect(FITS))
}
