//! Randomness. Each operation makes one request, before any other work.

use alloc::string::ToString;

use rand_core::TryCryptoRng;

use super::memory::Wiped;
use crate::Error;

/// Asks the generator once. A failure is an error at once, and is never retried.
pub(crate) fn draw<R: TryCryptoRng + ?Sized>(rng: &mut R, len: usize) -> Result<Wiped<u8>, Error> {
    let mut bytes = Wiped::new(len);
    rng.try_fill_bytes(&mut bytes).map_err(|error| Error::Randomness(error.to_string()))?;
    Ok(bytes)
}
