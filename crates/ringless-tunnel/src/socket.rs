//! The TCP behaviour that the tunnel's promises rest on.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::net::{Shutdown, SocketAddr};
use std::task::{Poll, ready};
use std::time::Duration;

use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};
use tokio::io::Interest;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::unix;

/// The most that one system call moves. Larger bursts make fewer calls, and beyond this size gain
/// little. It also bounds what the tunnel holds for a reader that has stalled.
const BURST: usize = 256 * 1024;

/// Connections that may wait to be accepted. The kernel can lower it.
const BACKLOG: u32 = 4096;

/// A peer that vanishes without a word is noticed after two minutes.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(60))
    .with_interval(Duration::from_secs(15))
    .with_retries(4);

pub(crate) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Connections inherit this, so there is no moment between `accept` and `prepare` without it.
    socket.set_zero_linger()?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Connects, even if the peer has already spoken and reset by the time that this task next runs.
///
/// `TcpStream::connect` would report that reset as a failure to connect, and lose the peer's last
/// words, such as "too many connections". Peeking reports an error only once no data is before it.
pub(crate) async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    match socket.connect(&address.into()) {
        Err(error) if unix::is_in_progress(&error) => {}
        started => started?,
    }
    let socket = TcpStream::from_std(socket.into())?;
    socket.writable().await?;
    match SockRef::from(&socket).peek(&mut [MaybeUninit::uninit()]) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Ok(socket),
    }
}

/// Readies a new connection: small writes leave at once, and a peer that vanishes is noticed.
///
/// Until [`close_cleanly`], closing it sends a reset. That holds even if the process is killed, when
/// the kernel would otherwise tell the peer that the stream was complete.
pub(crate) fn prepare(socket: &TcpStream) -> io::Result<()> {
    socket.set_zero_linger()?;
    socket.set_nodelay(true)?;
    SockRef::from(socket).set_tcp_keepalive(&KEEPALIVE)
}

/// From now on, closing the socket delivers what is unsent and ends the stream normally.
pub(crate) fn close_cleanly(socket: &TcpStream) -> io::Result<()> {
    SockRef::from(socket).set_linger(None)
}

/// Waits for bytes. An empty result is the end of the stream.
///
/// The buffer is made only once there is something to read, so an idle connection holds none.
pub(crate) async fn read_burst(socket: &TcpStream) -> io::Result<Vec<u8>> {
    poll_fn(|context| {
        loop {
            ready!(socket.poll_read_ready(context))?;
            let mut burst = Vec::with_capacity(BURST);
            match socket.try_read_buf(&mut burst) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return Poll::Ready(result.map(|_| burst)),
            }
        }
    })
    .await
}

pub(crate) async fn write_all(socket: &TcpStream, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let written = socket.async_io(Interest::WRITABLE, || SockRef::from(socket).send(bytes));
        bytes = &bytes[written.await?..];
    }
    Ok(())
}

/// Waits until the kernel has sent all that was written, because a reset discards the rest.
pub(crate) async fn flush(socket: &TcpStream) -> io::Result<()> {
    // With this mark, the socket counts as writable only while nothing is unsent.
    #[cfg(target_os = "linux")]
    match SockRef::from(socket).set_tcp_notsent_lowat(1) {
        // A Unix socket has nothing unsent: a write puts its bytes in the reader's queue.
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
        marked => marked?,
    }
    socket.async_io(Interest::WRITABLE, || unix::check_writable(socket)).await
}

/// Whether nothing waits to be read: no data, no end and no error.
pub(crate) fn is_quiet(socket: &TcpStream) -> bool {
    let peeked = SockRef::from(socket).peek(&mut [MaybeUninit::uninit()]);
    peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

/// Ends our half of the stream, after its last byte has left.
pub(crate) async fn half_close(socket: &TcpStream) -> io::Result<()> {
    flush(socket).await?;
    SockRef::from(socket).shutdown(Shutdown::Write)
}

/// Waits until the connection breaks, without reading from it.
pub(crate) async fn failure(socket: &TcpStream) -> io::Error {
    match socket.ready(Interest::ERROR).await.and_then(|_| socket.take_error()) {
        Ok(Some(error)) | Err(error) => error,
        Ok(None) => ErrorKind::ConnectionReset.into(),
    }
}
