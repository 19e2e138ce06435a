//! An HTTPS server on quantum-secure groups: `server ADDRESS CERT.pem KEY.pem [GROUP]...`

use std::{error::Error, io, time::Duration};

use ringless_tls::{Acceptor, Group, Policy, Selection};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [address, certificate, key, groups @ ..] = &args[..] else {
        return Err("usage: server ADDRESS CERT.pem KEY.pem [GROUP]...".into());
    };
    let groups = groups.iter().map(|name| name.parse()).collect::<Result<Vec<Selection>, _>>()?;
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<Vec<_>, _>>()?;
    let key = PrivateKeyDer::from_pem_file(key)?;
    let acceptor = Acceptor::new(&Policy::new(groups), |builder| {
        builder.with_no_client_auth().with_single_cert(chain.clone(), key.clone_key())
    })?;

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
async fn serve(acceptor: Acceptor, socket: TcpStream) -> io::Result<()> {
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
