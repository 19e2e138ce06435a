//! The `pub` and `priv` parameters, laid out as oqs-provider has them.
//!
//! A pure group's are the raw keys. A hybrid's are the length of the curve's part as four big-endian
//! bytes, that part, and the lattice's. A NIST curve's private part is a DER `ECPrivateKey`.

use ringless::{Algorithm, Curve, PrivateKey, PublicKey};
use ringless::{Item, SecretBytes};
use sec1::der::asn1::ObjectIdentifier;
use sec1::der::{Decode, Encode};
use sec1::{EcParameters, EcPrivateKey};

use crate::error::{Error, Reason, Result};

/// A key's curve part, empty for a pure group, and its lattice part.
pub(crate) struct Parts {
    pub(crate) curve: SecretBytes,
    pub(crate) lattice: SecretBytes,
}

impl Parts {
    pub(crate) fn of_public(key: &PublicKey) -> Result<Self> {
        let (point, lattice) = key.algorithm().split(Item::PublicKey, key.as_bytes())?;
        Ok(Self { curve: SecretBytes::concat(&[point]), lattice: SecretBytes::concat(&[lattice]) })
    }

    pub(crate) fn of_private(key: &PrivateKey) -> Result<Self> {
        let (public, raw) = (key.public_key(), key.to_bytes());
        let (scalar, lattice) = public.algorithm().split(Item::PrivateKey, raw.as_bytes())?;
        let curve = match named_curve(public.algorithm()) {
            None => SecretBytes::concat(&[scalar]),
            parameters => {
                let (point, _) = public.algorithm().split(Item::PublicKey, public.as_bytes())?;
                to_der(&EcPrivateKey { private_key: scalar, parameters, public_key: Some(point) })?
            }
        };
        Ok(Self { curve, lattice: SecretBytes::concat(&[lattice]) })
    }

    pub(crate) fn joined(self) -> SecretBytes {
        match self.curve.as_bytes() {
            [] => self.lattice,
            curve => {
                let len = (curve.len() as u32).to_be_bytes();
                SecretBytes::concat(&[&len, curve, self.lattice.as_bytes()])
            }
        }
    }
}

pub(crate) fn read_public(kem: Algorithm, bytes: &[u8]) -> Result<PublicKey> {
    let (point, lattice) = split(kem, Item::PublicKey, bytes)?;
    Ok(PublicKey::from_bytes(kem, &[point, lattice].concat())?)
}

pub(crate) fn read_private(kem: Algorithm, bytes: &[u8]) -> Result<PrivateKey> {
    let (curve, lattice) = split(kem, Item::PrivateKey, bytes)?;
    let (scalar, point) = match named_curve(kem) {
        None => (curve, None),
        expected => {
            let key = EcPrivateKey::from_der(curve).map_err(malformed)?;
            let fits = key.parameters.is_none() || key.parameters == expected;
            Reason::Key.unless(fits, || "the ECPrivateKey is for another curve")?;
            (key.private_key, key.public_key)
        }
    };
    let key = PrivateKey::from_bytes(kem, SecretBytes::concat(&[scalar, lattice]).as_bytes())?;
    let (own_point, _) = kem.split(Item::PublicKey, key.public_key().as_bytes())?;
    let consistent = point.is_none_or(|point| point == own_point);
    Reason::Key.unless(consistent, || "the ECPrivateKey holds another key's point")?;
    Ok(key)
}

fn split(kem: Algorithm, item: Item, bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let parts = match kem.curve() {
        None => Some((&[][..], bytes)),
        Some(_) => bytes
            .split_first_chunk()
            .and_then(|(len, rest)| rest.split_at_checked(u32::from_be_bytes(*len) as usize)),
    };
    let (curve, lattice) = parts.ok_or_else(|| {
        Reason::Length.because(format!("a hybrid {item} starts with its curve part's length"))
    })?;
    kem.lattice().check_len(item, lattice.len())?;
    Ok((curve, lattice))
}

/// RFC 5480, section 2.1.1.1.
fn named_curve(kem: Algorithm) -> Option<EcParameters> {
    let identifier = match kem.curve()? {
        Curve::P256 => const { ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7") },
        Curve::P384 => const { ObjectIdentifier::new_unwrap("1.3.132.0.34") },
        Curve::P521 => const { ObjectIdentifier::new_unwrap("1.3.132.0.35") },
        Curve::X25519 | Curve::X448 => return None,
    };
    Some(identifier.into())
}

fn to_der(key: &EcPrivateKey<'_>) -> Result<SecretBytes> {
    let len = key.encoded_len().and_then(usize::try_from).map_err(malformed)?;
    let mut written = Ok(());
    let der = SecretBytes::with(len, |der| written = key.encode_to_slice(der).map(drop));
    written.map(|()| der).map_err(malformed)
}

fn malformed(error: sec1::der::Error) -> Error {
    Reason::Key.because(format!("the curve's part is not a DER ECPrivateKey: {error}"))
}
