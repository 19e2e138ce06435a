//! Sends hellos to one address, a connection for each, and decides what a hang-up means.
//!
//! TLS says no with an alert, but Dovecot, OpenLDAP and others just close the connection, as
//! HAProxy does with a hello that it cannot route. So does a server that is overloaded or
//! restarting, and taking that for a no could hide a classical group. A hang-up therefore counts as
//! a no only when it has been shown to depend on the hello.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::alpn::Alpn;
use crate::connect::{Route, Socket};
use crate::failure::{Cause, Failure};
use crate::parallel::in_parallel;
use crate::probe::{Tls12Answer, Version};

/// Sends a hello again, and succeeds on any answer.
type Question<'a> = Box<dyn Fn(Socket) -> Result<(), Failure> + 'a>;

/// Hellos that are alike in these reach the same server, which says no to them all in one way.
pub(crate) type Kind<'a> = (&'a Alpn, Version);

/// How far a server went along with a hello.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    /// An alert that refuses the version.
    NoVersion,
    /// An alert that refuses what was offered.
    NoChoice,
    /// An alert that says it failed.
    InternalError,
    /// A ServerHello, and then a failure.
    BrokeOff,
    /// A ServerHello in an earlier version, which the server may well complete.
    OtherVersion,
    Accepted,
}

pub(crate) trait Answer: Send + Sync {
    fn progress(&self) -> Progress;
}

/// The group chosen in TLS 1.3.
impl Answer for Option<u16> {
    fn progress(&self) -> Progress {
        self.map_or(Progress::NoChoice, |_| Progress::Accepted)
    }
}

impl Answer for Tls12Answer {
    fn progress(&self) -> Progress {
        match self {
            Self::VersionRefused => Progress::NoVersion,
            Self::Refused => Progress::NoChoice,
            Self::BrokeOff(None) => Progress::InternalError,
            Self::LowerVersion => Progress::OtherVersion,
            Self::BrokeOff(Some(_)) | Self::FailedAtReply(..) => Progress::BrokeOff,
            Self::Accepted(..) => Progress::Accepted,
        }
    }
}

pub(crate) struct Prober<'a> {
    route: &'a Route<'a>,
    /// How many connections a repeated hello may have open at once.
    at_once: usize,
    started: Instant,
    has_answered: bool,
    /// The hellos to which it has said no with an alert.
    alerts_to: BTreeSet<Kind<'a>>,
    /// A question that the server answered with a ServerHello.
    control: Option<Question<'a>>,
    /// The questions at which it hung up, at least twice running.
    hang_ups: Vec<(Kind<'a>, Question<'a>)>,
}

impl<'a> Prober<'a> {
    pub(crate) fn new(route: &'a Route<'a>, at_once: usize) -> Self {
        Self {
            route,
            at_once,
            started: Instant::now(),
            has_answered: false,
            alerts_to: BTreeSet::new(),
            control: None,
            hang_ups: Vec::new(),
        }
    }

    /// Whether the server has ever answered in TLS.
    pub(crate) fn has_answered(&self) -> bool {
        self.has_answered
    }

    /// Whether the server has gone a whole timeout without a single answer.
    pub(crate) fn is_hopeless(&self) -> bool {
        !self.has_answered && self.started.elapsed() > self.route.timeout
    }

    /// Asks up to `times` in a row, and gives the answer that went furthest. `None` means that the
    /// server hung up each time: a no, subject to [`settle`](Self::settle).
    pub(crate) fn put<T: Answer>(
        &mut self,
        kind: Kind<'a>,
        times: usize,
        question: impl Fn(Socket) -> Result<T, Failure> + Sync + 'a,
    ) -> Result<Option<T>, Failure> {
        let (mut answers, mut failure, mut hang_ups) = (Vec::new(), None, 0);
        for result in self.repeat(times, &question) {
            match result {
                Ok(Some(answer)) => answers.push(answer),
                Ok(None) => hang_ups += 1,
                Err(first) => _ = failure.get_or_insert(first),
            }
        }
        let again: Question<'a> = Box::new(move |socket| question(socket).map(drop));
        self.has_answered |= !answers.is_empty();
        if answers.iter().any(|answer| answer.progress() < Progress::BrokeOff) {
            self.alerts_to.insert(kind);
        }
        let furthest = answers.into_iter().max_by_key(T::progress);
        match (furthest.as_ref().map(T::progress), failure) {
            // What one connection accepted stands, whatever became of the others.
            (Some(Progress::Accepted), _) => _ = self.control.get_or_insert(again),
            (_, Some(failure)) => return Err(failure),
            (Some(_), None) if hang_ups > 0 => return Err(Failure::closed()),
            (Some(Progress::OtherVersion | Progress::BrokeOff), None) => {
                _ = self.control.get_or_insert(again);
            }
            (Some(_), None) => {}
            (None, None) if self.is_hopeless() => return Err(Failure::closed()),
            (None, None) => {
                self.expect_hang_up(&again)?;
                self.hang_ups.push((kind, again));
            }
        }
        Ok(furthest)
    }

    /// Checks that each hang-up was a no: the server has no other way to say it to such a hello,
    /// and hangs up at the same one again, just after it has twice answered one that it likes.
    pub(crate) fn settle(&mut self) -> Result<(), Failure> {
        for (kind, question) in std::mem::take(&mut self.hang_ups) {
            let control = self.control.as_ref().filter(|_| !self.alerts_to.contains(&kind));
            let control = control.ok_or_else(Failure::closed)?;
            control(self.route.open()?)?;
            control(self.route.open()?)?;
            self.expect_hang_up(&question)?;
        }
        Ok(())
    }

    /// Stops early at an acceptance or a failure. The connections may overlap: with no other hello
    /// among them, they still take a load balancer's turns one after another.
    fn repeat<T: Answer>(
        &self,
        times: usize,
        question: &(impl Fn(Socket) -> Result<T, Failure> + Sync),
    ) -> impl Iterator<Item = Result<Option<T>, Failure>> {
        let (route, is_decided) = (self.route, AtomicBool::new(false));
        let ask = || {
            let result = route.open().and_then(|socket| match question(socket) {
                Err(failure) if failure.cause == Cause::Closed => Ok(None),
                other => other.map(Some),
            });
            let is_accepted =
                matches!(&result, Ok(Some(it)) if it.progress() == Progress::Accepted);
            is_decided.fetch_or(is_accepted || result.is_err(), Ordering::Relaxed);
            result
        };
        let turn = |_: &()| (!is_decided.load(Ordering::Relaxed)).then(ask);
        in_parallel(&vec![(); times], self.at_once, turn).into_iter().flatten()
    }

    fn expect_hang_up(&self, question: &Question<'a>) -> Result<(), Failure> {
        match question(self.route.open()?) {
            Err(failure) if failure.cause == Cause::Closed => Ok(()),
            _ => Err(Failure::closed()),
        }
    }
}
