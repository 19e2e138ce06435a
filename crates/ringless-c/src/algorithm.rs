//! The algorithms and their properties.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::LazyLock;

use ringless::Algorithm as Kem;

use crate::boundary::{give, required};
use crate::status::{Failure, Status};

/// An algorithm, alone or in a hybrid. The library owns these for as long as it is loaded, and may
/// add fields at the end: keep the pointer, and do not copy the structure.
#[repr(C)]
pub struct Algorithm {
    /// Such as "FrodoKEM-976-AES" or "FrodoKEM-976-AES+P-384".
    pub name: *const c_char,
    /// The bytes in a raw public key.
    pub public_key_len: usize,
    /// The bytes in a ciphertext.
    pub ciphertext_len: usize,
    /// The bytes in a shared secret.
    pub shared_secret_len: usize,
    /// The bytes in a raw private key, or 0 if secrets are one-time.
    pub private_key_len: usize,
    /// The bytes in a seed, or 0 if secrets are one-time.
    pub seed_len: usize,
    /// log2 of a bound on the chance that an honest exchange disagrees, or -INFINITY if it cannot.
    pub failure_log2: f64,
    /// log2 of the core-SVP cost of the best known classical attack on the lattice.
    pub classical_bits: u16,
    /// The same with a quantum computer.
    pub quantum_bits: u16,
    /// Whether a secret opens only one ciphertext.
    pub is_one_time: bool,
    /// Whether it includes an elliptic curve.
    pub is_hybrid: bool,
}

/// Finds an algorithm by a NUL-terminated name, whatever the case and hyphens: ALGORITHM,
/// ALGORITHM+CURVE, or the name of a TLS group.
///
/// # Safety
///
/// `name` ends with a NUL.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ringless_algorithm_find(
    name: *const c_char,
    out: Option<&mut MaybeUninit<Option<&Algorithm>>>,
) -> Status {
    give(out, || {
        // SAFETY: it is not null, and the caller vouches for the terminator.
        let name = required((!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }), "name")?;
        let kem = Kem::from_name(&name.to_string_lossy())?;
        Ok(Algorithm::of(kem).expect("the table has whatever a name can ask for"))
    })
}

/// The default algorithm, FrodoKEM-976-AES.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_algorithm_default() -> Option<&'static Algorithm> {
    Algorithm::of(Kem::default())
}

/// Lists the algorithms, and the hybrids that TLS has. Count up from 0 until it returns NULL.
#[unsafe(no_mangle)]
pub extern "C" fn ringless_algorithm_at(index: usize) -> Option<&'static Algorithm> {
    Algorithm::of(Kem::listed().nth(index)?)
}

/// Every algorithm, alone and with every curve.
static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| Kem::nameable().filter_map(Row::new).collect());

struct Row(Algorithm, Kem);

// SAFETY: the only pointer is to a name that is never changed or freed.
unsafe impl Send for Row {}
// SAFETY: as above.
unsafe impl Sync for Row {}

impl Row {
    fn new(kem: Kem) -> Option<Self> {
        let security = kem.security()?;
        let properties = Algorithm {
            name: CString::new(kem.to_string()).ok()?.into_raw(),
            public_key_len: kem.public_key_len(),
            ciphertext_len: kem.ciphertext_len(),
            shared_secret_len: kem.shared_secret_len(),
            private_key_len: kem.private_key_len().unwrap_or(0),
            seed_len: kem.seed_len().unwrap_or(0),
            failure_log2: security.failure_log2,
            classical_bits: security.classical_bits,
            quantum_bits: security.quantum_bits,
            is_one_time: kem.is_one_time(),
            is_hybrid: kem.curve().is_some(),
        };
        Some(Self(properties, kem))
    }
}

impl Algorithm {
    pub(crate) fn of(kem: Kem) -> Option<&'static Self> {
        TABLE.iter().find(|row| row.1 == kem).map(|row| &row.0)
    }
}

/// Goes by the address alone, so nothing that the caller could have written is trusted.
pub(crate) fn kem(algorithm: Option<&Algorithm>) -> Result<Kem, Failure> {
    let algorithm = required(algorithm, "algorithm")?;
    TABLE.iter().find(|row| ptr::eq(&row.0, algorithm)).map(|row| row.1).ok_or_else(|| {
        Status::RinglessErrorUnknownAlgorithm.because(
            "algorithm is not a pointer that this library gave; use ringless_algorithm_find",
        )
    })
}
