//! Secrets that open one message.

use alloc::boxed::Box;
use core::fmt;

use rand_core::TryCryptoRng;

use crate::primitives::coins::Coins;
use crate::schemes::bcns::{self, Bcns, gaussian};
use crate::schemes::frodo::exchange::{self, Frodo};
use crate::schemes::frodo::matrix::Matrix;
use crate::schemes::newhope::{self, NewHope};
use crate::secret::declassify;
use crate::secret::draw;
use crate::{
    Algorithm, Backend, Error, FrodoParameters, Item, NewHopeRevision, PrivateKey, PublicKey,
    Scheme, SharedSecret,
};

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
pub struct EphemeralSecret(Inner);

/// Boxed, so that the variants are of one size. The unused bytes of a shorter one would carry
/// whatever was on the stack, seeds included, out past the wipe.
enum Inner {
    Kem(Box<PrivateKey>),
    Frodo(Box<Pair<(FrodoParameters, Matrix)>>),
    NewHope(Box<Pair<(NewHopeRevision, newhope::Poly)>>),
    Bcns(Box<Pair<bcns::Transformed>>),
}

struct Pair<S> {
    secret: S,
    public: PublicKey,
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

    /// The same from the caller's generator, which is asked once.
    ///
    /// # Errors
    ///
    /// The generator fails.
    pub fn generate_with_rng<R: TryCryptoRng + ?Sized>(
        algorithm: Algorithm,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let [len, _] = algorithm.draws();
        Backend::selected()?.operate(|backend| Self::expand(backend, algorithm, &draw(rng, len)?))
    }

    /// The message to send.
    pub fn public_key(&self) -> &PublicKey {
        match &self.0 {
            Inner::Kem(key) => key.public_key(),
            Inner::Frodo(pair) => &pair.public,
            Inner::NewHope(pair) => &pair.public,
            Inner::Bcns(pair) => &pair.public,
        }
    }

    /// Recovers the shared secret from the reply. An altered reply gives another secret.
    ///
    /// # Errors
    ///
    /// The length is wrong. To keep the secret then, call [`Algorithm::check_len`] first.
    pub fn decapsulate(self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.public_key().algorithm.check_len(Item::Ciphertext, ciphertext.len())?;
        Ok(Backend::selected()?.operate(|backend| self.decapsulate_on(backend, ciphertext)))
    }

    pub(crate) fn expand(
        backend: Backend,
        algorithm: Algorithm,
        seed: &[u8],
    ) -> Result<Self, Error> {
        if !algorithm.is_one_time() {
            return PrivateKey::expand(backend, algorithm, seed, false)
                .map(|key| Self(Inner::Kem(key.into())));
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
        let public = |message| PublicKey::new(algorithm, message);
        Self(match parameter {
            Parameter::Frodo(set, a) => {
                let (s, message) = Frodo(backend, set).generate(a, coins);
                Inner::Frodo(Box::new(Pair { secret: (*set, s), public: public(message) }))
            }
            Parameter::NewHope(revision, a) => {
                let newhope = NewHope(backend, *revision);
                let (s, message) =
                    newhope.generate(a, core::array::from_fn(|_| newhope.noise(coins)));
                Inner::NewHope(Box::new(Pair { secret: (*revision, s), public: public(message) }))
            }
            Parameter::Bcns(a) => {
                let noise = core::array::from_fn(|_| gaussian::noise(backend, coins));
                let (s, message) = Bcns(backend).generate(a, noise);
                Inner::Bcns(Box::new(Pair { secret: s, public: public(message) }))
            }
        })
    }

    pub(crate) fn decapsulate_on(self, backend: Backend, reply: &[u8]) -> SharedSecret {
        match &self.0 {
            Inner::Kem(key) => key.decapsulate_on(backend, reply),
            Inner::Frodo(pair) => {
                let (set, s) = &pair.secret;
                Frodo(backend, set).decapsulate(s, reply)
            }
            Inner::NewHope(pair) => {
                let (revision, s) = &pair.secret;
                NewHope(backend, *revision).decapsulate(s, reply)
            }
            Inner::Bcns(pair) => Bcns(backend).decapsulate(&pair.secret, reply),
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
            Scheme::FrodoKem(_) => return Err(Error::NotCacheable(algorithm.name)),
            Scheme::Frodo(set) => Self::Frodo(set, Frodo(backend, &set).parameter(coins, keep)),
            Scheme::NewHope(revision) => {
                let seed = declassify(coins.array());
                Self::NewHope(revision, NewHope(backend, revision).parameter(seed))
            }
            Scheme::Bcns => Self::Bcns(Bcns(backend).parameter()),
        })
    }
}

impl fmt::Debug for EphemeralSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EphemeralSecret({}, redacted)", self.public_key().algorithm)
    }
}
