//! Answers one question about a TLS service: can anything reach it without post-quantum key
//! exchange?
//!
//! A [`Client`] holds the policy and the ways of connecting. [`Client::scan`] finds every key
//! exchange that a [`Target`] accepts, with hellos of its own, and gives a [`Verdict`].
//! [`Client::handshake`] makes one real connection. A [`Report`](report::Report) holds either for
//! each server of a [`Fleet`], and writes it as JSON, CSV or metrics.
//!
//! ```
//! use std::time::Duration;
//!
//! let policy = ringless_tls::Policy::default();
//! let handshake = ringless_scan::with_itself(&policy, Duration::from_secs(60))?.1;
//! assert_eq!(handshake.group.name(), "p384_frodo976aes");
//! # Ok::<(), ringless_scan::Failure>(())
//! ```

mod accepted;
mod alpn;
mod client;
mod connect;
mod failure;
mod fleet;
mod handshake;
mod hosts;
mod loopback;
mod parallel;
pub mod probe;
mod prober;
mod protocol;
pub mod report;
mod scan;
mod survey;
mod target;
mod verifier;

pub use accepted::Accepted;
pub use alpn::{Alpn, AlpnError};
pub use client::Client;
pub use failure::{Cause, Failure, Hint};
pub use fleet::{Fleet, Server};
pub use handshake::Handshake;
pub use loopback::with_itself;
pub use parallel::Concurrency;
pub use protocol::{StartTls, UnknownProtocol};
pub use scan::{AddressScan, Scan, Verdict};
pub use survey::Difference;
pub use target::Target;
pub use verifier::SeenCertificate;
