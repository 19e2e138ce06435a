//! TLS 1.3 groups built on [`ringless`]'s algorithms, and the [`Policy`] that chooses among them.
//!
//! A rustls client takes [`rustls::provider_for`], and a server takes an [`Acceptor`]. The [`Group`]s
//! are wire-compatible with oqs-provider.

#[cfg(feature = "rustls")]
mod acceptor;
mod group;
mod known;
pub mod openssl;
mod policy;
#[cfg(feature = "rustls")]
pub mod rustls;

#[cfg(feature = "rustls")]
pub use acceptor::Acceptor;
pub use group::{Group, UnknownGroup};
pub use known::{KnownGroup, Strength};
pub use policy::{Policy, PostQuantumGroup, Selection};
pub use ringless;

#[cfg(all(doctest, feature = "rustls"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
