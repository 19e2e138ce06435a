//! The two ends of a tunnel: how each turns an accepted socket into a relay.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use ringless_tls::certificates::Trust;
use ringless_tls::rustls::provider_for;
use ringless_tls::{Acceptor, Policy};
use rustls::client::Resumption;
use rustls::pki_types::ServerName;
use rustls::server::NoServerSessionStorage;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, Connection};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::clients::Clients;
use crate::destination::Destination;
use crate::relay::Relay;
use crate::{explain, socket};

/// One end of a tunnel: its certificates, its policy and its destination.
///
/// Neither end resumes sessions. Every connection proves its certificate again, so a client that a
/// reload shuts out stays out.
pub struct End {
    role: Role,
    to: Destination,
}

enum Role {
    Server(Acceptor),
    Client(TlsConnector, ServerName<'static>),
}

/// A connection that is ready to carry data.
pub(crate) struct Opened {
    pub(crate) relay: Relay,
    /// The peer and the group, for the log.
    pub(crate) session: String,
}

/// Tells a connection to give up its place. It is closed once the peer is known to be no stranger.
type Eviction = oneshot::Receiver<()>;

impl End {
    /// Accepts TLS from `clients`, and passes their data to the backend `to`.
    pub fn server(
        to: Destination,
        policy: &Policy,
        identity: CertifiedKey,
        clients: Clients,
    ) -> Result<Self, rustls::Error> {
        let identity = Arc::new(SingleCertAndKey::from(identity));
        let verifier = clients.verifier();
        let acceptor = Acceptor::new(policy, |builder| {
            let builder = builder.with_client_cert_verifier(verifier.clone());
            let mut config = builder.with_cert_resolver(identity.clone());
            config.session_storage = Arc::new(NoServerSessionStorage {});
            config.send_tls13_tickets = 0;
            Ok(config)
        })?;
        Ok(Self { role: Role::Server(acceptor), to })
    }

    /// Accepts plain connections, and carries each over TLS to the server `to`, which must have a
    /// trusted certificate for `server_name`.
    pub fn client(
        to: Destination,
        policy: &Policy,
        identity: Option<CertifiedKey>,
        trust: Trust,
        server_name: ServerName<'static>,
    ) -> Result<Self, rustls::Error> {
        let builder = ClientConfig::builder_with_provider(provider_for(policy).into())
            .with_safe_default_protocol_versions()?
            .dangerous() // Only in name: `Trust` checks the chain, the dates and the name.
            .with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match identity.map(SingleCertAndKey::from) {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
            None => builder.with_no_client_auth(),
        };
        config.resumption = Resumption::disabled();
        Ok(Self { role: Role::Client(Arc::new(config).into(), server_name), to })
    }

    /// The handshake and the connection onward each get `limit`. An error is a line for the log.
    pub(crate) async fn open(
        self: Arc<Self>,
        accepted: TcpStream,
        limit: Duration,
        eviction: Eviction,
    ) -> Result<Opened, String> {
        let own = socket::prepare(&accepted).and_then(|()| accepted.local_addr());
        let own = own.map_err(|error| error.to_string())?;
        let connect = async {
            let connected = self.to.connect(own, limit).await;
            connected.map_err(|error| format!("cannot connect to {}: {error}", self.to))
        };
        match &self.role {
            Role::Server(acceptor) => {
                let (secure, tls) = admit(acceptor, accepted, limit, eviction).await?;
                let session = explain::session(&tls);
                let plain = connect.await.map_err(|it| format!("{session}: {it}"))?;
                Ok(Opened { relay: Relay::new(plain, secure, tls), session })
            }
            Role::Client(connector, name) => {
                let handshake = connector.connect(name.clone(), connect.await?);
                let (secure, tls) = within(limit, handshake).await?.into_inner();
                let tls = tls.into();
                let session = explain::session(&tls);
                Ok(Opened { relay: Relay::new(accepted, secure, tls), session })
            }
        }
    }

    /// Whether those who connect are strangers until their handshake ends.
    pub(crate) fn faces_strangers(&self) -> bool {
        matches!(self.role, Role::Server(_))
    }
}

/// The server's handshake, which may be evicted.
async fn admit(
    acceptor: &Acceptor,
    accepted: TcpStream,
    limit: Duration,
    mut eviction: Eviction,
) -> Result<(TcpStream, Connection), String> {
    const EVICTED: &str = "its unfinished handshake had to make room for a newer connection";
    let stream = tokio::select! {
        stream = within(limit, acceptor.accept(accepted)) => stream?,
        Ok(()) = &mut eviction => return Err(EVICTED.into()),
    };
    // The listener waits for a connection that it has evicted, so a late order must be obeyed too.
    eviction.close();
    if eviction.try_recv().is_ok() {
        return Err(EVICTED.into());
    }
    let (secure, tls) = stream.into_inner();
    Ok((secure, tls.into()))
}

async fn within<T>(
    limit: Duration,
    handshake: impl Future<Output = io::Result<T>>,
) -> Result<T, String> {
    match timeout(limit, handshake).await {
        Ok(result) => result.map_err(|error| explain::failure(&error)),
        Err(_) => Err(format!("no handshake within {limit:?} (--handshake-timeout)")),
    }
}
