//! A public parameter that serves many exchanges.

use std::mem::MaybeUninit;
use std::num::NonZeroU64;
use std::time::Duration;

use ringless::{CachedParameter, KeyHandle};

use crate::algorithm::{Algorithm, resolve};
use crate::boundary::{give, required};
use crate::status::Status;

/// Keeps the public parameter of a one-time scheme, not in a hybrid, and renews it after `max_uses`
/// secrets or `max_age_ms` milliseconds. Exchanges that share a parameter can be linked, and one
/// very costly computation on it would help against them all.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn ringless_cached_parameter_new(
    algorithm: Option<&Algorithm>,
    max_uses: u64,
    max_age_ms: u64,
    out: Option<&mut MaybeUninit<Option<Box<CachedParameter>>>>,
) -> Status {
    give(out, || {
        let algorithm = resolve(algorithm)?;
        let max_uses = NonZeroU64::new(max_uses)
            .ok_or_else(|| Status::RinglessErrorInvalidArgument.because("max_uses is 0"))?;
        let max_age = Duration::from_millis(max_age_ms);
        Ok(Box::new(CachedParameter::new(algorithm, max_uses, max_age)?))
    })
}

/// Makes a fresh one-time secret under the current parameter. It may outlive `parameter`.
#[must_use]
#[unsafe(no_mangle)]
pub extern "C" fn ringless_cached_parameter_generate(
    parameter: Option<&CachedParameter>,
    out: Option<&mut MaybeUninit<Option<Box<KeyHandle>>>>,
) -> Status {
    give(out, || Ok(Box::new(required(parameter, "parameter")?.generate()?.into())))
}

/// Frees a cached parameter. NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_cached_parameter_free(parameter: Option<Box<CachedParameter>>) {
    drop(parameter);
}
