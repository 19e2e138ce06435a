//! The server end's steps: the handshake, judging a client, and reaching the service.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ringless_net::Endpoint;
use ringless_pki::{Admission, Certificate, Dates, Fault, Trust};
use ringless_tls::Acceptor;
use rustls::ServerConfig;
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{ClientHello, NoClientAuth, NoServerSessionStorage};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use crate::explain::{Advice, Failure};
use crate::secure::{SPARE_PROTOCOL, Secure};
use crate::settings::{PlainAddress, ServerSettings, Settings};
use crate::{destination, proxy_protocol, socket};

/// A client's name. There is none if the server asks for no certificate.
pub(crate) type ClientName = Option<String>;

pub(crate) struct Server {
    acceptor: Acceptor,
    /// With none, it admits anyone.
    admission: Option<Arc<Admission>>,
    has_peers: bool,
    to: PlainAddress<Endpoint>,
    pub(crate) sends_proxy_header: bool,
    limit: Duration,
    advice: Advice,
}

impl Server {
    pub(crate) fn new(
        settings: &Settings,
        server: &ServerSettings,
        identity: Arc<CertifiedKey>,
        trust: Trust,
        peers: Vec<(String, Certificate)>,
        advice: Advice,
    ) -> Result<Self, rustls::Error> {
        let identity = Arc::new(SingleCertAndKey::from(identity));
        let admit = || Arc::new(Admission::new(trust, server.rules.clone(), peers));
        Ok(Self {
            acceptor: Acceptor::new(&settings.policy, |builder| {
                Ok(builder.with_no_client_auth().with_cert_resolver(identity.clone()))
            })?,
            admission: (!settings.allow_anyone).then(admit),
            has_peers: server.peers.is_some(),
            to: server.to.clone(),
            sends_proxy_header: server.proxy_protocol,
            limit: settings.handshake_timeout,
            advice,
        })
    }

    /// It sets no time limit.
    pub(crate) async fn handshake(
        &self,
        socket: TcpStream,
    ) -> Result<(Secure, ClientName), Failure> {
        let verifier = self.admission.as_ref().map(Admission::verifier);
        let handshake = async {
            let start = LazyConfigAcceptor::new(Default::default(), socket).await?;
            let config = match verifier.clone() {
                Some(verifier) => self.config_for(&start.client_hello(), verifier),
                None => self.config_for(&start.client_hello(), Arc::new(NoClientAuth)),
            };
            start.into_stream(config.map_err(io::Error::other)?.into()).await
        };
        match (handshake.await, verifier.as_ref().and_then(|it| it.verdict())) {
            (_, Some(Err(fault))) => Err(self.refusal(fault)),
            (Err(error), _) => Err(Failure::of(&error)),
            (Ok(stream), peer) => {
                let (socket, tls) = stream.into_inner();
                let name = peer.into_iter().flatten().next().map(|peer| peer.name.clone());
                Ok((Secure::new(socket, tls.into()), name))
            }
        }
    }

    /// Each connection has a configuration of its own, because its verifier keeps the verdict.
    fn config_for(
        &self,
        hello: &ClientHello<'_>,
        verifier: Arc<dyn ClientCertVerifier>,
    ) -> Result<ServerConfig, rustls::Error> {
        let shared = self.acceptor.config_for(hello);
        let mut config = ServerConfig::builder_with_provider(shared.crypto_provider().clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_cert_resolver(shared.cert_resolver.clone());
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        // With a list of protocols, rustls would refuse a client that offers only others, like h2.
        if hello.alpn().is_some_and(|mut offered| offered.any(|it| it == SPARE_PROTOCOL)) {
            config.alpn_protocols = vec![SPARE_PROTOCOL.into()];
        }
        Ok(config)
    }

    /// Judges the client of a handshake that has finished.
    pub(crate) fn judge(&self, secure: &Secure, dates: Dates) -> Result<ClientName, Failure> {
        let Some(admission) = &self.admission else { return Ok(None) };
        let tls = secure.tls();
        let chain = tls.peer_certificates().ok_or_else(Failure::no_certificate)?;
        let peer = admission.admit(chain, dates).map_err(|it| self.refusal(&it))?;
        Ok(Some(peer.name))
    }

    fn refusal(&self, fault: &Fault) -> Failure {
        match fault {
            Fault::Untrusted(_) if self.has_peers => {
                Failure::refused(fault, |_| "Nor is it in the `peers` folder.")
            }
            _ => Failure::refused(fault, self.advice),
        }
    }

    /// Connects to the service. `own` is the address that the client reached.
    pub(crate) async fn connect(&self, own: Option<SocketAddr>) -> Result<TcpStream, Failure> {
        let connected = destination::connect_plain(&self.to, own, self.limit).await;
        connected.map_err(|error| Failure::unreachable(&self.to, &error))
    }

    /// Whether the service accepts a connection.
    pub(crate) async fn probe(&self) -> Result<(), Failure> {
        let service = self.connect(None).await?;
        if self.sends_proxy_header {
            _ = socket::write_all(&service, &proxy_protocol::health_check()).await;
        }
        _ = socket::close_cleanly(&service);
        Ok(())
    }
}
