//! A policy's lists of groups, for each version of OpenSSL and for the provider.

use anyhow::{Result, ensure};
use ringless_tls::openssl::{CLASSICAL_CURVES, plain_names, tiers};
use ringless_tls::{Policy, PostQuantumGroup};

use super::library::Version;

/// The provider's setting `allow_groups`.
pub(super) fn allowed(policy: &Policy) -> String {
    match policy.allows_classical() {
        true => "any".into(),
        false => names(policy.post_quantum()).join(":"),
    }
}

/// The list for a program on this version.
pub(super) fn groups(policy: &Policy, version: Version) -> Result<String> {
    if version.has_ml_kem() {
        return Ok(tiers(policy));
    }
    let list = plain_names(policy);
    ensure!(
        policy.groups().next().is_some(),
        "{version} has no X25519MLKEM768, which came with 3.5; add --group frodo"
    );
    ensure!(
        list.len() <= 44 || version.takes_long_lists(),
        "{version} corrupts its memory on a list of more than 44 groups; name fewer"
    );
    Ok(list.join(":"))
}

/// The list for 3.5, written so that 3.3 and 3.4 read it too: from 3.4, a configuration with a list
/// that cannot be read stops TLS.
///
/// Those versions take whatever holds `*` or `/` for one unknown name, which `?` makes them skip.
/// So the names that are lost in that way stand again, and 3.5 ignores the repeats.
pub(super) fn groups_from_3_3(policy: &Policy) -> String {
    let plain = plain_names(policy);
    let mut list = Vec::new();
    for element in tiers(policy).split(':') {
        if !element.contains(['*', '/']) {
            list.push(element.to_owned());
            continue;
        }
        list.push(format!("?{element}"));
        let hidden = element.split('/').map(|name| name.trim_start_matches('*'));
        list.extend(hidden.filter(|name| plain.contains(name)).map(String::from));
    }
    if policy.allows_classical() {
        list.push(CLASSICAL_CURVES.into());
    }
    list.join(":")
}

/// Whether a program's own list, or a text that holds one, leaves it a group to use.
pub(super) fn names_an_allowed_group(text: &str, policy: &Policy) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_named = |name: &&str| lower.contains(&name.to_ascii_lowercase());
    names(policy.post_quantum()).iter().any(is_named)
        || policy.allows_ml_kem() && text.contains("DEFAULT")
}

/// The comment that heads a generated file.
pub(super) fn comment(policy: &Policy, version: Version) -> String {
    let mut text = format!("# Written by ringless for {version}.\n");
    text += match policy.allows_classical() {
        false => "# Post-quantum only: TLS 1.3, and no classical group. Browsers may be refused.\n",
        true => {
            "# Classical allowed: peers may use TLS 1.2 or a curve, which is not quantum-secure.\n"
        }
    };
    for group in policy.groups() {
        let security = group.algorithm().security().filter(|_| group.algorithm().is_one_time());
        if let Some(bits) = security.map(|found| found.quantum_bits).filter(|&bits| bits < 128) {
            text += &format!("# Warning: {group} has only {bits} bits of quantum security.\n");
        }
    }
    text
}

fn names(groups: &[PostQuantumGroup]) -> Vec<&'static str> {
    groups.iter().map(PostQuantumGroup::name).collect()
}
