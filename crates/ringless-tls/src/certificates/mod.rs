//! X.509 certificates for rustls: read as people save them, and judged as curl judges them.
//!
//! rustls follows the public web's rules, which many private certificates do not meet. By default
//! `openssl req` and `openssl x509` make certificates of version 1, or name the host only in the
//! common name, or mark a server's certificate as an authority's. [`Trust`] accepts all of these.
//! In return it checks what rustls leaves to the keepers of public root stores: that a trusted
//! certificate is in date, is an authority's, and is meant for this use.

mod encoding;
mod error;
mod fault;
mod identity;
mod leaf;
mod parsed;
mod trust;
mod trusted;

pub use error::FileError;
pub use fault::Fault;
pub use identity::{check_own, read_chain, read_identity};
pub use leaf::{has_name, names};
pub use parsed::Side;
pub use trust::Trust;
