//! Public keys, and encapsulation to them.

use alloc::{sync::Arc, vec::Vec};
use core::fmt;

use rand_core::TryCryptoRng;

use crate::primitives::coins::Coins;
use crate::schemes::bcns::{Bcns, gaussian};
use crate::schemes::frodo::exchange::Frodo;
use crate::schemes::frodo::kem::{FrodoKem, Public, PublicHash};
use crate::schemes::frodo::matrix::Matrix;
use crate::schemes::newhope::NewHope;
use crate::secret::draw;
use crate::{Algorithm, Backend, Error, Item, Scheme, SharedSecret};

/// A public key of any algorithm: what the papers call Alice's message.
#[derive(Clone)]
pub struct PublicKey {
    pub(crate) algorithm: Algorithm,
    /// Shared, as a secret and each wrapper around it hold the same key.
    pub(crate) bytes: Arc<Vec<u8>>,
    pub(crate) prepared: Option<Arc<Prepared>>,
}

/// What a FrodoKEM key need not compute twice.
pub(crate) struct Prepared {
    pub(crate) a: Matrix,
    pub(crate) hash: PublicHash,
}

impl PublicKey {
    /// Reads a raw key. The bytes do not say which algorithm they belong to.
    ///
    /// # Errors
    ///
    /// The length is wrong. Any bytes of the right length are a key.
    pub fn from_bytes(algorithm: Algorithm, bytes: &[u8]) -> Result<Self, Error> {
        algorithm.check_len(Item::PublicKey, bytes.len())?;
        Ok(Self::new(algorithm, bytes.into()))
    }

    /// The raw key.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The algorithm that it belongs to.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// Makes a shared secret, and the ciphertext that gives it to the key's owner.
    ///
    /// # Errors
    ///
    /// The system's generator fails.
    #[cfg(feature = "std")]
    pub fn encapsulate(&self) -> Result<(SharedSecret, Vec<u8>), Error> {
        self.encapsulate_with_rng(&mut getrandom::SysRng)
    }

    /// Encapsulates with the caller's generator. FrodoKEM asks it once, for u ‖ salt.
    ///
    /// # Errors
    ///
    /// The generator fails.
    pub fn encapsulate_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
    ) -> Result<(SharedSecret, Vec<u8>), Error> {
        let [_, len] = self.algorithm.draws();
        Backend::selected()?.operate(|backend| Ok(self.encapsulate_from(backend, &draw(rng, len)?)))
    }

    /// The same FrodoKEM key, keeping its matrix and hash for repeated use. That takes 2n² bytes,
    /// 0.8 to 3.6 MB, which clones share.
    ///
    /// # Errors
    ///
    /// The algorithm is not FrodoKEM.
    pub fn prepare(&self) -> Result<Self, Error> {
        let kem = FrodoKem(Backend::selected()?, self.algorithm.kem()?);
        let prepare = || {
            Arc::new(Prepared { a: kem.expand(&self.bytes), hash: kem.public_hash(&self.bytes) })
        };
        Ok(Self { prepared: Some(self.prepared.clone().unwrap_or_else(prepare)), ..self.clone() })
    }

    pub(crate) fn new(algorithm: Algorithm, bytes: Vec<u8>) -> Self {
        Self { algorithm, bytes: Arc::new(bytes), prepared: None }
    }

    pub(crate) fn for_kem(&self) -> Public<'_> {
        Public { bytes: &self.bytes, a: self.prepared.as_ref().map(|prepared| &prepared.a) }
    }

    pub(crate) fn encapsulate_from(
        &self,
        backend: Backend,
        seed: &[u8],
    ) -> (SharedSecret, Vec<u8>) {
        match &self.algorithm.scheme {
            Scheme::FrodoKem(set) => {
                let kem = FrodoKem(backend, set);
                let hash = self
                    .prepared
                    .as_ref()
                    .map_or_else(|| kem.public_hash(&self.bytes), |kept| kept.hash);
                kem.encapsulate(self.for_kem(), &hash, seed)
            }
            Scheme::Frodo(set) => {
                Frodo(backend, set).encapsulate(&self.bytes, &mut Coins::new(backend, seed))
            }
            Scheme::NewHope(revision) => {
                let (newhope, mut coins) = (NewHope(backend, *revision), Coins::new(backend, seed));
                let noise = core::array::from_fn(|_| newhope.noise(&mut coins));
                newhope.encapsulate(&self.bytes, noise, &coins.array())
            }
            Scheme::Bcns => {
                let (bcns, mut coins) = (Bcns(backend), Coins::new(backend, seed));
                let noise = core::array::from_fn(|_| gaussian::noise(backend, &mut coins));
                bcns.encapsulate(&bcns.parameter(), &self.bytes, noise, &coins.array())
            }
        }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.algorithm == other.algorithm && self.bytes == other.bytes
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({})", self.algorithm)
    }
}
