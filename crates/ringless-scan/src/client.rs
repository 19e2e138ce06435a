//! The settings for a run, and the two things to do with a target.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ringless_tls::certificates::{Fault, Trust};
use ringless_tls::rustls::provider_for;
use ringless_tls::{Group, Policy, PostQuantumGroup, Selection};
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;

use crate::connect::{Proxy, Route};
use crate::failure::{Cause, Failure};
use crate::groups::older_meaning;
use crate::handshake::{Handshake, Session, Shares};
use crate::scan::{AddressScan, Scan, Verdict, older_meaning_note};
use crate::survey::{Accepted, Survey};
use crate::target::Target;
use crate::verifier::{Scrutiny, Verifier};

/// How to connect, and what to expect.
pub struct Client {
    /// What a handshake offers, and what a scan is judged by.
    pub policy: Policy,
    /// Whether a scan also fails for post-quantum groups that are outside the policy.
    pub only: bool,
    /// Whose certificates to believe.
    pub trust: Arc<Trust>,
    /// The certificate for a server that asks for one.
    pub identity: Option<Arc<CertifiedKey>>,
    /// The name to ask for and to verify, in place of the target's.
    pub server_name: Option<ServerName<'static>>,
    /// The proxy to connect through.
    pub proxy: Option<Proxy>,
    /// The limit for each connection, and for looking up a name.
    pub timeout: Duration,
}

/// A handshake that went on whatever the certificate, and that certificate's state.
struct Observed {
    handshake: Result<Handshake, Failure>,
    certificate: Option<Result<(), Fault>>,
}

impl Client {
    /// Makes one handshake under the policy, with the first of the target's addresses that answers.
    ///
    /// # Errors
    ///
    /// It does not complete, or the certificate is not valid.
    pub fn handshake(&self, target: &Target) -> Result<Handshake, Failure> {
        let route = Route::find(target, self.proxy.as_ref(), self.timeout)?;
        let verifier = Verifier::new(&self.trust, Scrutiny::Enforce, self.identity.as_ref());
        match self.connect(&route, &self.policy, &Shares::First, &verifier) {
            Err(failure) if failure.cause == Cause::Refused => {
                Err(self.explain_refusal(&route, failure))
            }
            Err(failure) if failure.cause == Cause::Closed => Err(failure.advise(
                "Some servers do so with no group in common: --scan lists what it accepts.",
            )),
            result => result,
        }
    }

    /// Finds what each of the target's addresses accepts, one connection at a time.
    pub fn scan(&self, target: &Target) -> Scan {
        let route = match Route::find(target, self.proxy.as_ref(), self.timeout) {
            Ok(route) => route,
            Err(failure) => return Scan::failed(failure),
        };
        let each = route.to_each_address();
        Scan::of(
            each.iter().map(|(address, route)| self.scan_address(*address, route)).collect(),
            route.proxy.map(Proxy::to_string),
        )
    }

    fn scan_address(&self, address: Option<SocketAddr>, route: &Route<'_>) -> AddressScan {
        let chain = self.identity.as_ref().map_or(&[][..], |identity| &identity.cert);
        let mut survey = Survey::new(route, self.name_for(route), chain);
        let mut failure = survey.run().err();
        let (answered, accepted) = (survey.questioner.has_answered(), survey.accepted);
        let (mut confirmed, mut certificate) = (None, None);
        if answered && failure.as_ref().is_none_or(|failure| failure.cause != Cause::Timeout) {
            // With no post-quantum group to confirm, the handshake is for the certificate alone.
            let best = self.best_group(&accepted);
            let policy = Policy::new(best.map(Selection::One));
            let policy = if best.is_some() { policy } else { policy.allow_classical() };
            let observed = self.observe(route, &policy);
            certificate = observed.certificate;
            match (best, observed.handshake) {
                (Some(_), Ok(handshake)) => confirmed = Some(handshake),
                (Some(best), Err(cause)) => {
                    let message = format!("the server chose {best}, but then {cause}");
                    failure.get_or_insert(Failure { message, ..cause });
                }
                (None, _) => {}
            }
        }
        let verdict = match failure.as_ref().map(|failure| failure.cause) {
            Some(Cause::NotListening) if !answered => Verdict::NotListening,
            Some(Cause::NoTls) if !answered => Verdict::NoTls,
            cause => Verdict::of(&accepted, cause.is_none(), &self.policy, self.only),
        };
        AddressScan { address, verdict, accepted, confirmed, certificate, failure }
    }

