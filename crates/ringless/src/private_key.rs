//! FrodoKEM's private keys, which can be reused and stored.

use alloc::sync::Arc;
use core::fmt;

use rand_core::TryCryptoRng;

use crate::public_key::Prepared;
use crate::schemes::frodo::kem::{FrodoKem, Secret};
use crate::secret::declassify;
use crate::secret::draw;
use crate::{Algorithm, Backend, Error, Item, PublicKey, SecretBytes, SharedSecret};

/// A FrodoKEM or eFrodoKEM private key. Clones share one secret, which the last of them wipes.
///
/// Fewer than 256 ciphertexts may ever be made for an eFrodoKEM key, by all senders together. The
/// other algorithms have only an [`EphemeralSecret`](crate::EphemeralSecret), and every constructor
/// here refuses them.
#[derive(Clone)]
pub struct PrivateKey {
    secret: Arc<Secret>,
    public: PublicKey,
}

impl PrivateKey {
    /// Makes a key from the system's randomness.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, or the generator fails.
    #[cfg(feature = "std")]
    pub fn generate(algorithm: Algorithm) -> Result<Self, Error> {
        Self::generate_with_rng(algorithm, &mut getrandom::SysRng)
    }

    /// Makes a [prepared](Self::prepare) key, expanding its matrix only once.
    ///
    /// # Errors
    ///
    /// As for [`generate`](Self::generate).
    #[cfg(feature = "std")]
    pub fn generate_prepared(algorithm: Algorithm) -> Result<Self, Error> {
        Self::draw(algorithm, &mut getrandom::SysRng, true)
    }

    /// Makes a key from the caller's generator, which is asked once, for the seed.
    ///
    /// # Errors
    ///
    /// As for [`generate`](Self::generate).
    pub fn generate_with_rng<R: TryCryptoRng + ?Sized>(
        algorithm: Algorithm,
        rng: &mut R,
    ) -> Result<Self, Error> {
        Self::draw(algorithm, rng, false)
    }

    /// Makes the key that a seed determines: s ‖ seedSE ‖ z, of [`Algorithm::seed_len`] uniformly
    /// random bytes. The seed is as secret as the key.
    ///
    /// # Errors
    ///
    /// The algorithm is one-time, or the length is wrong.
    pub fn from_seed(algorithm: Algorithm, seed: &[u8]) -> Result<Self, Error> {
        algorithm.check_len(Item::Seed, seed.len())?;
        Backend::selected()?.operate(|backend| Self::expand(backend, algorithm, seed, false))
    }

    /// Reads a raw key and checks it, at about the cost of making one.
    ///
    /// # Errors
    ///
    /// The length is wrong, or the key is damaged or of another set. Only damage to its first field
    /// goes unseen, and that affects nothing but the result for invalid ciphertexts.
    pub fn from_bytes(algorithm: Algorithm, bytes: &[u8]) -> Result<Self, Error> {
        algorithm.check_len(Item::PrivateKey, bytes.len())?;
        Backend::selected()?.operate(|backend| Self::import(backend, algorithm, bytes))
    }

    /// The raw key, as the standard lays it out.
    pub fn to_bytes(&self) -> SecretBytes {
        Backend::PORTABLE
            .operate(|backend| self.kem(backend).export(&self.secret, &self.public.bytes))
    }

    /// The algorithm that it belongs to.
    pub fn algorithm(&self) -> Algorithm {
        self.public.algorithm
    }

    /// Its public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Recovers a shared secret. An altered ciphertext gives an unrelated secret, not an error.
    ///
    /// # Errors
    ///
    /// The length is wrong.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.public.algorithm.check_len(Item::Ciphertext, ciphertext.len())?;
        Ok(Backend::selected()?.operate(|backend| self.decapsulate_on(backend, ciphertext)))
    }

    /// The same key, with its public key [prepared](PublicKey::prepare), which speeds up
    /// decapsulation too.
    ///
    /// # Errors
    ///
    /// Only as for [`Backend::selected`].
    pub fn prepare(&self) -> Result<Self, Error> {
        Ok(Self { secret: self.secret.clone(), public: self.public.prepare()? })
    }

    fn draw<R: TryCryptoRng + ?Sized>(
        algorithm: Algorithm,
        rng: &mut R,
        prepare: bool,
    ) -> Result<Self, Error> {
        let len = algorithm.kem()?.seed_len();
        Backend::selected()?
            .operate(|backend| Self::expand(backend, algorithm, &draw(rng, len)?, prepare))
    }

    pub(crate) fn expand(
        backend: Backend,
        algorithm: Algorithm,
        seed: &[u8],
        prepare: bool,
    ) -> Result<Self, Error> {
        let (secret, bytes, a) = FrodoKem(backend, algorithm.kem()?).generate(seed, prepare);
        let prepared = a.map(|a| Arc::new(Prepared { a, hash: secret.public_hash }));
        Ok(Self {
            secret: Arc::new(secret),
            public: PublicKey { prepared, ..PublicKey::new(algorithm, bytes) },
        })
    }

    pub(crate) fn import(
        backend: Backend,
        algorithm: Algorithm,
        bytes: &[u8],
    ) -> Result<Self, Error> {
        let (secret, public, valid) = FrodoKem(backend, algorithm.kem()?).import(bytes);
        // The verdict is public; which check failed, and where, is not.
        if declassify([valid.to_u8()]) == [0] {
            return Err(Error::DamagedPrivateKey(algorithm.name));
        }
        Ok(Self { secret: Arc::new(secret), public: PublicKey::new(algorithm, public) })
    }

    pub(crate) fn decapsulate_on(&self, backend: Backend, ciphertext: &[u8]) -> SharedSecret {
        self.kem(backend).decapsulate(&self.secret, self.public.for_kem(), ciphertext)
    }

    fn kem(&self, backend: Backend) -> FrodoKem<'_> {
        FrodoKem(backend, self.public.algorithm.kem().expect("every constructor checks it"))
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({}, redacted)", self.public.algorithm)
    }
}
