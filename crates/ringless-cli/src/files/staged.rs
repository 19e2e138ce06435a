//! Outputs that are written in full before any of them takes its name.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;

use super::input::read;
use super::streams::{descriptor, identity, is_standard_stream, named};
use crate::output::{Usage, unbuffered};

/// Who may read a new file.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Mode 0600.
    Owner = 0o600,
    /// Whatever the umask allows.
    Everyone = 0o666,
}

/// An output in the making. If it is dropped before it is committed, a file of its name is as it was.
pub(crate) struct Output {
    /// As the user gave it, for messages.
    name: String,
    file: File,
    /// None for standard output, a pipe or a device, which get their bytes at once.
    staging: Option<Staging>,
}

struct Staging {
    /// With no symbolic link in it.
    destination: PathBuf,
    force: bool,
    /// None while the file has no name, so that not even a crash leaves it behind.
    temporary: Option<TempPath>,
}

impl Output {
    /// Fails now if the file cannot be made, or exists and `force` is not set.
    pub(crate) fn create(path: &Path, access: Access, force: bool) -> Result<Self> {
        let name = match is_standard_stream(path) {
            true => "standard output".into(),
            false => path.display().to_string(),
        };
        let create = || {
            if let Some(stream) = open_stream(path)? {
                return Ok((stream, None));
            }
            if !force && path.symlink_metadata().is_ok() {
                bail!("it exists; pass --force to overwrite it");
            }
            let destination = resolve(path)?;
            let (file, temporary) = temporary_in(folder_of(&destination), access)?;
            Ok((file, Some(Staging { destination, force, temporary })))
        };
        let (file, staging) = create().with_context(|| format!("cannot write {name}"))?;
        Ok(Self { name, file, staging })
    }

    /// The file to write to.
    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Whether nothing shows under its name until it is committed.
    pub(crate) fn is_staged(&self) -> bool {
        self.staging.is_some()
    }

    /// Whether nothing shows under any name until then, as most of Linux's file systems allow.
    pub(crate) fn is_unnamed(&self) -> bool {
        self.staging.as_ref().is_some_and(|staging| staging.temporary.is_none())
    }

    pub(crate) fn check_apart_from(&self, other: &Self) -> Result<()> {
        let same_name = self.destination().is_some() && self.destination() == other.destination();
        let same_file = self.identity().is_some() && self.identity() == other.identity();
        ensure!(
            !same_name && !same_file,
            Usage(format!("two outputs would both go to {}", self.name))
        );
        Ok(())
    }

    /// Not even `--force` replaces a file that is being read.
    pub(crate) fn check_spares(&self, input: &Path) -> Result<()> {
        let found = match is_standard_stream(input) {
            true => unbuffered(io::stdin()).and_then(|it| it.metadata()),
            false => input.metadata(),
        };
        let same =
            self.is_staged() && self.identity().is_some_and(|it| Some(it) == identity(found));
        ensure!(!same, Usage(format!("the output would overwrite the input, {}", named(input))));
        Ok(())
    }

    /// The same for an input that has been read. One from a pipe is known only by its bytes.
    pub(crate) fn check_spares_read(&self, input: &Path, bytes: &[u8]) -> Result<()> {
        self.check_spares(input)?;
        let holds_it = |destination| read(destination).is_ok_and(|old| *old == bytes);
        let same = !input.is_file() && self.destination().is_some_and(holds_it);
        ensure!(!same, Usage(format!("the output would overwrite the input, {}", self.name)));
        Ok(())
    }

    pub(crate) fn write_all(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| self.cannot_write())
    }

    /// Writes all that it is to hold, and commits it.
    pub(crate) fn write(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    pub(crate) fn commit(self) -> Result<()> {
        commit_all([self])
    }

    fn destination(&self) -> Option<&Path> {
        self.staging.as_ref().map(|staging| staging.destination.as_path())
    }

    /// That of the file that it writes to or replaces.
    fn identity(&self) -> Option<(u64, u64)> {
        identity(self.destination().map_or_else(|| self.file.metadata(), Path::metadata))
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.name)
    }
}

