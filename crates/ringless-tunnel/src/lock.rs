//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Takes a lock even if a panic has poisoned it, so that one connection cannot stop the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
