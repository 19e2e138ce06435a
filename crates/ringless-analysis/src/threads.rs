//! The number of threads that searches and simulations use.

use crate::error::{Error, within};

/// Runs `work` on this many threads. Outside such a call, every core is used.
///
/// # Errors
///
/// The number is not from 1 to 1024, or the threads cannot be started.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    within("threads", threads, 1..=1024)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    Ok(pool.map_err(|error| Error::System(error.to_string()))?.install(work))
}
