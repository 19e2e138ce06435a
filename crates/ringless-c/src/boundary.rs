//! What every function does with its caller's pointers, and with a panic.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use crate::status::{Failure, Status};

/// Runs a function's body. Objects stay whole if it panics: none is changed in more than one step.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(Status::RinglessErrorInternal.because("ringless has a bug")));
    // A copy into the caller's buffer passes through the vector registers, and whatever saves them
    // next, such as a signal, would leave the secret on the stack.
    ringless::clear_registers();
    result.map_or_else(Failure::report, |()| Status::RinglessOk)
}

/// Runs the body of a function that gives back a pointer, which is null if it fails.
pub(crate) fn give<P>(
    out: Option<&mut MaybeUninit<Option<P>>>,
    body: impl FnOnce() -> Result<P, Failure>,
) -> Status {
    guard(|| {
        let out = required(out, "out")?.write(None);
        *out = Some(body()?);
        Ok(())
    })
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, Failure> {
    pointer.ok_or_else(|| Status::RinglessErrorNullPointer.because(format_args!("{name} is NULL")))
}

/// # Safety
///
/// `bytes` is null, or `len` bytes there are readable and unchanged while the slice is in use.
pub(crate) unsafe fn input<'a>(
    bytes: *const u8,
    len: usize,
    name: &str,
) -> Result<&'a [u8], Failure> {
    required(ptr::NonNull::new(bytes.cast_mut()), name)?;
    // No slice may be this long. It is what a failed `read` becomes as a `size_t`.
    if isize::try_from(len).is_err() {
        return Err(Status::RinglessErrorWrongLength.because(format_args!("{name}_len is {len}")));
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts(bytes, len) })
}

/// A caller's buffer. It is never a reference, as it may be uninitialised or overlap another.
pub(crate) struct Output(ptr::NonNull<u8>, usize);

impl Output {
    /// A buffer that must have exactly the length `needed`, so that no old byte passes for output.
    ///
    /// # Safety
    ///
    /// `bytes` is null, or `len` bytes there are writable.
    pub(crate) unsafe fn new(
        bytes: *mut u8,
        len: usize,
        needed: usize,
        name: &str,
    ) -> Result<Self, Failure> {
        let bytes = required(ptr::NonNull::new(bytes), name)?;
        if len != needed {
            let cause = format_args!("{name}_len is {len}, but must be {needed}");
            return Err(Status::RinglessErrorWrongLength.because(cause));
        }
        Ok(Self(bytes, len))
    }

    /// Call it last, when nothing can fail and no input is in use.
    pub(crate) fn fill(self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.1);
        // SAFETY: `new` was promised this many writable bytes, and the source is our own memory.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.0.as_ptr(), self.1) }
    }
}
