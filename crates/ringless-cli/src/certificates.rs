//! `--ca`, `--cert` and `--key`: ordinary TLS certificates and their keys.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ringless_tls::certificates::{FileError, Trust, read_identity};
use rustls::sign::CertifiedKey;

use crate::files;

/// The certificates in a file, or else the system's.
pub(crate) fn trust(file: Option<&Path>) -> Result<Trust> {
    let Some(path) = file else {
        return Trust::system().map_err(|error| anyhow!("{error}; pass --ca FILE"));
    };
    Trust::from_bytes(&files::read(path)?).with_context(|| cannot_use(path))
}

/// A certificate and its key. `passphrase` is called only if the key is encrypted.
pub(crate) fn identity<P: AsRef<[u8]>>(
    cert: &Path,
    key: &Path,
    passphrase: impl FnOnce() -> Result<P>,
) -> Result<CertifiedKey> {
    let (chain_file, key_file) = (files::read(cert)?, files::read(key)?);
    let identity = match read_identity(&chain_file, &key_file, None) {
        Err(FileError::NeedsPassphrase) => {
            read_identity(&chain_file, &key_file, Some(passphrase()?.as_ref()))
        }
        other => other,
    };
    identity.map_err(|error| {
        let path = if error.is_about_key() { key } else { cert };
        anyhow!(error).context(cannot_use(path))
    })
}

fn cannot_use(path: &Path) -> String {
    format!("cannot use {}", path.display())
}
