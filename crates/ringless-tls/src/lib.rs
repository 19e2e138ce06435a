//! TLS 1.3 groups built on [`ringless`]'s algorithms, and the [`Policy`] that chooses among them.
//!
//! Give [`rustls::provider`] to rustls. The [`Group`]s are wire-compatible with oqs-provider.

mod group;
mod policy;
#[cfg(feature = "rustls")]
pub mod rustls;

pub use group::{Group, UnknownGroup};
pub use policy::{Policy, PostQuantumGroup, Selection};
pub use ringless;

#[cfg(all(doctest, feature = "rustls"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
