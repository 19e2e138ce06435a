//! A TLS 1.3 proxy that gives any TCP service a quantum-secure key exchange.
//!
//! ```text
//! application --plain--> client end ==TLS==> server end --plain--> backend
//! ```
//!
//! An [`End`] holds one end's certificates and policy. A [`Listener`] accepts connections for it,
//! within [`Limits`]. To change certificates, serve with a new `End`: open connections carry on.

mod clients;
mod destination;
mod end;
mod explain;
mod keys;
mod listener;
mod relay;
mod socket;

pub use clients::Clients;
pub use destination::{Destination, InvalidDestination};
pub use end::End;
pub use keys::{Identity, Keys};
pub use listener::{Limits, Listener, Log};
