//! A directory with all that a server needs to start.

use std::fs;
use std::net::SocketAddr;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

use crate::files::{Access, Output};
use crate::output::Usage;

pub(super) const PAGE: &str = "Hello from ringless";

/// A certificate chain and its key, by absolute paths.
pub(super) struct Identity {
    pub(super) cert: PathBuf,
    pub(super) key: PathBuf,
}

impl Identity {
    pub(super) fn new(cert: &Path, key: Option<&Path>) -> Result<Self> {
        let beside = cert.with_added_extension("key");
        let key = key.unwrap_or(if beside.exists() { &beside } else { cert });
        Ok(Self { cert: path::absolute(cert)?, key: path::absolute(key)? })
    }
}

pub(super) struct Site {
    directory: PathBuf,
    pub(super) listen: SocketAddr,
    pub(super) backend: Option<SocketAddr>,
}

impl Site {
    pub(super) fn new(
        directory: &Path,
        listen: SocketAddr,
        backend: Option<SocketAddr>,
    ) -> Result<Self> {
        Ok(Self { directory: path::absolute(directory)?, listen, backend })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    pub(super) fn check_no_backend(&self) -> Result<()> {
        ensure!(self.backend.is_none(), Usage("--backend is for haproxy and stunnel".into()));
        Ok(())
    }

    /// The self-signed certificate's files, named as HAProxy needs them.
    pub(super) fn identity(&self) -> Identity {
        Identity { cert: self.path("cert.pem"), key: self.path("cert.pem.key") }
    }

    /// Writes the configuration and returns its path. A certificate or page that is there is kept.
    pub(super) fn create(
        &self,
        name: &str,
        text: &str,
        certify: bool,
        force: bool,
    ) -> Result<PathBuf> {
        let (file, page) = (self.path(name), self.path("html/index.html"));
        fs::create_dir_all(self.path("html"))
            .with_context(|| format!("cannot make {}", self.directory.display()))?;
        if !fs::read(&file).is_ok_and(|existing| existing == text.as_bytes()) {
            Output::create(&file, Access::Everyone, force)?.write(text.as_bytes())?;
        }
        if !page.exists() {
            Output::create(&page, Access::Everyone, false)?
                .write(format!("{PAGE}\n").as_bytes())?;
        }
        if certify && !self.identity().cert.exists() {
            self.certify()?;
        }
        Ok(file)
    }

    /// ECDSA on P-256, for localhost and the site's address.
    fn certify(&self) -> Result<()> {
        const DAY: Duration = Duration::from_secs(24 * 60 * 60);
        let Identity { cert, key } = self.identity();
        let key_file = Output::create(&key, Access::Owner, false)?;
        let cert_file = Output::create(&cert, Access::Everyone, false)?;
        let mut fields =
            rcgen::CertificateParams::new(["localhost".into(), self.listen.ip().to_string()])?;
        fields.distinguished_name.push(rcgen::DnType::CommonName, "localhost");
        fields.not_before = (SystemTime::now() - DAY).into();
        fields.not_after = (SystemTime::now() + 365 * DAY).into();
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        key_file.write(Zeroizing::new(key.serialize_pem()).as_bytes())?;
        cert_file.write(fields.self_signed(&key)?.pem().as_bytes())
    }
}
