//! Finds all that one address accepts: offer everything, strike out the server's choice, ask again.
//!
//! That takes one connection for each thing accepted, and a few more, however much is on offer.

use std::collections::{BTreeMap, BTreeSet};

use rustls::pki_types::{CertificateDer, ServerName};

use crate::connect::Route;
use crate::failure::{Cause, Failure};
use crate::groups::{CURVE_CODE_POINTS, FINITE_FIELD_CODE_POINTS, KnownGroup};
use crate::probe::{KeyExchange, Method, OlderAnswer, OlderOffer, Reply, Version, choose_group};
use crate::questioner::Questioner;

/// Servers read only so much of a list: OpenSSL 4 stops at 128 groups, wolfSSL at 150 suites.
const MAX_GROUPS: usize = 100;
const MAX_SUITES: usize = 128;

/// What a server accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accepted {
    /// The versions in which each group is accepted, by its code point.
    groups: BTreeMap<u16, BTreeSet<Version>>,
    key_exchanges: BTreeMap<Version, BTreeSet<&'static str>>,
}

impl Accepted {
    /// Each group, in the order of [`KnownGroup::all`], with its versions from the newest.
    pub fn groups(&self) -> impl Iterator<Item = (&'static KnownGroup, Vec<Version>)> {
        KnownGroup::all().iter().filter_map(|group| {
            Some((group, self.groups.get(&group.code_point)?.iter().rev().copied().collect()))
        })
    }

    /// Each version before TLS 1.3, from the newest, with the names of its key exchanges.
    pub fn older_versions(&self) -> impl Iterator<Item = (Version, Vec<&'static str>)> {
        let versions = self.key_exchanges.iter().rev();
        versions.map(|(version, names)| (*version, names.iter().copied().collect()))
    }

    /// Whether the group with this code point is accepted.
    pub fn has(&self, code_point: u16) -> bool {
        self.groups.contains_key(&code_point)
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (group, versions) in &other.groups {
            self.groups.entry(*group).or_default().extend(versions);
        }
        for (version, names) in &other.key_exchanges {
            self.key_exchanges.entry(*version).or_default().extend(names);
        }
    }
}

