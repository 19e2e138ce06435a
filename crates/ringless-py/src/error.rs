//! The exceptions, and which one each refusal becomes.

use pyo3::create_exception;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use ringless::Error as Refusal;

create_exception!(ringless, Error, PyValueError, "The input was refused.");
create_exception!(ringless, UnknownAlgorithmError, Error, "No usable algorithm has this name.");
create_exception!(
    ringless,
    WrongLengthError,
    Error,
    "A key, seed or ciphertext has another length."
);
create_exception!(ringless, InvalidKeyError, Error, "A key, key file or curve point is unusable.");
create_exception!(
    ringless,
    AlreadyUsedError,
    Error,
    "A one-time secret opened another ciphertext."
);
create_exception!(ringless, UnsupportedError, Error, "The algorithm does not have this operation.");

pub(crate) fn raise(refusal: impl Into<Refusal>) -> PyErr {
    let refusal = refusal.into();
    let exception = match refusal {
        Refusal::UnknownAlgorithm { .. } | Refusal::InsecureAlgorithm(_) => {
            UnknownAlgorithmError::new_err
        }
        Refusal::WrongLength { .. } | Refusal::NotRaw { .. } => WrongLengthError::new_err,
        Refusal::DamagedPrivateKey(_)
        | Refusal::KeyFile(_)
        | Refusal::InvalidPoint(_)
        | Refusal::InvalidScalar(_) => InvalidKeyError::new_err,
        Refusal::AlreadyUsed(_) | Refusal::Forked(_) => AlreadyUsedError::new_err,
        Refusal::OneTimeOnly(_) | Refusal::NotCacheable(_) => UnsupportedError::new_err,
        Refusal::Randomness(_) => PyOSError::new_err,
        Refusal::UnavailableBackend { .. } => PyRuntimeError::new_err,
        _ => Error::new_err,
    };
    exception(refusal.to_string())
}

/// Does the work of a call while other Python threads run.
pub(crate) fn compute<T: Send, E: Into<Refusal> + Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, E> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(raise)
}
