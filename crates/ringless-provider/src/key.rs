//! The key object behind an `EVP_PKEY`.

use std::ffi::c_int;
use std::sync::{Arc, PoisonError, RwLock};

use ringless::{KeyHandle, PublicKey};
use ringless_tls::Group;

use crate::abi::{KEYMGMT_SELECT_PRIVATE_KEY, KEYMGMT_SELECT_PUBLIC_KEY};
use crate::error::{Reason, Result};
use crate::host::Host;

/// What a key holds. It is replaced whole and never changed, so its halves always belong together,
/// and an operation that has a clone needs nothing more from the key.
#[derive(Clone)]
pub(crate) enum Material {
    Empty,
    Public(Arc<PublicKey>),
    Pair(KeyHandle),
}

impl Material {
    pub(crate) fn public(&self) -> Result<&PublicKey> {
        match self {
            Self::Empty => Err(Reason::MissingKey.because("the key object is empty")),
            Self::Public(key) => Ok(key),
            Self::Pair(handle) => Ok(handle.public_key()),
        }
    }

    pub(crate) fn secret(&self) -> Result<&KeyHandle> {
        match self {
            Self::Pair(handle) => Ok(handle),
            _ => Err(Reason::MissingKey.because("the key object has no private key")),
        }
    }

    pub(crate) fn has(&self, selection: c_int) -> bool {
        match self {
            Self::Empty => {
                selection & (KEYMGMT_SELECT_PRIVATE_KEY | KEYMGMT_SELECT_PUBLIC_KEY) == 0
            }
            Self::Public(_) => selection & KEYMGMT_SELECT_PRIVATE_KEY == 0,
            Self::Pair(_) => true,
        }
    }

    /// No more than the selection asks for. A private key includes its public key.
    pub(crate) fn select(self, selection: c_int) -> Self {
        match self {
            _ if selection & KEYMGMT_SELECT_PRIVATE_KEY != 0 => self,
            _ if selection & KEYMGMT_SELECT_PUBLIC_KEY == 0 => Self::Empty,
            Self::Pair(handle) => handle.public_key().clone().into(),
            _ => self,
        }
    }
}

impl From<PublicKey> for Material {
    fn from(key: PublicKey) -> Self {
        Self::Public(Arc::new(key))
    }
}

pub(crate) struct Key {
    host: Host,
    pub(crate) group: &'static Group,
    material: RwLock<Material>,
}

impl Key {
    pub(crate) fn new(host: Host, group: &'static Group, material: Material) -> Box<Self> {
        Box::new(Self { host, group, material: RwLock::new(material) })
    }

    /// Another key of the same group.
    pub(crate) fn with(&self, material: Material) -> Box<Self> {
        Self::new(self.host, self.group, material)
    }

    pub(crate) fn material(&self) -> Material {
        self.material.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn replace(&self, material: Material) {
        *self.material.write().unwrap_or_else(PoisonError::into_inner) = material;
    }

    /// [`Host::guard`], for this key.
    pub(crate) fn guard<T>(&self, body: impl FnOnce() -> Result<T>) -> Option<T> {
        self.host.guard(Some(self.group), body)
    }

    /// The same, for a function that returns 1 or 0.
    pub(crate) fn status(&self, body: impl FnOnce() -> Result<()>) -> c_int {
        self.guard(body).is_some().into()
    }
}
