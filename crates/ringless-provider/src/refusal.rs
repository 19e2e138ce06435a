//! A stand-in for TLS 1.2's key derivation that always fails: see provider-kdf(7).
//!
//! nginx, Apache and others overwrite the configured range of protocols, and TLS 1.2 with RSA needs
//! no group at all. But no handshake of TLS 1.2 or older can finish without `TLS1-PRF`.

use std::ffi::{CStr, c_int};

use crate::abi::{self, Algorithm, Dispatch, Opaque, dispatch};
use crate::error::Reason;
use crate::host::Host;

const FUNCTIONS: &[Dispatch] = dispatch! {
    FUNC_KDF_NEWCTX: new,
    FUNC_KDF_FREECTX: abi::free::<u8>,
    FUNC_KDF_DERIVE: derive,
};

/// OpenSSL takes the implementation that best fits the property query, and of equals the one whose
/// provider comes first. So the refusal is also offered with the very properties of each real
/// `TLS1-PRF`: no query, of the user's or of a program's, then fits the real one better.
const PROPERTIES: [&CStr; 3] =
    [c"provider=ringless,ringless.refusal=yes", c"provider=default", c"provider=fips,fips=yes"];

pub(crate) fn algorithms(is_wanted: bool) -> Vec<Algorithm> {
    let refusals = PROPERTIES.map(|properties| Algorithm {
        names: c"TLS1-PRF".as_ptr(),
        properties: properties.as_ptr(),
        functions: FUNCTIONS.as_ptr(),
        description: c"ringless refusal of TLS 1.2".as_ptr(),
    });
    refusals.into_iter().filter(|_| is_wanted).chain([Algorithm::END]).collect()
}

/// It fails at the first step, so that the caller meets this error and no other.
extern "C" fn new(host: &Host) -> Option<Box<u8>> {
    let detail = "TLS1-PRF is switched off, because TLS 1.2 is not quantum-secure. This also stops \
                  DTLS and any other use of that function. Use TLS 1.3, or give ringless \
                  --allow-classical";
    host.guard(None, || Err(Reason::Tls12Refused.because(detail)))
}

/// OpenSSL requires the function, though there is never a context to call it with.
extern "C" fn derive(_context: Opaque, _key: Opaque, _len: usize, _params: Opaque) -> c_int {
    0
}
