//! The one table of TLS 1.3 groups.

use std::{fmt, str::FromStr};

use ringless::Curve::{self, P256, P384, P521, X448, X25519};
use ringless::{Algorithm, Error, Scheme, names};

/// A TLS 1.3 key exchange group. The default is `p384_frodo976aes`.
///
/// The client's share is a public key of its [`key_algorithm`](Self::key_algorithm), and the
/// server's a ciphertext. Its secret is a [`JoinedSecret`](ringless::JoinedSecret).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Group {
    code_point: u16,
    keys: Algorithm,
}

const fn alone(code_point: u16, keys: Algorithm) -> Group {
    assert!(keys.group_name().is_some());
    Group { code_point, keys }
}

const fn hybrid(code_point: u16, lattice: Algorithm, curve: Curve) -> Group {
    alone(code_point, lattice.with_curve(curve))
}

/// No TLS group has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown TLS group \"{name}\"; {}", match .nearest {
    Some(nearest) => format!("did you mean {nearest}?"),
    None => format!("the recommended one is {}", Group::default()),
})]
pub struct UnknownGroup {
    /// An [excerpt](names::excerpt) of the name given.
    pub name: String,
    /// A similar name, if there is one that is neither weak nor one-time.
    pub nearest: Option<&'static str>,
}

