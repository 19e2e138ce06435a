//! Puts questions to one address, a connection for each, and decides what a hang-up means.
//!
//! TLS says no with an alert, but Dovecot, OpenLDAP and others just close the connection, as
//! HAProxy does at SSL 3.0 when it routes by name. So does a server that is overloaded or
//! restarting, and taking that for a no could hide a classical group. A hang-up therefore counts as
//! a no only when it has been shown to depend on the hello.

use std::collections::BTreeSet;
use std::time::Instant;

use crate::connect::{Route, Socket};
use crate::failure::{Cause, Failure};
use crate::probe::Version;

/// Sends a hello again, and succeeds on any answer.
type Question<'a> = Box<dyn Fn(Socket) -> Result<(), Failure> + 'a>;

pub(crate) struct Questioner<'a> {
    route: &'a Route<'a>,
    started: Instant,
    answers: usize,
    /// The versions in which it has said no with an alert.
    alerts_in: BTreeSet<Version>,
    /// A question that the server answered with a hello of its own.
    control: Option<Question<'a>>,
    /// The questions at which it hung up, twice running.
    hang_ups: Vec<(Version, Question<'a>)>,
}

impl<'a> Questioner<'a> {
    pub(crate) fn new(route: &'a Route<'a>) -> Self {
        Self {
            route,
            started: Instant::now(),
            answers: 0,
            alerts_in: BTreeSet::new(),
            control: None,
            hang_ups: Vec::new(),
        }
    }

    /// Whether the server has ever answered in TLS.
    pub(crate) fn has_answered(&self) -> bool {
        self.answers > 0
    }

    /// Whether the server has gone a whole timeout without a single answer.
    pub(crate) fn is_hopeless(&self) -> bool {
        !self.has_answered() && self.started.elapsed() > self.route.timeout
    }

    /// The server's answer, or `None` if it hung up: a no, subject to [`settle`](Self::settle).
    /// An answer that is not a hello is an alert.
    pub(crate) fn put<T>(
        &mut self,
        version: Version,
        question: impl Fn(Socket) -> Result<T, Failure> + 'a,
        is_hello: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, Failure> {
        let answer = question(self.route.open()?);
        let again: Question<'a> = Box::new(move |socket| question(socket).map(drop));
        match answer {
            Ok(answer) => {
                self.answers += 1;
                if is_hello(&answer) {
                    self.control.get_or_insert(again);
                } else {
                    self.alerts_in.insert(version);
                }
                Ok(Some(answer))
            }
            Err(failure) if failure.cause == Cause::Closed && !self.is_hopeless() => {
                self.expect_hang_up(&again)?;
                self.hang_ups.push((version, again));
                Ok(None)
            }
            Err(failure) => Err(failure),
        }
    }

    /// Checks that each hang-up was a no: the server has no other way to say it in that version,
    /// and hangs up at the same hello again, just after it has twice answered one that it likes.
    pub(crate) fn settle(&self) -> Result<(), Failure> {
        for (version, question) in &self.hang_ups {
            let control = self.control.as_ref().filter(|_| !self.alerts_in.contains(version));
            let control = control.ok_or_else(Failure::closed)?;
            control(self.route.open()?)?;
            control(self.route.open()?)?;
            self.expect_hang_up(question)?;
        }
        Ok(())
    }

    fn expect_hang_up(&self, question: &Question<'a>) -> Result<(), Failure> {
        match question(self.route.open()?) {
            Err(failure) if failure.cause == Cause::Closed => Ok(()),
            _ => Err(Failure::closed()),
        }
    }
}
