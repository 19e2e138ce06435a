//! Our own certificate and its key.

use pkcs8::{EncryptedPrivateKeyInfoRef, SecretDocument};
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use x509_cert::der::{Decode, Encode};

use super::encoding;
use super::error::FileError;
use super::parsed::Parsed;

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
    let der = opened.as_ref().map_or(&stored[..], SecretDocument::as_bytes);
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

/// `None` if the key is not encrypted.
fn decrypt(stored: &[u8], passphrase: Option<&[u8]>) -> Result<Option<SecretDocument>, FileError> {
    let Ok(encrypted) = EncryptedPrivateKeyInfoRef::from_der(stored) else { return Ok(None) };
    let opened = encrypted.decrypt(passphrase.ok_or(FileError::NeedsPassphrase)?);
    opened.map(Some).map_err(|_| FileError::Locked("the passphrase is wrong".into()))
}
