//! What `config` knows of any server, and what it tells each one.

use std::path::{Path, PathBuf};

use ringless_tls::Policy;

use crate::error::Result;
use crate::library::Library;
use crate::program::Program;
use crate::quote;
use crate::site::{Identity, Site};

pub(crate) struct Server {
    /// Its name after `ringless config`.
    pub(crate) target: &'static str,
    /// The name of its configuration in a site, if it can have one.
    pub(crate) site_file: Option<&'static str>,
    pub(crate) quote: fn(&str) -> Result<String>,
    /// The lines about TLS, alone or inside a whole site.
    pub(crate) write: fn(&Tls<'_>, Option<&Site>) -> Result<String>,
}

pub(crate) struct Tls<'a> {
    pub(crate) server: &'static Server,
    /// The server itself, if it is installed.
    pub(crate) program: Option<&'a Program>,
    pub(crate) library: &'a Library,
    pub(crate) policy: &'a Policy,
    pub(crate) groups: String,
    pub(crate) identity: Option<Identity>,
    pub(crate) client_ca: Option<PathBuf>,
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
        "# Start the server with `ringless exec -- ...`, or with the variables that\n\
         # `ringless config environment` prints, and the same options on groups. A reload is not enough.\n"
    }
}
