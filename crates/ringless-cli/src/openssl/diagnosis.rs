//! Why a handshake did not use one of our groups, and the fix.

use anyhow::Result;
use ringless_tls::Group;

use super::library::Library;
use super::probe::{self, Endpoint, Negotiated, TLS_1_3};
use super::settings::Settings;

const GENERATE: &str = "run the program with `ringless exec -- PROGRAM`, or save the output of \
                        `ringless config openssl` and name that file in OPENSSL_CONF";

/// A cause, and what to do about it.
struct Trap(String, String);

fn trap(cause: impl Into<String>, fix: impl Into<String>) -> Option<Trap> {
    Some(Trap(cause.into(), fix.into()))
}

pub(super) fn explain(
    library: &Library,
    settings: &Settings,
    outcome: &Result<Negotiated>,
) -> String {
    let symptom = match outcome {
        Ok(Negotiated { name, provider, .. }) => {
            format!("the handshake used {name}, from the provider `{provider}`")
        }
        Err(error) => format!("the handshake failed: {error:#}"),
    };
    let found = other_provider(library, outcome)
        .or_else(|| not_loaded(library, settings))
        .or_else(|| not_chosen(library, settings));
    match found {
        Some(Trap(cause, fix)) => format!("{symptom}\nCause: {cause}.\nFix: {fix}."),
        None => symptom,
    }
}

fn other_provider(library: &Library, outcome: &Result<Negotiated>) -> Option<Trap> {
    let Negotiated { provider, .. } =
        outcome.as_ref().ok().filter(|it| it.group().is_some() && !it.provider_is_ours)?;
    // From 3.5, oqs-provider is found first whatever is merely preferred.
    let query =
        if library.version.has_ml_kem() { "provider!=oqsprovider" } else { "?provider=ringless" };
    trap(
        format!("`{provider}` has groups of the same names, and OpenSSL takes those"),
        format!(
            "stop loading `{provider}`, or load ringless too and set \
             `default_properties = {query}` in the configuration's alg_section"
        ),
    )
}

fn not_loaded(library: &Library, settings: &Settings) -> Option<Trap> {
    let has_group = Endpoint::with_groups(library, Group::default().name()).is_ok();
    let Some(ours) = settings.providers().find(|provider| provider.is_ours()) else {
        return trap("the configuration does not load the provider", GENERATE)
            .filter(|_| !has_group);
    };
    let section = ours.section;
    let module = library.modules_directory().join(ours.module.unwrap_or("ringless.so"));
    if !ours.is_active {
        trap(
            "the provider is listed, but not activated",
            format!("add `activate = 1` to [{section}]"),
        )
    } else if !has_group && !module.is_file() && !module.with_added_extension("so").is_file() {
        trap(
            format!("there is no module {}, which OpenSSL ignores in silence", module.display()),
            format!("set `module` in [{section}] to the provider's absolute path"),
        )
    } else if !settings.providers().any(|provider| provider.is_active && !provider.is_ours()) {
        trap(
            "activating any provider stops OpenSSL from loading its default one",
            "list `default` among the providers too, with `activate = 1`",
        )
    } else if !has_group && Endpoint::new(library).is_ok() {
        trap(
            format!(
                "the module {} does not load, or `default_properties` hides it",
                module.display()
            ),
            format!(
                "check the settings in [{section}]; \
                 `openssl list -providers -provider MODULE` shows why a module does not load"
            ),
        )
    } else {
        None
    }
}

fn not_chosen(library: &Library, settings: &Settings) -> Option<Trap> {
    let endpoint = Endpoint::new(library).ok();
    if endpoint.as_ref().is_some_and(|endpoint| !endpoint.allows(TLS_1_3)) {
        return trap(
            "TLS 1.3 is turned off, and the groups exist only there",
            "remove the `MaxProtocol` or `Protocol` setting that excludes it",
        );
    }
    let list = settings.groups().unwrap_or_default();
    if !library.version.has_ml_kem() && (list.contains(['*', '/']) || list.contains("DEFAULT")) {
        return trap(
            format!("{} cannot read `*`, `/` or `DEFAULT` in Groups", library.version),
            "write the list for this version, as `ringless config openssl` does",
        );
    }
    let names: Vec<&str> =
        list.split([':', '/']).map(|name| name.trim_start_matches(['?', '*', ' '])).collect();
    let is_unknown = |name: &&&str| {
        !name.is_empty() && !name.starts_with('-') && Endpoint::with_groups(library, name).is_err()
    };
    if let Some(name) = endpoint.as_ref().and(names.iter().find(is_unknown)) {
        let nearest = ringless::names::nearest(name, Group::ALL.iter().map(Group::name))?;
        return trap(
            format!(
                "{} knows no group {name:?}, and one such name voids the list",
                library.version
            ),
            format!("correct it or remove it; the nearest of ours is {nearest}"),
        );
    }
    let (level, needed) = endpoint?.security_level();
    let ours: Vec<Group> = names.iter().filter_map(|name| name.parse().ok()).collect();
    match ours.iter().find(|group| group.security_bits() >= needed) {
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
        Some(group) if probe::offer(library, group.name()).is_ok() => trap(
            "another group comes first, and a server takes the share that a client has already sent",
            format!("put {group} first in `Groups`"),
        ),
        Some(_) => None,
    }
}
