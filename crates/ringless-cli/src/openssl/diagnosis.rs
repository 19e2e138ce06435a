//! Why a configuration does not hold to its policy, and the fix.

use anyhow::{Error, Result, anyhow};
use ringless_tls::Group;

use super::library::Library;
use super::probe::{Negotiated, Probe};
use super::settings::{EVERY_PROGRAM, Provider, Settings};

const GENERATE: &str = "run the program with `ringless exec -- PROGRAM`, or save the output of \
                        `ringless config openssl` and name that file in OPENSSL_CONF";

/// A cause, and what to do about it.
struct Trap(String, String);

fn trap(cause: impl Into<String>, fix: impl Into<String>) -> Option<Trap> {
    Some(Trap(cause.into(), fix.into()))
}

fn explain(symptom: Error, found: Option<Trap>) -> Error {
    match found {
        Some(Trap(cause, fix)) => anyhow!("{symptom:#}\nCause: {cause}.\nFix: {fix}."),
        None => symptom,
    }
}

pub(super) struct Diagnosis<'a> {
    pub(super) library: &'a Library,
    pub(super) settings: Settings,
    /// Leads to the part of the settings that the program reads.
    pub(super) key: &'a str,
}

impl Diagnosis<'_> {
    pub(super) fn not_started(&self, symptom: Error) -> Error {
        let found = self.ours().and_then(|ours| self.not_activated(&ours));
        let is_module = symptom.to_string().contains("could not load the shared library");
        explain(symptom, found.or_else(|| self.broken_module().filter(|_| is_module)))
    }

    pub(super) fn wrong_outcome(&self, probe: &Probe<'_>, outcome: &Result<Negotiated>) -> Error {
        let symptom = match outcome {
            Ok(Negotiated { name, provider, .. }) => {
                anyhow!("the handshake used {name}, from the provider `{provider}`")
            }
            Err(error) => anyhow!("the handshake failed: {error:#}"),
        };
        let found = outcome.as_ref().ok().and_then(|negotiated| self.wrong_group(negotiated));
        explain(
            symptom,
            found.or_else(|| self.not_loaded(probe)).or_else(|| self.not_chosen(probe)),
        )
    }

    pub(super) fn not_enforced(&self, symptom: Error) -> Error {
        let setting = self.ours().and_then(|ours| self.settings.get(ours.section, "allow_groups"));
        let first =
            self.settings.providers(self.key).filter(|it| it.is_active).min_by_key(|it| it.name);
        let is_last = self.settings.providers(self.key).last().is_some_and(|it| it.is_ours());
        let found = match setting {
            None | Some("any") => trap(
                "the configuration only sets defaults, which programs override",
                format!(
                    "{GENERATE}. If classical peers are meant to connect, add --allow-classical"
                ),
            ),
            Some(_) if is_last || first.is_some_and(|first| !first.is_ours()) => trap(
                "the provider can withdraw groups only if its name sorts first, and it is not \
                 loaded last",
                "list it first, with `identity` set to its module's absolute path",
            ),
            Some(_) => trap(
                "`allow_groups` allows more than this policy, or another provider has groups that \
                 ringless cannot withdraw",
                "give the same --group options as the configuration was made with, or stop \
                 loading that provider",
            ),
        };
        explain(symptom, found)
    }

    fn ours(&self) -> Option<Provider<'_>> {
        self.settings.providers(self.key).find(Provider::is_ours)
    }

    fn wrong_group(&self, negotiated: &Negotiated) -> Option<Trap> {
        let (group, provider) = (negotiated.group()?, &negotiated.provider);
        if negotiated.provider_is_ours {
            return trap(
                "that group is outside the policy",
                format!("if it is the one that you want, add --group {group}"),
            );
        }
        // From 3.5, oqs-provider is found first whatever is merely preferred.
        let query = match self.library.version.has_ml_kem() {
            true => "provider!=oqsprovider",
            false => "?provider=ringless",
        };
        trap(
            format!("`{provider}` has groups of the same names, and OpenSSL takes those"),
            format!(
                "stop loading `{provider}`, or load ringless too and set \
                 `default_properties = {query}` in the configuration's alg_section"
            ),
        )
    }

    fn not_loaded(&self, probe: &Probe<'_>) -> Option<Trap> {
        if probe.knows(Group::default().name()) {
            return None;
        }
        match self.ours() {
            Some(ours) => self.not_activated(&ours).or_else(|| self.broken_module()),
            None if self.settings.providers(EVERY_PROGRAM).any(|it| it.is_ours()) => trap(
                format!("this program reads `{}`, which does not load the provider", self.key),
                GENERATE,
            ),
            None => trap("the configuration does not load the provider", GENERATE),
        }
    }

    fn not_activated(&self, ours: &Provider<'_>) -> Option<Trap> {
        let section = ours.section;
        let module = self.library.modules_directory().join(ours.module.unwrap_or("ringless.so"));
        if !ours.is_active {
            trap(
                "the provider is listed, but not activated",
                format!("add `activate = 1` to [{section}]"),
            )
        } else if !module.is_file() && !module.with_added_extension("so").is_file() {
            trap(
                format!("there is no module {}", module.display()),
                format!("set `module` in [{section}] to the provider's absolute path"),
            )
        } else if !self.settings.providers(self.key).any(|it| it.is_active && !it.is_ours()) {
            trap(
                "activating any provider stops OpenSSL from loading its default one",
                "list `default` among the providers too, with `activate = 1`",
            )
        } else {
            None
        }
    }

    fn broken_module(&self) -> Option<Trap> {
        let Provider { module, section, .. } = self.ours()?;
        trap(
            format!(
                "the module {} does not load, or `default_properties` hides it",
                module.unwrap_or("ringless.so")
            ),
            format!(
                "check the settings in [{section}]; \
                 `openssl list -providers -provider MODULE` shows why a module does not load"
            ),
        )
    }

    fn not_chosen(&self, probe: &Probe<'_>) -> Option<Trap> {
        let version = self.library.version;
        if !probe.allows_tls_1_3() {
            return trap(
                "TLS 1.3 is turned off, and the groups exist only there",
                "remove the `MaxProtocol` or `Protocol` setting that excludes it",
            );
        }
        let list = self.settings.groups(self.key).unwrap_or_default();
        if !version.has_ml_kem() && (list.contains(['*', '/']) || list.contains("DEFAULT")) {
            return trap(
                format!("{version} cannot read `*`, `/` or `DEFAULT` in Groups"),
                "write the list for this version, as `ringless config openssl` does",
            );
        }
        let names: Vec<&str> =
            list.split([':', '/']).map(|name| name.trim_start_matches(['?', '*', ' '])).collect();
        let is_unknown =
            |name: &&&str| !name.is_empty() && !name.starts_with('-') && !probe.knows(name);
        if let Some(name) = names.iter().find(is_unknown) {
            let nearest =
                ringless::names::suggestion(name, Group::recommended().map(|it| it.name()));
            let hint =
                nearest.map(|it| format!("; the nearest of ours is {it}")).unwrap_or_default();
            return trap(
                format!("{version} knows no group {name:?}, and one such name voids the list"),
                format!("correct it or remove it{hint}"),
            );
        }
        let (level, needed) = probe.security_level();
        let ours: Vec<Group> = names.iter().filter_map(|name| name.parse().ok()).collect();
        match ours.iter().find(|group| group.security_bits() >= needed) {
            None if list.contains("X25519MLKEM768") && ours.is_empty() => trap(
                "the list has X25519MLKEM768, and none of our groups",
                "if that is what you want, add --group X25519MLKEM768",
            ),
            None if ours.is_empty() => trap(
                "the provider is loaded, but that adds nothing to the list of groups",
                format!("set `Groups` in the system_default section; or {GENERATE}"),
            ),
            None => trap(
                format!(
                    "security level {level} needs {needed} bits, and none of our groups listed has them"
                ),
                "choose a stronger group; `ringless list` shows them",
            ),
            Some(group) if probe.offer(group.name()).is_ok() => trap(
                "another group comes first, and a server takes the share that a client has already sent",
                format!("put {group} first in `Groups`"),
            ),
            Some(_) => None,
        }
    }
}
