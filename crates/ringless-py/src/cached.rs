//! A public parameter that serves many exchanges.

use std::num::NonZeroU64;
use std::time::Duration;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;

use crate::algorithm::Algorithm;
use crate::error::Error;
use crate::gil::compute;
use crate::private_key::PrivateKey;

/// Keeps the public parameter of a one-time scheme, not in a hybrid. Threads may share it.
///
/// It renews itself after max_uses secrets or max_age, a timedelta. Exchanges that share a
/// parameter can be linked, and one very costly computation on it would help against them all.
#[pyclass(module = "ringless", frozen)]
pub(crate) struct CachedParameter(ringless::CachedParameter);

#[pymethods]
impl CachedParameter {
    #[new]
    #[pyo3(signature = (algorithm, *, max_uses, max_age))]
    fn new(
        py: Python<'_>,
        algorithm: Algorithm,
        #[pyo3(from_py_with = positive)] max_uses: NonZeroU64,
        max_age: Duration,
    ) -> PyResult<Self> {
        compute(py, || ringless::CachedParameter::new(algorithm.0, max_uses, max_age)).map(Self)
    }

    /// Makes a fresh one-time secret under the current parameter.
    fn generate(&self, py: Python<'_>) -> PyResult<PrivateKey> {
        let secret = compute(py, || self.0.generate())?;
        Ok(PrivateKey(secret.into()))
    }
}

/// Python's own refusal of a number out of range is not a `ValueError`.
fn positive(number: &Bound<'_, PyAny>) -> PyResult<NonZeroU64> {
    let uses = match number.extract() {
        Err(error) if PyErr::is_instance_of::<PyOverflowError>(&error, number.py()) => 0,
        uses => uses?,
    };
    NonZeroU64::new(uses).ok_or_else(|| Error::new_err("max_uses must be from 1 to 2**64 - 1"))
}
