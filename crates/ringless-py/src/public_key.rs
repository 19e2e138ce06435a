//! Public keys, and encapsulation.

use std::hash::{Hash, Hasher};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::algorithm::Algorithm;
use crate::bytes_like::BytesLike;
use crate::error::{compute, raise};

/// A public key: the first message of an exchange.
#[pyclass(module = "ringless", frozen, eq, hash)]
#[derive(PartialEq)]
pub(crate) struct PublicKey(pub(crate) ringless::PublicKey);

#[pymethods]
impl PublicKey {
    /// Reads a raw key.
    #[staticmethod]
    fn from_public_bytes(algorithm: Algorithm, data: BytesLike<'_>) -> PyResult<Self> {
        // Little more than a copy, which costs less than giving up the GIL.
        ringless::PublicKey::from_bytes(algorithm.0, &data).map(Self).map_err(raise)
    }

    /// The algorithm that it belongs to.
    #[getter]
    fn algorithm(&self) -> Algorithm {
        Algorithm(self.0.algorithm())
    }

    /// Returns a new shared secret, and the ciphertext that gives it to the key's owner.
    fn encapsulate<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, Vec<u8>)> {
        let (secret, ciphertext) = compute(py, || self.0.encapsulate())?;
        Ok((PyBytes::new(py, secret.as_bytes()), ciphertext))
    }

    /// Returns the same FrodoKEM key, keeping its matrix, 0.8 to 3.6 MB, for faster repeated use.
    fn prepare(&self, py: Python<'_>) -> PyResult<Self> {
        compute(py, || self.0.prepare()).map(Self)
    }

    /// Returns the raw key, which does not name its algorithm.
    fn public_bytes_raw(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// Returns a SubjectPublicKeyInfo, as DER.
    fn public_bytes_der(&self) -> PyResult<Vec<u8>> {
        self.0.to_der().map_err(raise)
    }

    /// Returns a SubjectPublicKeyInfo, as PEM.
    fn public_bytes_pem(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let key = &self.0;
        compute(py, || key.to_pem()).map(String::into_bytes)
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        format!("<ringless.PublicKey {}>", self.0.algorithm())
    }
}

impl Hash for PublicKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_bytes().hash(state);
    }
}

/// Reads the contents of a SubjectPublicKeyInfo file, PEM or DER.
#[pyfunction]
pub(crate) fn load_public_key(py: Python<'_>, data: BytesLike<'_>) -> PyResult<PublicKey> {
    compute(py, || ringless::PublicKey::from_key_file(&data)).map(PublicKey)
}
