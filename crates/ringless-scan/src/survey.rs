//! Finds all that one address accepts: offer everything, strike out the server's choice, ask again.
//!
//! That takes one connection for each thing accepted, and a few more, however much is on offer.

use std::collections::BTreeSet;
use std::fmt;

use ringless_tls::KnownGroup;
use rustls::pki_types::{CertificateDer, ServerName};

use crate::accepted::Accepted;
use crate::alpn::Alpn;
use crate::failure::{Cause, Failure, Hint};
use crate::probe::{
    KeyExchange, Method, Reply, Routing, Tls12Answer, Tls12Offer, Version, choose_group,
};
use crate::prober::Prober;

/// How often in a row the classical question is asked, so that a round robin shows every server.
pub(crate) const REPEATS: usize = 16;
/// Servers read only so much of a list: OpenSSL 4 stops at 128 groups, wolfSSL at 150 suites.
const MAX_GROUPS: usize = 100;
const MAX_SUITES: usize = 128;

/// A sign that more than one server answers at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Hellos with these protocols found something that those before them had not.
    Alpn(Alpn),
    /// A hello that had been refused was accepted when it was repeated.
    Connection,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alpn(alpn) => write!(
                f,
                "Hellos with {alpn} found more. A proxy may route by ALPN, or balance over \
                 servers that differ."
            ),
            Self::Connection => f.write_str(
                "Only some connections accept all this. A load balancer may have servers that \
                 differ: scan each of them.",
            ),
        }
    }
}

