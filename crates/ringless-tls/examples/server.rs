//! An HTTPS server on quantum-secure groups: `server ADDRESS CERT.pem KEY.pem [GROUP]...`

use std::{error::Error, io, sync::Arc, time::Duration};

use ringless_tls::Group;
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [address, certificate, key, groups @ ..] = &args[..] else {
        return Err("usage: server ADDRESS CERT.pem KEY.pem [GROUP]...".into());
    };
    let groups = groups.iter().map(|name| name.parse()).collect::<Result<Vec<Group>, _>>()?;
    let provider = match groups[..] {
        [] => ringless_tls::rustls::provider(),
        _ => ringless_tls::rustls::provider_with(groups),
    };
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    let acceptor = TlsAcceptor::from(Arc::new(config));

    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        let (socket, peer) = listener.accept().await?;
        let served = tokio::time::timeout(Duration::from_secs(10), serve(acceptor.clone(), socket));
        tokio::spawn(async move {
            if let Err(error) = served.await.unwrap_or_else(|late| Err(late.into())) {
                eprintln!("{peer}: {error}");
            }
        });
    }
}

/// Answers one request with a page that names the group.
async fn serve(acceptor: TlsAcceptor, socket: TcpStream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = acceptor.accept(socket).await?;
    let mut request = BufReader::new((&mut stream).take(16 * 1024)).lines();
    while request.next_line().await?.is_some_and(|line| !line.is_empty()) {}

    let negotiated = stream.get_ref().1.negotiated_key_exchange_group().map(|group| group.name());
    let name = negotiated.map(|named| match Group::from_code_point(named.into()) {
        Some(group) => group.to_string(),
        None => format!("{named:?}"),
    });
    let page = format!("Hello over {}\n", name.unwrap_or_default());
    let head =
        format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", page.len());
    stream.write_all((head + &page).as_bytes()).await?;
    stream.shutdown().await
}
