//! The options that make the TLS policy.

use ringless_tls::{Policy, Selection};

#[derive(clap::Args)]
pub(crate) struct GroupArgs {
    /// Allow only this group; repeat it for more, best first. `frodo` stands for the FrodoKEM
    /// hybrids, and `iso` for those of salted FrodoKEM-976 and -1344 [default: frodo,X25519MLKEM768]
    #[arg(long = "group", value_name = "GROUP", value_delimiter = ',')]
    pub(crate) named: Vec<Selection>,
    /// Also allow the classical curves and TLS 1.2, which are not quantum-secure
    #[arg(long)]
    allow_classical: bool,
}

impl GroupArgs {
    pub(crate) fn policy(&self) -> Policy {
        let policy = Policy::new(self.named.iter().copied());
        if self.allow_classical { policy.allow_classical() } else { policy }
    }
}
