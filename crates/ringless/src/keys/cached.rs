//! A public parameter that serves many exchanges.

use core::{num::NonZeroU64, time::Duration};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::ephemeral::{EphemeralSecret, Parameter};
use crate::primitives::coins::Coins;
use crate::secret::draw;
use crate::{Algorithm, Backend, Error};

/// Keeps Frodo's A or NewHope's â for a while, as their papers offer to busy servers.
///
/// Every secret is still fresh. The price is that one very costly computation on the parameter would
/// help against all the exchanges that shared it, and that they can be linked: hence the limits.
/// Threads can share one; a thread that finds it busy uses a fresh parameter rather than wait.
///
/// ```
/// use std::{num::NonZeroU64, time::Duration};
/// use ringless::{Algorithm, CachedParameter};
///
/// let uses = NonZeroU64::new(10_000).unwrap();
/// let cache = CachedParameter::new(Algorithm::FRODO_PARANOID, uses, Duration::from_secs(600))?;
/// let alice = cache.generate()?;
/// let (secret, reply) = alice.public_key().encapsulate()?;
/// assert_eq!(alice.decapsulate(&reply)?, secret);
/// # Ok::<(), ringless::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("CachedParameter({algorithm})")]
pub struct CachedParameter {
    algorithm: Algorithm,
    max_uses: NonZeroU64,
    max_age: Duration,
    current: Mutex<Lease>,
}

struct Lease {
    parameter: Arc<Parameter>,
    made: Instant,
    uses: u64,
}

impl CachedParameter {
    /// A parameter that renews itself after `max_uses` secrets or `max_age`, whichever comes first.
    ///
    /// # Errors
    ///
    /// The algorithm is FrodoKEM or a hybrid, or the system's generator fails.
    pub fn new(
        algorithm: Algorithm,
        max_uses: NonZeroU64,
        max_age: Duration,
    ) -> Result<Self, Error> {
        if algorithm.curve().is_some() {
            return Err(Error::NotCacheable(algorithm.name()));
        }
        let lease = with_coins(|backend, coins| Lease::new(backend, algorithm, coins))?;
        Ok(Self { algorithm, max_uses, max_age, current: Mutex::new(lease) })
    }

    /// Makes a fresh secret under the current parameter.
    ///
    /// # Errors
    ///
    /// The system's generator fails.
    pub fn generate(&self) -> Result<EphemeralSecret, Error> {
        with_coins(|backend, coins| {
            // Nobody waits: in a forked child the lock's holder may be gone for good.
            let parameter = match self.current.try_lock() {
                Ok(mut lease) => {
                    if lease.uses >= self.max_uses.get() || lease.made.elapsed() >= self.max_age {
                        *lease = Lease::new(backend, self.algorithm, coins)?;
                    }
                    lease.uses += 1;
                    lease.parameter.clone()
                }
                Err(_) => Arc::new(Parameter::new(backend, self.algorithm, coins, false)?),
            };
            Ok(EphemeralSecret::under(backend, self.algorithm, &parameter, coins))
        })
    }
}

impl Lease {
    fn new(backend: Backend, algorithm: Algorithm, coins: &mut Coins) -> Result<Self, Error> {
        let parameter = Arc::new(Parameter::new(backend, algorithm, coins, true)?);
        Ok(Self { parameter, made: Instant::now(), uses: 0 })
    }
}

fn with_coins<T>(
    operation: impl FnOnce(Backend, &mut Coins) -> Result<T, Error>,
) -> Result<T, Error> {
    Backend::selected()?.operate(|backend| {
        operation(backend, &mut Coins::new(backend, &draw(&mut getrandom::SysRng, Coins::KEY_LEN)?))
    })
}
