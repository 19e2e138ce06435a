//! What the options on groups mean to OpenSSL.

use super::library::Version;

/// A TLS 1.2 peer needs one of these for its key exchange, and the curve of the certificate.
pub(super) const CLASSICAL_CURVES: &str = "X25519:P-256:P-384:P-521:X448";

/// The list of groups, in the syntax of this version.
pub(super) fn group_list(args: &ringless_tls::Policy, version: Version) -> String {
    let ours = args.groups().map(|group| group.name()).collect::<Vec<_>>().join(":");
    // `*` sends a share. `/` ends a tier: a server asks for a retry rather than take a share of a
    // later one.
    match (version.has_ml_kem(), args.allows_classical()) {
        (true, true) => format!("*{ours}/DEFAULT"),
        (true, false) if args.allows_ml_kem() => format!("*{ours}/*X25519MLKEM768"),
        (false, true) => format!("{ours}:{CLASSICAL_CURVES}"),
        (_, false) => ours,
    }
}

/// The comment that heads a generated file.
pub(super) fn comment(args: &ringless_tls::Policy, version: Version) -> String {
    let mut text = format!("# Written by ringless for {version}.\n");
    text += match args.allows_classical() {
        false => "# Post-quantum only: TLS 1.3, and no classical group. Browsers may be refused.\n",
        true => {
            "# Classical allowed: peers may use TLS 1.2 or a curve, which is not quantum-secure.\n"
        }
    };
    for group in args.groups() {
        let security = group.algorithm().security().filter(|_| group.algorithm().is_one_time());
        if let Some(bits) = security.map(|found| found.quantum_bits).filter(|&bits| bits < 128) {
            text += &format!("# Warning: {group} has only {bits} bits of quantum security.\n");
        }
    }
    text
}
