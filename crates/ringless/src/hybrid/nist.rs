//! Diffie-Hellman on P-256, P-384 and P-521, through AWS-LC's C interface.
//!
//! `aws-lc-rs` checks each private key that it is given by computing its point a second time, which
//! is a tenth of a hybrid exchange. It skips that only for keys from its own generator, which keeps
//! state. So this file makes the same calls, without that one.

#![allow(unsafe_code)] // A foreign interface.

use alloc::{vec, vec::Vec};
use core::ptr::{NonNull, null, null_mut};

use aws_lc_sys as c;

use crate::{Curve, SecretBytes};

/// A scalar from 1 to the curve's order, exclusive.
pub(super) struct NistKey(Curve, Owned<c::EC_KEY>);

// SAFETY: the key is never changed once it is made, and AWS-LC lets any threads read one at once.
unsafe impl Send for NistKey {}
// SAFETY: as above.
unsafe impl Sync for NistKey {}

impl NistKey {
    /// The key and its uncompressed point, unless the scalar is out of range.
    pub(super) fn new(curve: Curve, scalar: &[u8]) -> Option<(Self, Vec<u8>)> {
        let (group, mut encoded) = (group(curve), vec![0; curve.public_key_len()]);
        let (form, len) =
            (c::point_conversion_form_t::POINT_CONVERSION_UNCOMPRESSED, encoded.len());
        // SAFETY: each object is live and paired with its own destructor, each buffer goes with its
        // length, and null is what these calls take for an optional argument.
        unsafe {
            let number = c::BN_bin2bn(scalar.as_ptr(), scalar.len(), null_mut());
            let number = Owned::new(number, c::BN_free)?;
            let key = Owned::new(c::EC_KEY_new(), c::EC_KEY_free)?;
            let point = Owned::new(c::EC_POINT_new(group), c::EC_POINT_free)?;
            let made = c::EC_KEY_set_group(key.get(), group) == 1
                && c::EC_KEY_set_private_key(key.get(), number.get()) == 1 // Checks the range.
                && c::EC_POINT_mul(group, point.get(), number.get(), null(), null(), null_mut()) == 1
                && c::EC_POINT_point2oct(group, point.get(), form, encoded.as_mut_ptr(), len, null_mut()) == len;
            made.then_some((Self(curve, key), encoded))
        }
    }

    /// The x coordinate of the shared point, unless the peer's is invalid.
    pub(super) fn agree(&self, peer: &[u8]) -> Option<SecretBytes> {
        let (peer, len, mut written) = (parse(self.0, peer)?, self.0.secret_len(), 0);
        let secret = SecretBytes::with(len, |secret| {
            let out = secret.as_mut_ptr().cast();
            // SAFETY: `out` has room for `len` bytes, and both objects are live.
            written = unsafe { c::ECDH_compute_key(out, len, peer.get(), self.1.get(), None) };
        });
        (usize::try_from(written) == Ok(len)).then_some(secret)
    }
}

/// Whether the bytes are an uncompressed point on the curve.
pub(super) fn is_point(curve: Curve, bytes: &[u8]) -> bool {
    parse(curve, bytes).is_some()
}

fn parse(curve: Curve, bytes: &[u8]) -> Option<Owned<c::EC_POINT>> {
    // AWS-LC also reads the forms 0x06 and 0x07, which TLS 1.3 forbids.
    let group = (bytes.first() == Some(&4)).then(|| group(curve))?;
    // SAFETY: as in `NistKey::new`.
    unsafe {
        let point = Owned::new(c::EC_POINT_new(group), c::EC_POINT_free)?;
        let on_curve =
            c::EC_POINT_oct2point(group, point.get(), bytes.as_ptr(), bytes.len(), null_mut());
        (on_curve == 1).then_some(point)
    }
}

fn group(curve: Curve) -> *const c::EC_GROUP {
    // SAFETY: these take nothing, and the groups are static.
    unsafe {
        c::CRYPTO_library_init(); // Finds the CPU's features, if the loader has not.
        match curve {
            Curve::P256 => c::EC_group_p256(),
            Curve::P384 => c::EC_group_p384(),
            Curve::P521 => c::EC_group_p521(),
            Curve::X25519 | Curve::X448 => unreachable!("{curve} is not NIST's"),
        }
    }
}

/// An object of AWS-LC's, which wipes whatever it frees.
struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    /// # Safety
    ///
    /// `object` is null, or is the caller's to give up and `free` is its destructor.
    unsafe fn new(object: *mut T, free: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        Some(Self(NonNull::new(object)?, free))
    }

    fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.1)(self.get()) }
    }
}
