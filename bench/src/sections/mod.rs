//! The measurements. Each gives the rows of one table, as JSON objects.

mod interfaces;
mod parts;
mod schemes;
mod sets;
mod usage;

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Section {
    /// FrodoKEM against wolfSSL, the oqs crate and frodo-kem
    Peers,
    /// Every algorithm beside RSA, ECDH, ML-KEM, NTRU and SIDH
    Schemes,
    /// Where the papers' exchanges spend their time
    Parts,
    /// FrodoKEM against what Keccak, AES and the multiplier allow
    Limits,
    /// FrodoKEM in this process, to compare with other processes
    Process,
    /// Every group through Rust, rustls, EVP, C and Python
    Interfaces,
    /// What the provider costs OpenSSL's other keys
    Bystanders,
    /// Seeds, import, prepared keys and cached parameters
    Keys,
    /// Two threads against one
    Threads,
    /// The command, start-up included
    Command,
    /// The analysis crate's tables and searches
    Analysis,
}

impl Section {
    /// Spends about `each` on a row. With zero, it still checks that all contenders agree.
    pub fn run(self, each: Duration) -> Result<Vec<Value>> {
        match self {
            Self::Peers => schemes::peers(each),
            Self::Schemes => schemes::all(each),
            Self::Parts => parts::papers(each),
            Self::Limits => parts::limits(each),
            Self::Process => parts::this_process(each),
            Self::Interfaces => interfaces::all(each),
            Self::Bystanders => interfaces::other_keys(each),
            Self::Keys => usage::keys(each),
            Self::Threads => interfaces::threads(each),
            Self::Command => usage::command(each),
            Self::Analysis => usage::analysis(),
        }
    }
}
