//! nginx.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ringless_tls::Policy;

use super::server::{Server, Tls};
use crate::files;
use crate::openssl::environment::{ALLOW_GROUPS, OPENSSL_CONF};
use crate::openssl::program::Program;
use crate::openssl::quote;
use crate::openssl::site::{PAGE, Site};

pub(super) const SERVER: Server =
    Server { target: "nginx", site_file: Some("nginx.conf"), quote: quote::nginx, write };

/// In a binary upgrade, the new master process gets only the variables that `env` names.
const KEEP_VARIABLE: &str = "env OPENSSL_CONF;";

/// The new master gets the same arguments, so one with the directive serves any configuration.
pub(super) fn adjust(nginx: &mut Program) {
    // Only the last `-g` counts.
    let theirs = nginx.option("-g").unwrap_or_default();
    nginx.arguments.extend(["-g".into(), format!("{KEEP_VARIABLE} {theirs}").trim_end().into()]);
}

pub(super) fn check(nginx: &Program, _: &Policy) -> Result<()> {
    // Under `exec`, it will be adjusted. With a system-wide setting, there is no variable to lose.
    if env::var_os(ALLOW_GROUPS).is_some() || nginx.variable(OPENSSL_CONF).is_none() {
        return Ok(());
    }
    ensure!(
        keeps_variable(nginx)?,
        "nginx would lose OPENSSL_CONF in a binary upgrade, as when its package is updated. Add \
         `{KEEP_VARIABLE}` at the top of {}, or start it with `ringless exec`",
        main_file(nginx).display()
    );
    Ok(())
}

pub(super) fn risk_in_script(nginx: &Program) -> Option<&'static str> {
    let is_server = !nginx.has_argument(&["-s", "-t", "-T", "-v", "-V", "-h"]);
    (is_server && !keeps_variable(nginx).unwrap_or(false))
        .then_some("would go classical in a binary upgrade, as when its package is updated")
}

fn main_file(nginx: &Program) -> PathBuf {
    let named = nginx.option("-c").unwrap_or("/etc/nginx/nginx.conf".into());
    nginx.folder.join(nginx.option("-p").unwrap_or_default()).join(named)
}

fn keeps_variable(nginx: &Program) -> Result<bool> {
    let is_ours = |directive: &str| {
        let words = directive.split(['=', ' ', '\t']).filter(|it| !it.is_empty());
        words.take(2).eq(["env", OPENSSL_CONF])
    };
    let keeps = |text: &str| {
        let code = text.lines().filter_map(|line| line.split('#').next());
        code.flat_map(|line| line.split(';')).any(is_ours)
    };
    Ok(nginx.option("-g").is_some_and(|it| keeps(&it))
        || keeps(&files::read_text(&main_file(nginx))?))
}

fn write(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    let (start, lines) = (tls.how_to_start(), http_lines(tls)?);
    let Some(site) = site else {
        return Ok(format!(
            "{start}# Without `exec`, also put `{KEEP_VARIABLE}` at the top of nginx.conf.\n\
             # For the http block: a socket takes its groups from its default server alone.\n\
             {lines}# To use it: access_log /var/log/nginx/access.log ringless;\n"
        ));
    };
    site.check_no_backend()?;
    let path = |name| tls.quote(&site.path(name));
    let (pid, log) = (path("nginx.pid")?, path("access.log")?);
    let (root, temp) = (path("html")?, path("temp")?);
    let (lines, listen) = (lines.trim_end().replace('\n', "\n    "), site.listen);
    Ok(format!(
        r#"{start}
{KEEP_VARIABLE}
pid {pid};
error_log stderr;
events {{}}

http {{
    {lines}

    access_log {log} ringless;
    client_body_temp_path {temp};
    fastcgi_temp_path {temp};
    proxy_temp_path {temp};
    scgi_temp_path {temp};
    uwsgi_temp_path {temp};

    server {{
        listen {listen} ssl;
        root {root};
        location = / {{
            return 200 "{PAGE}, over group $ssl_curve\n";
        }}
    }}
}}
"#
    ))
}

fn http_lines(tls: &Tls<'_>) -> Result<String> {
    let (protocols, groups) = (tls.protocols(), &tls.groups);
    let files = tls.files([
        |cert| format!("ssl_certificate {cert};\n"),
        |key| format!("ssl_certificate_key {key};\n"),
        |ca| format!("ssl_client_certificate {ca};\nssl_verify_client on;\n"),
    ])?;
    let name = |group: &ringless_tls::PostQuantumGroup| {
        format!("    {:#06x} {group};\n", group.code_point())
    };
    let names: String = tls.policy.post_quantum().iter().map(name).collect();
    Ok(format!(
        r#"ssl_protocols {protocols};
ssl_ecdh_curve {groups};
{files}# The leg to an upstream server.
proxy_ssl_protocols {protocols};
proxy_ssl_conf_command Groups {groups};
# nginx knows these groups only by number. This format of log gives their names.
map $ssl_curve $ringless_group {{
{names}    default $ssl_curve;
}}
log_format ringless '$remote_addr - $remote_user [$time_local] "$request" $status '
    '$body_bytes_sent "$http_referer" "$http_user_agent" $ssl_protocol $ringless_group';
"#
    ))
}
