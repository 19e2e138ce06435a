//! What a handshake and a scan must each be able to tell a person about a server.

use ringless_scan::Server;
use ringless_scan::report::Outcome;
use ringless_tls::{KnownGroup, Policy, Strength};

pub(super) trait Readable: Outcome {
    /// The headings of a fleet's table, after the server's.
    const HEADINGS: &[&str];
    /// What a fleet's summary says of the servers that passed.
    const PASSED: &str;

    /// Why the command fails for this server, and what to try.
    fn problem(&self) -> Option<String>;
    fn text(&self, server: &Server, policy: &Policy) -> String;
    fn rows(&self, policy: &Policy) -> Vec<Vec<String>>;
}

/// A line of a report on one server. Further lines of `value` stand under its first.
pub(super) fn field(label: &str, value: &str) -> String {
    const WIDTH: usize = 14;
    let value = value.replace('\n', &format!("\n{:WIDTH$}", ""));
    format!("{:WIDTH$}{value}\n", format!("{label}:"))
}

pub(super) const CLASSICAL: &str = "classical only: NOT quantum-secure";

pub(super) fn strength(group: KnownGroup) -> String {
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
