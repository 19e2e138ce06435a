//! Error codes, and the messages that go with them.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt::Display;

use ringless::Error;
use ringless::keyfile::KeyFileError;
use ringless_cms::Error as FileError;

/// The result of a call. A code keeps its number in every release.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum Status {
    /// The call succeeded.
    RinglessOk = 0,
    /// A pointer is NULL.
    RinglessErrorNullPointer = 1,
    /// No algorithm has this name.
    RinglessErrorUnknownAlgorithm = 2,
    /// The algorithm is made to be broken, and was not asked for as such.
    RinglessErrorInsecureAlgorithm = 3,
    /// A key, seed, ciphertext or secret is not of the algorithm's length.
    RinglessErrorWrongLength = 4,
    /// An exported key does not fit in the buffer.
    RinglessErrorBufferTooSmall = 5,
    /// A private key is damaged, or belongs to another algorithm.
    RinglessErrorInvalidKey = 6,
    /// The curve's point in a hybrid's public key or ciphertext is invalid.
    RinglessErrorInvalidPoint = 7,
    /// A key file is damaged, or holds something else.
    RinglessErrorKeyFile = 8,
    /// The algorithm's secrets are one-time, so it has no seeds, stored keys or prepared keys.
    RinglessErrorOneTimeOnly = 9,
    /// A one-time secret has already opened another ciphertext.
    RinglessErrorAlreadyUsed = 10,
    /// The algorithm has no parameter to cache, or is not for encrypting files.
    RinglessErrorUnsupported = 11,
    /// A format, limit or new passphrase cannot be used.
    RinglessErrorInvalidArgument = 12,
    /// The system's random number generator failed.
    RinglessErrorRandomness = 13,
    /// RINGLESS_BACKEND names no back end of this CPU, or the CPU gives wrong answers.
    RinglessErrorBackend = 14,
    /// The library has a bug.
    RinglessErrorInternal = 15,
    /// A key file is encrypted, and the passphrase is missing or wrong.
    RinglessErrorPassphrase = 16,
    /// The caller's reader or writer failed, or there is no room for a temporary copy.
    RinglessErrorIo = 17,
    /// No key that was given opens the encrypted file.
    RinglessErrorWrongKey = 18,
    /// An encrypted file is damaged, is not authenticated, or is something else.
    RinglessErrorEncryptedFile = 19,
}

/// Indexed by [`Status`].
const MESSAGES: [&CStr; Status::RinglessErrorEncryptedFile as usize + 1] = [
    c"success",
    c"null pointer",
    c"unknown algorithm",
    c"insecure algorithm",
    c"wrong length",
    c"buffer too small",
    c"invalid private key",
    c"invalid curve point",
    c"unusable key file",
    c"the algorithm has one-time secrets only",
    c"one-time secret already used",
    c"not supported for this algorithm",
    c"invalid argument",
    c"the random number generator failed",
    c"back end not available",
    c"internal error",
    c"missing or wrong passphrase",
    c"cannot read or write",
    c"wrong key",
    c"unusable encrypted file",
];

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// A short, static description of a `ringless_status`. Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_status_message(status: c_int) -> *const c_char {
    let message = usize::try_from(status).ok().and_then(|index| MESSAGES.get(index));
    message.unwrap_or(&c"unknown status").as_ptr()
}

/// The exact cause of this thread's latest failure, or "" if it has had none. It holds no secret,
/// and is valid until the thread fails again or ends.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// A code with its exact cause.
pub(crate) struct Failure(Status, String);

impl Status {
    pub(crate) fn because(self, cause: impl Display) -> Failure {
        Failure(self, cause.to_string())
    }
}

impl Failure {
    /// Keeps the cause for [`ringless_last_error`], unless the thread is already ending.
    pub(crate) fn report(self) -> Status {
        let cause = CString::new(self.1.replace('\0', "\\0")).unwrap_or_default();
        _ = LAST_ERROR.try_with(|last| last.replace(cause));
        self.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::UnknownAlgorithm { .. } => Status::RinglessErrorUnknownAlgorithm,
            Error::InsecureAlgorithm(_) => Status::RinglessErrorInsecureAlgorithm,
            Error::WrongLength { .. } | Error::NotRaw { .. } => Status::RinglessErrorWrongLength,
            Error::DamagedPrivateKey(_) | Error::InvalidScalar(_) => {
                Status::RinglessErrorInvalidKey
            }
            Error::InvalidPoint(_) => Status::RinglessErrorInvalidPoint,
            Error::KeyFile(KeyFileError::Encrypted | KeyFileError::WrongPassphrase) => {
                Status::RinglessErrorPassphrase
            }
            Error::KeyFile(KeyFileError::UnusablePassphrase(_)) => {
                Status::RinglessErrorInvalidArgument
            }
            Error::KeyFile(_) => Status::RinglessErrorKeyFile,
            Error::OneTimeOnly(_) => Status::RinglessErrorOneTimeOnly,
            Error::AlreadyUsed(_) | Error::Forked(_) => Status::RinglessErrorAlreadyUsed,
            Error::NotCacheable(_) => Status::RinglessErrorUnsupported,
            Error::Randomness(_) => Status::RinglessErrorRandomness,
            Error::UnavailableBackend { .. } | Error::FaultyBackend(_) => {
                Status::RinglessErrorBackend
            }
            _ => Status::RinglessErrorInternal,
        };
        status.because(error)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        let status = match error {
            FileError::Key(error) => return error.into(),
            FileError::Read(ref source)
            | FileError::Write(ref source)
            | FileError::Spool { ref source, .. } => {
                return Status::RinglessErrorIo.because(format_args!("{error}: {source}"));
            }
            FileError::UnfitRecipient(_) => Status::RinglessErrorUnsupported,
            FileError::WrongKey => Status::RinglessErrorWrongKey,
            _ => Status::RinglessErrorEncryptedFile,
        };
        status.because(error)
    }
}
