//! Where `exec` keeps the configuration that it writes.
//!
//! OpenSSL takes a file that it cannot read for an empty one. So the file must outlive this process,
//! for daemons and their children, and stay readable if the program changes user.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

/// `text` holds a copy of the file `original`, and is kept as private as that is.
pub(super) fn store(text: &[u8], original: Option<&Path>) -> Result<PathBuf> {
    let shared = original.is_none_or(|file| others_may(file, 0o4) && others_reach(file));
    let mode = if shared { 0o644 } else { 0o600 };
    let in_state_directory = || {
        let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let is_named = named.is_some();
        let directory =
            named.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("ringless");
        fs::create_dir_all(&directory).ok()?;
        let will_do =
            is_named || !shared || others_may(&directory, 0o1) && others_reach(&directory);
        will_do.then(|| store_in(&directory, text, mode).ok())?
    };
    // Service accounts and containers often have no home that can be written.
    in_state_directory()
        .map_or_else(|| store_in(&env::temp_dir(), text, mode), Ok)
        .context("cannot store the configuration; set XDG_STATE_HOME to a writable directory")
}

/// Naming a file by its content keeps the files few.
fn store_in(directory: &Path, text: &[u8], mode: u32) -> Result<PathBuf> {
    let mut hash = DefaultHasher::new();
    text.hash(&mut hash);
    let file = path::absolute(directory.join(format!("ringless-{:016x}.cnf", hash.finish())))?;
    let mut fresh =
        tempfile::Builder::new().prefix("ringless-").suffix(".cnf").tempfile_in(directory)?;
    fresh.as_file().set_permissions(fs::Permissions::from_mode(mode))?;
    // In a shared directory, somebody else may have taken the name.
    let access = |found: fs::Metadata| (found.uid(), found.mode());
    let is_ours =
        file.symlink_metadata().map(access).ok() == Some(access(fresh.as_file().metadata()?));
    if is_ours && fs::read(&file).is_ok_and(|stored| stored == text) {
        return Ok(file);
    }
    fresh.write_all(text)?;
    match fresh.persist(&file) {
        Ok(_) => Ok(file),
        Err(taken) => Ok(taken.file.keep()?.1),
    }
}

fn others_may(path: &Path, permission: u32) -> bool {
    path.metadata().is_ok_and(|found| found.mode() & permission != 0)
}

fn others_reach(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.ancestors().skip(1).all(|up| others_may(up, 0o1)))
}
