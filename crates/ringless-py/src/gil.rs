//! Working while other Python threads run.

use pyo3::prelude::*;

use crate::error::raise;

/// Does the work of a call without the GIL.
pub(crate) fn compute<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, ringless::Error> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(raise)
}
