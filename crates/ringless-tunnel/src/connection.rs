//! One connection's whole life, and its lines in the log.

use std::net::SocketAddr;
use std::sync::Arc;

use ringless_pki::{Dates, Time};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::dialer::{Dialer, Purpose};
use crate::end::{End, Kind};
use crate::explain::{self, Failure};
use crate::log::Log;
use crate::metrics::{Metrics, Outcome};
use crate::relay::{Cut, Early, Relay, Side};
use crate::room::{Eviction, Place, Room};
use crate::secure::Secure;
use crate::server::Server;
use crate::spares::{self, Spares};
use crate::{proxy_protocol, socket};

const EVICTED: &str = "its unfinished handshake had to make room for a newer connection";

/// Spares that linger after their eviction. Each holds a descriptor beyond the limit.
static EVICTED_SPARES: Semaphore = Semaphore::const_new(16);

/// What the connections of one listener share. It outlives reloads.
pub(crate) struct Shared {
    pub(crate) address: String,
    pub(crate) log: Log,
    pub(crate) metrics: Metrics,
    pub(crate) room: Arc<Room>,
}

impl Shared {
    pub(crate) fn report(&self, from: Origin, failure: &Failure) {
        self.metrics.count(failure.outcome, String::new());
        if !failure.cause.is_empty() {
            self.log.line(format_args!("{from} failed: {}", failure.cause));
        }
    }
}

/// Where a connection came from.
#[derive(Clone, Copy, derive_more::Display)]
pub(crate) enum Origin {
    Tcp(SocketAddr),
    /// Through a Unix socket.
    #[display("pid:{_0}")]
    Process(i32),
}

pub(crate) struct Connection {
    pub(crate) shared: Arc<Shared>,
    /// The listener's latest end. It closes when the listener does.
    pub(crate) ends: watch::Receiver<Arc<End>>,
    pub(crate) place: Place,
    pub(crate) from: Origin,
}

impl Connection {
    pub(crate) async fn run(mut self, socket: TcpStream, eviction: Eviction) {
        // Boxed, so that an idle connection does not keep the space that its handshake took.
        let relay = match Box::pin(self.open(socket, eviction)).await {
            Ok(relay) => relay,
            Err(failure) => return self.shared.report(self.from, &failure),
        };
        let start = Instant::now();
        let Shared { log, metrics, .. } = &*self.shared;
        let (name, ending) = tokio::select! {
            biased;
            cause = shut_out(&mut self.ends, &relay.secure) => {
                ("shut_out", format!("cut by a reload: {cause};"))
            }
            result = relay.run(&metrics.traffic) => match result {
                Ok(()) => ("closed", "closed:".into()),
                Err(Cut { side: Side::Plain, error }) => {
                    ("cut_plain", format!("cut on the plain side: {error};"))
                }
                Err(Cut { side: Side::Secure, error }) => {
                    ("cut_tls", format!("cut on the TLS side: {};", explain::error(&error)))
                }
            },
        };
        metrics.count_ending(name);
        let ([sent, received], seconds) = (relay.traffic.get(), start.elapsed().as_secs_f64());
        log.line(format_args!(
            "{} {ending} sent {sent} bytes and received {received} in {seconds:.3} s",
            self.from
        ));
    }

    async fn open(&mut self, socket: TcpStream, eviction: Eviction) -> Result<Relay, Failure> {
        let own = socket.local_addr().ok();
        if own.is_some() {
            socket::prepare(&socket).map_err(|error| Failure::of(&error))?;
        }
        let end = self.ends.borrow_and_update().clone();
        match &end.kind {
            Kind::Server(server) => self.open_as_server(&end, server, socket, own, eviction).await,
            Kind::Client(dialer, spares) => self.open_as_client(dialer, spares, socket, own).await,
        }
    }

    async fn open_as_server(
        &mut self,
        end: &Arc<End>,
        server: &Server,
        socket: TcpStream,
        own: Option<SocketAddr>,
        mut eviction: Eviction,
    ) -> Result<Relay, Failure> {
        let limit = end.settings.handshake_timeout;
        let deadline = Instant::now() + limit;
        let mut first_byte = [0];
        let has_spoken = tokio::select! {
            biased;
            peeked = timeout_at(deadline, socket.peek(&mut first_byte)) => matches!(peeked, Ok(Ok(1))),
            _ = &mut eviction => false,
        };
        if !has_spoken {
            return Err(Failure::silent(Outcome::Empty));
        }

        let (start, judged) = (Instant::now(), Time::now());
        let (secure, mut name) = tokio::select! {
            done = timeout_at(deadline, server.handshake(socket)) => {
                done.map_err(|_| Failure::timed_out(limit))??
            }
            _ = &mut eviction => return Err(Failure::new(Outcome::Limit, EVICTED)),
        };
        self.shared.metrics.time_handshake(start.elapsed());
        let is_spare = secure.is_spare();
        if is_spare {
            self.wait_as_spare(&secure, eviction).await?;
        }

        // The verdict of the handshake holds until a reload. For a spare it also holds only for the
        // rest of its second, which is as finely as certificates count.
        let latest = self.ends.borrow_and_update().clone();
        let Kind::Server(server) = &latest.kind else {
            return Err(Failure::new(Outcome::Failed, "a reload made this listener a client"));
        };
        let mut admit = || {
            if !Arc::ptr_eq(end, &latest) || is_spare && judged != Time::now() {
                name = server.judge(&secure, Dates::now())?;
            }
            self.take_place()
        };
        match admit() {
            // The client will try a new connection, whose refusal says why.
            Err(_) if is_spare => return Err(dismiss(&secure, true).await),
            admitted => admitted?,
        }
        if is_spare {
            secure.queue(&[spares::ACK]).map_err(|error| Failure::of(&error))?;
            // If this fails, the client has gone. What it sent first is still delivered.
            _ = timeout(limit, secure.send_records()).await;
        }

        let plain = server.connect(own).await.map_err(|failure| {
            let session = explain::session(name.as_deref(), explain::group(&secure));
            Failure { cause: format!("{session}: {}", failure.cause), ..failure }
        })?;
        let mut early = Early::default();
        if let (true, Origin::Tcp(from), Some(own)) = (server.sends_proxy_header, self.from, own) {
            let header = proxy_protocol::header(from, own, name.as_deref());
            early.is_broken = socket::write_all(&plain, &header).await.is_err();
        }
        self.report_open(name.as_deref(), &secure, &plain);
        Ok(Relay::new(plain, secure, &early, &self.shared.metrics.traffic))
    }

