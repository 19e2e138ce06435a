//! The two schemes on plain LWE, FrodoKEM and the 2016 exchange, and the matrix core they share.
//!
//! The modulus divides 2¹⁶, so arithmetic wraps and only packing and rounding reduce.

pub(crate) mod exchange;
pub(crate) mod kem;
pub(crate) mod matrix;
pub(crate) mod noise;
pub(crate) mod parameters;
mod pipeline;
pub(crate) mod product;
pub(crate) mod source;
mod stored_key;
