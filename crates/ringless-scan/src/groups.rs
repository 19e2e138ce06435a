//! Every group that a scan asks about: ours, IANA's, and those of oqs-provider past and present.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use ringless_tls::{Group, Policy};

/// How a group stands against a quantum computer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// It is believed to resist one.
    PostQuantum,
    /// It is built to resist one, but has under 128 bits of security against it.
    Weak,
    /// One would break it.
    Classical,
}

/// A TLS group, whether or not ringless implements it.
#[derive(Debug, PartialEq, Eq)]
pub struct KnownGroup {
    /// Its number on the wire.
    pub code_point: u16,
    /// Its name.
    pub name: String,
    /// Its security level, where that is known.
    pub security_bits: Option<u16>,
    /// How it stands against a quantum computer.
    pub strength: Strength,
}

/// The curves of RFC 4492 and later, from code point 1, with their bits of security.
#[rustfmt::skip]
const CURVES: [(&str, u16); 41] = [
    ("sect163k1", 80), ("sect163r1", 80), ("sect163r2", 80), ("sect193r1", 80), ("sect193r2", 80),
    ("sect233k1", 112), ("sect233r1", 112), ("sect239k1", 112), ("sect283k1", 128),
    ("sect283r1", 128), ("sect409k1", 192), ("sect409r1", 192), ("sect571k1", 256),
    ("sect571r1", 256), ("secp160k1", 80), ("secp160r1", 80), ("secp160r2", 80), ("secp192k1", 80),
    ("secp192r1", 80), ("secp224k1", 112), ("secp224r1", 112), ("secp256k1", 128),
    ("secp256r1", 128), ("secp384r1", 192), ("secp521r1", 256), ("brainpoolP256r1", 128),
    ("brainpoolP384r1", 192), ("brainpoolP512r1", 256), ("X25519", 128), ("X448", 224),
    ("brainpoolP256r1tls13", 128), ("brainpoolP384r1tls13", 192), ("brainpoolP512r1tls13", 256),
    ("GC256A", 128), ("GC256B", 128), ("GC256C", 128), ("GC256D", 128), ("GC512A", 256),
    ("GC512B", 256), ("GC512C", 256), ("curveSM2", 128),
];
pub(crate) const CURVE_CODE_POINTS: RangeInclusive<u16> = 1..=CURVES.len() as u16;

/// RFC 7919's groups.
#[rustfmt::skip]
const FINITE_FIELDS: [(&str, u16); 5] = [
    ("ffdhe2048", 112), ("ffdhe3072", 128), ("ffdhe4096", 128), ("ffdhe6144", 128), ("ffdhe8192", 192),
];
pub(crate) const FINITE_FIELD_CODE_POINTS: RangeInclusive<u16> = 0x0100..=0x0104;

const REGISTERED_POST_QUANTUM: [(u16, &str, u16); 11] = [
    (0x11ec, "X25519MLKEM768", 192),
    (0x11eb, "SecP256r1MLKEM768", 192),
    (0x11ed, "SecP384r1MLKEM1024", 256),
    (0x11ee, "curveSM2MLKEM768", 192),
    (0x11e9, "SecP256r1MLKEM512", 128),
    (0x11ea, "MLKEM512X25519", 128),
    // oqs-provider up to 0.7 gave these three to frodo640aes, frodo640shake and frodo976aes.
    (0x0200, "MLKEM512", 128),
    (0x0201, "MLKEM768", 192),
    (0x0202, "MLKEM1024", 256),
    (0x6399, "X25519Kyber768Draft00", 192),
    (0x639a, "SecP256r1Kyber768Draft00", 192),
];

