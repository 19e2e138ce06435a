//! What `config` knows of any server, and what it tells each one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ringless_tls::Policy;

use crate::openssl::library::Library;
use crate::openssl::program::Program;
use crate::openssl::quote;
use crate::openssl::site::{Identity, Site};

pub(in crate::openssl) struct Server {
    /// Its name after `ringless config`.
    pub(in crate::openssl) target: &'static str,
    /// The name of its configuration in a site, if it can have one.
    pub(in crate::openssl) site_file: Option<&'static str>,
    pub(in crate::openssl) quote: fn(&str) -> Result<String>,
    /// The lines about TLS, alone or inside a whole site.
    pub(in crate::openssl) write: fn(&Tls<'_>, Option<&Site>) -> Result<String>,
}

pub(in crate::openssl) struct Tls<'a> {
    pub(in crate::openssl) server: &'static Server,
    /// The server itself, if it is installed.
    pub(in crate::openssl) program: Option<&'a Program>,
    pub(in crate::openssl) library: &'a Library,
    pub(in crate::openssl) policy: &'a Policy,
    pub(in crate::openssl) groups: String,
    pub(in crate::openssl) identity: Option<Identity>,
    pub(in crate::openssl) client_ca: Option<PathBuf>,
}

impl Tls<'_> {
    pub(super) fn quote(&self, path: &Path) -> Result<String> {
        (self.server.quote)(quote::as_text(path)?)
    }

    /// The certificate, its key and the clients' authorities, each as its `line` writes it.
    pub(super) fn files(&self, lines: [fn(String) -> String; 3]) -> Result<String> {
        let identity = self.identity.as_ref();
        let paths =
            [identity.map(|it| &it.cert), identity.map(|it| &it.key), self.client_ca.as_ref()];
        let given = paths.into_iter().zip(lines).filter_map(|(path, line)| Some((path?, line)));
        given.map(|(path, line)| self.quote(path).map(line)).collect()
    }

    pub(super) fn oldest_protocol(&self) -> &'static str {
        if self.policy.allows_classical() { "TLSv1.2" } else { "TLSv1.3" }
    }

    pub(super) fn protocols(&self) -> &'static str {
        if self.policy.allows_classical() { "TLSv1.2 TLSv1.3" } else { "TLSv1.3" }
    }

    pub(super) fn how_to_start(&self) -> &'static str {
        "# Start the server with `ringless exec -- ...`, or with OPENSSL_CONF naming the output of\n\
         # `ringless config openssl`, and the same options on groups. A reload is not enough.\n"
    }
}
