//! Where generated files are kept.
//!
//! OpenSSL and GnuTLS take a file that they cannot read for an empty one, and carry on classically.
//! So a file must outlive this process, for daemons and their children; no cleaner may remove it,
//! and no other user replace it; and it must stay readable when a program changes user.

use std::env;
use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ringless_files::{Error as Refused, Output, commit_all};
use rustix::fs::Access;
use rustix::process::geteuid;

use crate::access;
use crate::error::{Attempt, Error, Result, require};

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    /// The first of the usual folders that is safe.
    pub(crate) fn open() -> Result<Self> {
        let mut faults = Vec::new();
        for parent in parents() {
            match prepare(&parent) {
                Ok(folder) => return Ok(Self { folder }),
                Err(error) => faults.push((parent, error)),
            }
        }
        Err(Error::NoSafeFolder(faults))
    }

    /// A file that everybody may read. The same text always gets the same file.
    pub(crate) fn keep_public(&self, kind: &str, text: &[u8]) -> Result<PathBuf> {
        self.keep(&format!("{kind}-{:016x}", digest(text)), text, 0o644)
    }

    /// A file for its owner alone. It is named after a `public` text, because others see the name,
    /// and could test guesses at a PIN against a digest of the text itself.
    pub(crate) fn keep_private(&self, text: &[u8], public: &[u8]) -> Result<PathBuf> {
        self.keep(&format!("private-{:016x}", digest(public)), text, 0o600)
    }

    /// Never changes a file that exists, since a running program may depend on it.
    fn keep(&self, stem: &str, text: &[u8], mode: u32) -> Result<PathBuf> {
        let mut number = 0;
        loop {
            let file = self.folder.join(format!("{stem}-{number}.cnf"));
            if file.symlink_metadata().is_err() {
                Self::create(&file, text, mode).to("write", &file)?;
            }
            let has_mode = file.metadata().is_ok_and(|it| it.permissions().mode() & 0o777 == mode);
            if has_mode && fs::read(&file).is_ok_and(|stored| stored == text) {
                return Ok(file);
            }
            number += 1;
        }
    }

    fn create(file: &Path, text: &[u8], mode: u32) -> io::Result<()> {
        let write = || {
            let output = Output::create(file, ringless_files::Access::Owner, false)?;
            fill(output.file(), text, mode).map_err(|cause| Refused::Io(String::new(), cause))?;
            commit_all([output])
        };
        match write() {
            // Another run got there first.
            Err(_) if file.symlink_metadata().is_ok() => Ok(()),
            Err(Refused::Io(_, cause)) => Err(cause),
            result => result.map_err(io::Error::other),
        }
    }
}

fn fill(mut file: &File, text: &[u8], mode: u32) -> io::Result<()> {
    file.write_all(text)?;
    file.set_permissions(Permissions::from_mode(mode))?;
    let kept = file.metadata()?.permissions().mode() & 0o777;
    require!(kept == mode, io::Error::other("its file system does not keep permissions"));
    Ok(())
}

/// The folders in which a folder `ringless` may be made, best first.
fn parents() -> impl Iterator<Item = PathBuf> {
    let named = |variable| env::split_paths(&env::var_os(variable)?).next();
    let system = geteuid().is_root().then(|| "/var/lib".into());
    // Containers often make the temporary folder a user's home.
    let home = env::home_dir().filter(|home| access::check_trusted(home).is_ok());
    let home = home.map(|home| home.join(".local/state"));
    let all = [named("XDG_STATE_HOME"), named("STATE_DIRECTORY"), system, home];
    all.into_iter().flatten().filter(|parent| parent.is_absolute())
}

fn prepare(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("ringless");
    let existing = folder.ancestors().find(|it| it.exists()).unwrap_or(parent);
    access::check_trusted_parent(existing)?;
    if existing != folder {
        DirBuilder::new().recursive(true).mode(0o755).create(&folder).to("make", &folder)?;
        access::check_trusted(&folder)?;
        // Whatever the umask is.
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).to("make", &folder)?;
    }
    require!(folder.is_dir(), Error::NotAFolder(folder));
    access::check_trusted(&folder)?;
    rustix::fs::access(&folder, Access::WRITE_OK).to("write to", &folder)?;
    require!(!geteuid().is_root() || access::is_public(&folder), Error::NotPublic(folder));
    folder.canonicalize().to("find", &folder)
}

fn digest(text: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_file_is_shared_and_never_changed() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().into() };
        let first = store.keep_public("kind", b"text").unwrap();
        assert_eq!(store.keep_public("kind", b"text").unwrap(), first);
        fs::write(&first, "damaged").unwrap();
        assert_eq!(fs::read(store.keep_public("kind", b"text").unwrap()).unwrap(), b"text");
        assert_eq!(fs::read(&first).unwrap(), b"damaged");
        let private = store.keep_private(b"pin", b"text").unwrap();
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_folder_that_others_can_write_to_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        assert!(matches!(prepare(folder.path()), Err(Error::OthersCanWrite(_))));
    }
}
