//! Encrypted files, through the caller's own functions for reading and writing.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};

use ringless::{KeyHandle, PublicKey};
use ringless_cms::limits::MAX_RECIPIENTS;
use ringless_cms::{Format, Recipient};

use crate::boundary::{guard, required};
use crate::status::{Failure, Status};

/// One of the RINGLESS_FILE constants.
pub type FileFormat = c_int;

/// CMS, which OpenSSL and Bouncy Castle read. It has one tag, at the end, and holds 64 GiB.
pub const RINGLESS_FILE_CMS: FileFormat = 0;
/// A stream of chunks that are checked one by one, for backups.
pub const RINGLESS_FILE_STREAM: FileFormat = 1;

/// Reads as POSIX `read` does: it returns how many bytes it gave, 0 at the end, and -1 with `errno`
/// set if it fails. It must return, and not throw or jump.
pub type Reader =
    Option<unsafe extern "C" fn(source: *mut c_void, buffer: *mut u8, capacity: usize) -> isize>;

/// Writes as POSIX `write` does: it returns how many bytes it took, and 0 or -1 if it fails. It
/// must return, and not throw or jump.
pub type Writer =
    Option<unsafe extern "C" fn(destination: *mut c_void, bytes: *const u8, len: usize) -> isize>;

/// Encrypts all that `reader` gives, in constant memory, so that the private key of any one of the
/// recipients decrypts it. After a failure, what was written lacks its end, so no key accepts it.
///
/// # Safety
///
/// `recipients` holds `count` pointers. `reader` accepts `source`, and `writer` `destination`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_encrypt(
    recipients: *const Option<&PublicKey>,
    count: usize,
    format: FileFormat,
    reader: Reader,
    source: *mut c_void,
    writer: Writer,
    destination: *mut c_void,
) -> Status {
    guard(|| {
        let format = match format {
            RINGLESS_FILE_CMS => Format::Cms,
            RINGLESS_FILE_STREAM => Format::Stream,
            _ => return Err(invalid(format_args!("{format} is no RINGLESS_FILE constant"))),
        };
        // SAFETY: the caller's promise.
        let keys = unsafe { list(recipients, count, "recipients") }?;
        let recipients = keys.into_iter().map(|key| Recipient::new(key.clone()));
        let recipients: Vec<_> = recipients.collect::<Result<_, _>>()?;
        let (input, output) = ends(reader, source, writer, destination)?;
        Ok(ringless_cms::encrypt_as(format, &recipients, input, output)?)
    })
}

/// Decrypts either format, in constant memory, with whichever of the keys it was encrypted to.
///
/// No byte is written before it is checked. A stream is written chunk by chunk, so a failure may
/// leave the start of its content. CMS is checked whole first, while a copy of the ciphertext waits
/// in TMPDIR. CMS that has no integrity check is refused.
///
/// # Safety
///
/// `keys` holds `count` pointers. `reader` accepts `source`, and `writer` `destination`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_decrypt(
    keys: *const Option<&KeyHandle>,
    count: usize,
    reader: Reader,
    source: *mut c_void,
    writer: Writer,
    destination: *mut c_void,
) -> Status {
    guard(|| {
        // SAFETY: the caller's promise.
        let keys = unsafe { list(keys, count, "keys") }?;
        let keys: Vec<_> =
            keys.into_iter().map(KeyHandle::private_key).collect::<Result<_, _>>()?;
        let (input, output) = ends(reader, source, writer, destination)?;
        Ok(ringless_cms::decrypt(keys, input, output)?)
    })
}

fn invalid(cause: std::fmt::Arguments) -> Failure {
    Status::RinglessErrorInvalidArgument.because(cause)
}

/// # Safety
///
/// `items` is null, or holds `count` pointers.
unsafe fn list<'a, T>(
    items: *const Option<&'a T>,
    count: usize,
    name: &str,
) -> Result<Vec<&'a T>, Failure> {
    required(std::ptr::NonNull::new(items.cast_mut()), name)?;
    if !(1..=MAX_RECIPIENTS).contains(&count) {
        return Err(invalid(format_args!("count is {count}, but must be 1 to {MAX_RECIPIENTS}")));
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    let items = unsafe { std::slice::from_raw_parts(items, count) };
    items.iter().map(|&item| required(item, &format!("one of the {name}"))).collect()
}

/// A function of the caller's, with the pointer that it was promised to accept.
struct Callback<F>(F, *mut c_void);

fn ends(
    reader: Reader,
    source: *mut c_void,
    writer: Writer,
    destination: *mut c_void,
) -> Result<(impl Read, impl Write), Failure> {
    let (reader, writer) = (required(reader, "reader")?, required(writer, "writer")?);
    Ok((Callback(reader, source), Callback(writer, destination)))
}

impl Read for Callback<unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the buffer has this length, and the rest is the caller's promise.
        counted(unsafe { self.0(self.1, buffer.as_mut_ptr(), buffer.len()) }, buffer.len())
    }
}

impl Write for Callback<unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: there are this many bytes, and the rest is the caller's promise.
        counted(unsafe { self.0(self.1, bytes.as_ptr(), bytes.len()) }, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A failure is never tried again: `errno` may be left over from an earlier EINTR.
fn counted(result: isize, most: usize) -> io::Result<usize> {
    match usize::try_from(result) {
        Ok(len) if len <= most => Ok(len),
        Ok(_) => Err(io::Error::other("it handled more bytes than it was asked to")),
        Err(_) => Err(io::Error::other(io::Error::last_os_error())),
    }
}