    /// The policy's first group that is accepted, or else any that we can complete.
    fn best_group(&self, accepted: &Accepted) -> Option<PostQuantumGroup> {
        let usual = Policy::default();
        let preferred = self.policy.post_quantum().iter().chain(usual.post_quantum()).copied();
        let others = Group::ALL.iter().copied().map(PostQuantumGroup::Ours);
        preferred.chain(others).find(|group| accepted.has(group.code_point()))
    }

    fn observe(&self, route: &Route<'_>, policy: &Policy) -> Observed {
        let observed = self.observe_with(route, policy, Scrutiny::Observe);
        match &observed.handshake {
            // A server refuses in the same way if we cannot check its kind of key.
            Err(failure) if failure.cause == Cause::Refused => {
                self.observe_with(route, policy, Scrutiny::ObserveAnyKey)
            }
            _ => observed,
        }
    }

    fn observe_with(&self, route: &Route<'_>, policy: &Policy, scrutiny: Scrutiny) -> Observed {
        // Our key signs nothing for a server that may not be who it says.
        let verifier = Verifier::new(&self.trust, scrutiny, None);
        let handshake = self.connect(route, policy, &Shares::OnRequest, &verifier);
        Observed { handshake, certificate: verifier.certificate() }
    }

    fn connect(
        &self,
        route: &Route<'_>,
        policy: &Policy,
        shares: &'static Shares,
        verifier: &Arc<Verifier>,
    ) -> Result<Handshake, Failure> {
        let name = self.name_for(route);
        Session::start(route.open()?, name, provider_for(policy), shares, verifier)?.close()
    }

    /// Looks for the two causes of a refusal that the alert does not tell from a lack of groups.
    fn explain_refusal(&self, route: &Route<'_>, mut refusal: Failure) -> Failure {
        let observed = self.observe_with(route, &self.policy, Scrutiny::ObserveAnyKey);
        if let Some(Err(fault @ Fault::UnsupportedKey(_))) = &observed.certificate {
            return fault.into();
        }
        if observed.handshake.is_ok() {
            // Only the size of the hello differed, of which the advice already speaks.
            refusal.message =
                "the server refused a hello with a key share, but not one without".into();
            return refusal;
        }
        let pairs: Vec<(Group, Group)> = (self.policy.groups())
            .filter_map(|salted| Some((salted, older_meaning(salted)?)))
            .filter(|(_, unsalted)| self.policy.groups().all(|offered| offered != *unsalted))
            .collect();
        let unsalted: Vec<u16> = pairs.iter().map(|(_, group)| group.code_point()).collect();
        let mut survey = Survey::new(route, self.name_for(route), &[]);
        _ = survey.tls13(&unsalted); // This is only for a hint.
        let served = pairs.into_iter().filter(|(_, group)| survey.accepted.has(group.code_point()));
        refusal.advice.extend(served.map(older_meaning_note));
        let classical = ", or --allow-classical to connect without quantum security";
        let classical = if self.policy.allows_classical() { "" } else { classical };
        refusal
            .advise(format!("Try --scan to list what it accepts{classical}."))
            .advise("On your own server, `ringless config` turns the groups on.")
    }

    fn name_for<'a>(&'a self, route: &Route<'a>) -> &'a ServerName<'static> {
        self.server_name.as_ref().unwrap_or(&route.target.host)
    }
}
