//! Spare connections: finished handshakes that the client keeps ready, to hide their round trips.
//!
//! ```text
//! client                                      server
//!   handshake, with ALPN "ringless-spare/1"  <->
//!   ...an application connects...
//!   OPEN, then data at once                   ->  judges the client again
//!                                            <-   ACK, and only then contacts the service
//!                                            <-   or close_notify, and never contacts it
//! ```
//!
//! TLS authenticates the order of records, so a `close_notify` with no ACK before it proves that the
//! service saw nothing. Only then does the client send its bytes again, on a new connection. After
//! any other failure it cannot know, and the application gets a reset.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, SystemTime};

use ringless_pki::{Dates, Time};
use tokio::io::ReadBuf;
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

use crate::dialer::{Dialer, Purpose};
use crate::explain::Failure;
use crate::lock::lock;
use crate::metrics::{Metrics, Outcome};
use crate::relay::Early;
use crate::secure::Secure;
use crate::socket;

pub(crate) const OPEN: u8 = 0x05;
pub(crate) const ACK: u8 = 0x06;

/// The client starts on a spare's replacement at the first age, and retires it at the second, before
/// the 30 seconds after which many balancers drop an idle connection. The server waits for the third.
const REPLACE_AT: Duration = Duration::from_secs(20);
const RETIRE_AT: Duration = Duration::from_secs(25);
pub(crate) const SERVER_WAITS: Duration = Duration::from_secs(60);

/// The client makes no more spares once no application has connected for this long.
const IDLE: Duration = Duration::from_secs(10 * 60).saturating_sub(RETIRE_AT);

/// The wait after a spare is lost. It doubles until one is used, so that clients do not keep
/// pushing each other's spares out of a server that is full.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The most that the client sends ahead of the ACK, and so holds a copy of, give or take a burst.
const AHEAD: usize = 64 * 1024;

/// How long a server that has dismissed a spare waits for the client to notice.
const LINGER: Duration = Duration::from_secs(2);

/// A client's spares.
pub(crate) struct Spares {
    size: usize,
    pool: Mutex<Pool>,
    used: Notify,
}

#[derive(Default)]
struct Pool {
    /// Oldest first.
    ready: VecDeque<Spare>,
    wanted_until: Option<Instant>,
    /// Until then it makes one spare at a time: the server has yet to show that it takes them.
    proven_at: Option<Instant>,
    paused_until: Option<Instant>,
    pause: Duration,
}

struct Spare {
    secure: Secure,
    /// When its handshake began. Unlike `Instant`, this clock runs while a laptop sleeps.
    began: SystemTime,
    judged: Time,
}

impl Spare {
    fn age(&self) -> Duration {
        self.began.elapsed().unwrap_or(Duration::MAX)
    }
}

impl Spares {
    pub(crate) fn new(size: u8) -> Self {
        Self { size: size.into(), pool: Mutex::default(), used: Notify::new() }
    }

    pub(crate) fn count(&self) -> usize {
        lock(&self.pool).ready.len()
    }

    /// Notes that an application has connected.
    pub(crate) fn want(&self) {
        lock(&self.pool).wanted_until = Some(Instant::now() + IDLE);
        self.used.notify_one();
    }

    pub(crate) fn take(&self, dialer: &Dialer) -> Option<Secure> {
        let spare = std::iter::from_fn(|| lock(&self.pool).ready.pop_front()).find(|spare| {
            // Certificates count whole seconds, so a verdict holds for the rest of its own.
            spare.age() < RETIRE_AT
                && socket::is_quiet(&spare.secure.socket)
                && (spare.judged == Time::now()
                    || dialer.judge(&spare.secure, Dates::now()).is_ok())
        })?;
        lock(&self.pool).pause = Duration::ZERO;
        self.want();
        Some(spare.secure)
    }

    /// Drops them all. A server takes no note of how a spare ends if it was never opened.
    pub(crate) fn clear(&self) {
        lock(&self.pool).ready.clear();
    }

    /// Keeps the pool full while it is in use. It returns if the server declines.
    pub(crate) async fn keep(&self, dialer: &Arc<Dialer>, metrics: &Metrics) {
        let mut making = JoinSet::new();
        loop {
            let (wanted, next_look) = lock(&self.pool).review(self.size);
            for _ in making.len()..wanted {
                making.spawn(make(dialer.clone()));
            }
            tokio::select! {
                Some(Ok(made)) = making.join_next() => match made {
                    Ok((spare, took)) => {
                        metrics.time_handshake(took);
                        lock(&self.pool).add(spare, took);
                    }
                    Err(failure) if failure.outcome == Outcome::Unused => return,
                    // An application's own connection will fail alike, and say why in the log.
                    Err(_) => lock(&self.pool).back_off(false),
                },
                lost = self.lost() => {
                    let last_word = timeout(LINGER, lost.read_byte()).await;
                    lock(&self.pool).back_off(matches!(last_word, Ok(Ok(None))));
                }
                () = self.used.notified() => {}
                () = sleep_until(next_look) => {}
            }
        }
    }

