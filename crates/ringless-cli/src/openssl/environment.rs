//! The variables that close the ways around OpenSSL: GnuTLS, and libpq's fallback to plaintext.

use std::env;
use std::ffi::{OsStr, OsString};

use anyhow::Result;
use ringless_tls::Policy;

use super::lists;
use super::store::Store;

pub(super) const OPENSSL_CONF: &str = "OPENSSL_CONF";
pub(super) const GNUTLS_FILE: &str = "GNUTLS_SYSTEM_PRIORITY_FILE";
pub(super) const LIBPQ_MODE: &str = "PGSSLMODE";
/// The provider's policy wherever it is loaded with no settings.
pub(super) const ALLOW_GROUPS: &str = "RINGLESS_ALLOW_GROUPS";

const GNUTLS_OFF: &str = "\
# Written by ringless. GnuTLS cannot load the provider, so its TLS is switched off.
[overrides]
disabled-version = ssl3.0
disabled-version = tls1.0
disabled-version = tls1.1
disabled-version = tls1.2
disabled-version = tls1.3
disabled-version = dtls0.9
disabled-version = dtls1.0
disabled-version = dtls1.2
";

/// Variables to set, or with no value to remove. Of two for one name, the later holds.
pub(super) type Changes = Vec<(OsString, Option<OsString>)>;

pub(super) fn changes(policy: &Policy, store: &Store) -> Result<Changes> {
    if policy.allows_classical() {
        let undone = [GNUTLS_FILE, LIBPQ_MODE].into_iter().flat_map(undo);
        return Ok(undone.chain([(ALLOW_GROUPS.into(), None)]).collect());
    }
    let mut changes = vec![(ALLOW_GROUPS.into(), Some(lists::allowed(policy).into()))];
    let gnutls_off = store.keep_public("gnutls", GNUTLS_OFF.as_bytes())?;
    changes.extend(replace(GNUTLS_FILE, gnutls_off.as_os_str()));
    if libpq_takes_plaintext(env::var_os(LIBPQ_MODE)) {
        // From 16 this makes the default `verify-full`, which must not be lowered.
        let verifies = env::var_os("PGSSLROOTCERT").is_some_and(|roots| roots == "system");
        let mode = if verifies { "verify-full" } else { "require" };
        changes.extend(replace(LIBPQ_MODE, mode.as_ref()));
    }
    Ok(changes)
}

/// By default, libpq tries again without TLS when a handshake fails.
pub(super) fn libpq_takes_plaintext(mode: Option<OsString>) -> bool {
    mode.is_none_or(|mode| ["", "disable", "allow", "prefer"].iter().any(|weak| mode == *weak))
}

/// Sets a variable, and records how, so that an inner `exec --allow-classical` can undo it.
fn replace(name: &str, value: &OsStr) -> Changes {
    let (present, [before, after]) = (env::var_os(name), records(name));
    if present.as_deref() == Some(value) {
        return Vec::new();
    }
    vec![(name.into(), Some(value.into())), (before, present), (after, Some(value.into()))]
}

/// Leaves alone a variable that somebody has changed since.
fn undo(name: &str) -> Changes {
    let [before, after] = records(name);
    if env::var_os(&after).is_none_or(|ours| env::var_os(name) != Some(ours)) {
        return Vec::new();
    }
    vec![(name.into(), env::var_os(&before)), (before, None), (after, None)]
}

fn records(name: &str) -> [OsString; 2] {
    ["BEFORE", "AFTER"].map(|when| format!("RINGLESS_{when}_{name}").into())
}
