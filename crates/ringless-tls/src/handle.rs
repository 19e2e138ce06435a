//! Secrets for languages that cannot consume a value.

use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, process};

use ringless::{Item, SharedSecret};

use crate::{EphemeralSecret, Error, Kem, PrivateKey, PublicKey};

/// The secret of any [`Kem`], as C, Python and OpenSSL hold it. Clones and threads share it.
///
/// A one-time secret binds to the first ciphertext that it opens: the same bytes give the same
/// answer again, and any others an error. One that is refused, for its length or its point, does not
/// count. A forked child cannot use it, since each child could otherwise open a ciphertext.
#[derive(Clone)]
pub struct KeyHandle(Arc<Held>);

#[allow(clippy::large_enum_variant)] // It is always on the heap.
enum Held {
    Reusable(PrivateKey),
    /// With the id of the process that made it.
    OneTime(PublicKey, u32, Mutex<OneTime>),
}

struct OneTime {
    secret: Option<EphemeralSecret>,
    opened: Option<(Vec<u8>, SharedSecret)>,
}

impl KeyHandle {
    /// Makes a reusable key if the algorithm has them, and otherwise a one-time secret.
    ///
    /// # Errors
    ///
    /// The system's generator fails.
    pub fn generate(kem: Kem) -> Result<Self, Error> {
        match kem.algorithm().is_one_time() {
            true => EphemeralSecret::generate(kem).map(Self::from),
            false => PrivateKey::generate(kem).map(Self::from),
        }
    }

    /// Its public key.
    pub fn public_key(&self) -> &PublicKey {
        match &*self.0 {
            Held::Reusable(key) => key.public_key(),
            Held::OneTime(public, ..) => public,
        }
    }

    /// The private key, to export or prepare.
    ///
    /// # Errors
    ///
    /// The secret is one-time, and so never leaves.
    pub fn private_key(&self) -> Result<&PrivateKey, Error> {
        match &*self.0 {
            Held::Reusable(key) => Ok(key),
            Held::OneTime(public, ..) => {
                Err(ringless::Error::OneTimeOnly(public.kem().algorithm().name()).into())
            }
        }
    }

    /// Recovers a shared secret.
    ///
    /// # Errors
    ///
    /// The ciphertext is refused, or a one-time secret has opened another.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        let (kem, state) = match &*self.0 {
            Held::Reusable(key) => return key.decapsulate(ciphertext),
            Held::OneTime(public, maker, _) if *maker != process::id() => {
                return Err(Error::Forked(public.kem().algorithm().name()));
            }
            Held::OneTime(public, _, state) => (public.kem(), state),
        };
        kem.split(Item::Ciphertext, ciphertext)?;
        // The secret leaves its slot before it is used, so even a panic cannot lead to reuse.
        let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = EphemeralSecret::decapsulate_from(&mut state.secret, ciphertext) {
            state.opened = Some((ciphertext.into(), result?));
        }
        match &state.opened {
            Some((first, secret)) if first == ciphertext => Ok(secret.clone()),
            _ => Err(Error::AlreadyUsed(kem.algorithm().name())),
        }
    }
}

impl From<PrivateKey> for KeyHandle {
    fn from(key: PrivateKey) -> Self {
        Self(Arc::new(Held::Reusable(key)))
    }
}

impl From<EphemeralSecret> for KeyHandle {
    fn from(secret: EphemeralSecret) -> Self {
        let public = secret.public_key().clone();
        Self(Arc::new(Held::OneTime(
            public,
            process::id(),
            Mutex::new(OneTime { secret: Some(secret), opened: None }),
        )))
    }
}

impl fmt::Debug for KeyHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyHandle({}, redacted)", self.public_key().kem())
    }
}
