//! Why a configuration does not hold to its policy.

use ringless_tls::openssl::provider::{ALLOW_GROUPS, ANY_GROUP};
use ringless_tls::ringless::names;
use ringless_tls::{Group, PostQuantumGroup, openssl};

use crate::error::{Error, OpenSslError, Symptom, Trap};
use crate::library::Library;
use crate::probe::{Negotiated, Probe};
use crate::settings::{EVERY_PROGRAM, Provider, Settings};

/// The module that OpenSSL looks for if the configuration names none.
const DEFAULT_MODULE: &str = "ringless.so";

pub(crate) struct Diagnosis<'a> {
    pub(crate) library: &'a Library,
    pub(crate) settings: Settings,
    /// Leads to the part of the settings that the program reads.
    pub(crate) key: &'a str,
}

impl Diagnosis<'_> {
    pub(crate) fn not_started(&self, cause: OpenSslError) -> Error {
        let trap = self.ours().and_then(|ours| self.not_activated(&ours));
        let trap = trap.or_else(|| self.broken_module().filter(|_| cause.is_about_a_module()));
        Error::Unproved(Symptom::NotStarted(cause), trap)
    }

    pub(crate) fn wrong_outcome(
        &self,
        probe: &Probe<'_>,
        outcome: Result<Negotiated, OpenSslError>,
    ) -> Error {
        let trap = outcome.as_ref().ok().and_then(|negotiated| self.wrong_group(negotiated));
        let trap = trap.or_else(|| self.not_loaded(probe)).or_else(|| self.not_chosen(probe));
        let symptom = match outcome {
            Ok(Negotiated { name, provider, .. }) => Symptom::WrongGroup { group: name, provider },
            Err(cause) => Symptom::Failed(cause),
        };
        Error::Unproved(symptom, trap)
    }

    pub(crate) fn not_enforced(&self, accepted: Vec<String>) -> Error {
        let setting = self.ours().and_then(|ours| self.settings.get(ours.section, ALLOW_GROUPS));
        let first =
            self.settings.providers(self.key).filter(|it| it.is_active).min_by_key(|it| it.name);
        let is_last = self.settings.providers(self.key).last().is_some_and(|it| it.is_ours());
        let trap = match setting {
            None | Some(ANY_GROUP) => Trap::OnlyDefaults,
            Some(_) if is_last || first.is_some_and(|first| !first.is_ours()) => Trap::WrongOrder,
            Some(_) => Trap::WiderPolicy,
        };
        Error::Unproved(Symptom::StillAccepted(accepted), Some(trap))
    }

    fn ours(&self) -> Option<Provider<'_>> {
        self.settings.providers(self.key).find(Provider::is_ours)
    }

    fn wrong_group(&self, negotiated: &Negotiated) -> Option<Trap> {
        let group = negotiated.group()?;
        if negotiated.provider_is_ours {
            return Some(Trap::OutsidePolicy(group.name()));
        }
        // From 3.5, oqs-provider is found first whatever is merely preferred.
        let query = match self.library.version.has_ml_kem() {
            true => "provider!=oqsprovider",
            false => "?provider=ringless",
        };
        Some(Trap::OtherProvider { provider: negotiated.provider.clone(), query })
    }

    fn not_loaded(&self, probe: &Probe<'_>) -> Option<Trap> {
        if probe.knows(Group::default().name()) {
            return None;
        }
        match self.ours() {
            Some(ours) => self.not_activated(&ours).or_else(|| self.broken_module()),
            None if self.settings.providers(EVERY_PROGRAM).any(|it| it.is_ours()) => {
                Some(Trap::NotLoadedFor(self.key.into()))
            }
            None => Some(Trap::NotLoaded),
        }
    }

    fn not_activated(&self, ours: &Provider<'_>) -> Option<Trap> {
        let section = ours.section.into();
        let module = self.library.modules_directory().join(ours.module.unwrap_or(DEFAULT_MODULE));
        if !ours.is_active {
            Some(Trap::NotActivated(section))
        } else if !module.is_file() && !module.with_added_extension("so").is_file() {
            Some(Trap::NoModule { module, section })
        } else if !self.settings.providers(self.key).any(|it| it.is_active && !it.is_ours()) {
            Some(Trap::NoDefaultProvider)
        } else {
            None
        }
    }

    fn broken_module(&self) -> Option<Trap> {
        let Provider { module, section, .. } = self.ours()?;
        let module = module.unwrap_or(DEFAULT_MODULE).into();
        Some(Trap::BrokenModule { module, section: section.into() })
    }

    fn not_chosen(&self, probe: &Probe<'_>) -> Option<Trap> {
        let version = self.library.version;
        if !probe.allows_tls_1_3() {
            return Some(Trap::NoTls13);
        }
        let list = self.settings.groups(self.key).unwrap_or_default();
        if !version.can_read(list) {
            return Some(Trap::NewerSyntax(version));
        }
        if let Some(name) = openssl::names_in(list).find(|name| !probe.knows(name)) {
            let nearest = names::suggestion(name, Group::recommended().map(|it| it.name()));
            return Some(Trap::UnknownGroup { version, name: name.into(), nearest });
        }
        let ours: Vec<Group> = openssl::names_in(list).flat_map(str::parse).collect();
        if ours.is_empty() {
            let ml_kem = PostQuantumGroup::ML_KEM.map(|group| group.name());
            let listed = ml_kem.into_iter().find(|name| list.contains(name));
            return Some(listed.map_or(Trap::NoGroups, Trap::OnlyMlKem));
        }
        let (level, bits) = probe.security_level();
        match ours.into_iter().find(|group| group.security_bits() >= bits) {
            None => Some(Trap::SecurityLevel { level, bits }),
            Some(group) => {
                probe.offer(group.name()).is_ok().then_some(Trap::NotFirst(group.name()))
            }
        }
    }
}
