//! Private keys and one-time secrets, and decapsulation.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use ringless::keyfile::{KeyFileError, passphrase_hint};
use ringless::{Error, KeyHandle, PrivateKey, PublicKey};

use crate::algorithm::{Algorithm, resolve};
use crate::boundary::{Output, give, guard, input, required};
use crate::status::Status;

/// Makes a key from the system's randomness: a reusable one for FrodoKEM, and otherwise a one-time
/// secret.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn ringless_private_key_generate(
    algorithm: Option<&Algorithm>,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || Ok(Box::new(KeyHandle::generate(resolve(algorithm)?)?)))
}

/// Makes the FrodoKEM key that a uniformly random seed determines. The seed is as secret as the key.
///
/// # Safety
///
/// `seed` holds `seed_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_from_seed(
    algorithm: Option<&Algorithm>,
    seed: *const u8,
    seed_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let seed = unsafe { input(seed, seed_len, "seed") }?;
        Ok(handle(PrivateKey::from_seed(resolve(algorithm)?, seed)?))
    })
}

/// Reads a raw FrodoKEM private key, and checks it.
///
/// # Safety
///
/// `bytes` holds `bytes_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_from_bytes(
    algorithm: Option<&Algorithm>,
    bytes: *const u8,
    bytes_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let bytes = unsafe { input(bytes, bytes_len, "bytes") }?;
        Ok(handle(PrivateKey::from_bytes(resolve(algorithm)?, bytes)?))
    })
}

/// Reads the contents of a PKCS#8 file, PEM or DER, or a short key, and checks the key. An
/// encrypted file gives RINGLESS_ERROR_PASSPHRASE.
///
/// # Safety
///
/// `contents` holds `contents_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_from_key_file(
    contents: *const u8,
    contents_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let contents = unsafe { input(contents, contents_len, "contents") }?;
        Ok(handle(PrivateKey::from_key_file(contents)?))
    })
}

/// Reads a PKCS#8 file that may be encrypted. The passphrase is exactly the bytes given, so leave
/// out a NUL or line end. A wrong one gives RINGLESS_ERROR_PASSPHRASE.
///
/// # Safety
///
/// `contents` holds `contents_len` bytes, and `passphrase` holds `passphrase_len`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_from_encrypted_key_file(
    contents: *const u8,
    contents_len: usize,
    passphrase: *const c_char,
    passphrase_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let (contents, passphrase) = unsafe {
            (
                input(contents, contents_len, "contents")?,
                input(passphrase.cast(), passphrase_len, "passphrase")?,
            )
        };
        let key = PrivateKey::decode(contents, None, Some(passphrase));
        key.map(handle).map_err(|error| match (&error, passphrase_hint(passphrase)) {
            (Error::KeyFile(KeyFileError::WrongPassphrase), Some(hint)) => {
                Status::RinglessErrorPassphrase.because(format_args!("{error}; {hint}"))
            }
            _ => error.into(),
        })
    })
}

/// Makes a copy of a FrodoKEM key that keeps its matrix, 0.8 to 3.6 MB, for faster repeated use.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn ringless_private_key_prepare(
    key: Option<&KeyHandle>,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || Ok(handle(required(key, "key")?.private_key()?.prepare()?)))
}

/// The public half, which belongs to `key` and lasts as long as it does. NULL gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_private_key_public_key(key: Option<&KeyHandle>) -> Option<&PublicKey> {
    key.map(KeyHandle::public_key)
}

/// Wipes and frees a key. NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_private_key_free(key: Option<Box<KeyHandle>>) {
    drop(key);
}

/// Recovers a shared secret. Both lengths must be exactly the algorithm's. An altered ciphertext
/// gives a different secret, not an error.
///
/// A one-time secret binds to the first ciphertext that it opens: the same bytes give the same
/// answer again, and any others RINGLESS_ERROR_ALREADY_USED.
///
/// # Safety
///
/// `ciphertext` holds `ciphertext_len` bytes, and `secret` has room for `secret_len`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_decapsulate(
    key: Option<&KeyHandle>,
    secret: *mut u8,
    secret_len: usize,
    ciphertext: *const u8,
    ciphertext_len: usize,
) -> Status {
    guard(|| {
        let key = required(key, "key")?;
        let needed = key.public_key().algorithm().shared_secret_len();
        // SAFETY: the caller's promise. It is checked first, so that a mistake spends no secret.
        let secret = unsafe { Output::new(secret, secret_len, needed, "secret") }?;
        // SAFETY: the caller's promise.
        let ciphertext = unsafe { input(ciphertext, ciphertext_len, "ciphertext") }?;
        secret.fill(key.decapsulate(ciphertext)?.as_bytes());
        Ok(())
    })
}

fn handle(key: PrivateKey) -> Box<KeyHandle> {
    Box::new(key.into())
}