pub(crate) struct Survey<'a> {
    pub(crate) questioner: Questioner<'a>,
    name: &'a ServerName<'a>,
    chain: &'a [CertificateDer<'static>],
    pub(crate) accepted: Accepted,
    /// The versions in which the server has chosen something, and then failed.
    broke_off: BTreeSet<Version>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(
        route: &'a Route<'a>,
        name: &'a ServerName<'a>,
        chain: &'a [CertificateDer<'static>],
    ) -> Self {
        let (accepted, broke_off) = Default::default();
        Self { questioner: Questioner::new(route), name, chain, accepted, broke_off }
    }

    /// Asks about every version. After a failure, what was found is true but may not be all.
    pub(crate) fn run(&mut self) -> Result<(), Failure> {
        self.ask_about_each_version().and_then(|()| self.questioner.settle()).map_err(|failure| {
            if !self.questioner.has_answered() {
                return failure;
            }
            Failure::new(failure.cause, format!("after some answers, {failure}"))
                .advise("Something may limit connections, or drop certain hellos. Try again.")
        })
    }

    fn ask_about_each_version(&mut self) -> Result<(), Failure> {
        let all: Vec<u16> = KnownGroup::all().iter().map(|group| group.code_point).collect();
        let mut result = self.tls13(&all);
        let mut latest = result.clone();
        for version in Version::OLDER {
            // Some servers reset at a version that they lack, and answer for the next. After other
            // failures, asking on would only fail again, or wait out the timeout once more.
            let is_final =
                |it: Failure| !matches!(it.cause, Cause::Closed | Cause::Reset | Cause::Alert);
            if latest.is_err_and(is_final) || self.questioner.is_hopeless() {
                break;
            }
            latest = self.older(version);
            result = result.and(latest.clone());
        }
        result
    }

    /// Finds which of these groups are accepted in TLS 1.3.
    pub(crate) fn tls13(&mut self, groups: &[u16]) -> Result<(), Failure> {
        // From the end, where the classical groups are: they matter most if the scan is cut short.
        for batch in groups.rchunks(MAX_GROUPS) {
            let mut left = batch.to_vec();
            while !left.is_empty() {
                let (name, offered) = (self.name, left.clone());
                let question = move |socket| choose_group(socket, name, &offered);
                let answer = self.questioner.put(Version::Tls13, question, Option::is_some)?;
                let Some(choice) = answer.flatten() else { break };
                self.accepted.groups.entry(choice).or_default().insert(Version::Tls13);
                left.retain(|&group| group != choice);
            }
        }
        Ok(())
    }

    fn older(&mut self, version: Version) -> Result<(), Failure> {
        let curves: Vec<u16> = CURVE_CODE_POINTS.rev().collect();
        let groups: Vec<u16> = curves.iter().copied().chain(FINITE_FIELD_CODE_POINTS).collect();
        if !self.key_exchanges(version, KeyExchange::all().collect(), &groups)? {
            return Ok(());
        }
        // RFC 7919 bars a server's own prime if the client names others, so ask again with none.
        let (_, refused) = self.split_by_acceptance(version, Method::FiniteField);
        self.key_exchanges(version, refused, &curves)?;
        // A server may fail on the curve that it likes best, and yet serve a client that lacks it.
        // Asking about each curve alone is slow, so it is done only where the verdict hangs on it.
        for &curve in &curves {
            if self.broke_off.contains(&version) && self.accepted.key_exchanges.is_empty() {
                let (_, refused) = self.split_by_acceptance(version, Method::Curve);
                self.key_exchanges(version, refused, &[curve])?;
            }
        }
        let (accepted, _) = self.split_by_acceptance(version, Method::Curve);
        if accepted.is_empty() { Ok(()) } else { self.curves(version, &accepted, &curves) }
    }

    /// Finds which of these key exchanges are accepted. False if the server lacks the version.
    fn key_exchanges(
        &mut self,
        version: Version,
        wanted: Vec<&'static KeyExchange>,
        groups: &[u16],
    ) -> Result<bool, Failure> {
        let mut batches = batches(wanted);
        while let Some(mut batch) = batches.pop() {
            match self.ask(version, &batch, groups)? {
                OlderAnswer::VersionRefused | OlderAnswer::LowerVersion => return Ok(false),
                OlderAnswer::Refused => {}
                // The choice that failed may hide one that works.
                OlderAnswer::BrokeOff(None) if batch.len() > 1 => {
                    batches.extend(batch.into_iter().map(|alone| vec![alone]));
                }
                OlderAnswer::BrokeOff(None) => {}
                OlderAnswer::BrokeOff(Some(chosen))
                | OlderAnswer::FailedAtReply(chosen, _)
                | OlderAnswer::Accepted(chosen, _) => {
                    batch.retain(|&other| other != chosen);
                    batches.extend(Some(batch).filter(|rest| !rest.is_empty()));
                }
            }
        }
        Ok(true)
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
                let is_found = |curve: &u16| {
                    self.accepted.groups.get(curve).is_some_and(|found| found.contains(&version))
                };
                let (found, left): (Vec<u16>, Vec<u16>) =
                    curves.iter().copied().partition(is_found);
                if left.is_empty() {
                    return Ok(());
                }
                let offered = if keep_found { [&left[..], &found].concat() } else { left.clone() };
                match self.ask(version, key_exchanges, &offered)? {
                    OlderAnswer::Accepted(_, Some(curve)) if left.contains(&curve) => {}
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
    ) -> Result<OlderAnswer, Failure> {
        let (key_exchanges, groups) = (key_exchanges.to_vec(), groups.to_vec());
        let offer =
            OlderOffer { version, name: self.name, key_exchanges, groups, chain: self.chain };
        let answer = match self.put(offer.clone(), Reply::WithKey)? {
            // The trouble may have been a passing one.
            OlderAnswer::BrokeOff(Some(_)) => self.put(offer.clone(), Reply::WithKey)?,
            answer => answer,
        };
        let answer = match answer {
            // A server may fail at our alert or at the client's certificate, and yet serve others.
            // Only a failure that goes away with our key shows that it cannot derive keys.
            OlderAnswer::FailedAtReply(chosen, curve) => {
                match self.put(offer, Reply::WithoutKey)? {
                    OlderAnswer::Accepted(..) => answer,
                    _ => OlderAnswer::Accepted(chosen, curve),
                }
            }
            answer => answer,
        };
        if let OlderAnswer::Accepted(chosen, curve) = answer {
            self.accepted.key_exchanges.entry(version).or_default().insert(chosen.name);
            if let Some(curve) = curve.filter(|curve| CURVE_CODE_POINTS.contains(curve)) {
                self.accepted.groups.entry(curve).or_default().insert(version);
            }
        } else if matches!(answer, OlderAnswer::BrokeOff(_) | OlderAnswer::FailedAtReply(..)) {
            self.broke_off.insert(version);
        }
        Ok(answer)
    }

    fn put(&mut self, offer: OlderOffer<'a>, reply: Reply) -> Result<OlderAnswer, Failure> {
        let is_hello = |answer: &_| {
            !matches!(
                answer,
                OlderAnswer::VersionRefused | OlderAnswer::Refused | OlderAnswer::BrokeOff(None)
            )
        };
        let version = offer.version;
        let question = move |socket| offer.converse(socket, reply);
        Ok(self.questioner.put(version, question, is_hello)?.unwrap_or(OlderAnswer::Refused))
    }

    /// The key exchanges of one method that have been accepted, and those that have not.
    fn split_by_acceptance(
        &self,
        version: Version,
        method: Method,
    ) -> (Vec<&'static KeyExchange>, Vec<&'static KeyExchange>) {
        let accepted = self.accepted.key_exchanges.get(&version);
        let of_method = KeyExchange::all().filter(|it| it.method == method);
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
