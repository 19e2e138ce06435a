//! Each server's configuration: the lines about TLS, alone or inside a whole site.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::library::Library;
use super::site::{PAGE, Site};
use super::{module, quote};
use crate::output::Usage;

pub(super) struct Server {
    pub(super) programs: &'static [&'static str],
    pub(super) file_name: &'static str,
    quote: fn(&str) -> Result<String>,
    write: fn(&Tls<'_>, Option<&Site>) -> Result<String>,
}

pub(super) const NGINX: Server =
    Server { programs: &["nginx"], file_name: "nginx.conf", quote: quote::nginx, write: nginx };
pub(super) const APACHE: Server = Server {
    programs: &["apache2", "httpd"],
    file_name: "apache.conf",
    quote: quote::apache,
    write: apache,
};
pub(super) const HAPROXY: Server = Server {
    programs: &["haproxy"],
    file_name: "haproxy.cfg",
    quote: quote::haproxy,
    write: haproxy,
};
pub(super) const STUNNEL: Server = Server {
    programs: &["stunnel4", "stunnel"],
    file_name: "stunnel.conf",
    quote: quote::stunnel,
    write: stunnel,
};

/// A certificate chain and its key, by absolute paths.
pub(super) struct Identity {
    pub(super) cert: PathBuf,
    pub(super) key: PathBuf,
}

impl Identity {
    pub(super) fn new(cert: &Path, key: Option<&Path>) -> Result<Self> {
        let beside = cert.with_added_extension("key");
        let key = key.unwrap_or(if beside.exists() { &beside } else { cert });
        Ok(Self { cert: path::absolute(cert)?, key: path::absolute(key)? })
    }
}

/// What every server is told.
pub(super) struct Tls<'a> {
    pub(super) server: &'static Server,
    pub(super) library: &'a Library,
    pub(super) groups: String,
    pub(super) allow_classical: bool,
    pub(super) identity: Option<Identity>,
    pub(super) client_ca: Option<PathBuf>,
}

impl Tls<'_> {
    pub(super) fn write(&self, site: Option<&Site>) -> Result<String> {
        (self.server.write)(self, site)
    }

    fn quote(&self, path: &Path) -> Result<String> {
        (self.server.quote)(quote::as_text(path)?)
    }

    /// The certificate, its key and the clients' authorities, each as its `line` writes it.
    fn files(&self, lines: [fn(String) -> String; 3]) -> Result<String> {
        let identity = self.identity.as_ref();
        let paths =
            [identity.map(|it| &it.cert), identity.map(|it| &it.key), self.client_ca.as_ref()];
        let given = paths.into_iter().zip(lines).filter_map(|(path, line)| Some((path?, line)));
        given.map(|(path, line)| self.quote(path).map(line)).collect()
    }

    fn oldest_protocol(&self) -> &'static str {
        if self.allow_classical { "TLSv1.2" } else { "TLSv1.3" }
    }

    fn protocols(&self) -> &'static str {
        if self.allow_classical { "TLSv1.2 TLSv1.3" } else { "TLSv1.3" }
    }

    fn how_to_start(&self) -> String {
        let option = if self.allow_classical { " --allow-classical" } else { "" };
        format!(
            "# Start the server with `ringless exec{option} -- ...`, or with OPENSSL_CONF\n\
             # naming the output of `ringless config openssl{option}`. A reload is not enough.\n"
        )
    }
}

