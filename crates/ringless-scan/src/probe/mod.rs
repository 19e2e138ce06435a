//! Hellos of our own, and what a server's answers to them mean.
//!
//! A TLS library can try only what it implements. These hellos can offer anything, because they
//! never finish a handshake: a server's first answer already shows what it would accept.

mod hello;
mod messages;
mod older;
mod suites;
mod tls13;

pub use hello::Version;
pub(crate) use hello::{MAX_RECORD, signature_schemes};
pub(crate) use messages::may_be_tls;
pub(crate) use older::Reply;
pub use older::{OlderAnswer, OlderOffer};
pub use suites::KeyExchange;
pub(crate) use suites::Method;
pub use tls13::choose_group;
pub(crate) use tls13::refuses_groups;
