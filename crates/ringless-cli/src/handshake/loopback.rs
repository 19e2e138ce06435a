//! A server of our own, so that the first command needs nothing else.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Context, Result};
use rustls::crypto::CryptoProvider;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::{client::Client, report::Report, target::Target, trust::Trust};

const MESSAGE: &[u8] = b"Take off the ring!";

/// Connects to a one-connection echo server with a fresh self-signed certificate.
pub(super) fn exchange(provider: CryptoProvider, timeout: Duration) -> Result<Report> {
    let identity = rcgen::generate_simple_self_signed([Ipv4Addr::LOCALHOST.to_string()])?;
    let certificate = vec![identity.cert.der().clone()];
    let config = ServerConfig::builder_with_provider(provider.clone().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificate.clone(), identity.signing_key.into())?;
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
    let target = Target { name: Ipv4Addr::LOCALHOST.into(), port: listener.local_addr()?.port() };

    // If the server fails, the client says so. The thread ends with the process.
    std::thread::spawn(move || -> Result<()> {
        let (socket, _) = listener.accept()?;
        socket.set_nodelay(true)?;
        let mut stream = StreamOwned::new(ServerConnection::new(config.into())?, socket);
        let mut message = [0; MESSAGE.len()];
        stream.read_exact(&mut message)?;
        stream.write_all(&message)?;
        Ok(stream.flush()?)
    });
    Ok(Client::new(target, Trust::of(certificate)?, timeout)?.connect(provider, MESSAGE)?)
}
