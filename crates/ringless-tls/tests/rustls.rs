//! Whole TLS connections, in memory.

use std::io::{Read, Write};

use ringless_tls::Group;
use ringless_tls::rustls::{
    allow_classical, allow_ml_kem, has_a_group_for, kx_group, provider, provider_with,
};
use rustls::crypto::{CryptoProvider, aws_lc_rs::default_provider};
use rustls::version::{TLS12, TLS13};
use rustls::{
    ClientConfig, Connection, Error, HandshakeKind, NamedGroup, RootCertStore, ServerConfig,
    SupportedProtocolVersion,
};

type Versions = &'static [&'static SupportedProtocolVersion];
const BOTH: Versions = &[&TLS13, &TLS12];
const OLD: Versions = &[&TLS12];

/// Makes a handshake in small records, carries data each way, and returns the client.
fn connect(
    client: (CryptoProvider, Versions),
    server: (CryptoProvider, Versions),
) -> Result<Connection, Error> {
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(identity.cert.der().clone())?;
    let mut client = ClientConfig::builder_with_provider(client.0.into())
        .with_protocol_versions(client.1)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let mut server = ServerConfig::builder_with_provider(server.0.into())
        .with_protocol_versions(server.1)?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into())?;
    (client.max_fragment_size, server.max_fragment_size) = (Some(1200), Some(1200));
    let mut ends: [Connection; 2] = [
        rustls::ClientConnection::new(client.into(), "localhost".try_into().unwrap())?.into(),
        rustls::ServerConnection::new(server.into())?.into(),
    ];
    ends.iter_mut().for_each(|end| end.writer().write_all(b"lattice").unwrap());
    for from in [0, 1].repeat(4) {
        let mut wire = Vec::new();
        while ends[from].wants_write() {
            ends[from].write_tls(&mut wire).unwrap();
        }
        let mut wire = &wire[..];
        while !wire.is_empty() {
            ends[1 - from].read_tls(&mut wire).unwrap();
            ends[1 - from].process_new_packets()?;
        }
    }
    for end in &mut ends {
        let mut data = [0; 7];
        end.reader().read_exact(&mut data).unwrap();
        assert_eq!(&data, b"lattice");
    }
    Ok(ends.into_iter().next().unwrap())
}

fn negotiated(connection: &Connection) -> NamedGroup {
    connection.negotiated_key_exchange_group().unwrap().name()
}

#[test]
fn every_group_carries_data_directly_and_after_a_retry() {
    for (&group, &other) in Group::ALL.iter().zip(Group::ALL.iter().cycle().skip(1)) {
        for (offered, kind) in [
            ([group, other], HandshakeKind::Full),
            ([other, group], HandshakeKind::FullWithHelloRetryRequest),
        ] {
            let client =
                connect((provider_with(offered), BOTH), (provider_with([group]), BOTH)).unwrap();
            assert_eq!(u16::from(negotiated(&client)), group.code_point());
            assert_eq!(client.handshake_kind(), Some(kind));
        }
    }
}

#[test]
fn the_ready_provider_picks_the_default_and_never_a_classical_group() {
    let (ours, lenient) =
        (|| (provider(), BOTH), || (allow_classical(allow_ml_kem(provider())), BOTH));
    for client in [ours(), lenient()] {
        assert_eq!(
            u16::from(negotiated(&connect(client, ours()).unwrap())),
            Group::default().code_point()
        );
    }
    assert_eq!(
        negotiated(&connect(lenient(), (default_provider(), BOTH)).unwrap()),
        NamedGroup::X25519MLKEM768
    );
    let classical = || (allow_classical(provider_with([])), BOTH);
    assert!(matches!(connect(ours(), classical()), Err(Error::PeerIncompatible(_))));
    assert!(matches!(connect(classical(), ours()), Err(Error::PeerIncompatible(_))));
}

#[test]
fn a_tls_12_peer_never_gets_one_of_our_groups() {
    let lenient = |versions| (allow_classical(provider_with(Group::ALL.iter().copied())), versions);
    for (client, server) in [(BOTH, OLD), (OLD, BOTH)] {
        let group = negotiated(&connect(lenient(client), lenient(server)).unwrap());
        assert!(matches!(group, NamedGroup::X25519 | NamedGroup::secp384r1), "{group:?}");
    }
    assert!(matches!(connect((provider(), BOTH), lenient(OLD)), Err(Error::PeerIncompatible(_))));
    assert!(matches!(connect(lenient(OLD), (provider(), BOTH)), Err(Error::PeerIncompatible(_))));
}

#[test]
fn a_bad_share_is_an_error_that_names_the_cause() {
    let group = kx_group(Group::default());
    let error = group.start_and_complete(&[4; 100]).err().unwrap().to_string();
    assert!(
        ["100", "15729", "p384_frodo976aes"].iter().all(|part| error.contains(part)),
        "{error}"
    );
    let error = group.start().unwrap().complete(&[4; 15889]).err().unwrap().to_string();
    assert!(error.contains("P-384"), "{error}");
}

#[test]
fn a_server_can_tell_which_clients_need_its_fallback() {
    for (client, expected) in
        [(allow_classical(allow_ml_kem(provider())), true), (default_provider(), false)]
    {
        let builder = ClientConfig::builder_with_provider(client.into())
            .with_safe_default_protocol_versions()
            .unwrap();
        let config = builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth();
        let (mut wire, mut acceptor) = (Vec::new(), rustls::server::Acceptor::default());
        rustls::ClientConnection::new(config.into(), "localhost".try_into().unwrap())
            .unwrap()
            .write_tls(&mut wire)
            .unwrap();
        let mut wire = &wire[..];
        let accepted = loop {
            assert!(acceptor.read_tls(&mut wire).unwrap() > 0);
            if let Some(accepted) = acceptor.accept().unwrap() {
                break accepted;
            }
        };
        assert_eq!(has_a_group_for(&provider(), &accepted.client_hello()), expected);
    }
}