impl Group {
    /// Every group. All code points are for private use: FrodoKEM's are those of oqs-provider 0.12,
    /// and the others count down from the top of the range.
    pub const ALL: &'static [Self] = &[
        alone(0xfe23, Algorithm::FRODOKEM_640_AES),
        hybrid(0xfe24, Algorithm::FRODOKEM_640_AES, P256),
        hybrid(0xfe25, Algorithm::FRODOKEM_640_AES, X25519),
        alone(0xfe26, Algorithm::FRODOKEM_640_SHAKE),
        hybrid(0xfe27, Algorithm::FRODOKEM_640_SHAKE, P256),
        hybrid(0xfe28, Algorithm::FRODOKEM_640_SHAKE, X25519),
        alone(0xfe29, Algorithm::FRODOKEM_976_AES),
        hybrid(0xfe2a, Algorithm::FRODOKEM_976_AES, P384),
        hybrid(0xfe2b, Algorithm::FRODOKEM_976_AES, X448),
        alone(0xfe2c, Algorithm::FRODOKEM_976_SHAKE),
        hybrid(0xfe2d, Algorithm::FRODOKEM_976_SHAKE, P384),
        hybrid(0xfe2e, Algorithm::FRODOKEM_976_SHAKE, X448),
        alone(0xfe2f, Algorithm::FRODOKEM_1344_AES),
        hybrid(0xfe30, Algorithm::FRODOKEM_1344_AES, P521),
        alone(0xfe31, Algorithm::FRODOKEM_1344_SHAKE),
        hybrid(0xfe32, Algorithm::FRODOKEM_1344_SHAKE, P521),
        alone(0xfe00, Algorithm::EFRODOKEM_640_AES),
        hybrid(0xfe01, Algorithm::EFRODOKEM_640_AES, P256),
        hybrid(0xfe02, Algorithm::EFRODOKEM_640_AES, X25519),
        alone(0xfe03, Algorithm::EFRODOKEM_640_SHAKE),
        hybrid(0xfe04, Algorithm::EFRODOKEM_640_SHAKE, P256),
        hybrid(0xfe05, Algorithm::EFRODOKEM_640_SHAKE, X25519),
        alone(0xfe06, Algorithm::EFRODOKEM_976_AES),
        hybrid(0xfe07, Algorithm::EFRODOKEM_976_AES, P384),
        hybrid(0xfe08, Algorithm::EFRODOKEM_976_AES, X448),
        alone(0xfe09, Algorithm::EFRODOKEM_976_SHAKE),
        hybrid(0xfe0a, Algorithm::EFRODOKEM_976_SHAKE, P384),
        hybrid(0xfe0b, Algorithm::EFRODOKEM_976_SHAKE, X448),
        alone(0xfe0c, Algorithm::EFRODOKEM_1344_AES),
        hybrid(0xfe0d, Algorithm::EFRODOKEM_1344_AES, P521),
        alone(0xfe0e, Algorithm::EFRODOKEM_1344_SHAKE),
        hybrid(0xfe0f, Algorithm::EFRODOKEM_1344_SHAKE, P521),
        alone(0xfeff, Algorithm::FRODO_CLASSICAL),
        hybrid(0xfefe, Algorithm::FRODO_CLASSICAL, P256),
        hybrid(0xfefd, Algorithm::FRODO_CLASSICAL, X25519),
        alone(0xfefc, Algorithm::FRODO_RECOMMENDED),
        hybrid(0xfefb, Algorithm::FRODO_RECOMMENDED, P256),
        hybrid(0xfefa, Algorithm::FRODO_RECOMMENDED, X25519),
        alone(0xfef9, Algorithm::FRODO_PARANOID),
        hybrid(0xfef8, Algorithm::FRODO_PARANOID, P256),
        hybrid(0xfef7, Algorithm::FRODO_PARANOID, X25519),
        alone(0xfef6, Algorithm::NEWHOPE),
        hybrid(0xfef5, Algorithm::NEWHOPE, P256),
        hybrid(0xfef4, Algorithm::NEWHOPE, X25519),
        alone(0xfef3, Algorithm::NEWHOPE_2015),
        hybrid(0xfef2, Algorithm::NEWHOPE_2015, P256),
        hybrid(0xfef1, Algorithm::NEWHOPE_2015, X25519),
        alone(0xfef0, Algorithm::BCNS),
        hybrid(0xfeef, Algorithm::BCNS, P256),
        hybrid(0xfeee, Algorithm::BCNS, X25519),
    ];

    /// The groups to allow when the user names none, best first: the default, then every other
    /// hybrid of FrodoKEM, then of eFrodoKEM. Within each, ISO's 976 and 1344 come before 640.
    pub fn recommended() -> impl Iterator<Item = Self> {
        let rank = |group: &Self| match (group.keys.scheme(), group.curve()) {
            (Scheme::FrodoKem(set), Some(_)) => Some((!set.salted, set.lattice.n == 640)),
            _ => None,
        };
        let mut groups: Vec<Self> =
            Self::ALL.iter().copied().filter(|group| rank(group).is_some()).collect();
        groups.sort_by_key(rank);
        groups.into_iter()
    }

    /// Finds a group by its name or its algorithm's, whatever the case and hyphens.
    ///
    /// # Errors
    ///
    /// The name is unknown. The error suggests another, but never a weak or one-time one.
    pub fn from_name(name: &str) -> Result<Self, UnknownGroup> {
        let wanted = Algorithm::from_name(name).ok();
        let found = Self::ALL.iter().find(|group| wanted == Some(group.keys));
        found.copied().ok_or_else(|| {
            let safe = Self::ALL.iter().filter(|it| !it.keys.is_weak() && !it.keys.is_one_time());
            let nearest = names::suggestion(name, safe.map(Self::name));
            UnknownGroup { name: names::excerpt(name), nearest }
        })
    }

    /// The group with this number on the wire.
    pub fn from_code_point(code_point: u16) -> Option<Self> {
        Self::ALL.iter().copied().find(|group| group.code_point == code_point)
    }

    /// Its name, such as `p384_frodo976aes`.
    pub const fn name(&self) -> &'static str {
        self.keys.group_name().expect("the table checks it")
    }

    /// Its number on the wire.
    pub const fn code_point(&self) -> u16 {
        self.code_point
    }

    /// The lattice half.
    pub const fn algorithm(&self) -> Algorithm {
        self.keys.lattice()
    }

    /// The classical half, if it is a hybrid.
    pub const fn curve(&self) -> Option<Curve> {
        self.keys.curve()
    }

    /// The algorithm whose keys and ciphertexts its shares are.
    pub const fn key_algorithm(&self) -> Algorithm {
        self.keys
    }

    /// The bytes in the client's share.
    pub const fn client_share_len(&self) -> usize {
        self.keys.public_key_len()
    }

    /// The bytes in the server's share.
    pub const fn server_share_len(&self) -> usize {
        self.keys.ciphertext_len()
    }

    /// The bytes that it gives to the key schedule.
    pub const fn shared_secret_len(&self) -> usize {
        self.keys.joined_secret_len()
    }

    /// The [strength](Algorithm::security_bits) that OpenSSL compares with its security level.
    pub fn security_bits(&self) -> u16 {
        self.keys.security_bits()
    }

    /// The same error, but naming groups where a hybrid's share has the wrong length. That is how a
    /// peer shows that it gives a name another meaning.
    pub fn explain(&self, mut error: Error) -> Error {
        if let (Error::WrongLength { algorithm, fits, .. }, Some(_)) = (&mut error, self.curve()) {
            *algorithm = self.name();
            *fits = fits.and_then(|(name, item)| Some((Self::from_name(name).ok()?.name(), item)));
        }
        error
    }
}

impl Default for Group {
    fn default() -> Self {
        Self::from_code_point(0xfe2a).expect("it is in the table")
    }
}

impl FromStr for Group {
    type Err = UnknownGroup;

    fn from_str(name: &str) -> Result<Self, UnknownGroup> {
        Self::from_name(name)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
