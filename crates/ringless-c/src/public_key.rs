//! Public keys, and encapsulation.

use std::mem::MaybeUninit;

use ringless::PublicKey;

use crate::algorithm::{Algorithm, resolve};
use crate::boundary::{Output, give, guard, input, required};
use crate::status::Status;

/// The bytes in a fingerprint.
pub const RINGLESS_FINGERPRINT_LEN: usize = 32;

/// Reads a raw public key.
///
/// # Safety
///
/// `bytes` holds `bytes_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_public_key_from_bytes(
    algorithm: Option<&Algorithm>,
    bytes: *const u8,
    bytes_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<PublicKey>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let bytes = unsafe { input(bytes, bytes_len, "bytes") }?;
        Ok(Box::new(PublicKey::from_bytes(resolve(algorithm)?, bytes)?))
    })
}

/// Reads the contents of a SubjectPublicKeyInfo file or an X.509 certificate, PEM or DER. A
/// certificate only carries the key: its signature, names and dates are not checked.
///
/// # Safety
///
/// `contents` holds `contents_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_public_key_from_key_file(
    contents: *const u8,
    contents_len: usize,
    out: Option<&mut MaybeUninit<Option<Box<PublicKey>>>>,
) -> Status {
    give(out, || {
        // SAFETY: the caller's promise.
        let contents = unsafe { input(contents, contents_len, "contents") }?;
        Ok(Box::new(PublicKey::from_key_file(contents)?))
    })
}

/// Makes a copy of a FrodoKEM key that keeps its matrix, 0.8 to 3.6 MB, for faster repeated use.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn ringless_public_key_prepare(
    key: Option<&PublicKey>,
    out: Option<&mut MaybeUninit<Option<Box<PublicKey>>>>,
) -> Status {
    give(out, || Ok(Box::new(required(key, "key")?.prepare()?)))
}

/// The algorithm that a key belongs to. NULL gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_public_key_algorithm(
    key: Option<&PublicKey>,
) -> Option<&'static Algorithm> {
    Algorithm::of(key?.algorithm())
}

/// Writes a FrodoKEM key's fingerprint, the SHA-256 of its SubjectPublicKeyInfo in DER. The length
/// must be exactly RINGLESS_FINGERPRINT_LEN.
///
/// # Safety
///
/// `fingerprint` has room for `fingerprint_len` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_public_key_fingerprint(
    key: Option<&PublicKey>,
    fingerprint: *mut u8,
    fingerprint_len: usize,
) -> Status {
    guard(|| {
        let key = required(key, "key")?;
        // SAFETY: the caller's promise.
        let output = unsafe {
            Output::new(fingerprint, fingerprint_len, RINGLESS_FINGERPRINT_LEN, "fingerprint")
        }?;
        output.fill(&key.fingerprint()?);
        Ok(())
    })
}

/// Frees a key, which must not be the public half of a private key. NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_public_key_free(key: Option<Box<PublicKey>>) {
    drop(key);
}

/// Makes a shared secret, and the ciphertext that gives it to the key's owner. Both lengths must be
/// exactly the algorithm's.
///
/// # Safety
///
/// `secret` has room for `secret_len` bytes, and `ciphertext` for `ciphertext_len` others.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_encapsulate(
    key: Option<&PublicKey>,
    secret: *mut u8,
    secret_len: usize,
    ciphertext: *mut u8,
    ciphertext_len: usize,
) -> Status {
    guard(|| {
        let key = required(key, "key")?;
        let algorithm = key.algorithm();
        // SAFETY: the caller's promise.
        let (secret_out, ciphertext_out) = unsafe {
            (
                Output::new(secret, secret_len, algorithm.shared_secret_len(), "secret")?,
                Output::new(ciphertext, ciphertext_len, algorithm.ciphertext_len(), "ciphertext")?,
            )
        };
        let (secret, ciphertext) = key.encapsulate()?;
        // In this order, buffers that overlap by mistake put no secret in what is sent.
        secret_out.fill(secret.as_bytes());
        ciphertext_out.fill(&ciphertext);
        Ok(())
    })
}