fn nginx(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    let (start, protocols, groups) = (tls.how_to_start(), tls.protocols(), &tls.groups);
    let lines = format!("ssl_protocols {protocols};\nssl_ecdh_curve {groups};\n")
        + &tls.files([
            |cert| format!("ssl_certificate {cert};\n"),
            |key| format!("ssl_certificate_key {key};\n"),
            |ca| format!("ssl_client_certificate {ca};\nssl_verify_client on;\n"),
        ])?;
    let Some(site) = site else {
        let place =
            "# For the http block: a socket takes its groups from its default server alone.";
        return Ok(format!("{start}{place}\n{lines}"));
    };
    serves_files(site)?;
    let path = |name| tls.quote(&site.path(name));
    let (pid, root, temp) = (path("nginx.pid")?, path("html")?, path("temp")?);
    let (lines, listen) = (lines.trim_end().replace('\n', "\n    "), site.listen);
    Ok(format!(
        r#"{start}
pid {pid};
error_log stderr;
events {{}}

http {{
    {lines}

    access_log off;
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

fn apache(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    let (start, groups) = (tls.how_to_start(), &tls.groups);
    let protocols = tls.protocols().replace("TLS", "+TLS");
    let lines = format!("SSLProtocol -all {protocols}\nSSLOpenSSLConfCmd Groups {groups}\n")
        + &tls.files([
            |cert| format!("SSLCertificateFile {cert}\n"),
            |key| format!("SSLCertificateKeyFile {key}\n"),
            |ca| format!("SSLCACertificateFile {ca}\nSSLVerifyClient require\n"),
        ])?;
    let Some(site) = site else {
        return Ok(format!("{start}# For the whole server, outside any <VirtualHost>.\n{lines}"));
    };
    serves_files(site)?;
    let modules =
        ["/usr/lib/apache2/modules", "/usr/lib64/httpd/modules", "/usr/lib/httpd/modules"]
            .into_iter()
            .find(|directory| Path::new(directory).join("mod_ssl.so").is_file())
            .context("Apache's mod_ssl.so is not installed")?;
    let load = |name| format!("LoadModule {name}_module {modules}/mod_{name}.so");
    let [prefork, event, unixd, authz, dir, ssl] =
        ["mpm_prefork", "mpm_event", "unixd", "authz_core", "dir", "ssl"].map(load);
    let path = |name| tls.quote(&site.path(name));
    let (home, root, listen) = (path("")?, path("html")?, site.listen);
    Ok(format!(
        "{start}
<IfDefine PREFORK>
    {prefork}
</IfDefine>
<IfDefine !PREFORK>
    {event}
</IfDefine>
<IfModule !unixd_module>
    {unixd}
</IfModule>
{authz}
{dir}
{ssl}

ServerRoot {home}
DefaultRuntimeDir .
PidFile apache.pid
ErrorLog apache.log
# Used when the server is started as root.
User #65534
Group #65534

ServerName localhost
Listen {listen} https
DocumentRoot {root}

SSLEngine on
{lines}"
    ))
}

fn haproxy(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    if let Some(Identity { cert, key }) = &tls.identity {
        let beside = cert.with_added_extension("key");
        let rule = format!("HAProxy needs the key in the certificate's file or in {beside:?}");
        ensure!(key == cert || *key == beside, Usage(rule));
    }
    let module = module::find(Some(tls.library))?;
    let directory = tls.quote(module.parent().unwrap_or(&module))?;
    let name = tls.quote(module.file_stem().unwrap_or_default().as_ref())?;
    let (oldest, groups) = (tls.oldest_protocol(), &tls.groups);
    let global = format!(
        "# HAProxy loads the provider itself, so it needs no OPENSSL_CONF.
global
    ssl-provider-path {directory}
    ssl-provider default
    ssl-provider {name}
    ssl-default-bind-options ssl-min-ver {oldest}
    ssl-default-bind-curves {groups}
    # A hello must fit in one buffer, for routing by server name.
    tune.bufsize 65536
"
    );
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

fn stunnel(tls: &Tls<'_>, site: Option<&Site>) -> Result<String> {
    let (start, oldest, groups) = (tls.how_to_start(), tls.oldest_protocol(), &tls.groups);
    let lines = format!("sslVersionMin = {oldest}\ncurves = {groups}\n")
        + &tls.files([
            |cert| format!("cert = {cert}\n"),
            |key| format!("key = {key}\n"),
            |ca| format!("CAfile = {ca}\nverifyChain = yes\n"),
        ])?;
    let Some(site) = site else {
        return Ok(format!("{start}# For the top of the file, before any [service].\n{lines}"));
    };
    let backend = site.backend.ok_or(Usage("a site of stunnel needs --backend".into()))?;
    // stunnel splits an address at its last colon, and takes no brackets.
    let [accept, connect] = [site.listen, backend].map(|it| format!("{}:{}", it.ip(), it.port()));
    Ok(format!(
        "{start}\nforeground = yes\nsyslog = no\n{lines}\n[site]\naccept = {accept}\nconnect = {connect}\n"
    ))
}

fn serves_files(site: &Site) -> Result<()> {
    ensure!(site.backend.is_none(), Usage("--backend is for haproxy and stunnel".into()));
    Ok(())
}
