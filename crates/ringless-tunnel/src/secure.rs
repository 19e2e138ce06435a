//! A TLS connection that two directions can use at once.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Mutex, MutexGuard};

use rustls::Connection;
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::TcpStream;

use crate::lock::lock;

/// The ALPN name of a spare connection.
pub(crate) const SPARE_PROTOCOL: &[u8] = b"ringless-spare/1";

/// All state is in rustls, so a method's future can be dropped without loss.
pub(crate) struct Secure {
    pub(crate) socket: TcpStream,
    /// One task uses it at a time, so the lock is never contended.
    tls: Mutex<Connection>,
}

impl Secure {
    pub(crate) fn new(socket: TcpStream, mut tls: Connection) -> Self {
        // Callers bound what they queue.
        tls.set_buffer_limit(None);
        Self { socket, tls: tls.into() }
    }

    pub(crate) fn tls(&self) -> MutexGuard<'_, Connection> {
        lock(&self.tls)
    }

    pub(crate) fn is_spare(&self) -> bool {
        self.tls().alpn_protocol() == Some(SPARE_PROTOCOL)
    }

    /// Has rustls give back the buffer that the handshake needed. Done later, when other connections
    /// have been allocated around it, that would leave a hole in the heap for each connection.
    pub(crate) fn shrink(&self) {
        _ = self.tls().read_tls(&mut Unread(&[]));
    }

    /// Encrypts bytes for [`send_records`](Self::send_records).
    pub(crate) fn queue(&self, bytes: &[u8]) -> io::Result<()> {
        self.tls().writer().write_all(bytes)
    }

    pub(crate) async fn send_records(&self) -> io::Result<()> {
        while self.tls().wants_write() {
            let write = || self.tls().write_tls(&mut &*SockRef::from(&self.socket));
            self.socket.async_io(Interest::WRITABLE, write).await?;
        }
        Ok(())
    }

    /// Reads from the socket once, and processes the records that this completes.
    pub(crate) async fn receive(&self) -> io::Result<()> {
        let read = || self.tls().read_tls(&mut &*SockRef::from(&self.socket));
        if self.socket.async_io(Interest::READABLE, read).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let processed = self.tls().process_new_packets();
        processed.map(drop).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
    }

    /// The next byte of data, or `None` after `close_notify`.
    pub(crate) async fn read_byte(&self) -> io::Result<Option<u8>> {
        let (mut byte, mut received) = ([0], Ok(()));
        loop {
            let read = self.tls().reader().read(&mut byte);
            match read {
                // An error waits for any data before it. rustls gives it again to the next reader.
                Err(error) if error.kind() == ErrorKind::WouldBlock => received?,
                read => return read.map(|length| (length > 0).then_some(byte[0])),
            }
            received = self.receive().await;
        }
    }
}

/// The rest of a burst. At its end it blocks, where a slice would claim that the stream is over.
/// That last read is also when rustls shrinks its buffer, which keeps idle connections small.
pub(crate) struct Unread<'a>(pub(crate) &'a [u8]);

impl Read for Unread<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() { Err(ErrorKind::WouldBlock.into()) } else { self.0.read(buffer) }
    }
}
