//! Answers one question about a TLS service: can anything reach it without post-quantum key
//! exchange?
//!
//! A [`Client`] holds the policy and the ways of connecting. [`Client::scan`] finds every key
//! exchange that a [`Target`] accepts, with hellos of its own, and gives a [`Verdict`].
//! [`Client::handshake`] makes one real connection. [`in_parallel`] does either for a fleet.
//!
//! ```
//! use std::time::Duration;
//!
//! let policy = ringless_tls::Policy::default();
//! let handshake = ringless_scan::with_itself(&policy, Duration::from_secs(60))?.1;
//! assert_eq!(handshake.group.name, "p384_frodo976aes");
//! # Ok::<(), ringless_scan::Failure>(())
//! ```

mod client;
pub mod connect;
mod failure;
mod fleet;
mod groups;
mod handshake;
mod hosts;
mod loopback;
pub mod probe;
mod questioner;
mod scan;
mod survey;
mod target;
mod verifier;

pub use client::Client;
pub use failure::{Cause, Failure};
pub use fleet::in_parallel;
pub use groups::{KnownGroup, Strength};
pub use handshake::Handshake;
pub use hosts::{BadLine, read_hosts};
pub use loopback::with_itself;
pub use scan::{AddressScan, Scan, Verdict};
pub use survey::Accepted;
pub use target::{Address, Target};
