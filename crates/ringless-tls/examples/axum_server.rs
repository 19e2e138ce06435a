//! An axum server on quantum-secure groups: `axum_server ADDRESS CERT.pem KEY.pem`

use std::{error::Error, io, net::SocketAddr, time::Duration};

use axum::{Router, routing::get, serve::Listener};
use ringless_tls::{Acceptor, Policy};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::net::{TcpListener, TcpStream};
use tokio::{task::JoinSet, time::timeout};
use tokio_rustls::server::TlsStream;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [address, certificate, key] = &args[..] else {
        return Err("usage: axum_server ADDRESS CERT.pem KEY.pem".into());
    };
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<Vec<_>, _>>()?;
    let key = PrivateKeyDer::from_pem_file(key)?;
    let acceptor = Acceptor::new(&Policy::default(), |builder| {
        builder.with_no_client_auth().with_single_cert(chain.clone(), key.clone_key())
    })?;

    let tcp = TcpListener::bind(address).await?;
    let app = Router::new().route("/", get(async || "Hello from axum\n"));
    Ok(axum::serve(TlsListener { tcp, acceptor, handshakes: JoinSet::new() }, app).await?)
}

/// Gives each handshake a task and a time limit, so that a slow client holds up nobody else.
struct TlsListener {
    tcp: TcpListener,
    acceptor: Acceptor,
    handshakes: JoinSet<io::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (socket, peer) = Listener::accept(&mut self.tcp) => {
                    let acceptor = self.acceptor.clone();
                    self.handshakes.spawn(async move {
                        socket.set_nodelay(true)?;
                        let handshake = timeout(Duration::from_secs(10), acceptor.accept(socket));
                        Ok((handshake.await??, peer))
                    });
                }
                Some(joined) = self.handshakes.join_next() => {
                    match joined.unwrap_or_else(|panic| Err(panic.into())) {
                        Ok(connection) => return connection,
                        Err(error) => eprintln!("handshake failed: {error}"),
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
