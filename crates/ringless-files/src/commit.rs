//! Giving outputs their names: all of them, or none.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::output::{Output, Staging, folder_of};
use crate::temporary::{self, Uninterrupted};
use crate::unix;

/// Gives every output its name, or none of them.
///
/// A signal that arrives during the renames takes effect after them. Of two processes that commit
/// the same names, one wins them all.
pub fn commit_all(outputs: impl IntoIterator<Item = Output>) -> Result<()> {
    // First the slow part, which may still be interrupted, and which a full disk can make fail.
    let mut staged = Vec::new();
    for Output { name, file, staging } in outputs {
        let Some(staging) = staging else { continue };
        file.sync_all().map_err(|cause| Error::Io(name.clone(), cause))?;
        staged.push((name, file, staging));
    }
    let paths = BTreeSet::from_iter(staged.iter().map(|(.., it)| folder_of(&it.destination)));
    let folders = Vec::from_iter(paths.into_iter().filter_map(|path| File::open(path).ok()));
    // One rename is atomic by itself.
    if staged.len() > 1 {
        folders.iter().for_each(lock);
    }

    rename_all(staged)?;

    for folder in &folders {
        _ = folder.unlock();
        // The new name should outlast a power cut, but not every file system can sync a folder.
        _ = folder.sync_all();
    }
    Ok(())
}

/// Waits for another commit in this folder. A lock that lasts is no commit's, and may never end:
/// `flock FOLDER COMMAND` holds one on our behalf. So the wait has a limit.
fn lock(folder: &File) {
    let deadline = Instant::now() + Duration::from_secs(5);
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
}

fn rename_all(staged: Vec<(String, File, Staging)>) -> Result<()> {
    // Declared first, so that they outlive every temporary name.
    let _uninterrupted = Uninterrupted::begin();
    let _on_other_threads = unix::DeferredSignals::fatal();
    let mut named = Vec::new();
    for (name, file, Staging { destination, may_replace, temporary }) in staged {
        let temporary = match temporary {
            Some(temporary) => Ok(temporary.into_path()),
            None => temporary::link(folder_of(&destination), |link| unix::give_name(&file, link)),
        };
        let temporary = temporary.map_err(|cause| Error::Io(name.clone(), cause))?;
        named.push((name, temporary, destination, may_replace));
    }

    let (count, mut done) = (named.len(), Vec::new());
    for (name, temporary, destination, may_replace) in named {
        // Nothing can fail after the last rename, so that one is never undone.
        let replacement = (done.len() + 1 < count).then(|| Replacement::before(&destination));
        let persist = if may_replace { TempPath::persist } else { TempPath::persist_noclobber };
        if let Err(failed) = persist(temporary, &destination) {
            done.into_iter().for_each(Replacement::undo);
            return Err(Error::Io(name, failed.error));
        }
        done.extend(replacement);
    }
    Ok(())
}

/// What a path held before it was written.
struct Replacement {
    path: PathBuf,
    /// A second name for the old file, or why it has none.
    old: io::Result<TempPath>,
}

impl Replacement {
    fn before(path: &Path) -> Self {
        let old = temporary::link(folder_of(path), |link| fs::hard_link(path, link));
        Self { path: path.into(), old }
    }

    fn undo(self) {
        match self.old {
            Ok(old) => _ = old.persist(&self.path).map_err(|failed| failed.path.keep()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                _ = fs::remove_file(&self.path)
            }
            Err(_) => {}
        }
    }
}
