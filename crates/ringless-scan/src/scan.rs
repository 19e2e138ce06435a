//! What a scan found, and its verdict.

use std::net::SocketAddr;

use ringless_tls::{Group, Policy, Strength};

use crate::accepted::Accepted;
use crate::alpn::Alpn;
use crate::failure::Failure;
use crate::handshake::Handshake;
use crate::survey::Difference;
use crate::verifier::SeenCertificate;

/// The scan of one target.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The worst of its addresses' verdicts. One where nothing listens counts only if all are so.
    pub verdict: Verdict,
    /// All that any of its addresses accepts.
    pub accepted: Accepted,
    /// Why the verdict is not known, or the list may lack something.
    pub failure: Option<Failure>,
    /// Each address, by itself.
    pub addresses: Vec<AddressScan>,
    /// The proxy that was used.
    pub proxy: Option<String>,
    /// The ALPN offers with which each address is asked.
    pub alpn_offers: Vec<Alpn>,
}

/// The scan of one address.
#[derive(Clone, Debug)]
pub struct AddressScan {
    /// `None` through a proxy, which does not say.
    pub address: Option<SocketAddr>,
    /// How it stands against the policy. The certificate has no part in this.
    pub verdict: Verdict,
    /// What it accepts.
    pub accepted: Accepted,
    /// How often in a row it refused classical key exchange. This is 0 unless the hellos were
    /// repeated, which they are only before a verdict of clean.
    pub classical_refusals: usize,
    /// A sign that more than one server answers there.
    pub difference: Option<Difference>,
    /// The real handshake in the best post-quantum group.
    pub confirmed: Option<Handshake>,
    /// The certificate, if a handshake got that far.
    pub certificate: Option<SeenCertificate>,
    /// The first question that got no answer.
    pub failure: Option<Failure>,
}

/// How a service stands against the policy. Of two, the greater is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Every connection was refused.
    NotListening,
    /// A group of the policy is accepted, and nothing that a quantum computer could break.
    Clean,
    /// A group of the policy is accepted, and so is the classical key exchange that it allows.
    ClassicalAllowed,
    /// Nothing wrong was found, but some question got no answer.
    Unknown,
    /// No post-quantum group of the policy is accepted.
    NoPolicyGroup,
    /// A post-quantum group outside the policy is accepted, where only the policy's may be.
    OutsidePolicy,
    /// A weak group that the policy does not name is accepted.
    Weak,
    /// Classical key exchange is accepted.
    Classical,
    /// The service has no TLS.
    NoTls,
}

impl Verdict {
    /// A fault that was found stands even if the list is not `complete`. A pass never does.
    pub(crate) fn of(accepted: &Accepted, complete: bool, policy: &Policy, only: bool) -> Self {
        let groups = || accepted.groups().map(|(group, _)| group);
        let outside = || groups().filter(|group| !group.is_in(policy));
        let classical = accepted.legacy_versions().next().is_some()
            || groups().any(|group| group.strength == Strength::Classical);
        let weak = outside().any(|group| group.strength == Strength::Weak);
        if classical && !policy.allows_classical() {
            Self::Classical
        } else if weak && !policy.allows_classical() {
            Self::Weak
        } else if only && outside().next().is_some() {
            Self::OutsidePolicy
        } else if !complete {
            Self::Unknown
        } else if !policy.post_quantum().iter().any(|group| accepted.has(group.code_point())) {
            Self::NoPolicyGroup
        } else if classical || weak {
            Self::ClassicalAllowed
        } else {
            Self::Clean
        }
    }

    /// Whether the service meets the policy.
    pub fn passes(self) -> bool {
        matches!(self, Self::Clean | Self::ClassicalAllowed)
    }

    /// A name that stays the same from release to release.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotListening => "not_listening",
            Self::Clean => "clean",
            Self::ClassicalAllowed => "classical_allowed",
            Self::Unknown => "unknown",
            Self::NoPolicyGroup => "no_policy_group",
            Self::OutsidePolicy => "outside_policy",
            Self::Weak => "weak",
            Self::Classical => "classical",
            Self::NoTls => "no_tls",
        }
    }

    /// What it means, in a few words.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::NotListening => "nothing listens there",
            Self::Clean => "only post-quantum key exchange is accepted",
            Self::ClassicalAllowed => {
                "post-quantum key exchange is accepted, but so is some that is NOT quantum-secure"
            }
            Self::Unknown => "the scan could not be completed",
            Self::NoPolicyGroup => "none of the policy's post-quantum groups is accepted",
            Self::OutsidePolicy => "groups outside the policy are accepted",
            Self::Weak => "a group with under 128 bits of quantum security is accepted",
            Self::Classical => "key exchange that a quantum computer could break is accepted",
            Self::NoTls => "the service offers no TLS at all",
        }
    }
}

impl Scan {
    /// The scan of a target that could not be tried.
    pub fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::of(Vec::new(), None, Vec::new()) }
    }

    pub(crate) fn of(
        addresses: Vec<AddressScan>,
        proxy: Option<String>,
        alpn_offers: Vec<Alpn>,
    ) -> Self {
        let verdict = addresses.iter().map(|it| it.verdict).max().unwrap_or(Verdict::Unknown);
        let counts =
            |it: &&AddressScan| it.verdict != Verdict::NotListening || it.verdict == verdict;
        let failure = addresses.iter().filter(counts).find_map(|it| it.failure.clone());
        let mut accepted = Accepted::default();
        addresses.iter().for_each(|it| accepted.merge(&it.accepted));
        Self { verdict, accepted, failure, addresses, proxy, alpn_offers }
    }

    /// The salted groups that are refused while their unsalted twins, given too, are accepted.
    pub fn unsalted_only(&self) -> Vec<(Group, Group)> {
        let accepts = |group: &Group| self.accepted.has(group.code_point());
        let refused = Group::ALL.iter().filter(|group| self.failure.is_none() && !accepts(group));
        refused
            .filter_map(|&salted| Some((salted, unsalted_twin(salted).filter(accepts)?)))
            .collect()
    }
}

impl AddressScan {
    /// Stands in for the addresses of a target that has none.
    pub fn unreached(failure: Option<Failure>) -> Self {
        Self {
            address: None,
            verdict: Verdict::Unknown,
            accepted: Accepted::default(),
            classical_refusals: 0,
            difference: None,
            confirmed: None,
            certificate: None,
            failure,
        }
    }
}

/// The unsalted group that oqs-provider up to 0.11 meant by a salted group's name.
pub(crate) fn unsalted_twin(salted: Group) -> Option<Group> {
    let name = salted.name().replace("frodo", "efrodo");
    Group::ALL.iter().copied().find(|group| group.name() == name && *group != salted)
}
