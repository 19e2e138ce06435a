//! Connections and look-ups that end on time.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustls::pki_types::ServerName;

/// A socket with one deadline for everything, which a trickle of bytes cannot put off.
pub(crate) struct Socket {
    stream: TcpStream,
    deadline: Instant,
}

impl Socket {
    /// Connects to the first of `addresses` that answers.
    pub(super) fn connect(addresses: &[SocketAddr], timeout: Duration) -> io::Result<Self> {
        let deadline = Instant::now() + timeout;
        let mut result = Err(ErrorKind::NotFound.into());
        for (address, left) in addresses.iter().zip((1..=addresses.len() as u32).rev()) {
            // An address that is silent must leave time for the others.
            result = result
                .or_else(|_| TcpStream::connect_timeout(address, time_left(deadline)? / left));
        }
        let stream = result?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, deadline })
    }
}

/// Every address of a host, each once, in the system's order.
pub(super) fn resolve(
    host: &ServerName<'_>,
    port: u16,
    timeout: Duration,
) -> io::Result<Vec<SocketAddr>> {
    if let ServerName::IpAddress(address) = host {
        return Ok(vec![SocketAddr::new((*address).into(), port)]);
    }
    // The system's resolver has no time limit of its own.
    let (sender, receiver) = mpsc::channel();
    let name = (host.to_str().into_owned(), port);
    thread::Builder::new().spawn(move || sender.send(name.to_socket_addrs()))?;
    let mut addresses = Vec::new();
    for address in receiver.recv_timeout(timeout).map_err(|_| ErrorKind::TimedOut)?? {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
    left.ok_or(ErrorKind::TimedOut.into())
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(time_left(self.deadline)?))?;
        self.stream.read(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[io::IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(time_left(self.deadline)?))?;
        self.stream.write_vectored(parts)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