    /// Waits for the opening byte.
    async fn wait_as_spare(&mut self, spare: &Secure, eviction: Eviction) -> Result<(), Failure> {
        self.place.wait_as_spare();
        let is_evicted = tokio::select! {
            biased;
            byte = spare.read_byte() => return match byte {
                Ok(Some(spares::OPEN)) => Ok(()),
                Ok(Some(_)) => Err(Failure::new(Outcome::Failed, "the peer broke the spare protocol")),
                Ok(None) | Err(_) => Err(Failure::silent(Outcome::Unused)),
            },
            _ = eviction => true,
            _ = self.ends.changed() => false,
            () = sleep(spares::SERVER_WAITS) => false,
        };
        let permit = is_evicted.then(|| EVICTED_SPARES.try_acquire());
        Err(dismiss(spare, !matches!(permit, Some(Err(_)))).await)
    }

    async fn open_as_client(
        &mut self,
        dialer: &Dialer,
        spares: &Spares,
        plain: TcpStream,
        own: Option<SocketAddr>,
    ) -> Result<Relay, Failure> {
        self.take_place()?;
        let mut early = Early::default();
        let opened = open_spare(spares, dialer, &plain, &mut early).await;
        // Whatever broke this spare unseen, such as a change of network, has broken the others too,
        // and each would cost another application its connection.
        let secure = match opened.inspect_err(|_| spares.clear())? {
            Some(spare) => spare,
            None => {
                let addresses = dialer.resolve(own).await?;
                spares.want();
                let (secure, took) = dialer.dial(&addresses, Purpose::Application).await?;
                self.shared.metrics.time_handshake(took);
                secure.queue(&early.bytes).map_err(|error| Failure::of(&error))?;
                secure
            }
        };
        self.report_open(dialer.server_names(&secure).as_deref(), &secure, &secure.socket);
        Ok(Relay::new(plain, secure, &early, &self.shared.metrics.traffic))
    }

    fn take_place(&mut self) -> Result<(), Failure> {
        if self.place.open() { Ok(()) } else { Err(Failure::full(self.shared.room.limit())) }
    }

    /// The local address of the `onward` socket is the one that the next program's log shows.
    fn report_open(&self, name: Option<&str>, secure: &Secure, onward: &TcpStream) {
        let group = explain::group(secure);
        let session = explain::session(name, group);
        let via = onward.local_addr().map(|address| format!(", via {address}")).unwrap_or_default();
        self.shared
            .metrics
            .count(Outcome::Connected, group.map(|it| it.to_string()).unwrap_or_default());
        self.shared.log.line(format_args!("{} connected: {session}{via}", self.from));
    }
}

/// Gives `None` if there is no spare, or if the server had dismissed it.
async fn open_spare(
    spares: &Spares,
    dialer: &Dialer,
    plain: &TcpStream,
    early: &mut Early,
) -> Result<Option<Secure>, Failure> {
    let Some(spare) = spares.take(dialer) else { return Ok(None) };
    let limit = dialer.limit;
    let answer = timeout(limit, spares::open(&spare, plain, early)).await;
    let silence =
        |_| Failure::new(Outcome::Failed, format!("no answer on a spare within {limit:?}"));
    let is_open = answer.map_err(silence)?.map_err(|error| Failure::of(&error))?;
    Ok(is_open.then_some(spare))
}

async fn dismiss(spare: &Secure, lingers: bool) -> Failure {
    spares::dismiss(spare, lingers).await;
    Failure::silent(Outcome::Unused)
}

/// Waits for a reload after which the peer is no longer admitted, and says why.
async fn shut_out(ends: &mut watch::Receiver<Arc<End>>, secure: &Secure) -> String {
    while ends.changed().await.is_ok() {
        let end = ends.borrow_and_update().clone();
        if let Err(failure) = end.keeps(secure) {
            return failure.cause;
        }
    }
    std::future::pending().await
}