pub(crate) struct Survey<'a> {
    pub(crate) prober: Prober<'a>,
    /// The SNI and ALPN of the next hello.
    routing: Routing<'a>,
    /// How often in a row to send it.
    times: usize,
    chain: &'a [CertificateDer<'static>],
    pub(crate) accepted: Accepted,
    pub(crate) difference: Option<Difference>,
    /// All that had been found when each ALPN offer had had its turn.
    found_by: Vec<(&'a Alpn, Accepted)>,
    /// The versions in which the server has chosen something under this routing, and then failed.
    broke_off: BTreeSet<Version>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(
        prober: Prober<'a>,
        routing: Routing<'a>,
        chain: &'a [CertificateDer<'static>],
    ) -> Self {
        let (accepted, difference, found_by, broke_off) = Default::default();
        Self { prober, routing, times: 1, chain, accepted, difference, found_by, broke_off }
    }

    /// Asks about every version, with each ALPN offer in turn. Later offers ask only about what
    /// has not been found. After a failure, what was found is true but may not be all.
    pub(crate) fn run(&mut self, offers: &'a [Alpn]) -> Result<(), Failure> {
        let mut first_failure = None;
        for alpn in offers {
            self.routing.alpn = alpn;
            self.broke_off.clear();
            let goes_on = self.ask_about_each_version(&mut first_failure);
            if self.found_by.last().is_some_and(|(_, before)| *before != self.accepted) {
                self.difference.get_or_insert_with(|| Difference::Alpn(alpn.clone()));
            }
            self.found_by.push((alpn, self.accepted.clone()));
            if !goes_on {
                break;
            }
        }
        first_failure.map_or_else(|| self.settle(), Err)
    }

    /// Offers what a clean server must refuse, [`REPEATS`] times in a row with each ALPN offer:
    /// the `unwanted` groups in TLS 1.3, and then the usual key exchanges of TLS 1.2. One hello
    /// for both would not do, since a server that has TLS 1.3 never falls back from it.
    pub(crate) fn repeat(&mut self, offers: &'a [Alpn], unwanted: &[u16]) -> Result<(), Failure> {
        let before = self.accepted.clone();
        self.times = REPEATS;
        for alpn in offers {
            self.routing.alpn = alpn;
            let result = self.tls13(unwanted).and_then(|()| self.usual_key_exchanges());
            let found_more = self.accepted != before;
            if found_more {
                self.difference = Some(Difference::Connection);
            }
            result.map_err(|failure| self.explain(failure, alpn))?;
            if found_more {
                break;
            }
        }
        self.settle()
    }

    /// The first ALPN offer with which this group, or else anything, was accepted.
    pub(crate) fn alpn_for(&self, group: Option<u16>) -> Option<&'a Alpn> {
        let has = |it: &Accepted| group.map_or(*it != Accepted::default(), |group| it.has(group));
        self.found_by.iter().find(|(_, accepted)| has(accepted)).map(|&(alpn, _)| alpn)
    }

    /// Finds which of these groups are accepted in TLS 1.3.
    pub(crate) fn tls13(&mut self, groups: &[u16]) -> Result<(), Failure> {
        let mut wanted = groups.to_vec();
        wanted.retain(|&group| !self.is_found(group, Version::Tls13));
        // From the end, where the classical groups are: they matter most if the scan is cut short.
        for batch in wanted.rchunks(MAX_GROUPS) {
            let mut left = batch.to_vec();
            while !left.is_empty() {
                let (routing, offered) = (self.routing, left.clone());
                let question = move |socket| choose_group(socket, routing, &offered);
                let answer =
                    self.prober.put((routing.alpn, Version::Tls13), self.times, question)?;
                let Some(choice) = answer.flatten() else { break };
                self.accepted.groups.entry(choice).or_default().insert(Version::Tls13);
                left.retain(|&group| group != choice);
            }
        }
        Ok(())
    }

    /// False if there is no point in asking on.
    fn ask_about_each_version(&mut self, first_failure: &mut Option<Failure>) -> bool {
        // Once an offer has found a version before TLS 1.3, finding more cannot change the verdict.
        let is_open = self.accepted.key_exchanges.is_empty();
        let legacy = Version::BEFORE_TLS13.into_iter().filter(|_| is_open);
        for version in [Version::Tls13].into_iter().chain(legacy) {
            let result = match version {
                Version::Tls13 => {
                    self.tls13(&Vec::from_iter(KnownGroup::all().map(|it| it.code_point)))
                }
                _ => self.legacy(version),
            };
            let Err(failure) = result else { continue };
            // Some servers reset at a version that they lack, and answer for the next. After other
            // failures, asking on would only fail again, or wait out the timeout once more.
            let may_differ = failure.is_hang_up() || failure.cause == Cause::Alert;
            first_failure.get_or_insert(self.explain(failure, self.routing.alpn));
            if !may_differ || self.prober.is_hopeless() {
                return false;
            }
        }
        true
    }

    fn settle(&mut self) -> Result<(), Failure> {
        self.prober.settle().map_err(|failure| self.explain(failure, &Alpn::default()))
    }

    /// Once a server has answered, the port is right, and a failure has other likely reasons.
    fn explain(&self, mut failure: Failure, alpn: &Alpn) -> Failure {
        if !alpn.names().is_empty() {
            failure.message = format!("with {alpn}, {failure}");
        }
        let is_explained = [Hint::ServerName, Hint::TlsUnavailable, Hint::SlowGreeting];
        if self.prober.has_answered() && !failure.hints.iter().any(|it| is_explained.contains(it)) {
            failure.message = format!("after some answers, {failure}");
            failure.hints = vec![Hint::Throttled];
        } else if failure.is_hang_up() && matches!(self.routing.name, ServerName::IpAddress(_)) {
            failure.hints.push(Hint::ServerName);
        }
        failure
    }

    fn is_found(&self, group: u16, version: Version) -> bool {
        self.accepted.groups.get(&group).is_some_and(|versions| versions.contains(&version))
    }

    /// Asks about as many key exchanges as fit one hello, in TLS 1.2, and in an earlier version
    /// for as long as some server answers in one.
    fn usual_key_exchanges(&mut self) -> Result<(), Failure> {
        let usual = batches(KeyExchange::all().collect()).pop().unwrap_or_default();
        // With no finite-field group named, a server may use a prime of its own.
        let curves: Vec<u16> = KnownGroup::CURVES.rev().collect();
        for version in Version::BEFORE_TLS13 {
            let end = self.key_exchanges(version, usual.clone(), &curves)?;
            if end != Some(Tls12Answer::LowerVersion) {
                break;
            }
        }
        Ok(())
    }

    /// Asks about a version before TLS 1.3.
    fn legacy(&mut self, version: Version) -> Result<(), Failure> {
        let curves: Vec<u16> = KnownGroup::CURVES.rev().collect();
        let groups: Vec<u16> = curves.iter().copied().chain(KnownGroup::FINITE_FIELDS).collect();
        let (_, wanted) = self.split_by_acceptance(version, None);
        if self.key_exchanges(version, wanted, &groups)?.is_some() {
            return Ok(());
        }
        // RFC 7919 bars a server's own prime if the client names others, so ask again with none.
        let (_, refused) = self.split_by_acceptance(version, Some(Method::FiniteField));
        self.key_exchanges(version, refused, &curves)?;
        // A server may fail on the curve that it likes best, and yet serve a client that lacks it.
        // Asking about each curve alone is slow, so it is done only where the verdict hangs on it.
        for &curve in &curves {
            if self.broke_off.contains(&version) && self.accepted.key_exchanges.is_empty() {
                let (_, refused) = self.split_by_acceptance(version, Some(Method::Curve));
                self.key_exchanges(version, refused, &[curve])?;
            }
        }
        let (accepted, _) = self.split_by_acceptance(version, Some(Method::Curve));
        if accepted.is_empty() { Ok(()) } else { self.curves(version, &accepted, &curves) }
    }

    /// Finds which of these key exchanges are accepted. If the server lacks the version, this
    /// gives the answer that says so.
    fn key_exchanges(
        &mut self,
        version: Version,
        wanted: Vec<&'static KeyExchange>,
        groups: &[u16],
    ) -> Result<Option<Tls12Answer>, Failure> {
        let mut batches = batches(wanted);
        while let Some(mut batch) = batches.pop() {
            match self.ask(version, &batch, groups)? {
                end @ (Tls12Answer::VersionRefused | Tls12Answer::LowerVersion) => {
                    return Ok(Some(end));
                }
                Tls12Answer::Refused => {}
                // The choice that failed may hide one that works.
                Tls12Answer::BrokeOff(None) if batch.len() > 1 => {
                    batches.extend(batch.into_iter().map(|alone| vec![alone]));
                }
                Tls12Answer::BrokeOff(None) => {}
                Tls12Answer::BrokeOff(Some(chosen))
                | Tls12Answer::FailedAtReply(chosen, _)
                | Tls12Answer::Accepted(chosen, _) => {
                    batch.retain(|&other| other != chosen);
                    batches.extend(Some(batch).filter(|rest| !rest.is_empty()));
                }
            }
        }
        Ok(None)
    }

    /// Finds the curves that these key exchanges, which are accepted, can use.
    ///
    /// An ECDSA certificate is used only if its own curve is offered. So the curves found so far
    /// are first kept, at the end of the list, which suits a server that follows the client's
    /// order. Then they are left out, which suits one that follows its own.
    fn curves(
        &mut self,
        version: Version,
        key_exchanges: &[&'static KeyExchange],
        curves: &[u16],
    ) -> Result<(), Failure> {
        for keep_found in [true, false] {
            loop {
                let (found, left): (Vec<u16>, Vec<u16>) =
                    curves.iter().copied().partition(|&curve| self.is_found(curve, version));
                if left.is_empty() {
                    return Ok(());
                }
                let offered = if keep_found { [&left[..], &found].concat() } else { left.clone() };
                match self.ask(version, key_exchanges, &offered)? {
                    Tls12Answer::Accepted(_, Some(curve)) if left.contains(&curve) => {}
                    _ => break,
                }
            }
        }
        Ok(())
    }

    /// Makes one offer, and notes what was accepted.
    fn ask(
        &mut self,
        version: Version,
        key_exchanges: &[&'static KeyExchange],
        groups: &[u16],
    ) -> Result<Tls12Answer, Failure> {
        let (key_exchanges, groups) = (key_exchanges.to_vec(), groups.to_vec());
        let offer =
            Tls12Offer { version, routing: self.routing, key_exchanges, groups, chain: self.chain };
        let answer = match self.put(offer.clone(), Reply::WithKey)? {
            // The trouble may have been a passing one.
            Tls12Answer::BrokeOff(Some(_)) => self.put(offer.clone(), Reply::WithKey)?,
            answer => answer,
        };
        let answer = match answer {
            // A server may fail at our alert or at the client's certificate, and yet serve others.
            // Only a failure that goes away with our key shows that it cannot derive keys.
            Tls12Answer::FailedAtReply(chosen, curve) => {
                match self.put(offer, Reply::WithoutKey)? {
                    Tls12Answer::Accepted(..) => answer,
                    _ => Tls12Answer::Accepted(chosen, curve),
                }
            }
            answer => answer,
        };
        if let Tls12Answer::Accepted(chosen, curve) = answer {
            self.accepted.key_exchanges.entry(version).or_default().insert(chosen.name);
            if let Some(curve) = curve.filter(|curve| KnownGroup::CURVES.contains(curve)) {
                self.accepted.groups.entry(curve).or_default().insert(version);
            }
        } else if matches!(answer, Tls12Answer::BrokeOff(_) | Tls12Answer::FailedAtReply(..)) {
            self.broke_off.insert(version);
        }
        Ok(answer)
    }

    fn put(&mut self, offer: Tls12Offer<'a>, reply: Reply) -> Result<Tls12Answer, Failure> {
        let kind = (offer.routing.alpn, offer.version);
        let question = move |socket| offer.converse(socket, reply);
        Ok(self.prober.put(kind, self.times, question)?.unwrap_or(Tls12Answer::Refused))
    }

    /// The key exchanges of a method, or of any, that have been accepted, and those that have not.
    fn split_by_acceptance(
        &self,
        version: Version,
        method: Option<Method>,
    ) -> (Vec<&'static KeyExchange>, Vec<&'static KeyExchange>) {
        let accepted = self.accepted.key_exchanges.get(&version);
        let of_method =
            KeyExchange::all().filter(|it| method.is_none_or(|method| it.method == method));
        of_method.partition(|it| accepted.is_some_and(|names| names.contains(it.name)))
    }
}

/// Groups key exchanges into offers that are not too long, as a stack with the first on top.
fn batches(key_exchanges: Vec<&'static KeyExchange>) -> Vec<Vec<&'static KeyExchange>> {
    let suites = |batch: &[&KeyExchange]| batch.iter().map(|it| it.suites().len()).sum::<usize>();
    let mut batches: Vec<Vec<_>> = Vec::new();
    for next in key_exchanges {
        match batches.last_mut() {
            Some(batch) if suites(batch) + next.suites().len() <= MAX_SUITES => batch.push(next),
            _ => batches.push(vec![next]),
        }
    }
    batches.reverse();
    batches
}
