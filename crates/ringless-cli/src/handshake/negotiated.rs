//! Reports what one handshake negotiated.

use ringless_scan::{Failure, Handshake, Strength};
use ringless_tls::Policy;
use serde_json::{Value, json};

use super::args::Server;
use super::metrics::{Gauge, Metrics};
use super::report::{Report, failure_json, field, group_json, joined, strength, with_advice};

const SUCCESS: Gauge = Gauge {
    name: "ringless_handshake_success",
    help: "Whether the handshake completed, with a valid certificate.",
};
const ERROR: Gauge = Gauge { name: "ringless_handshake_error", help: "Why the handshake failed." };
const INFO: Gauge = Gauge { name: "ringless_handshake_info", help: "What was negotiated." };
const POST_QUANTUM: Gauge = Gauge {
    name: "ringless_handshake_post_quantum",
    help: "Whether the key exchange was post-quantum.",
};
const DURATION: Gauge =
    Gauge { name: "ringless_handshake_duration_seconds", help: "How long the handshake took." };

impl Report for Result<Handshake, Failure> {
    const HEADINGS: &[&str] = &["Result", "Group", "Details"];
    const PASSED: &str = "completed the handshake";

    fn failed(failure: Failure) -> Self {
        Err(failure)
    }

    fn problem(&self) -> Option<String> {
        self.as_ref().err().map(with_advice)
    }

    fn text(&self, server: &Server, _: &Policy) -> String {
        let Ok(handshake) = self else { return String::new() };
        let Handshake { group, version, cipher_suite, bytes_sent, bytes_received, .. } = handshake;
        let retry = if handshake.hello_retry { ", with a HelloRetryRequest" } else { "" };
        let time = milliseconds(handshake);
        let mut text = field("Server", &format!("{}, certificate verified", server.name));
        text += &field("Group", &format!("{} ({:#06x})", group.name, group.code_point));
        text += &field("Strength", &strength(group));
        text += &field("Cipher suite", &format!("{cipher_suite}, in {version}"));
        text += &field(
            "Handshake",
            &format!("{bytes_sent} bytes sent, {bytes_received} received, {time:.2} ms{retry}"),
        );
        if handshake.echoed_bytes > 0 {
            text += &field("Data", &format!("{} bytes sent and echoed", handshake.echoed_bytes));
        }
        if handshake.client_certificate_sent {
            text += &field("Client", "certificate sent, and not refused");
        } else if handshake.client_certificate_requested {
            let note =
                "the server asked for a client certificate; with none, it may refuse requests";
            text += &field("Note", note);
        }
        text
    }

    fn rows(&self, _: &Policy) -> Vec<Vec<String>> {
        vec![match self {
            Ok(Handshake { group, .. }) => vec!["ok".into(), group.name.clone(), strength(group)],
            Err(failure) => vec![failure.cause.name(), "-".into(), failure.message.clone()],
        }]
    }

    fn json(&self, _: &Policy) -> Value {
        let facts = self.as_ref().map_or_else(|_| json!({}), handshake_json);
        joined(facts, json!({ "error": failure_json(self.as_ref().err()) }))
    }

    fn metrics(&self, metrics: &mut Metrics) {
        metrics.set(SUCCESS, &[], self.is_ok());
        match self {
            Ok(Handshake { group, version, cipher_suite, time, .. }) => {
                let protocol = version.to_string();
                let labels = [
                    ("group", &*group.name),
                    ("protocol", &protocol),
                    ("cipher_suite", cipher_suite),
                ];
                metrics.set(INFO, &labels, 1);
                metrics.set(POST_QUANTUM, &[], group.strength != Strength::Classical);
                metrics.set(DURATION, &[], time.as_secs_f64());
            }
            Err(failure) => metrics.set(ERROR, &[("cause", &failure.cause.name())], 1),
        }
    }
}

fn handshake_json(handshake: &Handshake) -> Value {
    let rest = json!({
        "protocol": handshake.version.to_string(),
        "cipher_suite": handshake.cipher_suite,
        "hello_retry": handshake.hello_retry,
        "bytes_sent": handshake.bytes_sent,
        "bytes_received": handshake.bytes_received,
        "handshake_ms": milliseconds(handshake),
        "echoed_bytes": handshake.echoed_bytes,
        "client_certificate_requested": handshake.client_certificate_requested,
        "client_certificate_sent": handshake.client_certificate_sent,
    });
    joined(group_json(handshake.group), rest)
}

fn milliseconds(handshake: &Handshake) -> f64 {
    handshake.time.as_micros() as f64 / 1000.0
}
