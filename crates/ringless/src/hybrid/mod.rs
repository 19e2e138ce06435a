//! The classical half of a hybrid, and the two ways to combine it with the lattice's.

#[cfg(not(feature = "hybrid"))]
mod absent;
mod curve_key;
mod joined;
#[cfg(feature = "hybrid")]
mod libraries;
#[cfg(feature = "hybrid")]
mod nist;

#[cfg(not(feature = "hybrid"))]
use absent as libraries;
pub(crate) use curve_key::CurveKey;
pub use joined::JoinedSecret;
pub(crate) use libraries::check_point;
