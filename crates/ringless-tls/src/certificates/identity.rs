//! Our own certificate and its key.

use ringless::SecretBytes;
use ringless::keyfile::{self, KeyFileError};
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::sign::CertifiedKey;
use x509_cert::der::{Encode, Tag};

use super::encoding;
use super::error::FileError;
use super::fault::Fault;
use super::parsed::{Parsed, Side};

/// Every certificate in a file of PEM or DER, in order.
///
/// # Errors
///
/// The file holds none, or one of them is damaged.
pub fn read_chain(file: &[u8]) -> Result<Vec<CertificateDer<'static>>, FileError> {
    let entries = encoding::certificates(file)?.into_iter().zip(1..);
    entries
        .map(|(entry, number)| match Parsed::new(&entry.der) {
            Ok(_) => Ok(entry.der.into()),
            Err(_) => Err(FileError::DamagedCertificate(number)),
        })
        .collect()
}

/// A certificate, with any intermediates, and its private key. The two files may be the same.
///
/// # Errors
///
/// Either file is unusable, or they do not belong together. [`FileError::NeedsPassphrase`] asks
/// for a second call, with one.
pub fn read_identity(
    chain_file: &[u8],
    key_file: &[u8],
    passphrase: Option<&[u8]>,
) -> Result<CertifiedKey, FileError> {
    let mut chain = read_chain(chain_file)?;
    let stored = encoding::private_key(key_file)?;
    let opened = decrypt(&stored, passphrase)?;
    let der = opened.as_ref().map_or(&stored[..], SecretBytes::as_bytes);
    let der = PrivateKeyDer::try_from(der).map_err(|_| FileError::UnusableKey)?;
    let key = any_supported_type(&der).map_err(|_| FileError::UnusableKey)?;

    // TLS wants the key's certificate first, wherever the file has it.
    let public_key = key.public_key().ok_or(FileError::UnusableKey)?;
    let has_the_key = |der: &CertificateDer<'_>| {
        let key = Parsed::new(der).and_then(|it| it.fields().subject_public_key_info().to_der());
        key.is_ok_and(|key| key == *public_key)
    };
    let own = chain.iter().position(has_the_key).ok_or(FileError::Mismatch)?;
    chain[..=own].rotate_right(1);
    Ok(CertifiedKey::new(chain, key.clone()))
}

/// Checks that our own certificate is in date, strong enough, and meant for this side.
///
/// # Errors
///
/// A peer would refuse it, whomever it trusts.
pub fn check_own(identity: &CertifiedKey, side: Side) -> Result<(), Fault> {
    let der = identity.cert.first().map_or(&[][..], |der| der);
    Parsed::new(der)?.check_as_leaf(side, UnixTime::now())
}

/// `None` if the key is not encrypted.
fn decrypt(stored: &[u8], passphrase: Option<&[u8]>) -> Result<Option<SecretBytes>, FileError> {
    if !encoding::has_outline(stored, &[Tag::Sequence, Tag::OctetString]) {
        return Ok(None);
    }
    keyfile::decrypt(stored, passphrase).map(Some).map_err(|error| match error {
        ringless::Error::KeyFile(KeyFileError::Encrypted) => FileError::NeedsPassphrase,
        other => FileError::Locked(other),
    })
}
