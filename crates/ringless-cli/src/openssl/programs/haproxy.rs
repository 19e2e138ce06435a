//! HAProxy, which can load the provider itself.

use anyhow::{Result, ensure};

use super::server::{Server, Tls};
use crate::openssl::environment::ALLOW_GROUPS;
use crate::openssl::site::{Identity, PAGE, Site};
use crate::openssl::{lists, module, quote};
use crate::output::Usage;

pub(super) const SERVER: Server =
    Server { target: "haproxy", site_file: Some("haproxy.cfg"), quote: quote::haproxy, write };

fn write(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    if let Some(Identity { cert, key }) = &tls.identity {
        let beside = cert.with_added_extension("key");
        let rule = format!("HAProxy needs the key in the certificate's file or in {beside:?}");
        ensure!(key == cert || *key == beside, Usage(rule));
    }
    let global = global_section(tls)?;
    let files = tls.files([
        |cert| format!(" crt {cert}"),
        |_| String::new(),
        |ca| format!(" ca-file {ca} verify required"),
    ])?;
    let Some(site) = site else {
        let bind = format!("\nfrontend https\n    bind :443 ssl{files}\n");
        return Ok(if files.is_empty() { global } else { global + &bind });
    };
    let answer = match site.backend {
        Some(backend) => format!("mode tcp\n    server backend {backend}"),
        None => format!(
            "mode http\n    http-request return content-type text/plain string \"{PAGE}\\n\""
        ),
    };
    Ok(format!(
        "{global}
listen site
    bind {listen} ssl{files}
    timeout connect 5s
    timeout client 60s
    timeout server 60s
    {answer}
",
        listen = site.listen
    ))
}

fn global_section(tls: &Tls<'_>) -> Result<String> {
    let module = tls.quote(&module::find(tls.library)?)?;
    let (allowed, oldest, groups) =
        (lists::allowed(tls.policy), tls.oldest_protocol(), &tls.groups);
    // OpenSSL has started by now. If it has already met the real TLS1-PRF, that one wins a tie.
    let prefer_refusal = match tls.policy.allows_classical() {
        true => "",
        false => "    ssl-propquery ?ringless.refusal=yes\n",
    };
    Ok(format!(
        "# HAProxy loads the provider itself, so it needs no OPENSSL_CONF.
global
    # The provider reads its policy from this variable. Keep these lines in this order.
    setenv {ALLOW_GROUPS} {allowed}
    ssl-provider {module}
    ssl-provider default
{prefer_refusal}    ssl-default-bind-options ssl-min-ver {oldest}
    ssl-default-bind-curves {groups}
    ssl-default-server-options ssl-min-ver {oldest}
    # Before 2.9, `server ... ssl` can use our groups only under `ringless exec`.
.if version_atleast(2.9)
    ssl-default-server-curves {groups}
.endif
    # A hello must fit in one buffer, for routing by server name.
    tune.bufsize 65536
"
    ))
}
