//! What `python/ringless/_tls.py` needs from Rust: the policy in OpenSSL's words, and a certificate.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use ringless_tls::{Policy, PostQuantumGroup, Selection};

use crate::error::{TLSUnavailableError, UnknownAlgorithmError};

/// A classical peer needs one of these for its key exchange, and in TLS 1.2 for the certificate.
pub(crate) const CLASSICAL_CURVES: &str = "X25519:P-256:P-384:P-521:X448";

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

    let mut list = String::new();
    for group in policy.post_quantum().iter().filter(is_available) {
        // `*` sends a share in the first hello; older versions send one for the first group. `/`
        // ends a tier: a server asks for another hello rather than take a share of a later one.
        list += match (list.is_empty(), group) {
            (true, _) if has_ml_kem => "*",
            (true, _) => "",
            (false, PostQuantumGroup::X25519MlKem768) => "/*",
            (false, PostQuantumGroup::Ours(_)) => ":",
        };
        list += group.name();
    }
    if allow_classical {
        list += if has_ml_kem { "/*" } else { ":" };
        list += CLASSICAL_CURVES;
    }
    Ok((list, best.name()))
}

/// Returns a new self-signed P-256 certificate and its key, as DER, for a handshake in memory.
#[pyfunction]
pub(crate) fn _throwaway_certificate() -> PyResult<(Vec<u8>, Vec<u8>)> {
    let made = rcgen::generate_simple_self_signed(["localhost".into()])
        .map_err(|error| PyRuntimeError::new_err(format!("cannot make a certificate: {error}")))?;
    Ok((made.cert.der().to_vec(), made.signing_key.serialize_der()))
}
