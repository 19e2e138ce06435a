//! A server of our own, so that the first command needs nothing else.

use std::error::Error;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;
use std::time::Duration;

use ringless_tls::Policy;
use ringless_tls::certificates::Trust;
use ringless_tls::rustls::provider_for;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::connect::Route;
use crate::failure::{Cause, Failure};
use crate::handshake::{Handshake, Session, Shares};
use crate::target::Target;
use crate::verifier::{Scrutiny, Verifier};

const MESSAGE: &[u8] = b"Take off the ring!";

type AnyError = Box<dyn Error + Send + Sync>;

/// Makes a handshake in the policy's first group with a server on loopback, and has it echo data.
///
/// # Errors
///
/// The server cannot be started, or the handshake fails.
pub fn with_itself(policy: &Policy, timeout: Duration) -> Result<(Target, Handshake), Failure> {
    let (target, trust) = serve_once(policy).map_err(|error| {
        Failure::new(Cause::Unreachable, format!("cannot start a server on loopback: {error}"))
    })?;
    let socket = Route::find(&target, None, timeout)?.open()?;
    let verifier = Verifier::new(&trust.into(), Scrutiny::Enforce, None);
    let mut session =
        Session::start(socket, &target.host, provider_for(policy), &Shares::First, &verifier)?;
    session.echo(MESSAGE)?;
    Ok((target, session.close()?))
}

/// Starts an echo server for one connection, with a fresh self-signed certificate.
fn serve_once(policy: &Policy) -> Result<(Target, Trust), AnyError> {
    let identity = rcgen::generate_simple_self_signed([Ipv4Addr::LOCALHOST.to_string()])?;
    let trust = Trust::from_bytes(identity.cert.der())?;
    // Left to choose, a rustls server would take X25519MLKEM768 over any group of ours.
    let mut provider = provider_for(policy);
    provider.kx_groups.truncate(1);
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port();

    // If the server fails, the client says so.
    thread::Builder::new().spawn(move || -> Result<(), AnyError> {
        let (socket, _) = listener.accept()?;
        socket.set_nodelay(true)?;
        let mut stream = StreamOwned::new(ServerConnection::new(config.into())?, socket);
        let mut message = [0; MESSAGE.len()];
        stream.read_exact(&mut message)?;
        stream.write_all(&message)?;
        Ok(stream.flush()?)
    })?;
    Ok((Target { host: Ipv4Addr::LOCALHOST.into(), port, starttls: None }, trust))
}
