//! Temporary names, which no signal but SIGKILL leaves behind.
//!
//! Most last only for a commit, which holds signals back. But where a file cannot go without a
//! name, as on NFS, it has one for as long as it is written. A thread then waits for a fatal
//! signal, and removes those files before the process dies.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::unix::{self, BlockedSignals};

const PREFIX: &str = ".ringless";

/// Every [`Temporary`] so far. The names are random, so one that has gone stays free.
static CREATED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A file that is removed when this is dropped, or when a signal ends the process.
pub(crate) struct Temporary(TempPath);

impl Temporary {
    pub(crate) fn create(folder: &Path, mode: u32) -> io::Result<(File, Self)> {
        let mut uninterrupted = Uninterrupted::begin();
        if uninterrupted.created.is_empty() {
            unix::before_fatal_signal(|| {
                let created = created();
                created.iter().for_each(|path| _ = fs::remove_file(path));
                // Nothing more is made or renamed.
                std::mem::forget(created);
            })?;
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(unix::permissions(mode));
        let (file, path) = builder.tempfile_in(folder)?.into_parts();
        uninterrupted.created.push(path.to_path_buf());
        Ok((file, Self(path)))
    }

    pub(crate) fn into_path(self) -> TempPath {
        self.0
    }
}

/// Lets `make` link a file to a fresh name. Hold an [`Uninterrupted`] for as long as that lasts.
pub(crate) fn link(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<TempPath> {
    Ok(tempfile::Builder::new().prefix(PREFIX).make_in(folder, make)?.into_temp_path())
}

/// While it lasts, this thread takes no signal, and one that was caught a moment earlier waits.
pub(crate) struct Uninterrupted {
    created: MutexGuard<'static, Vec<PathBuf>>,
    _signals: BlockedSignals,
}

impl Uninterrupted {
    pub(crate) fn begin() -> Self {
        Self { _signals: BlockedSignals::all(), created: created() }
    }
}

fn created() -> MutexGuard<'static, Vec<PathBuf>> {
    CREATED.lock().unwrap_or_else(PoisonError::into_inner)
}
