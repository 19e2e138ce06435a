//! What `python/ringless/_tls.py` needs from Rust: the policy in OpenSSL's words, and a certificate.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use ringless_tls::openssl::{plain_names, tiers};
use ringless_tls::{Policy, PostQuantumGroup, Selection};

use crate::error::{TLSUnavailableError, UnknownAlgorithmError};

/// Returns a policy's list of groups in OpenSSL's syntax, and the name of the first.
///
/// OpenSSL 3.5 brought both ML-KEM and a richer syntax.
#[pyfunction]
pub(crate) fn _openssl_groups(
    names: Vec<String>,
    allow_classical: bool,
    has_ml_kem: bool,
) -> PyResult<(String, &'static str)> {
    let selections: Result<Vec<Selection>, _> = names.iter().map(|name| name.parse()).collect();
    let policy =
        Policy::new(selections.map_err(|error| UnknownAlgorithmError::new_err(error.to_string()))?);
    let is_available =
        |group: &&PostQuantumGroup| has_ml_kem || **group != PostQuantumGroup::X25519MlKem768;
    let Some(best) = policy.post_quantum().iter().find(is_available).copied() else {
        return Err(TLSUnavailableError::new_err(
            "X25519MLKEM768 needs OpenSSL 3.5, and this Python's is older; allow \"frodo\" too",
        ));
    };
    let policy = if allow_classical { policy.allow_classical() } else { policy };
    let list = if has_ml_kem { tiers(&policy) } else { plain_names(&policy).join(":") };
    Ok((list, best.name()))
}

/// Returns a new self-signed P-256 certificate and its key, as DER, for a handshake in memory.
#[pyfunction]
pub(crate) fn _throwaway_certificate() -> PyResult<(Vec<u8>, Vec<u8>)> {
    let made = rcgen::generate_simple_self_signed(["localhost".into()])
        .map_err(|error| PyRuntimeError::new_err(format!("cannot make a certificate: {error}")))?;
    Ok((made.cert.der().to_vec(), made.signing_key.serialize_der()))
}