/// Gives every output its name, or none of them.
pub(crate) fn commit_all(outputs: impl IntoIterator<Item = Output>) -> Result<()> {
    // First everything that a full disk can make fail.
    let mut ready = Vec::new();
    for output in outputs {
        let failure = output.cannot_write();
        let Some(Staging { destination, force, temporary }) = output.staging else { continue };
        let finish = || {
            output.file.sync_all()?;
            temporary.map_or_else(|| give_name(&output.file, folder_of(&destination)), Ok)
        };
        ready.push((finish().with_context(|| failure.clone())?, destination, force, failure));
    }
    let mut done = Vec::new();
    for (temporary, destination, force, failure) in ready {
        let replacement = Replacement::before(destination);
        let persist = if force { TempPath::persist } else { TempPath::persist_noclobber };
        if let Err(failed) = persist(temporary, &replacement.path) {
            done.into_iter().for_each(Replacement::undo);
            return Err(failed.error).context(failure);
        }
        done.push(replacement);
    }
    for Replacement { path, .. } in &done {
        // The new name should outlast a power cut, but not every file system can sync a folder.
        _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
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
    fn before(path: PathBuf) -> Self {
        Self { old: temporary_link(folder_of(&path), |link| fs::hard_link(&path, link)), path }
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

/// What must be written in place. Renaming over it would replace a device, or the log that a
/// descriptor was opened on.
fn open_stream(path: &Path) -> Result<Option<File>> {
    let stream = match (descriptor(path), path.metadata()) {
        _ if is_standard_stream(path) => unbuffered(io::stdout()),
        (Some(1), _) => unbuffered(io::stdout()),
        (Some(2), _) => unbuffered(io::stderr()),
        (_, Ok(found)) if found.is_dir() => bail!("it is a directory"),
        (Some(_), _) => File::options().append(true).open(path),
        (_, Ok(found)) if !found.is_file() => File::options().write(true).open(path),
        _ => return Ok(None),
    };
    Ok(Some(stream?))
}

/// The path with no symbolic link in it, whether or not the file exists.
fn resolve(path: &Path) -> Result<PathBuf> {
    // `Path` passes over these endings, and would take `backups/` for a file called `backups`.
    let text = path.as_os_str().as_encoded_bytes();
    ensure!(!text.ends_with(b"/") && !text.ends_with(b"/."), "it names a directory, not a file");
    let absolute = std::path::absolute(path)?;
    let (folder, name) = absolute.parent().zip(absolute.file_name()).context("it names no file")?;
    let folder = folder
        .canonicalize()
        .with_context(|| format!("there is no directory {}", folder.display()))?;
    Ok(path.canonicalize().unwrap_or_else(|_| folder.join(name)))
}

fn folder_of(resolved: &Path) -> &Path {
    resolved.parent().expect("`resolve` gives a file in a folder")
}

const TEMPORARY_PREFIX: &str = ".ringless";

/// A new file: with no name if the system can give it one later, and otherwise with a temporary one.
fn temporary_in(folder: &Path, access: Access) -> io::Result<(File, Option<TempPath>)> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        if let Ok(file) = rustix::fs::open(folder, flags, Mode::from(access as u32)).map(File::from)
            && path_through_proc(&file).exists()
        {
            return Ok((file, None));
        }
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX).permissions(fs::Permissions::from_mode(access as u32));
    let (file, path) = builder.tempfile_in(folder)?.into_parts();
    Ok((file, Some(path)))
}

fn give_name(unnamed: &File, folder: &Path) -> io::Result<TempPath> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let source = path_through_proc(unnamed);
    temporary_link(folder, |link| Ok(linkat(CWD, &source, CWD, link, AtFlags::SYMLINK_FOLLOW)?))
}

fn path_through_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

fn temporary_link(
    folder: &Path,
    link: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<TempPath> {
    Ok(tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, link)?.into_temp_path())
}
