//! What a handshake negotiated.

use std::time::Duration;

use anyhow::Result;
use ringless_tls::Group;
use rustls::{ClientConnection, HandshakeKind, NamedGroup};
use serde::Serialize;

use super::target::Target;
use crate::list::weakness;
use crate::output::{print, print_json};

#[derive(Serialize)]
pub(super) struct Report {
    server: String,
    protocol: String,
    #[serde(flatten)]
    pub(super) group: GroupFacts,
    cipher_suite: String,
    hello_retry: bool,
    bytes_sent: usize,
    bytes_received: usize,
    handshake_ms: f64,
    echoed_bytes: usize,
    pub(super) client_certificate_requested: bool,
}

#[derive(Serialize)]
pub(super) struct GroupFacts {
    #[serde(rename = "group")]
    pub(super) name: String,
    pub(super) code_point: u16,
    security_bits: u16,
    pub(super) post_quantum: bool,
    #[serde(skip)]
    pub(super) description: String,
}

impl Report {
    pub(super) fn new(
        target: &Target,
        connection: &ClientConnection,
        [bytes_sent, bytes_received, echoed_bytes]: [usize; 3],
        time: Duration,
    ) -> Self {
        const DONE: &str = "the handshake is complete";
        let suite = connection.negotiated_cipher_suite().expect(DONE);
        Self {
            server: target.to_string(),
            protocol: if suite.tls13().is_some() { "TLS 1.3" } else { "TLS 1.2" }.into(),
            group: GroupFacts::of(connection.negotiated_key_exchange_group().expect(DONE).name()),
            cipher_suite: format!("{:?}", suite.suite()).replace("TLS13_", "TLS_"),
            hello_retry: connection.handshake_kind()
                == Some(HandshakeKind::FullWithHelloRetryRequest),
            bytes_sent,
            bytes_received,
            handshake_ms: time.as_micros() as f64 / 1000.0,
            echoed_bytes,
            client_certificate_requested: false,
        }
    }

    pub(super) fn print(&self, json: bool) -> Result<()> {
        if json {
            return print_json(self);
        }
        let Self { server, protocol, group, cipher_suite, bytes_sent, bytes_received, .. } = self;
        let retry = if self.hello_retry { ", with a HelloRetryRequest" } else { "" };
        let mut text = format!(
            "Server:       {server}, certificate verified\n\
             Group:        {} ({:#06x})\n\
             Strength:     {}\n\
             Cipher suite: {cipher_suite}, in {protocol}\n\
             Handshake:    {bytes_sent} bytes sent, {bytes_received} received, {:.2} ms{retry}\n",
            group.name, group.code_point, group.description, self.handshake_ms,
        );
        if self.echoed_bytes > 0 {
            text += &format!("Data:         {} bytes sent and echoed\n", self.echoed_bytes);
        }
        if self.client_certificate_requested {
            text += "Note:         the server asked for a client certificate; with none, it may refuse requests\n";
        }
        print(text)
    }
}

impl GroupFacts {
    fn of(named: NamedGroup) -> Self {
        let code_point = u16::from(named);
        let ours = Group::from_code_point(code_point);
        let post_quantum = ours.is_some() || named == NamedGroup::X25519MLKEM768;
        let security_bits = match (ours, named) {
            (Some(group), _) => group.security_bits(),
            (None, NamedGroup::X25519MLKEM768 | NamedGroup::secp384r1) => 192,
            (None, _) => 128,
        };
        let verdict = match ours.and_then(|group| weakness(group.algorithm())) {
            Some(weakness) => weakness,
            None if post_quantum => "quantum-secure",
            None => "classical only: NOT quantum-secure",
        };
        let parts = ours.map(|group| {
            let curve = group.curve().map(|curve| format!(" with {curve}"));
            format!(" ({}{})", group.algorithm(), curve.unwrap_or_default())
        });
        Self {
            name: ours.map_or_else(|| format!("{named:?}"), |group| group.name().into()),
            code_point,
            security_bits,
            post_quantum,
            description: format!("{security_bits} bits, {verdict}{}", parts.unwrap_or_default()),
        }
    }
}
