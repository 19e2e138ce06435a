//! Bounded reads and atomic writes. `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::output::Usage;

/// The most that is read from any file.
const MAX_LEN: usize = ringless::keyfile::MAX_LEN;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether standard output is this file, under whatever name.
pub(crate) fn is_standard_output(path: &Path) -> bool {
    identity(path).is_some_and(|file| Some(file) == identity(Path::new("-")))
}

/// The device and inode of an output that exists.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let found = if is_standard_stream(path) {
        unbuffered(io::stdout()).and_then(|it| it.metadata())
    } else {
        path.metadata()
    };
    found.ok().map(|found| (found.dev(), found.ino()))
}

/// Reads a file of at most 1 MiB, leaving no copy that is not wiped.
pub(crate) fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let read = || {
        let file =
            if is_standard_stream(path) { unbuffered(io::stdin())? } else { File::open(path)? };
        // Room for all of it, since growing would leave copies. Pipes report no size.
        let size = file.metadata()?.len();
        let room = if size == 0 { MAX_LEN } else { size.min(MAX_LEN as u64) as usize };
        let mut bytes = Zeroizing::new(Vec::with_capacity(room + 64));
        file.take(MAX_LEN as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_LEN, "it is over the limit of 1 MiB");
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads text that is not secret, in whichever encoding its byte order mark names.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

/// Who may read a new file.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Mode 0600.
    Owner,
    /// Whatever the umask allows.
    Everyone,
}

/// A file that is written in full before it takes its name, so that several can be made ready
/// first and a failure loses nothing.
pub(crate) struct Output {
    path: PathBuf,
    force: bool,
    sink: Sink,
}

enum Sink {
    Staged(NamedTempFile),
    /// Standard output, a pipe or a device.
    Stream(File),
}

impl Output {
    /// Fails now if the file cannot be made, or exists and `force` is not set.
    pub(crate) fn create(path: &Path, access: Access, force: bool) -> Result<Self> {
        let create = || {
            let mut path = path.to_owned();
            let sink = match fs::metadata(&path) {
                _ if is_standard_stream(&path) => Sink::Stream(unbuffered(io::stdout())?),
                Ok(found) if found.is_dir() => bail!("it is a directory"),
                // Renaming over /dev/null would replace the device.
                Ok(found) if !found.is_file() => {
                    Sink::Stream(File::options().write(true).open(&path)?)
                }
                _ if !force && path.symlink_metadata().is_ok() => {
                    bail!("it exists; pass --force to overwrite it")
                }
                _ => {
                    path = resolve(&path)?;
                    Sink::Staged(temporary_beside(&path, access)?)
                }
            };
            Ok(Self { path, force, sink })
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn check_apart_from(&self, other: &Self) -> Result<()> {
        let ours = identity(&self.path);
        ensure!(
            self.path != other.path && (ours.is_none() || ours != identity(&other.path)),
            Usage(format!("two outputs would both go to {}", self.path.display()))
        );
        Ok(())
    }

    /// Not even `--force` replaces a file that is being read.
    pub(crate) fn check_spares(&self, input: &Path) -> Result<()> {
        let same = matches!(self.sink, Sink::Staged(_))
            && input.canonicalize().is_ok_and(|input| input == self.path);
        ensure!(!same, Usage(format!("the output would overwrite the input {}", input.display())));
        Ok(())
    }

    pub(crate) fn write(self, bytes: &[u8]) -> Result<()> {
        let result = (|| match self.sink {
            Sink::Stream(mut stream) => stream.write_all(bytes),
            Sink::Staged(mut file) => {
                file.write_all(bytes)?;
                file.as_file().sync_all()?;
                let persist = if self.force {
                    NamedTempFile::persist
                } else {
                    NamedTempFile::persist_noclobber
                };
                Ok(persist(file, &self.path).map(drop)?)
            }
        })();
        result.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// The path with no symbolic link in it, whether or not the file exists.
fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let (folder, name) = absolute.parent().zip(absolute.file_name()).context("it names no file")?;
    let folder = folder
        .canonicalize()
        .with_context(|| format!("there is no directory {}", folder.display()))?;
    Ok(path.canonicalize().unwrap_or_else(|_| folder.join(name)))
}

fn temporary_beside(path: &Path, access: Access) -> Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(fs::Permissions::from_mode(match access {
        Access::Owner => 0o600,
        Access::Everyone => 0o666,
    }));
    Ok(builder.prefix(".ringless").tempfile_in(path.with_file_name(""))?)
}

/// The standard library's buffers for these streams are never wiped.
fn unbuffered(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}
