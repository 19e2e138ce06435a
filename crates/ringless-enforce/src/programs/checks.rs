//! Checks for programs that need no lines of their own.

use std::path::Path;

use ringless_tls::Policy;
use ringless_tls::openssl::names_an_allowed_group;

use crate::error::{Error, Result, Setting, require};
use crate::program::Program;

pub(super) fn curl(curl: &Program, policy: &Policy) -> Result<()> {
    own_list(curl, &["--curves"], policy)
}

pub(super) fn openvpn(openvpn: &Program, policy: &Policy) -> Result<()> {
    own_list(openvpn, &["--tls-groups", "--ecdh-curve"], policy)
}

pub(super) fn openssl(openssl: &Program, policy: &Policy) -> Result<()> {
    const SPEAK_TLS: [&str; 5] = ["s_client", "s_server", "s_time", "cmp", "ocsp"];
    let words = openssl.words();
    if !words.first().is_some_and(|command| SPEAK_TLS.contains(&&**command)) {
        return Ok(());
    }
    // An option takes one dash or two, and its value follows `=` or is the next word.
    for (at, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let query = match word.trim_start_matches('-').strip_prefix("propquery") {
            Some("") => words.get(at + 1).map(|next| &**next),
            rest => rest.and_then(|rest| rest.strip_prefix('=')),
        };
        property_query("-propquery", query.unwrap_or_default(), policy)?;
    }
    Ok(())
}

/// A query that the provider's algorithms do not match hides them from libssl, and with them the
/// withdrawal of the classical groups: see property(7).
pub(super) fn property_query(setting: &str, query: &str, policy: &Policy) -> Result<()> {
    let matches_ours = |clause: &str| {
        let clause = clause.replace([' ', '\t', '"', '\''], "").to_ascii_lowercase();
        match clause.strip_prefix("provider!=") {
            Some(excluded) => excluded != "ringless" && !excluded.contains('$'),
            None => ["", "provider=ringless"].contains(&&*clause) || clause.starts_with(['?', '-']),
        }
    };
    let is_harmless = policy.allows_classical() || query.split(',').all(matches_ours);
    require!(is_harmless, Setting::PropertyQuery(format!("{setting} {query}")));
    Ok(())
}

/// git has no TLS of its own. If this helper is not installed, it has none at all.
pub(super) fn git_remote_https(git: &Program) -> Result<Option<Program>> {
    let folder = match git.option("--exec-path") {
        Some(folder) => folder,
        None => git.ask(&git.path, ["--exec-path"])?,
    };
    Ok(git.starts(Path::new(&folder).join("git-remote-https").as_ref(), &[]).ok())
}

pub(super) fn node(node: &Program, _: &Policy) -> Result<()> {
    const OPTION: &str = "--openssl-config";
    let inherited = node.variable("NODE_OPTIONS").unwrap_or_default();
    let has_own = node.option(OPTION).is_some() || inherited.to_string_lossy().contains(OPTION);
    require!(!has_own, Setting::NodeConfiguration);
    Ok(())
}

pub(super) fn launcher(launcher: &Program, _: &Policy) -> Result<()> {
    // Anybody's own program may be called `service`.
    let is_the_systems =
        ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|it| launcher.path.starts_with(it));
    let hands_over =
        (is_the_systems || is_init_script(launcher)) && !starts_apache_itself(launcher);
    require!(!hands_over, Error::Launcher(launcher.path.clone()));
    Ok(())
}

pub(super) fn is_init_script(program: &Program) -> bool {
    program.path.parent().is_some_and(|folder| folder.ends_with("init.d"))
}

/// Debian's `apachectl` hands a start over to systemd, unless systemd is what runs it.
fn starts_apache_itself(launcher: &Program) -> bool {
    let hands_over = launcher.has_argument(&["start"])
        && Path::new("/run/systemd/system").is_dir()
        && launcher.variable("APACHE_STARTED_BY_SYSTEMD").is_none();
    ["apachectl", "apache2ctl"].contains(&&*launcher.name()) && !hands_over
}

/// The handshakes would fail anyway, but libssl would say only "no suitable groups".
fn own_list(program: &Program, options: &[&str], policy: &Policy) -> Result<()> {
    for option in options {
        let Some(list) = program.option(option) else { continue };
        let is_usable = names_an_allowed_group(&list, policy);
        require!(is_usable, Setting::OwnGroups(format!("{option} {list}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_query_must_leave_the_provider_in_sight() {
        let passes = |query| property_query("", query, &Policy::default()).is_ok();
        let harmless = ["", "?provider=default", "-fips, ?a=b", "provider != oqsprovider"];
        assert!(harmless.into_iter().all(passes));
        let hiding = ["provider=default", "?a=b,fips=yes", "provider!='RINGLESS'", "fips", "${Q}"];
        assert!(!hiding.into_iter().any(passes));
    }
}
