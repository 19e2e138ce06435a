//! Everything that is particular to Unix: signals, descriptors and Unix sockets.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::{Domain, SockAddr, Socket, Type};
use tokio::net::{TcpStream, UnixListener, UnixStream};
pub(crate) use tokio::signal::unix::Signal;
use tokio::signal::unix::{SignalKind, signal};

pub(crate) const STANDARD_INPUT: &str = "/dev/stdin";

/// SIGHUP.
pub(crate) fn reload_signal() -> io::Result<Signal> {
    signal(SignalKind::hangup())
}

/// SIGTERM and SIGINT.
pub(crate) struct Stop([Signal; 2]);

impl Stop {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    pub(crate) async fn requested(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

/// Raises the process's limit on descriptors towards `needed`, and says how many of them it has.
pub(crate) fn reserve_descriptors(needed: u64) -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    let raised = needed.min(maximum.unwrap_or(u64::MAX));
    let is_raised = raised > current
        && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok();
    needed.min(if is_raised { raised } else { current })
}

/// Whether a call failed for want of descriptors or memory.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM))
}

pub(crate) fn is_in_progress(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::INPROGRESS)
}

/// Asks the kernel itself, since tokio remembers that a socket was writable.
pub(crate) fn check_writable(socket: &TcpStream) -> io::Result<()> {
    match poll(&mut [PollFd::new(socket, PollFlags::OUT)], Some(&Timespec::default()))? {
        0 => Err(ErrorKind::WouldBlock.into()),
        _ => Ok(()),
    }
}

/// A listening Unix socket. Dropping it removes its file.
pub(crate) struct Listener {
    socket: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Listener {
    pub(crate) fn bind(path: &Path, is_public: bool) -> io::Result<Self> {
        let address = SockAddr::unix(path)?;
        let new_socket = || {
            let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
            socket.set_nonblocking(true).map(|()| socket)
        };
        // A process that was killed has left its socket behind. Any other file stays.
        if fs::symlink_metadata(path).is_ok_and(|it| it.file_type().is_socket())
            && new_socket()?
                .connect(&address)
                .is_err_and(|it| it.kind() == ErrorKind::ConnectionRefused)
        {
            fs::remove_file(path)?;
        }
        let socket = new_socket()?;
        socket.bind(&address)?;
        // Nobody can connect before `listen`, so the first mode is never used.
        set_public(path, is_public)?;
        socket.listen(i32::MAX)?;
        let socket = UnixListener::from_std(OwnedFd::from(socket).into())?;
        Ok(Self { socket, path: path.into(), inode: fs::symlink_metadata(path)?.ino() })
    }

    /// Also gives the ID of the process that connected, or 0.
    pub(crate) async fn accept(&self) -> io::Result<(TcpStream, i32)> {
        let (stream, _) = self.socket.accept().await?;
        let process = stream.peer_cred().ok().and_then(|it| it.pid()).unwrap_or(0);
        Ok((as_stream(stream)?, process))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.path).is_ok_and(|it| it.ino() == self.inode) {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Opens a socket's file to every user, or to its owner alone.
pub(crate) fn set_public(path: &Path, is_public: bool) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if is_public { 0o666 } else { 0o600 }))
}

pub(crate) async fn connect(path: &Path) -> io::Result<TcpStream> {
    loop {
        match UnixStream::connect(path).await {
            // The service's queue is full. TCP would try again by itself.
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            connected => return as_stream(connected?),
        }
    }
}

/// The relay makes only calls that every stream socket has, so one type serves it for both kinds.
/// Such a stream has no `local_addr`.
fn as_stream(stream: UnixStream) -> io::Result<TcpStream> {
    TcpStream::from_std(OwnedFd::from(stream.into_std()?).into())
}
