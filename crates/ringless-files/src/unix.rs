//! Everything that only Unix has: descriptors, modes, unnamed files and signals.

#![allow(unsafe_code, reason = "the standard library has no signal masks")]

use std::fs::{File, Metadata, Permissions};
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, ptr, thread};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, c_int};
use rustix::fs::{AtFlags, CWD, linkat};
use signal_hook::iterator::Signals;

/// The signals that come from outside, and end a process unless it catches them.
const FATAL: [c_int; 9] =
    [SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];

/// A standard stream as a plain file. The standard library's own handles hide a closed stream, and
/// never wipe their buffers.
pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Opens what must be written in place. Renaming over it would replace a device, or the log that a
/// descriptor was opened on.
pub(crate) fn open_in_place(path: &Path) -> io::Result<Option<File>> {
    match (descriptor(path), path.metadata()) {
        (Some(1), _) => duplicate(io::stdout()),
        (Some(2), _) => duplicate(io::stderr()),
        (Some(_), _) => File::options().append(true).open(path),
        (_, Ok(found)) if !found.is_file() => File::options().write(true).open(path),
        _ => return Ok(None),
    }
    .map(Some)
}

/// The descriptor that a path such as `/dev/stdout` or `/dev/fd/3` leads to.
fn descriptor(path: &Path) -> Option<u32> {
    const MOST_LINKS: usize = 40;
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder == descriptors {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(path.read_link().ok()?);
    }
    None
}

/// A pipe holds 64 KiB at first, which is less than one large write, so the programs at its ends
/// would take turns. Failing to widen it costs only speed.
pub(crate) fn widen_if_pipe(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_file, 1 << 20);
}

pub(crate) fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// `mode` without what the file at `path`, if there is one, denies to its group and to others.
pub(crate) fn narrowed(mode: u32, path: &Path) -> u32 {
    path.metadata().map_or(mode, |old| mode & (old.mode() | 0o700))
}

/// Only root can give a file away, and only a member can give it to a group. The old group's
/// permissions never pass to another group.
pub(crate) fn inherit_access(file: &File, old: &Metadata) -> io::Result<()> {
    let has_group = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())))
        .is_ok();
    file.set_permissions(permissions(old.mode() & if has_group { 0o777 } else { 0o707 }))
}

/// A file without a name, if the system can make one here and [`give_name`] to it later.
pub(crate) fn create_unnamed(_folder: &Path, _mode: u32) -> Option<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::OFlags;
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(_folder, flags, _mode.into()).ok()?);
        path_through_proc(&file).exists().then_some(file)
    }
    #[cfg(not(target_os = "linux"))]
    None
}

pub(crate) fn give_name(unnamed: &File, name: &Path) -> io::Result<()> {
    Ok(linkat(CWD, path_through_proc(unnamed), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

fn path_through_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// This thread's signals wait until this is dropped. A thread that it starts never receives any.
pub(crate) struct BlockedSignals {
    before: libc::sigset_t,
}

impl BlockedSignals {
    pub(crate) fn all() -> Self {
        // SAFETY: a set is plain data, and both outlive the calls.
        unsafe {
            let (mut all, mut before) = (zeroed(), zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            Self { before }
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the system filled the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, ptr::null_mut()) };
    }
}

/// A fatal signal waits until this is dropped, whichever thread receives it. A mask is not enough:
/// the system would pick a thread that lacks it, such as an idle one of a pool.
///
/// Only one may exist at a time.
pub(crate) struct DeferredSignals(Vec<c_int>);

/// The first signal that was deferred, or else one of the two values below.
static DEFERRED: AtomicI32 = AtomicI32::new(NOT_DEFERRING);
const NONE_YET: c_int = 0;
const NOT_DEFERRING: c_int = -1;

impl DeferredSignals {
    pub(crate) fn fatal() -> Self {
        extern "C" fn defer(signal: c_int) {
            // The guard may have been dropped since the system called this.
            if DEFERRED.compare_exchange(NONE_YET, signal, SeqCst, SeqCst) == Err(NOT_DEFERRING) {
                _ = signal_hook::low_level::raise(signal);
            }
        }
        DEFERRED.store(NONE_YET, SeqCst);
        let signals = Vec::from_iter(FATAL.into_iter().filter(|&it| has_default_action(it)));
        for &signal in &signals {
            // SAFETY: the handler uses only an atomic and `raise`, which are async-signal-safe.
            unsafe { libc::signal(signal, defer as extern "C" fn(c_int) as libc::sighandler_t) };
        }
        Self(signals)
    }
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        for &signal in &self.0 {
            // SAFETY: this is the action that it had.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        if let signal @ 1.. = DEFERRED.swap(NOT_DEFERRING, SeqCst) {
            _ = signal_hook::low_level::raise(signal);
        }
    }
}

/// Runs `clean_up` on a thread of its own when a signal is about to end the process.
pub(crate) fn before_fatal_signal(clean_up: fn()) -> io::Result<()> {
    let mut signals = Signals::new(FATAL.into_iter().filter(|&it| has_default_action(it)))?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            clean_up();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    thread::Builder::new().spawn(wait).map(drop)
}

/// False for a signal that is ignored, as SIGHUP is under `nohup`.
fn has_default_action(signal: c_int) -> bool {
    // SAFETY: the structure is plain data, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}