/// Unsalted FrodoKEM, as oqs-provider numbered it up to 0.8.
const OLDER_FRODO: [(u16, &str, u16); 13] = [
    (0x0203, "oqs0.7/frodo976shake", 192),
    (0x0204, "oqs0.7/frodo1344aes", 256),
    (0x0205, "oqs0.7/frodo1344shake", 256),
    (0x2f00, "oqs0.7/p256_frodo640aes", 128),
    (0x2f01, "oqs0.7/p256_frodo640shake", 128),
    (0x2f02, "oqs0.7/p384_frodo976aes", 192),
    (0x2f03, "oqs0.7/p384_frodo976shake", 192),
    (0x2f04, "oqs0.7/p521_frodo1344aes", 256),
    (0x2f05, "oqs0.7/p521_frodo1344shake", 256),
    (0x2f80, "oqs0.7/x25519_frodo640aes", 128),
    (0x2f81, "oqs0.7/x25519_frodo640shake", 128),
    (0x2f82, "oqs0.7/x448_frodo976aes", 192),
    (0x2f83, "oqs0.7/x448_frodo976shake", 192),
];

/// Where oqs-provider has put Kyber, ML-KEM, BIKE, HQC and their hybrids. Numbers have moved
/// between its versions, so they get no names. They are asked about for the sake of `--only`.
const OTHER_OQS: [RangeInclusive<u16>; 6] = [
    0x023a..=0x0246,
    0x2f39..=0x2f4d,
    0x2f90..=0x2f90,
    0x2fae..=0x2fb7,
    0xfe10..=0xfe22,
    0xfe33..=0xfe3a,
];

static ALL: LazyLock<Vec<KnownGroup>> = LazyLock::new(|| {
    let known = |code_point, name: &str, security_bits, strength| KnownGroup {
        code_point,
        name: name.into(),
        security_bits,
        strength,
    };
    let ours = Group::ALL.iter().map(|group| {
        let strength =
            if group.algorithm().is_weak() { Strength::Weak } else { Strength::PostQuantum };
        known(group.code_point(), group.name(), Some(group.security_bits()), strength)
    });
    let named = REGISTERED_POST_QUANTUM.into_iter().chain(OLDER_FRODO);
    let named =
        named.map(|(code, name, bits)| known(code, name, Some(bits), Strength::PostQuantum));
    let unnamed = OTHER_OQS.into_iter().flatten();
    let unnamed =
        unnamed.map(|code| known(code, &format!("oqs/{code:#06x}"), None, Strength::PostQuantum));
    let classical =
        CURVE_CODE_POINTS.zip(CURVES).chain(FINITE_FIELD_CODE_POINTS.zip(FINITE_FIELDS));
    let classical =
        classical.map(|(code, (name, bits))| known(code, name, Some(bits), Strength::Classical));
    ours.chain(named).chain(unnamed).chain(classical).collect()
});

impl KnownGroup {
    /// Every group: ours, then the other post-quantum ones, then the classical.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The group with this number on the wire.
    pub fn from_code_point(code_point: u16) -> Option<&'static Self> {
        ALL.iter().find(|group| group.code_point == code_point)
    }

    /// The group as ringless implements it, if it does.
    pub fn ours(&self) -> Option<Group> {
        Group::from_code_point(self.code_point)
    }

    /// Whether the policy allows it.
    pub fn is_in(&self, policy: &Policy) -> bool {
        match self.strength {
            Strength::Classical => policy.allows_classical(),
            _ => policy.post_quantum().iter().any(|it| it.code_point() == self.code_point),
        }
    }
}

/// The unsalted group that oqs-provider up to 0.11 meant by a salted group's name.
pub(crate) fn older_meaning(salted: Group) -> Option<Group> {
    let name = salted.name().replace("frodo", "efrodo");
    Group::ALL.iter().copied().find(|group| group.name() == name && *group != salted)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::KnownGroup;

    #[test]
    fn no_number_or_name_stands_twice() {
        let all = KnownGroup::all();
        assert_eq!(all.iter().map(|it| it.code_point).collect::<HashSet<_>>().len(), all.len());
        assert_eq!(all.iter().map(|it| &it.name).collect::<HashSet<_>>().len(), all.len());
    }
}
