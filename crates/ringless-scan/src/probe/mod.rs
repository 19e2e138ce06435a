//! Hellos of our own, and what a server's answers to them mean.
//!
//! A TLS library can try only what it implements. These hellos can offer anything, because they
//! never finish a handshake: a server's first answer already shows what it would accept.

mod hello;
mod messages;
mod suites;
mod tls12;
mod tls13;

pub(crate) use hello::{MAX_RECORD, signature_schemes};
pub use hello::{Routing, Version};
pub(crate) use messages::may_be_tls;
pub use suites::KeyExchange;
pub(crate) use suites::Method;
pub(crate) use tls12::Reply;
pub use tls12::{Tls12Answer, Tls12Offer};
pub use tls13::choose_group;
pub(crate) use tls13::refuses_groups;
