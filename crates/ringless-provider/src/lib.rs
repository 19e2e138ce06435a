//! An OpenSSL provider with a TLS group, a key type and a KEM for each of
//! [`ringless_tls::Group::ALL`], a key type and a KEM for each hashed hybrid of FrodoKEM, and key
//! files.
//!
//! It links no libcrypto, so one build serves every OpenSSL from 3.0. All its state is in the
//! context that `OSSL_provider_init` returns, so it can be loaded any number of times.
//!
//! OpenSSL hands back the very pointers that it was given. The functions that it calls therefore
//! take references and boxes, and only raw buffers need `unsafe`. The context starts with the
//! `Host`, and that is all of it that a constructor takes.

#![allow(unsafe_code)] // The crate is a foreign interface.

mod abi;
mod decoder;
mod encoder;
mod enforcement;
mod error;
mod host;
mod kem;
mod key;
mod key_type;
mod keymgmt;
mod layout;
mod listing;
mod params;
mod provider;
mod refusal;
mod tls_groups;

use std::ffi::c_int;
use std::mem::MaybeUninit;

use abi::{Dispatch, Opaque};
use host::Host;
use provider::Provider;

/// The module's one exported symbol: see provider-base(7).
///
/// # Safety
///
/// Only OpenSSL's core may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn OSSL_provider_init(
    core: Opaque,
    core_functions: *const Dispatch,
    functions: &mut MaybeUninit<*const Dispatch>,
    context: &mut MaybeUninit<Box<Provider>>,
) -> c_int {
    // SAFETY: the arguments are the core's.
    let Some(host) = (unsafe { Host::new(core, core_functions) }) else { return 0 };
    let Some(provider) = host.guard(None, || Ok(Provider::new(host))) else { return 0 };
    functions.write(provider::FUNCTIONS.as_ptr());
    context.write(Box::new(provider));
    1
}
