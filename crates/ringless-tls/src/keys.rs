//! The keys of a [`Kem`]. Curve work always comes first, so a bad point costs no lattice work.

use std::{fmt, sync::Arc};

use ringless::{Item, SecretBytes, SharedSecret};

use crate::curve::{CurveKey, Point};
use crate::{Error, Kem};

/// A public key: in TLS, the client's share.
#[derive(Clone)]
pub struct PublicKey {
    kem: Kem,
    /// For a hybrid, the parsed point and the whole key.
    hybrid: Option<(Point, Vec<u8>)>,
    lattice: ringless::PublicKey,
}

impl PublicKey {
    /// Reads a raw key.
    ///
    /// # Errors
    ///
    /// The length is wrong, or the curve's point is invalid.
    pub fn from_bytes(kem: Kem, bytes: &[u8]) -> Result<Self, Error> {
        let (point, lattice) = kem.split(Item::PublicKey, bytes)?;
        Self::join(kem, point, ringless::PublicKey::from_bytes(kem.algorithm(), lattice)?)
    }

    /// The raw key.
    pub fn as_bytes(&self) -> &[u8] {
        self.hybrid.as_ref().map_or(self.lattice.as_bytes(), |(_, bytes)| bytes)
    }

    /// What it is a key for.
    pub fn kem(&self) -> Kem {
        self.kem
    }

    /// The key as [`ringless`] has it, to write to a key file.
    ///
    /// # Errors
    ///
    /// It is a hybrid.
    pub fn for_key_file(&self) -> Result<&ringless::PublicKey, Error> {
        match self.hybrid {
            None => Ok(&self.lattice),
            Some(_) => Err(Error::NoKeyFile(self.kem.to_string())),
        }
    }

    /// Makes a shared secret, and the ciphertext that gives it to the key's owner.
    ///
    /// # Errors
    ///
    /// The curve's point is of small order, or the system's generator fails.
    pub fn encapsulate(&self) -> Result<(SharedSecret, Vec<u8>), Error> {
        let (Some(curve), Some((point, bytes))) = (self.kem.curve(), &self.hybrid) else {
            return Ok(self.lattice.encapsulate()?);
        };
        let key = CurveKey::generate(curve)?;
        let classical = key.agree(point.clone())?;
        let (secret, ciphertext) = self.lattice.encapsulate()?;
        let ciphertext = [key.public, ciphertext].concat();
        Ok((self.kem.combine(Some(classical), secret, [bytes, &ciphertext]), ciphertext))
    }

    /// The same key, [prepared](ringless::PublicKey::prepare) for repeated use.
    ///
    /// # Errors
    ///
    /// The algorithm is not FrodoKEM.
    pub fn prepare(&self) -> Result<Self, Error> {
        Ok(Self { kem: self.kem, hybrid: self.hybrid.clone(), lattice: self.lattice.prepare()? })
    }

    fn join(kem: Kem, point: &[u8], lattice: ringless::PublicKey) -> Result<Self, Error> {
        let parsed = kem.curve().map(|curve| curve.parse(point)).transpose()?;
        let hybrid = parsed.map(|parsed| (parsed, [point, lattice.as_bytes()].concat()));
        Ok(Self { kem, hybrid, lattice })
    }
}

/// What the two kinds of secret share: all but the lattice's secret.
#[derive(Clone)]
struct Pair {
    curve: Option<Arc<CurveKey>>,
    public: PublicKey,
}

impl Pair {
    fn new(
        kem: Kem,
        curve: Option<CurveKey>,
        lattice: &ringless::PublicKey,
    ) -> Result<Self, Error> {
        let public =
            PublicKey::join(kem, curve.as_ref().map_or(&[], |key| &key.public), lattice.clone())?;
        Ok(Self { curve: curve.map(Arc::new), public })
    }

    fn decapsulate(
        &self,
        ciphertext: &[u8],
        lattice: impl FnOnce(&[u8]) -> Result<SharedSecret, ringless::Error>,
    ) -> Result<SharedSecret, Error> {
        let kem = self.public.kem;
        let (point, rest) = kem.split(Item::Ciphertext, ciphertext)?;
        let classical =
            self.curve.as_ref().map(|key| key.agree(key.curve.parse(point)?)).transpose()?;
        Ok(kem.combine(classical, lattice(rest)?, [self.public.as_bytes(), ciphertext]))
    }
}

/// A FrodoKEM private key, alone or in a hybrid, which can be reused and stored.
#[derive(Clone)]
pub struct PrivateKey {
    pair: Pair,
    lattice: ringless::PrivateKey,
}

impl PrivateKey {
    /// Makes a key from the system's randomness.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, or the generator fails.
    pub fn generate(kem: Kem) -> Result<Self, Error> {
        let curve = kem.curve().map(CurveKey::generate).transpose()?;
        Self::join(kem, curve, ringless::PrivateKey::generate(kem.algorithm())?)
    }

