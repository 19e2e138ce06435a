//! An algorithm, alone or joined with a curve.

use std::{fmt, num::NonZeroU64, str::FromStr, time::Duration};

use aws_lc_rs::digest;
use ringless::{Algorithm, CachedParameter, Item, SharedSecret, names, wiping};

use crate::{Curve, Error, Group};

/// A lattice algorithm, alone or in a hybrid such as `FrodoKEM-976-AES+P-384`.
///
/// A hybrid's keys, seeds and ciphertexts are the curve's part, then the lattice's. Its secret is
/// SHA3-256(curve's secret ‖ lattice's secret ‖ public key ‖ ciphertext ‖ name), except for the one
/// that [`Group::kem`] gives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Kem {
    algorithm: Algorithm,
    curve: Option<Curve>,
    /// Set for a TLS group, whose key schedule binds the transcript: the secrets are only joined.
    group_name: Option<&'static str>,
}

impl Kem {
    /// Any algorithm with any curve.
    pub const fn hybrid(algorithm: Algorithm, curve: Curve) -> Self {
        Self { algorithm, curve: Some(curve), group_name: None }
    }

    pub(crate) const fn for_tls(group: &Group) -> Self {
        let group_name = if group.curve().is_some() { Some(group.name()) } else { None };
        Self { algorithm: group.algorithm(), curve: group.curve(), group_name }
    }

    /// Each algorithm alone, and in the pairings that TLS has.
    pub fn all() -> impl Iterator<Item = Self> {
        Group::ALL.iter().map(|group| Self { group_name: None, ..group.kem() })
    }

    /// Finds `ALGORITHM`, `ALGORITHM+CURVE`, or the same by a TLS group's name, whatever the case and
    /// hyphens. A hybrid found here is always the hashed one.
    ///
    /// # Errors
    ///
    /// The name is unknown, and the error suggests the nearest.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        if let Some(group) = Group::ALL.iter().find(|group| names::same(name, group.name())) {
            return Ok(Self { group_name: None, ..group.kem() });
        }
        let curve = |name| Curve::ALL.into_iter().find(|curve| names::same(name, curve.name()));
        let halves = name.split_once('+').into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let (algorithm, curve) = halves
            .map(|(a, b)| (a, curve(b)))
            .find(|found| found.1.is_some())
            .unwrap_or((name, None));
        match Algorithm::from_name(algorithm) {
            Ok(algorithm) => Ok(Self { algorithm, curve, group_name: None }),
            Err(ringless::Error::UnknownAlgorithm { .. }) => {
                let known = Self::all()
                    .map(|kem| kem.to_string())
                    .chain(Group::ALL.iter().map(Group::to_string));
                let nearest = names::nearest(name, known).unwrap_or_default();
                Err(ringless::Error::UnknownAlgorithm { name: name.into(), nearest }.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The lattice half.
    pub const fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The classical half, if it is a hybrid.
    pub const fn curve(&self) -> Option<Curve> {
        self.curve
    }

    /// A [`CachedParameter`] for this algorithm.
    ///
    /// # Errors
    ///
    /// It is a hybrid, or as for [`CachedParameter::new`].
    pub fn cached_parameter(
        &self,
        max_uses: NonZeroU64,
        max_age: Duration,
    ) -> Result<CachedParameter, Error> {
        match self.curve {
            None => Ok(CachedParameter::new(self.algorithm, max_uses, max_age)?),
            Some(_) => Err(Error::NotCacheable(self.to_string())),
        }
    }

    /// The bytes in a public key.
    pub fn public_key_len(&self) -> usize {
        self.curve_len(Item::PublicKey) + self.algorithm.public_key_len()
    }

    /// The bytes in a ciphertext.
    pub fn ciphertext_len(&self) -> usize {
        self.curve_len(Item::Ciphertext) + self.algorithm.ciphertext_len()
    }

    /// The bytes in a shared secret.
    pub fn shared_secret_len(&self) -> usize {
        match (self.curve, self.group_name) {
            (Some(_), None) => digest::SHA3_256.output_len(),
            (curve, _) => curve.map_or(0, Curve::secret_len) + self.algorithm.shared_secret_len(),
        }
    }

    /// The bytes in a private key, unless secrets are one-time.
    pub fn private_key_len(&self) -> Option<usize> {
        Some(self.curve_len(Item::PrivateKey) + self.algorithm.private_key_len()?)
    }

    /// The bytes in a key pair's seed, unless secrets are one-time.
    pub fn seed_len(&self) -> Option<usize> {
        Some(self.curve_len(Item::Seed) + self.algorithm.seed_len()?)
    }

    /// Checks the length of an input, and cuts it into the curve's part and the lattice's.
    ///
    /// # Errors
    ///
    /// The length is wrong, or there is no such item.
    pub fn split<'a>(&self, item: Item, bytes: &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Error> {
        let actual = bytes.len();
        match self.len(item) {
            Some(expected) if self.curve.is_some() && actual != expected => {
                let others: Vec<Self> = match self.group_name {
                    Some(_) => Group::ALL.iter().map(Group::kem).collect(),
                    None => Self::all().collect(),
                };
                let fitting = others.iter().filter(|other| other.len(item) == Some(actual));
                let name = self.to_string();
                let fits = names::nearest(&name, fitting.map(Self::to_string));
                Err(Error::WrongLength { item, name, expected, actual, fits })
            }
            _ => {
                let (curve, lattice) = bytes.split_at(self.curve_len(item).min(actual));
                self.algorithm.check_len(item, lattice.len())?;
                Ok((curve, lattice))
            }
        }
    }

    pub(crate) fn combine(
        &self,
        curve: Option<SharedSecret>,
        lattice: SharedSecret,
        messages: [&[u8]; 2],
    ) -> SharedSecret {
        let Some(curve) = curve else { return lattice };
        if self.group_name.is_some() {
            return SharedSecret::concat(&[curve.as_bytes(), lattice.as_bytes()]);
        }
        wiping(|| {
            let mut hash = digest::Context::new(&digest::SHA3_256);
            for part in [
                curve.as_bytes(),
                lattice.as_bytes(),
                messages[0],
                messages[1],
                self.to_string().as_bytes(),
            ] {
                hash.update(part);
            }
            SharedSecret::concat(&[hash.finish().as_ref()])
        })
    }

    fn len(&self, item: Item) -> Option<usize> {
        Some(self.curve_len(item) + self.algorithm.len_of(item)?)
    }

    fn curve_len(&self, item: Item) -> usize {
        let public = matches!(item, Item::PublicKey | Item::Ciphertext);
        self.curve.map_or(0, if public { Curve::public_key_len } else { Curve::secret_len })
    }
}

impl From<Algorithm> for Kem {
    fn from(algorithm: Algorithm) -> Self {
        Self { algorithm, curve: None, group_name: None }
    }
}

impl FromStr for Kem {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name)
    }
}

impl fmt::Display for Kem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.group_name, self.curve) {
            (Some(name), _) => f.pad(name),
            (None, Some(curve)) => f.pad(&format!("{}+{curve}", self.algorithm)),
            (None, None) => f.pad(self.algorithm.name()),
        }
    }
}

impl fmt::Debug for Kem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
