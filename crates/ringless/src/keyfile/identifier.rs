//! The object identifiers of the FrodoKEM sets.

use alloc::string::ToString;

use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier};

use super::{KeyFileError, malformed};
use crate::{Algorithm, Error, Expansion, FrodoKemParameters};

const ISO: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.0.18033.2.2.7");
const BOTAN: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.25258.1");

/// Keys that people are likely to have lying about, to name in an error.
const OTHERS: [(&str, &str); 9] = [
    ("1.2.840.113549.1.1.1", "RSA"),
    ("1.2.840.10045.2.1", "EC"),
    ("1.3.101.110", "X25519"),
    ("1.3.101.111", "X448"),
    ("1.3.101.112", "Ed25519"),
    ("1.3.101.113", "Ed448"),
    ("2.16.840.1.101.3.4.4.1", "ML-KEM-512"),
    ("2.16.840.1.101.3.4.4.2", "ML-KEM-768"),
    ("2.16.840.1.101.3.4.4.3", "ML-KEM-1024"),
];

#[derive(Clone, Copy)]
pub(super) enum Convention {
    Iso,
    Botan,
}

/// The identifier to write.
pub(super) fn of(
    algorithm: Algorithm,
) -> Result<(AlgorithmIdentifierRef<'static>, Convention), Error> {
    let (oid, convention) = identifiers(algorithm.kem()?).next().expect("Botan names every set");
    Ok((AlgorithmIdentifierRef { oid, parameters: None }, convention))
}

pub(super) fn find(
    identifier: &AlgorithmIdentifierRef<'_>,
) -> Result<(Algorithm, Convention), Error> {
    let found = Algorithm::ALL.iter().find_map(|algorithm| {
        let (_, convention) =
            identifiers(algorithm.kem().ok()?).find(|known| known.0 == identifier.oid)?;
        Some((*algorithm, convention))
    });
    match found {
        Some(_) if identifier.parameters.is_some() => {
            Err(malformed("FrodoKEM's identifier takes no parameters"))
        }
        Some(found) => Ok(found),
        None => {
            let dotted = identifier.oid.to_string();
            let name = OTHERS.iter().find(|other| other.0 == dotted).map(|other| other.1.into());
            Err(KeyFileError::OtherAlgorithm(name.unwrap_or(dotted)).into())
        }
    }
}

/// ISO's identifier, if there is one, then Botan's.
pub(super) fn identifiers(
    set: &FrodoKemParameters,
) -> impl Iterator<Item = (ObjectIdentifier, Convention)> {
    let size = set.lattice.bits_per_entry - 1; // 1, 2 and 3 for 640, 976 and 1344.
    let (aes, ephemeral) = (u32::from(set.expansion == Expansion::Aes), u32::from(!set.salted));
    let iso = ISO.push_arc(size - 1 + 2 * ephemeral + 4 * aes).ok().filter(|_| size > 1);
    let botan = BOTAN.push_arc(14 + aes + 2 * ephemeral).and_then(|oid| oid.push_arc(size)).ok();
    iso.map(|oid| (oid, Convention::Iso))
        .into_iter()
        .chain(botan.map(|oid| (oid, Convention::Botan)))
}
