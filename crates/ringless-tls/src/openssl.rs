//! A [`Policy`] as OpenSSL's list of groups: see SSL_CTX_set1_groups_list(3).

use crate::policy::{Policy, PostQuantumGroup};

/// A classical peer needs one of these for its key exchange, and in TLS 1.2 for the certificate.
pub const CLASSICAL_CURVES: &str = "X25519:P-256:P-384:P-521:X448";

/// The list for OpenSSL 3.5 and later.
///
/// `/` ends a tier: a server asks for a retry rather than take a share of a later one. `*` sends a
/// share: for the best group, and for X25519MLKEM768, whose share is small.
pub fn tiers(policy: &Policy) -> String {
    let is_ml_kem = |group: &PostQuantumGroup| *group == PostQuantumGroup::X25519MlKem768;
    let runs = policy.post_quantum().chunk_by(|a, b| is_ml_kem(a) == is_ml_kem(b));
    let tiers = runs.enumerate().map(|(rank, tier)| {
        let share = if rank == 0 || tier.iter().any(is_ml_kem) { "*" } else { "" };
        let names: Vec<_> = tier.iter().map(PostQuantumGroup::name).collect();
        format!("{share}{}", names.join(":"))
    });
    let classical = policy.allows_classical().then(|| "DEFAULT".into());
    tiers.chain(classical).collect::<Vec<_>>().join("/")
}

/// The names for earlier versions, which have neither tiers nor X25519MLKEM768.
pub fn plain_names(policy: &Policy) -> Vec<&'static str> {
    let classical = CLASSICAL_CURVES.split(':').filter(|_| policy.allows_classical());
    policy.groups().map(|group| group.name()).chain(classical).collect()
}
