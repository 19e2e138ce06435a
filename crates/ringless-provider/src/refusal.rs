//! A stand-in for TLS 1.2's key derivation that always fails: see provider-kdf(7).
//!
//! nginx, Apache and others overwrite the configured range of protocols, and TLS 1.2 with RSA needs
//! no group at all. With `refuse_tls12 = yes` in the provider's section and `?ringless.refusal=yes`
//! among the default properties, no such handshake can finish.

use std::ffi::c_int;

use crate::abi::{self, Algorithm, Dispatch, Opaque, dispatch};
use crate::error::{Reason, Result};
use crate::host::Host;
use crate::params::Given;
use crate::provider::Provider;

const FUNCTIONS: &[Dispatch] = dispatch! {
    FUNC_KDF_NEWCTX: new,
    FUNC_KDF_FREECTX: abi::free::<Host>,
    FUNC_KDF_DERIVE: derive,
};

pub(crate) fn is_wanted(host: &Host) -> Result<bool> {
    match host.setting("refuse_tls12").as_deref() {
        Some("yes") => Ok(true),
        Some("no") | None => Ok(false),
        Some(other) => {
            Err(Reason::Configuration.because(format!("refuse_tls12 is {other:?}, not yes or no")))
        }
    }
}

pub(crate) fn algorithms(is_wanted: bool) -> Vec<Algorithm> {
    let refusal = Algorithm {
        names: c"TLS1-PRF".as_ptr(),
        properties: c"provider=ringless,ringless.refusal=yes".as_ptr(),
        functions: FUNCTIONS.as_ptr(),
        description: c"ringless refusal of TLS 1.2".as_ptr(),
    };
    is_wanted.then_some(refusal).into_iter().chain([Algorithm::END]).collect()
}

extern "C" fn new(provider: &Provider) -> Box<Host> {
    Box::new(provider.host)
}

extern "C" fn derive(host: &Host, _key: Opaque, _len: usize, _: Given<'_>) -> c_int {
    let detail = "TLS 1.2 is not quantum-secure; use TLS 1.3, or give ringless --allow-classical";
    host.guard(None, || Err(Reason::Refused.because(detail))).unwrap_or(0)
}