    /// Waits until the server says anything on a spare, which can only be its end.
    async fn lost(&self) -> Secure {
        poll_fn(|context| {
            let ready = &mut lock(&self.pool).ready;
            let has_news = |spare: &Spare| {
                spare.secure.socket.poll_peek(context, &mut ReadBuf::new(&mut [0])).is_ready()
            };
            let lost = ready.iter().position(has_news).and_then(|index| ready.remove(index));
            lost.map_or(Poll::Pending, |spare| Poll::Ready(spare.secure))
        })
        .await
    }
}

impl Pool {
    /// Retires old spares. Gives how many should be in the making, and when to look again.
    fn review(&mut self, size: usize) -> (usize, Instant) {
        let now = Instant::now();
        let is_ahead = |time: Option<Instant>| time.filter(|time| now < *time);
        self.ready.retain(|spare| spare.age() < RETIRE_AT);
        let is_wanted = is_ahead(self.wanted_until).is_some();
        let target = match self.proven_at {
            _ if !is_wanted || is_ahead(self.paused_until).is_some() => 0,
            Some(time) if time <= now => size,
            _ => size.min(1),
        };
        let fresh = self.ready.iter().filter(|spare| spare.age() < REPLACE_AT).count();
        let tick = if is_wanted || !self.ready.is_empty() { Duration::from_secs(1) } else { IDLE };
        (target.saturating_sub(fresh), is_ahead(self.proven_at).unwrap_or(now + tick))
    }

    fn add(&mut self, spare: Spare, took: Duration) {
        // In TLS 1.3 a refusal of our certificate comes a round trip after our handshake ends.
        let refusal = (took / 2).max(Duration::from_millis(50));
        self.proven_at.get_or_insert(Instant::now() + refusal);
        self.ready.push_back(spare);
    }

    /// After a failure, unlike a dismissal, it also waits for the next application.
    fn back_off(&mut self, was_dismissed: bool) {
        let now = Instant::now();
        if self.paused_until.is_none_or(|time| time <= now) {
            self.pause = (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            self.paused_until = Some(now + self.pause);
        }
        if self.ready.is_empty() {
            self.proven_at = None;
        }
        if !was_dismissed {
            self.wanted_until = None;
        }
    }
}

async fn make(dialer: Arc<Dialer>) -> Result<(Spare, Duration), Failure> {
    let (began, judged) = (SystemTime::now(), Time::now());
    let (secure, took) = dialer.dial(&dialer.resolve(None).await?, Purpose::Spare).await?;
    secure.shrink();
    Ok((Spare { secure, began, judged }, took))
}

/// The client's side. Says whether the server took the connection. Until it answers, what the
/// application sends is passed on, and kept in `early` too.
pub(crate) async fn open(spare: &Secure, plain: &TcpStream, early: &mut Early) -> io::Result<bool> {
    let forward = async {
        // A failed write settles nothing: the server's answer may still wait to be read.
        _ = forward(spare, plain, early).await;
        pending::<Infallible>().await
    };
    let answer = tokio::select! {
        biased;
        never = forward => match never {},
        answer = spare.read_byte() => answer?,
    };
    match answer {
        Some(ACK) => Ok(true),
        None => Ok(false),
        Some(_) => Err(io::Error::new(ErrorKind::InvalidData, "the peer broke the spare protocol")),
    }
}

async fn forward(spare: &Secure, plain: &TcpStream, early: &mut Early) -> io::Result<()> {
    spare.queue(&[OPEN])?;
    spare.send_records().await?;
    while early.bytes.len() < AHEAD {
        let burst = socket::read_burst(plain).await.inspect_err(|_| early.is_broken = true)?;
        if burst.is_empty() {
            spare.tls().send_close_notify();
            return spare.send_records().await;
        }
        early.bytes.extend_from_slice(&burst);
        spare.queue(&burst)?;
        drop(burst);
        spare.send_records().await?;
    }
    Ok(())
}

/// The server's way to end a spare. If it `lingers`, it discards what the client has already sent:
/// on a closed socket that would draw a reset, which could overtake the `close_notify`.
pub(crate) async fn dismiss(spare: &Secure, lingers: bool) {
    let goodbye = async {
        socket::close_cleanly(&spare.socket)?;
        spare.tls().send_close_notify();
        spare.send_records().await?;
        while lingers && !socket::read_burst(&spare.socket).await?.is_empty() {}
        io::Result::Ok(())
    };
    _ = timeout(LINGER, goodbye).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn makes_one_spare_then_all_and_none_when_idle() {
        let (now, mut pool) = (Instant::now(), Pool::default());
        assert_eq!(pool.review(8).0, 0);
        pool.wanted_until = Some(now + IDLE);
        assert_eq!((pool.review(8).0, pool.review(0).0), (1, 0));
        pool.proven_at = Some(now);
        assert_eq!(pool.review(8).0, 8);
        pool.wanted_until = Some(now);
        assert_eq!(pool.review(8).0, 0);
        assert!(IDLE + RETIRE_AT <= Duration::from_secs(600) && RETIRE_AT < SERVER_WAITS);
    }

    #[test]
    fn the_pause_doubles_once_for_each_round_of_losses() {
        let mut pool = Pool { wanted_until: Some(Instant::now() + IDLE), ..Pool::default() };
        for seconds in [1, 2, 4, 8, 16, 32, 60, 60] {
            pool.paused_until = None;
            (0..8).for_each(|_| pool.back_off(true));
            assert_eq!((pool.pause.as_secs(), pool.review(8).0), (seconds, 0));
        }
    }
}
