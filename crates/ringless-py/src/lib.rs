//! The native half of the Python package. Comments on what it exports become docstrings, and
//! `python/ringless/_native.pyi` gives the types.

#![cfg(feature = "python")]

mod algorithm;
mod bytes_like;
mod cached;
mod error;
mod private_key;
mod public_key;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        algorithm::{Algorithm, algorithms, backend},
        cached::CachedParameter,
        error::{
            AlreadyUsedError, Error, InvalidKeyError, UnknownAlgorithmError, UnsupportedError,
            WrongLengthError,
        },
        private_key::{PrivateKey, load_private_key},
        public_key::{PublicKey, load_public_key},
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
