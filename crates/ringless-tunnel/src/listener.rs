//! Accepts connections within limits, and gives each a task and a line in the log.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::end::{End, Opened};
use crate::relay::{Cut, Side};
use crate::{explain, socket};

/// Descriptors kept for the runtime, name lookups and the files of a reload.
const SPARE_DESCRIPTORS: u64 = 32;

/// The wait after `accept` fails, as it does when the system is out of descriptors or memory.
const PAUSE: Duration = Duration::from_millis(100);

/// What one listener allows.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Connections at once, those still in their handshake included.
    pub connections: usize,
    /// The time for a handshake, and separately for connecting to the destination.
    pub handshake: Duration,
}

impl Limits {
    /// Raises the process's limit on descriptors as far as the connections need, at two each. Where
    /// the system allows fewer, the result has fewer connections.
    #[must_use]
    pub fn fit_to_descriptors(self) -> Self {
        let needed = (self.connections as u64).saturating_mul(2).saturating_add(SPARE_DESCRIPTORS);
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let mut available = current.unwrap_or(u64::MAX);
        let raised = needed.min(maximum.unwrap_or(u64::MAX));
        if raised > available
            && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok()
        {
            available = raised;
        }
        let connections = available.min(needed).saturating_sub(SPARE_DESCRIPTORS) / 2;
        Self { connections: connections.max(1) as usize, ..self }
    }
}

/// Takes one line of the log, without its line end.
pub type Log = fn(fmt::Arguments<'_>);

/// A listening socket, and the connections that it has accepted. Dropping it resets them all.
pub struct Listener {
    socket: TcpListener,
    limits: Limits,
    log: Log,
    connections: JoinSet<()>,
    /// A way to evict each recent connection, oldest first. It closes when the handshake ends.
    handshakes: VecDeque<oneshot::Sender<()>>,
}

impl Listener {
    /// Must be called within a tokio runtime.
    pub fn bind(address: SocketAddr, limits: Limits, log: Log) -> io::Result<Self> {
        let socket = socket::listen(address)?;
        Ok(Self { socket, limits, log, connections: JoinSet::new(), handshakes: VecDeque::new() })
    }

    /// The address, with the port that the system chose if it was 0.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Serves new connections with `end`, until the future is dropped. That loses no connection.
    pub async fn serve(&mut self, end: &Arc<End>) -> Infallible {
        let mut is_failing = false;
        loop {
            let accepted = tokio::select! {
                // A finished task holds its memory until it is joined.
                Some(_) = self.connections.join_next() => continue,
                accepted = self.socket.accept() => accepted,
            };
            match accepted {
                Ok((socket, from)) => {
                    is_failing = false;
                    self.start(end, socket, from).await;
                }
                // The peer left while it waited, which says nothing about the next.
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    if !is_failing {
                        (self.log)(format_args!("cannot accept, and will keep trying: {error}"));
                    }
                    is_failing = true;
                    sleep(PAUSE).await;
                }
            }
        }
    }

    /// Stops listening, and returns the connections that are still open. Dropping them resets them.
    pub fn close(mut self) -> JoinSet<()> {
        self.forget_finished();
        self.connections
    }

    /// At the limit, a new connection takes the place of the oldest unfinished handshake. Otherwise
    /// strangers could fill every place with hellos that they never finish.
    async fn start(&mut self, end: &Arc<End>, socket: TcpStream, from: SocketAddr) {
        self.forget_finished();
        let limit = self.limits.connections;
        let is_full = self.connections.len() >= limit;
        if is_full && !self.evict_oldest_handshake() {
            return (self.log)(format_args!(
                "{from} failed: the limit of {limit} connections is reached (--max-connections)"
            ));
        }
        let (evict, eviction) = oneshot::channel();
        if end.faces_strangers() {
            self.handshakes.push_back(evict);
        }
        // Boxed, so that an idle connection does not keep the space that its handshake took.
        let opening = Box::pin(end.clone().open(socket, self.limits.handshake, eviction));
        self.connections.spawn(carry(opening, from, self.log));
        if is_full {
            self.connections.join_next().await;
        }
    }

    fn forget_finished(&mut self) {
        while self.connections.try_join_next().is_some() {}
        while self.handshakes.pop_front_if(|evict| evict.is_closed()).is_some() {}
    }

    fn evict_oldest_handshake(&mut self) -> bool {
        std::iter::from_fn(|| self.handshakes.pop_front()).any(|evict| evict.send(()).is_ok())
    }
}

/// One connection's whole life.
async fn carry(opening: impl Future<Output = Result<Opened, String>>, from: SocketAddr, log: Log) {
    let relay = match opening.await {
        Ok(Opened { relay, session }) => {
            log(format_args!("{from} connected: {session}"));
            relay
        }
        Err(cause) => return log(format_args!("{from} failed: {cause}")),
    };
    match relay.run().await {
        Ok(()) => {}
        Err(Cut { side: Side::Plain, error }) => {
            log(format_args!("{from} cut on the plain side: {error}"));
        }
        Err(Cut { side: Side::Secure, error }) => {
            log(format_args!("{from} cut on the TLS side: {}", explain::failure(&error)));
        }
    }
}
