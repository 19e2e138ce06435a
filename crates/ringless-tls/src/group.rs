//! The one table of TLS 1.3 groups.

use std::{fmt, str::FromStr};

use ringless::{Algorithm, Scheme, names};

use crate::Curve::{P256, P384, P521, X448, X25519};
use crate::{Curve, Error, Kem};

/// A TLS 1.3 key exchange group. The default is `p384_frodo976aes`.
///
/// The client's share is a public key and the server's a ciphertext. In a hybrid's shares and
/// secret the curve's part comes first, with no length or hash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Group {
    code_point: u16,
    name: &'static str,
    algorithm: Algorithm,
    curve: Option<Curve>,
}

const fn row(
    code_point: u16,
    name: &'static str,
    algorithm: Algorithm,
    curve: Option<Curve>,
) -> Group {
    Group { code_point, name, algorithm, curve }
}

impl Group {
    /// Every group. All code points are for private use: FrodoKEM's are those of oqs-provider 0.12,
    /// and the others count down from the top of the range.
    pub const ALL: &'static [Self] = &[
        row(0xfe23, "frodo640aes", Algorithm::FRODOKEM_640_AES, None),
        row(0xfe24, "p256_frodo640aes", Algorithm::FRODOKEM_640_AES, Some(P256)),
        row(0xfe25, "x25519_frodo640aes", Algorithm::FRODOKEM_640_AES, Some(X25519)),
        row(0xfe26, "frodo640shake", Algorithm::FRODOKEM_640_SHAKE, None),
        row(0xfe27, "p256_frodo640shake", Algorithm::FRODOKEM_640_SHAKE, Some(P256)),
        row(0xfe28, "x25519_frodo640shake", Algorithm::FRODOKEM_640_SHAKE, Some(X25519)),
        row(0xfe29, "frodo976aes", Algorithm::FRODOKEM_976_AES, None),
        row(0xfe2a, "p384_frodo976aes", Algorithm::FRODOKEM_976_AES, Some(P384)),
        row(0xfe2b, "x448_frodo976aes", Algorithm::FRODOKEM_976_AES, Some(X448)),
        row(0xfe2c, "frodo976shake", Algorithm::FRODOKEM_976_SHAKE, None),
        row(0xfe2d, "p384_frodo976shake", Algorithm::FRODOKEM_976_SHAKE, Some(P384)),
        row(0xfe2e, "x448_frodo976shake", Algorithm::FRODOKEM_976_SHAKE, Some(X448)),
        row(0xfe2f, "frodo1344aes", Algorithm::FRODOKEM_1344_AES, None),
        row(0xfe30, "p521_frodo1344aes", Algorithm::FRODOKEM_1344_AES, Some(P521)),
        row(0xfe31, "frodo1344shake", Algorithm::FRODOKEM_1344_SHAKE, None),
        row(0xfe32, "p521_frodo1344shake", Algorithm::FRODOKEM_1344_SHAKE, Some(P521)),
        row(0xfe00, "efrodo640aes", Algorithm::EFRODOKEM_640_AES, None),
        row(0xfe01, "p256_efrodo640aes", Algorithm::EFRODOKEM_640_AES, Some(P256)),
        row(0xfe02, "x25519_efrodo640aes", Algorithm::EFRODOKEM_640_AES, Some(X25519)),
        row(0xfe03, "efrodo640shake", Algorithm::EFRODOKEM_640_SHAKE, None),
        row(0xfe04, "p256_efrodo640shake", Algorithm::EFRODOKEM_640_SHAKE, Some(P256)),
        row(0xfe05, "x25519_efrodo640shake", Algorithm::EFRODOKEM_640_SHAKE, Some(X25519)),
        row(0xfe06, "efrodo976aes", Algorithm::EFRODOKEM_976_AES, None),
        row(0xfe07, "p384_efrodo976aes", Algorithm::EFRODOKEM_976_AES, Some(P384)),
        row(0xfe08, "x448_efrodo976aes", Algorithm::EFRODOKEM_976_AES, Some(X448)),
        row(0xfe09, "efrodo976shake", Algorithm::EFRODOKEM_976_SHAKE, None),
        row(0xfe0a, "p384_efrodo976shake", Algorithm::EFRODOKEM_976_SHAKE, Some(P384)),
        row(0xfe0b, "x448_efrodo976shake", Algorithm::EFRODOKEM_976_SHAKE, Some(X448)),
        row(0xfe0c, "efrodo1344aes", Algorithm::EFRODOKEM_1344_AES, None),
        row(0xfe0d, "p521_efrodo1344aes", Algorithm::EFRODOKEM_1344_AES, Some(P521)),
        row(0xfe0e, "efrodo1344shake", Algorithm::EFRODOKEM_1344_SHAKE, None),
        row(0xfe0f, "p521_efrodo1344shake", Algorithm::EFRODOKEM_1344_SHAKE, Some(P521)),
        row(0xfeff, "frodo2016classical", Algorithm::FRODO_CLASSICAL, None),
        row(0xfefe, "p256_frodo2016classical", Algorithm::FRODO_CLASSICAL, Some(P256)),
        row(0xfefd, "x25519_frodo2016classical", Algorithm::FRODO_CLASSICAL, Some(X25519)),
        row(0xfefc, "frodo2016recommended", Algorithm::FRODO_RECOMMENDED, None),
        row(0xfefb, "p256_frodo2016recommended", Algorithm::FRODO_RECOMMENDED, Some(P256)),
        row(0xfefa, "x25519_frodo2016recommended", Algorithm::FRODO_RECOMMENDED, Some(X25519)),
        row(0xfef9, "frodo2016paranoid", Algorithm::FRODO_PARANOID, None),
        row(0xfef8, "p256_frodo2016paranoid", Algorithm::FRODO_PARANOID, Some(P256)),
        row(0xfef7, "x25519_frodo2016paranoid", Algorithm::FRODO_PARANOID, Some(X25519)),
        row(0xfef6, "newhope", Algorithm::NEWHOPE, None),
        row(0xfef5, "p256_newhope", Algorithm::NEWHOPE, Some(P256)),
        row(0xfef4, "x25519_newhope", Algorithm::NEWHOPE, Some(X25519)),
        row(0xfef3, "newhope2015", Algorithm::NEWHOPE_2015, None),
        row(0xfef2, "p256_newhope2015", Algorithm::NEWHOPE_2015, Some(P256)),
        row(0xfef1, "x25519_newhope2015", Algorithm::NEWHOPE_2015, Some(X25519)),
        row(0xfef0, "bcns", Algorithm::BCNS, None),
        row(0xfeef, "p256_bcns", Algorithm::BCNS, Some(P256)),
        row(0xfeee, "x25519_bcns", Algorithm::BCNS, Some(X25519)),
    ];

    /// The groups to allow when the user names none, best first: the default, then every other
    /// hybrid of FrodoKEM, then of eFrodoKEM. Within each, ISO's 976 and 1344 come before 640.
    pub fn recommended() -> impl Iterator<Item = Self> {
        let rank = |group: &Self| match (group.algorithm.scheme(), group.curve) {
            (Scheme::FrodoKem(set), Some(_)) => Some((!set.salted, set.lattice.n == 640)),
            _ => None,
        };
        let mut groups: Vec<Self> =
            Self::ALL.iter().copied().filter(|group| rank(group).is_some()).collect();
        groups.sort_by_key(rank);
        groups.into_iter()
    }

    /// Finds a group by its name or that of its [`Kem`], whatever the case and hyphens.
    ///
    /// # Errors
    ///
    /// The name is unknown, and the error suggests the nearest.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        let wanted = Kem::from_name(name).map(|kem| (kem.algorithm(), kem.curve()));
        let found = Self::ALL.iter().find(|group| wanted == Ok((group.algorithm, group.curve)));
        found.copied().ok_or_else(|| Error::UnknownGroup {
            name: name.into(),
            nearest: names::nearest(name, Self::ALL.iter().map(Self::name)).unwrap_or_default(),
        })
    }

    /// The group with this number on the wire.
    pub fn from_code_point(code_point: u16) -> Option<Self> {
        Self::ALL.iter().copied().find(|group| group.code_point == code_point)
    }

    /// Its name, such as `p384_frodo976aes`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its number on the wire.
    pub const fn code_point(&self) -> u16 {
        self.code_point
    }

    /// The lattice half.
    pub const fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The classical half, if it is a hybrid.
    pub const fn curve(&self) -> Option<Curve> {
        self.curve
    }

    /// Its key exchange. A hybrid's two secrets are only joined, which is safe inside TLS alone.
    pub const fn kem(&self) -> Kem {
        Kem::for_tls(self)
    }

    /// The strength that OpenSSL compares with its security level.
    ///
    /// FrodoKEM has the level of its standard. The papers' exchanges have their quantum bits, and
    /// their hybrids at least the 128 that OpenSSL gives the curve alone.
    pub fn security_bits(&self) -> u16 {
        let quantum_bits = self.algorithm.security().map_or(0, |security| security.quantum_bits);
        match (self.algorithm.is_one_time(), self.curve) {
            (false, _) => 8 * self.algorithm.shared_secret_len() as u16,
            (true, None) => quantum_bits,
            (true, Some(_)) => quantum_bits.max(128),
        }
    }
}

impl Default for Group {
    fn default() -> Self {
        Self::from_code_point(0xfe2a).expect("it is in the table")
    }
}

impl FromStr for Group {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
