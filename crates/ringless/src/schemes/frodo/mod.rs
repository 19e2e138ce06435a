//! The two schemes on plain LWE, FrodoKEM and the 2016 exchange, and the matrix core they share.
//!
//! The modulus divides 2¹⁶, so arithmetic wraps and only packing and rounding reduce.

mod aes_rows;
pub(crate) mod exchange;
#[cfg(target_arch = "x86_64")]
mod fused;
pub(crate) mod kem;
pub(crate) mod matrix;
#[cfg(target_arch = "x86_64")]
pub(crate) mod merged;
pub(crate) mod noise;
pub(crate) mod parameters;
pub(crate) mod product;
mod shake_rows;
pub(crate) mod source;
