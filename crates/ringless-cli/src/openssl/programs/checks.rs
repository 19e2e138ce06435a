//! Checks for programs that need no lines of their own.

use std::path::Path;

use anyhow::{Result, ensure};
use ringless_tls::Policy;

use crate::openssl::lists;
use crate::openssl::program::Program;

pub(super) fn curl(curl: &Program, policy: &Policy) -> Result<()> {
    own_list(curl, &["--curves"], policy)
}

pub(super) fn openvpn(openvpn: &Program, policy: &Policy) -> Result<()> {
    own_list(openvpn, &["--tls-groups", "--ecdh-curve"], policy)
}

pub(super) fn node(node: &Program, _: &Policy) -> Result<()> {
    const OPTION: &str = "--openssl-config";
    let inherited = node.variable("NODE_OPTIONS").unwrap_or_default();
    ensure!(
        node.option(OPTION).is_none() && !inherited.to_string_lossy().contains(OPTION),
        "with {OPTION}, Node ignores OPENSSL_CONF. Remove the option, and name that file in the \
         variable"
    );
    Ok(())
}

pub(super) fn launcher(launcher: &Program, _: &Policy) -> Result<()> {
    // Anybody's own program may be called `service`.
    let is_the_systems =
        ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|it| launcher.path.starts_with(it));
    ensure!(
        !(is_the_systems || is_init_script(launcher)) || starts_apache_itself(launcher),
        "what {} starts gets another environment or root folder, and so not the configuration. Put \
         `ringless exec --` in the command that it starts, or name the output of \
         `ringless config openssl` in that command's OPENSSL_CONF",
        launcher.path.display()
    );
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
        ensure!(
            lists::names_an_allowed_group(&list, policy),
            "`{option} {list}` leaves no post-quantum group. Remove the option"
        );
    }
    Ok(())
}
