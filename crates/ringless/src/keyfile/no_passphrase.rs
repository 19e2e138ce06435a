//! Stands in for `passphrase.rs` without the feature `passphrase`.

use super::error::KeyFileError;
use crate::{Error, SecretBytes};

/// Always fails: this build lacks the feature `passphrase`.
pub fn decrypt(_: &[u8], _: Option<&[u8]>) -> Result<SecretBytes, Error> {
    Err(KeyFileError::PassphrasesUnavailable.into())
}

pub(super) fn encrypt(_: &[u8], _: &[u8]) -> Result<SecretBytes, Error> {
    Err(KeyFileError::PassphrasesUnavailable.into())
}
