//! What a handshake and a scan must each be able to say about a server.

use ringless_scan::{Failure, KnownGroup, Strength};
use ringless_tls::Policy;
use serde_json::{Value, json};

use super::args::Server;
use super::metrics::Metrics;

pub(super) trait Report: Sized + Send + Sync {
    /// The headings of a fleet's table, after the server's.
    const HEADINGS: &[&str];
    /// What a fleet's summary says of the servers that passed.
    const PASSED: &str;

    /// The report on a server that could not be tried.
    fn failed(failure: Failure) -> Self;
    /// Why the command fails for this server, and what to try.
    fn problem(&self) -> Option<String>;
    fn text(&self, server: &Server, policy: &Policy) -> String;
    fn rows(&self, policy: &Policy) -> Vec<Vec<String>>;
    /// The fields that are not common to every record.
    fn json(&self, policy: &Policy) -> Value;
    fn metrics(&self, metrics: &mut Metrics);
}

/// A line of a report on one server. Further lines of `value` stand under its first.
pub(super) fn field(label: &str, value: &str) -> String {
    const WIDTH: usize = 14;
    let value = value.replace('\n', &format!("\n{:WIDTH$}", ""));
    format!("{:WIDTH$}{value}\n", format!("{label}:"))
}

pub(super) fn with_advice(failure: &Failure) -> String {
    [std::slice::from_ref(&failure.message), &failure.advice].concat().join("\n")
}

pub(super) fn failure_json(failure: Option<&Failure>) -> Value {
    let Some(Failure { cause, message, advice }) = failure else { return Value::Null };
    json!({ "cause": cause.name(), "message": message, "advice": advice })
}

pub(super) fn group_json(group: &KnownGroup) -> Value {
    json!({
        "group": group.name,
        "code_point": group.code_point,
        "security_bits": group.security_bits,
        "post_quantum": group.strength != Strength::Classical,
        "weak": group.strength == Strength::Weak,
    })
}

/// The fields of one JSON object, then those of another.
pub(super) fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

pub(super) const CLASSICAL: &str = "classical only: NOT quantum-secure";

pub(super) fn strength(group: &KnownGroup) -> String {
    let bits = group.security_bits.map(|bits| format!("{bits} bits, "));
    let standing = match group.strength {
        Strength::PostQuantum => "quantum-secure",
        Strength::Weak => "weak: under 128 quantum bits",
        Strength::Classical => CLASSICAL,
    };
    let parts = group.ours().map(|ours| match ours.curve() {
        Some(curve) => format!(" ({} with {curve})", ours.algorithm()),
        None => format!(" ({})", ours.algorithm()),
    });
    format!("{}{standing}{}", bits.unwrap_or_default(), parts.unwrap_or_default())
}
