//! Secrets that open one message.

use alloc::boxed::Box;

use rand_core::TryCryptoRng;

use super::{private::PrivateKey, public::PublicKey};
use crate::algorithm::{Algorithm, Scheme};
use crate::error::Error;
use crate::hybrid::{CurveKey, JoinedSecret};
use crate::primitives::coins::Coins;
use crate::schemes::bcns::{self, Bcns, gaussian};
use crate::schemes::frodo::exchange::{self, Frodo};
use crate::schemes::frodo::matrix::Matrix;
use crate::schemes::newhope::{self, NewHope};
use crate::secret::{declassify, draw};
use crate::{Backend, FrodoParameters, NewHopeRevision, SharedSecret};

/// The secret for one exchange, in any algorithm. It cannot be cloned or stored.
///
/// ```
/// use ringless::{Algorithm, EphemeralSecret};
///
/// let alice = EphemeralSecret::generate(Algorithm::NEWHOPE)?;
/// let (bob_secret, reply) = alice.public_key().encapsulate()?;
/// assert_eq!(alice.decapsulate(&reply)?, bob_secret);
/// # Ok::<(), ringless::Error>(())
/// ```
///
/// In the papers' exchanges, the answers to a few chosen replies reveal the secret. So decapsulation
/// consumes it:
///
/// ```compile_fail,E0382
/// # use ringless::{Algorithm, EphemeralSecret};
/// let alice = EphemeralSecret::generate(Algorithm::NEWHOPE)?;
/// let (_, reply) = alice.public_key().encapsulate()?;
/// alice.decapsulate(&reply)?;
/// alice.decapsulate(&reply)?;
/// # Ok::<(), ringless::Error>(())
/// ```
///
/// Frodo and BCNS give their key bits unhashed, as published: pass them through a KDF, as TLS does.
#[derive(derive_more::Debug)]
#[debug("EphemeralSecret({}, redacted)", public.algorithm)]
pub struct EphemeralSecret {
    lattice: Lattice,
    curve: Option<Box<CurveKey>>,
    public: PublicKey,
}

/// Boxed, so that the variants are of one size. The unused bytes of a shorter one would carry
/// whatever was on the stack, seeds included, out past the wipe.
enum Lattice {
    Kem(Box<PrivateKey>),
    Frodo(Box<(FrodoParameters, Matrix)>),
    NewHope(Box<(NewHopeRevision, newhope::Poly)>),
    Bcns(Box<bcns::Transformed>),
}

/// The public parameter of one of the papers' exchanges: A, â or a.
pub(crate) enum Parameter {
    Frodo(FrodoParameters, exchange::Parameter),
    NewHope(NewHopeRevision, newhope::Parameter),
    Bcns(bcns::Transformed),
}

impl EphemeralSecret {
    /// Makes a secret, and a fresh public parameter, from the system's randomness.
    ///
    /// # Errors
    ///
    /// The generator fails.
    #[cfg(feature = "std")]
    pub fn generate(algorithm: Algorithm) -> Result<Self, Error> {
        Self::generate_with_rng(algorithm, &mut getrandom::SysRng)
    }

    /// The same from the caller's generator, which is asked once for each half.
    ///
    /// # Errors
    ///
    /// The generator fails.
    pub fn generate_with_rng<R: TryCryptoRng + ?Sized>(
        algorithm: Algorithm,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let [len, _] = algorithm.draws();
        let curve = algorithm.curve().map(|curve| CurveKey::draw(curve, rng)).transpose()?;
        let Self { lattice, public, .. } = Backend::selected()?
            .operate(|backend| Self::expand(backend, algorithm, &draw(rng, len)?))?;
        Ok(Self { lattice, public: public.with_curve(curve.as_ref()), curve: curve.map(Box::new) })
    }

