//! A file that is written in full before it takes its name.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::error::{Error, Result};
use crate::temporary::Temporary;
use crate::unix;
use crate::writer::Writer;

/// Who may read a new file. It never gets a permission that the file it replaces lacks.
#[derive(Clone, Copy)]
pub enum Access {
    /// Mode 0600.
    Owner = 0o600,
    /// Whatever the umask allows.
    Everyone = 0o666,
}

/// An output in the making. If it is dropped before it is committed, a file of its name is as it was.
pub struct Output {
    /// As the user gave it, for messages.
    pub(crate) name: String,
    pub(crate) file: File,
    /// None for standard output, a pipe or a device, which get their bytes at once.
    pub(crate) staging: Option<Staging>,
}

pub(crate) struct Staging {
    /// With no symbolic link in it.
    pub(crate) destination: PathBuf,
    pub(crate) may_replace: bool,
    /// None while the file has no name, so that not even a crash leaves it behind.
    pub(crate) temporary: Option<Temporary>,
}

impl Output {
    /// Fails now if the file cannot be made, or if it exists and `may_replace` is not set.
    pub fn create(path: &Path, access: Access, may_replace: bool) -> Result<Self> {
        let name = path.display().to_string();
        let failed = |cause| Error::Io(name.clone(), cause);
        if path.is_dir() {
            return Err(Error::IsDirectory(name));
        }
        if let Some(file) = unix::open_in_place(path).map_err(failed)? {
            return Ok(Self::in_place(name, file));
        }
        if !may_replace && path.symlink_metadata().is_ok() {
            return Err(Error::Exists(name));
        }
        let destination = resolve(path, &name)?;
        let (folder, mode) = (folder_of(&destination), unix::narrowed(access as u32, &destination));
        let (file, temporary) = match unix::create_unnamed(folder, mode) {
            Some(file) => (file, None),
            None => {
                let (file, temporary) = Temporary::create(folder, mode).map_err(failed)?;
                (file, Some(temporary))
            }
        };
        Ok(Self { name, file, staging: Some(Staging { destination, may_replace, temporary }) })
    }

    /// A new version of an existing file, with its mode and, where that is permitted, its owner.
    pub fn successor_of(path: &Path) -> Result<Self> {
        let output = Self::create(path, Access::Owner, true)?;
        let inherited = path.metadata().and_then(|old| unix::inherit_access(&output.file, &old));
        inherited.map_err(|cause| Error::Io(output.name.clone(), cause))?;
        Ok(output)
    }

    /// The process's standard output.
    pub fn stdout() -> Result<Self> {
        let name = String::from("standard output");
        let file = unix::duplicate(io::stdout()).map_err(|cause| Error::Io(name.clone(), cause))?;
        Ok(Self::in_place(name, file))
    }

    fn in_place(name: String, file: File) -> Self {
        unix::widen_if_pipe(&file);
        Self { name, file, staging: None }
    }

    /// What to call it in a message.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The fast way to write much. Flush it before the commit, or an error may go unreported.
    pub fn writer(&self) -> Writer<'_> {
        Writer::new(&self.file, self.is_staged())
    }

    /// Whether nothing shows under its name until it is committed.
    pub fn is_staged(&self) -> bool {
        self.staging.is_some()
    }

    /// Whether nothing shows under any name until then, as most of Linux's file systems allow.
    pub fn is_unnamed(&self) -> bool {
        self.staging.as_ref().is_some_and(|staging| staging.temporary.is_none())
    }

    /// The name that a staged output will take.
    pub fn destination(&self) -> Option<&Path> {
        self.staging.as_ref().map(|staging| staging.destination.as_path())
    }

    /// Whether it writes to, or will replace, this open file.
    pub fn goes_to(&self, file: &File) -> bool {
        self.target().is_some_and(|target| Some(target) == handle_of(file))
    }

    /// Whether both would end up in one file.
    pub fn collides_with(&self, other: &Self) -> bool {
        (self.is_staged() && self.destination() == other.destination())
            || self.target().is_some_and(|target| Some(target) == other.target())
    }

    /// The file that it writes to or replaces.
    fn target(&self) -> Option<Handle> {
        match self.destination() {
            // Opening a FIFO that has since taken the name would block.
            Some(path) => path.is_file().then(|| Handle::from_path(path).ok())?,
            None => handle_of(&self.file),
        }
    }
}

fn handle_of(file: &File) -> Option<Handle> {
    file.try_clone().and_then(Handle::from_file).ok()
}

/// The path with no symbolic link in it, whether or not the file exists.
fn resolve(path: &Path, name: &str) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::Io(name.into(), cause))?;
    // `Path` passes over these endings, and would take `backups/` for a file called `backups`.
    let text = path.as_os_str().as_encoded_bytes();
    let is_file_name = !text.ends_with(b"/") && !text.ends_with(b"/.");
    let (folder, file_name) = (absolute.parent().zip(absolute.file_name()))
        .filter(|_| is_file_name)
        .ok_or_else(|| Error::NamesDirectory(name.into()))?;
    let folder = folder
        .canonicalize()
        .map_err(|cause| Error::NoDirectory(name.into(), folder.into(), cause))?;
    Ok(path.canonicalize().unwrap_or_else(|_| folder.join(file_name)))
}

pub(crate) fn folder_of(destination: &Path) -> &Path {
    destination.parent().expect("`resolve` gives a file in a folder")
}
