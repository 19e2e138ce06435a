//! Shows by real handshakes that a configuration holds to a policy: that one of its groups is used,
//! and that a program which insists on anything else fails.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use ringless_tls::{Policy, PostQuantumGroup};

use super::diagnosis::Diagnosis;
use super::library::Library;
use super::probe::{Negotiated, Offered, Probe};
use super::settings::Settings;

pub(super) const ML_KEM: &str = PostQuantumGroup::X25519MlKem768.name();

/// A configuration under which a handshake has used a group of the policy.
pub(super) struct Proof<'a> {
    pub(super) probe: Probe<'a>,
    pub(super) negotiated: Negotiated,
    policy: &'a Policy,
    diagnosis: Diagnosis<'a>,
}

/// What a program gets if it overrides the configuration.
pub(super) struct Overrides {
    /// Those of the library's groups outside the policy's post-quantum ones that it can use.
    pub(super) groups: Vec<Offered>,
    pub(super) tls_1_2: bool,
}

impl<'a> Proof<'a> {
    /// `key` leads to the part of the file that the program reads.
    pub(super) fn start(
        library: &'a Library,
        file: Option<&Path>,
        key: &'a str,
        policy: &'a Policy,
    ) -> Result<Self> {
        let settings = file.map(|file| Settings::read(library, file)).transpose()?;
        let diagnosis = Diagnosis { library, settings: settings.unwrap_or_default(), key };
        let probe =
            Probe::start(library, file, key).map_err(|error| diagnosis.not_started(error))?;
        let negotiated = match probe.handshake() {
            Ok(negotiated) if is_expected(&negotiated, policy) => negotiated,
            outcome => return Err(diagnosis.wrong_outcome(&probe, &outcome)),
        };
        Ok(Self { probe, negotiated, policy, diagnosis })
    }

    /// Tries, as a program would that sets its own list or protocol, all that the library has.
    pub(super) fn try_overrides(&self) -> Result<Overrides> {
        // A failure below means something only if the same steps can succeed.
        if let Err(error) = self.probe.insist_on(&self.negotiated.name) {
            bail!(
                "cannot test the refusals, as a list of {} fails too: {error}",
                self.negotiated.name
            );
        }
        let is_allowed = |offered: &Offered| {
            self.policy
                .post_quantum()
                .iter()
                .any(|it| it.name().eq_ignore_ascii_case(&offered.name))
        };
        let mut groups = self.probe.offered_groups()?;
        groups.retain(|group| !is_allowed(group) && self.probe.insist_on(&group.name).is_ok());
        let tls_1_2 = match self.probe.insist_on_tls_1_2() {
            Ok(_) => true,
            Err(error) if error.to_string().contains("TLS1-PRF is switched off") => false,
            Err(error) => bail!(
                "cannot show that TLS 1.2 is refused, as it fails for another reason: {error}"
            ),
        };
        Ok(Overrides { groups, tls_1_2 })
    }

    /// Fails if the policy is strict, and a program can get round it.
    pub(super) fn check(&self, overrides: &Overrides) -> Result<()> {
        let mut accepted: Vec<&str> = overrides.groups.iter().map(|group| &*group.name).collect();
        if overrides.tls_1_2 {
            accepted.insert(0, "TLS 1.2 with RSA");
        }
        if accepted.is_empty() || self.policy.allows_classical() {
            return Ok(());
        }
        let (shown, rest) = accepted.split_at(accepted.len().min(4));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let symptom = anyhow!("a program that asks for it still gets {}{more}", shown.join(", "));
        Err(self.diagnosis.not_enforced(symptom))
    }
}

/// Stock OpenSSL 3.5 uses X25519MLKEM768 unasked, so that counts only where the policy puts it
/// first.
fn is_expected(negotiated: &Negotiated, policy: &Policy) -> bool {
    match negotiated.group() {
        Some(group) => negotiated.provider_is_ours && policy.groups().any(|it| it == group),
        None => negotiated.name == ML_KEM && policy.post_quantum()[0].name() == ML_KEM,
    }
}
