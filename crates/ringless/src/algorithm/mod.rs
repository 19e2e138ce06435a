//! The algorithms, hybrids included: what each is, the one table of them, and their names.

mod catalogue;
mod curve;
mod description;
mod lengths;
mod lookup;
pub mod names;

pub use curve::Curve;
pub use description::{Algorithm, Scheme, Security};
