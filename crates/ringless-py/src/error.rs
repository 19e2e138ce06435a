//! The exceptions, and which one each refusal becomes.

use pyo3::create_exception;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use ringless::Error as Refusal;
use ringless::keyfile::KeyFileError;
use ringless_cms::Error as FileRefusal;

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
create_exception!(
    ringless,
    PasswordError,
    InvalidKeyError,
    "A password is missing, wrong or unfit."
);
create_exception!(
    ringless,
    DecryptionError,
    Error,
    "An encrypted file is damaged, or is not for these keys."
);
create_exception!(
    ringless,
    TLSUnavailableError,
    PyRuntimeError,
    "This Python's OpenSSL cannot keep the TLS policy."
);

pub(crate) fn raise(refusal: Refusal) -> PyErr {
    let exception = match refusal {
        Refusal::UnknownAlgorithm { .. } | Refusal::InsecureAlgorithm(_) => {
            UnknownAlgorithmError::new_err
        }
        Refusal::WrongLength { .. } | Refusal::NotRaw { .. } => WrongLengthError::new_err,
        Refusal::KeyFile(
            KeyFileError::Encrypted
            | KeyFileError::WrongPassphrase
            | KeyFileError::UnusablePassphrase(_),
        ) => PasswordError::new_err,
        Refusal::DamagedPrivateKey(_)
        | Refusal::KeyFile(_)
        | Refusal::InvalidPoint(_)
        | Refusal::InvalidScalar(_) => InvalidKeyError::new_err,
        Refusal::AlreadyUsed(_) | Refusal::Forked(_) => AlreadyUsedError::new_err,
        Refusal::OneTimeOnly(_) | Refusal::NotCacheable(_) => UnsupportedError::new_err,
        Refusal::Randomness(_) => PyOSError::new_err,
        Refusal::UnavailableBackend { .. } | Refusal::FaultyBackend(_) => PyRuntimeError::new_err,
        _ => Error::new_err,
    };
    exception(refusal.to_string())
}

/// `otherwise` makes the exception for what is wrong with the file or its list of recipients.
pub(crate) fn raise_for_file(refusal: FileRefusal, otherwise: fn(String) -> PyErr) -> PyErr {
    let cause = refusal.to_string();
    match refusal {
        // This gives back the very exception that the file object raised.
        FileRefusal::Read(error) | FileRefusal::Write(error) => error.into(),
        FileRefusal::Spool { source, .. } => {
            PyOSError::new_err((source.raw_os_error(), format!("{cause} ({source})")))
        }
        FileRefusal::Key(refusal) => raise(refusal),
        FileRefusal::UnfitRecipient(_) => UnsupportedError::new_err(cause),
        FileRefusal::Unauthenticated => {
            otherwise(format!("{cause}; to accept that risk, pass allow_unauthenticated=True"))
        }
        _ => otherwise(cause),
    }
}
