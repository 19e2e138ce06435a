//! One end of a tunnel, as one reading of its settings and files made it. A reload makes another.
//!
//! Neither end resumes sessions. Every connection proves its certificate again, so a client that a
//! reload shuts out stays out.

use std::sync::Arc;

use ringless_pki::{Certificate, Dates, Trust};
use rustls::sign::CertifiedKey;

use crate::dialer::Dialer;
use crate::expiry::Expiries;
use crate::explain::{Advice, Failure};
use crate::secure::Secure;
use crate::server::Server;
use crate::settings::{Role, Settings};
use crate::spares::Spares;

pub(crate) struct End {
    pub(crate) settings: Arc<Settings>,
    pub(crate) credentials: Credentials,
    pub(crate) expiries: Expiries,
    pub(crate) kind: Kind,
}

/// What an end's own files hold.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub(crate) identity: Option<Arc<CertifiedKey>>,
    pub(crate) trust: Trust,
}

pub(crate) enum Kind {
    Server(Server),
    Client(Arc<Dialer>, Spares),
}

impl End {
    pub(crate) fn new(
        settings: Arc<Settings>,
        credentials: Credentials,
        peers: Vec<(String, Certificate)>,
        advice: Advice,
    ) -> Result<Self, rustls::Error> {
        let Credentials { identity, trust } = credentials.clone();
        let expiries = Expiries::new(identity.as_deref(), &trust, settings.ca.is_some(), &peers);
        let kind = match &settings.role {
            Role::Server(server) => {
                let identity = identity.ok_or(rustls::Error::NoCertificatesPresented)?;
                Kind::Server(Server::new(&settings, server, identity, trust, peers, advice)?)
            }
            Role::Client(client) => {
                let dialer = Dialer::new(&settings, client, identity, trust, advice)?;
                Kind::Client(dialer.into(), Spares::new(client.spares))
            }
        };
        Ok(Self { settings, credentials, expiries, kind })
    }

    /// Whether an open connection, which an earlier end admitted, may stay. Dates do not count: an
    /// expiry is nobody's decision to shut a peer out.
    pub(crate) fn keeps(&self, secure: &Secure) -> Result<(), Failure> {
        match &self.kind {
            Kind::Server(server) => server.judge(secure, Dates::Ignored).map(drop),
            Kind::Client(dialer, _) => dialer.judge(secure, Dates::Ignored),
        }
    }

    /// Whether a new connection stands a chance, and if not, why.
    pub(crate) async fn readiness(&self) -> Result<(), String> {
        if let Some(time) = self.expiries.own_has_passed() {
            return Err(format!("its certificate expired at {time}"));
        }
        let probed = match &self.kind {
            Kind::Server(server) => server.probe().await,
            Kind::Client(dialer, _) => dialer.probe().await,
        };
        probed.map_err(|failure| failure.cause)
    }
}
