//! What can stop a tunnel from starting, or from taking up new files.

use std::io;
use std::path::PathBuf;

use ringless_pki::{Fault, FileError};

use crate::settings::Conflict;

/// Why a configuration cannot be served. Its text includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Settings that do not go together.
    #[error(transparent)]
    Conflict(#[from] Conflict),
    /// A mistake in the TOML file, with its line.
    #[error("{}, line {}: {}", .0.display(), .1, .2)]
    Line(PathBuf, usize, String),
    /// A file or folder that cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, String),
    /// A file that does not hold what it should.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, FileError),
    /// This end's own certificate, which peers would refuse, and the front end's advice.
    #[error("cannot use {}: {}. {}", .0.display(), .1, .2)]
    Certificate(PathBuf, Fault, &'static str),
    /// The front end could not get a passphrase.
    #[error("{0}")]
    Passphrase(Box<dyn std::error::Error + Send + Sync>),
    /// A key has become encrypted, and only a terminal or a pipe could give its passphrase.
    #[error("{} needs a passphrase; restart to give it", .0.display())]
    NeedsRestart(PathBuf),
    /// A client that names no CA found none in the system's store.
    #[error("{0}; name a file of CAs with `ca`")]
    SystemTrust(FileError),
    /// An address that cannot be bound.
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    /// rustls refused the configuration.
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    /// The system gave no threads or signal handlers.
    #[error("cannot start: {0}")]
    Start(io::Error),
}
