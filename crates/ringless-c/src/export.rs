//! Keys as bytes.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

use ringless::{KeyHandle, PublicKey, keyfile};

use crate::boundary::{Output, guard, input, required};
use crate::status::{Failure, Status};

/// One of the RINGLESS_FORMAT constants.
// Not an enum, since C may pass any number.
pub type Format = c_int;

/// The key alone, which does not name its algorithm. One-time schemes have no other.
pub const RINGLESS_FORMAT_RAW: Format = 0;
/// PKCS#8 or SubjectPublicKeyInfo, as DER.
pub const RINGLESS_FORMAT_DER: Format = 1;
/// The same as PEM text, with no NUL at its end.
pub const RINGLESS_FORMAT_PEM: Format = 2;

/// Writes a public key, and sets `*len` to its length. Given a NULL buffer and a capacity of 0, it
/// only sets `*len`, as it does on RINGLESS_ERROR_BUFFER_TOO_SMALL. Other failures set it to 0.
///
/// # Safety
///
/// `buffer` has room for `capacity` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_public_key_export(
    key: Option<&PublicKey>,
    format: Format,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let len = required(len, "len")?.write(0);
        let bytes = required(key, "key")?.encode(named(format)?)?;
        // SAFETY: the caller's promise.
        unsafe { deliver(&bytes, buffer, capacity, len) }
    })
}

/// Writes a FrodoKEM private key, unencrypted, as `ringless_public_key_export` writes a public one.
/// The buffer is the caller's to wipe.
///
/// # Safety
///
/// `buffer` has room for `capacity` bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_export(
    key: Option<&KeyHandle>,
    format: Format,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let len = required(len, "len")?.write(0);
        let bytes = required(key, "key")?.private_key()?.encode(named(format)?, None)?;
        // SAFETY: the caller's promise.
        unsafe { deliver(bytes.as_bytes(), buffer, capacity, len) }
    })
}

/// Writes a FrodoKEM private key as PEM or DER, encrypted under a passphrase that is not empty.
/// Otherwise it works as `ringless_public_key_export` does. The call is slow on purpose, to hinder
/// guessing, even when it is only asked for the length.
///
/// # Safety
///
/// `passphrase` holds `passphrase_len` bytes, and `buffer` has room for `capacity`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_private_key_export_encrypted(
    key: Option<&KeyHandle>,
    format: Format,
    passphrase: *const c_char,
    passphrase_len: usize,
    buffer: *mut u8,
    capacity: usize,
    len: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let len = required(len, "len")?.write(0);
        let key = required(key, "key")?.private_key()?;
        // SAFETY: the caller's promise.
        let passphrase = unsafe { input(passphrase.cast(), passphrase_len, "passphrase") }?;
        let bytes = key.encode(named(format)?, Some(passphrase))?;
        // SAFETY: the caller's promise.
        unsafe { deliver(bytes.as_bytes(), buffer, capacity, len) }
    })
}

/// # Safety
///
/// `buffer` is null, or `capacity` bytes there are writable.
unsafe fn deliver(
    bytes: &[u8],
    buffer: *mut u8,
    capacity: usize,
    len: &mut usize,
) -> Result<(), Failure> {
    let needed = bytes.len();
    match (buffer.is_null(), capacity) {
        (true, 0) => {}
        (false, _) if capacity < needed => {
            *len = needed;
            let cause = format_args!("capacity is {capacity}, but the key takes {needed} bytes");
            return Err(Status::RinglessErrorBufferTooSmall.because(cause));
        }
        // SAFETY: the buffer is null, or `needed` is within its capacity.
        _ => unsafe { Output::new(buffer, needed, needed, "buffer") }?.fill(bytes),
    }
    *len = needed;
    Ok(())
}

fn named(format: Format) -> Result<keyfile::Format, Failure> {
    match format {
        RINGLESS_FORMAT_RAW => Ok(keyfile::Format::Raw),
        RINGLESS_FORMAT_DER => Ok(keyfile::Format::Der),
        RINGLESS_FORMAT_PEM => Ok(keyfile::Format::Pem),
        _ => Err(Status::RinglessErrorInvalidArgument
            .because(format_args!("{format} is not a RINGLESS_FORMAT"))),
    }
}