    /// The message to send.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Recovers the shared secret from the reply. An altered reply gives another secret.
    ///
    /// # Errors
    ///
    /// The length is wrong, or a hybrid's point is invalid. A [`KeyHandle`](crate::KeyHandle) keeps
    /// the secret then.
    pub fn decapsulate(self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let joined = self.open(ciphertext)?;
        Ok(joined.into_shared(self.public.algorithm, self.public.as_bytes(), ciphertext))
    }

    /// The other side of [`PublicKey::encapsulate_joined`].
    ///
    /// # Errors
    ///
    /// As for [`decapsulate`](Self::decapsulate).
    pub fn decapsulate_joined(self, ciphertext: &[u8]) -> Result<JoinedSecret, Error> {
        self.open(ciphertext)
    }

    /// The caller must drop the secret once this has succeeded.
    pub(super) fn open(&self, ciphertext: &[u8]) -> Result<JoinedSecret, Error> {
        let lattice = |backend, reply: &[u8]| self.decapsulate_on(backend, reply);
        self.public.decapsulate_halves(self.curve.as_deref(), ciphertext, lattice)
    }

    /// The lattice half of a secret, from its seed.
    pub(crate) fn expand(
        backend: Backend,
        algorithm: Algorithm,
        seed: &[u8],
    ) -> Result<Self, Error> {
        if !algorithm.is_one_time() {
            let key = PrivateKey::expand(backend, algorithm, seed, false)?;
            let public = key.public_key().clone();
            return Ok(Self { lattice: Lattice::Kem(Box::new(key)), curve: None, public });
        }
        let mut coins = Coins::new(backend, seed);
        let parameter = Parameter::new(backend, algorithm, &mut coins, false)?;
        Ok(Self::under(backend, algorithm, &parameter, &mut coins))
    }

    pub(crate) fn under(
        backend: Backend,
        algorithm: Algorithm,
        parameter: &Parameter,
        coins: &mut Coins,
    ) -> Self {
        let (lattice, message) = match parameter {
            Parameter::Frodo(set, a) => {
                let (s, message) = Frodo(backend, set).generate(a, coins);
                (Lattice::Frodo(Box::new((*set, s))), message)
            }
            Parameter::NewHope(revision, a) => {
                let newhope = NewHope(backend, *revision);
                let (s, message) =
                    newhope.generate(a, core::array::from_fn(|_| newhope.noise(coins)));
                (Lattice::NewHope(Box::new((*revision, s))), message)
            }
            Parameter::Bcns(a) => {
                let noise = core::array::from_fn(|_| gaussian::noise(backend, coins));
                let (s, message) = Bcns(backend).generate(a, noise);
                (Lattice::Bcns(Box::new(s)), message)
            }
        };
        Self { lattice, curve: None, public: PublicKey::new(algorithm, message) }
    }

    /// The lattice half of a decapsulation.
    pub(crate) fn decapsulate_on(&self, backend: Backend, reply: &[u8]) -> SharedSecret {
        match &self.lattice {
            Lattice::Kem(key) => key.decapsulate_on(backend, reply),
            Lattice::Frodo(secret) => Frodo(backend, &secret.0).decapsulate(&secret.1, reply),
            Lattice::NewHope(secret) => NewHope(backend, secret.0).decapsulate(&secret.1, reply),
            Lattice::Bcns(s) => Bcns(backend).decapsulate(s, reply),
        }
    }
}

impl Parameter {
    /// Frodo's A is streamed unless `keep` is set.
    pub(crate) fn new(
        backend: Backend,
        algorithm: Algorithm,
        coins: &mut Coins,
        keep: bool,
    ) -> Result<Self, Error> {
        Ok(match algorithm.scheme {
            Scheme::FrodoKem(_) => return Err(Error::NotCacheable(algorithm.name())),
            Scheme::Frodo(set) => Self::Frodo(set, Frodo(backend, &set).parameter(coins, keep)),
            Scheme::NewHope(revision) => {
                let seed = declassify(coins.array());
                Self::NewHope(revision, NewHope(backend, revision).parameter(seed))
            }
            Scheme::Bcns => Self::Bcns(Bcns(backend).parameter()),
        })
    }
}