    /// Makes the key that [`Kem::seed_len`] uniformly random bytes determine.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, or the length is wrong, or the curve's part is out of range, as
    /// one random P-256 seed in 2³² is.
    pub fn from_seed(kem: Kem, seed: &[u8]) -> Result<Self, Error> {
        let (scalar, rest) = kem.split(Item::Seed, seed)?;
        let curve = kem.curve().map(|curve| CurveKey::from_seed(curve, scalar)).transpose()?;
        Self::join(kem, curve, ringless::PrivateKey::from_seed(kem.algorithm(), rest)?)
    }

    /// Reads a raw key, and [checks it](ringless::PrivateKey::from_bytes). Nothing in a hybrid's raw
    /// key can show damage to the curve's part, unless that leaves it out of range.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, the length is wrong, or the key is invalid.
    pub fn from_bytes(kem: Kem, bytes: &[u8]) -> Result<Self, Error> {
        let (scalar, rest) = kem.split(Item::PrivateKey, bytes)?;
        let curve = kem
            .curve()
            .map(|curve| CurveKey::new(curve, SecretBytes::concat(&[scalar])))
            .transpose()?;
        Self::join(kem, curve, ringless::PrivateKey::from_bytes(kem.algorithm(), rest)?)
    }

    /// The raw key.
    pub fn to_bytes(&self) -> SecretBytes {
        let scalar = self.pair.curve.as_ref().map_or(&[][..], |key| key.private.as_bytes());
        SecretBytes::concat(&[scalar, self.lattice.to_bytes().as_bytes()])
    }

    /// Its public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.pair.public
    }

    /// The key as [`ringless`] has it, to write to a key file.
    ///
    /// # Errors
    ///
    /// It is a hybrid.
    pub fn for_key_file(&self) -> Result<&ringless::PrivateKey, Error> {
        self.pair.public.for_key_file().map(|_| &self.lattice)
    }

    /// Recovers a shared secret.
    ///
    /// # Errors
    ///
    /// The length is wrong, or the curve's point is invalid.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.pair.decapsulate(ciphertext, |ciphertext| self.lattice.decapsulate(ciphertext))
    }

    /// The same key, [prepared](ringless::PrivateKey::prepare) for repeated use.
    ///
    /// # Errors
    ///
    /// Only as for [`ringless::Backend::selected`].
    pub fn prepare(&self) -> Result<Self, Error> {
        let mut key = Self { pair: self.pair.clone(), lattice: self.lattice.prepare()? };
        key.pair.public.lattice = key.lattice.public_key().clone();
        Ok(key)
    }

    fn join(
        kem: Kem,
        curve: Option<CurveKey>,
        lattice: ringless::PrivateKey,
    ) -> Result<Self, Error> {
        Ok(Self { pair: Pair::new(kem, curve, lattice.public_key())?, lattice })
    }
}

/// The secret for one exchange, in any algorithm or hybrid: in TLS, the client's.
pub struct EphemeralSecret {
    pair: Pair,
    lattice: ringless::EphemeralSecret,
}

impl EphemeralSecret {
    /// Makes a secret from the system's randomness.
    ///
    /// # Errors
    ///
    /// The generator fails.
    pub fn generate(kem: Kem) -> Result<Self, Error> {
        let curve = kem.curve().map(CurveKey::generate).transpose()?;
        let lattice = ringless::EphemeralSecret::generate(kem.algorithm())?;
        Ok(Self { pair: Pair::new(kem, curve, lattice.public_key())?, lattice })
    }

    /// The message to send.
    pub fn public_key(&self) -> &PublicKey {
        &self.pair.public
    }

    /// Recovers the shared secret, and consumes this one.
    ///
    /// # Errors
    ///
    /// The length is wrong, or the curve's point is invalid.
    pub fn decapsulate(self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.pair.decapsulate(ciphertext, |ciphertext| self.lattice.decapsulate(ciphertext))
    }

    /// Decapsulates with the secret in `slot`, which stays there if the ciphertext is refused.
    pub(crate) fn decapsulate_from(
        slot: &mut Option<Self>,
        ciphertext: &[u8],
    ) -> Option<Result<SharedSecret, Error>> {
        let Self { pair, lattice } = slot.take()?;
        let mut unused = Some(lattice);
        let result = pair
            .decapsulate(ciphertext, |rest| unused.take().expect("called once").decapsulate(rest));
        *slot = unused.map(|lattice| Self { pair, lattice });
        Some(result)
    }
}

impl From<ringless::PublicKey> for PublicKey {
    fn from(lattice: ringless::PublicKey) -> Self {
        Self { kem: lattice.algorithm().into(), hybrid: None, lattice }
    }
}

impl From<ringless::PrivateKey> for PrivateKey {
    fn from(lattice: ringless::PrivateKey) -> Self {
        Self { pair: Pair { curve: None, public: lattice.public_key().clone().into() }, lattice }
    }
}

impl From<ringless::EphemeralSecret> for EphemeralSecret {
    fn from(lattice: ringless::EphemeralSecret) -> Self {
        Self { pair: Pair { curve: None, public: lattice.public_key().clone().into() }, lattice }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.kem == other.kem && self.as_bytes() == other.as_bytes()
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({})", self.kem)
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({}, redacted)", self.pair.public.kem)
    }
}

impl fmt::Debug for EphemeralSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EphemeralSecret({}, redacted)", self.pair.public.kem)
    }
}
