//! The classical half of a hybrid, and the two ways to combine it with the lattice's.

mod curve_key;
mod joined;
#[cfg_attr(not(feature = "hybrid"), path = "absent.rs")]
mod libraries;
#[cfg(feature = "hybrid")]
mod nist;

pub(crate) use curve_key::CurveKey;
pub use joined::JoinedSecret;
pub(crate) use libraries::check_point;
