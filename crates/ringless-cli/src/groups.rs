//! The options that choose TLS groups.

use ringless_tls::Group;

#[derive(clap::Args)]
pub(crate) struct GroupArgs {
    /// Allow only this group; repeat it for more, best first [default: the FrodoKEM hybrids, led by
    /// p384_frodo976aes, and X25519MLKEM768]
    #[arg(long = "group", value_name = "GROUP", value_delimiter = ',')]
    pub(crate) named: Vec<Group>,
    /// Also allow the classical curves and TLS 1.2, which are not quantum-secure
    #[arg(long)]
    pub(crate) allow_classical: bool,
}

impl GroupArgs {
    /// Our groups to allow, each once.
    pub(crate) fn groups(&self) -> Vec<Group> {
        if self.named.is_empty() {
            return Group::recommended().collect();
        }
        let is_first = |&(at, group): &(usize, &Group)| !self.named[..at].contains(group);
        self.named.iter().enumerate().filter(is_first).map(|(_, group)| *group).collect()
    }

    /// Whether X25519MLKEM768 follows them, where the library has it.
    pub(crate) fn allows_ml_kem(&self) -> bool {
        self.named.is_empty() || self.allow_classical
    }
}
