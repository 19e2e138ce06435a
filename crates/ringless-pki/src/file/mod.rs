//! Files of certificates and CRLs: PEM or DER, or several such files joined.

mod contents;
mod error;
mod system;

pub(crate) use contents::Contents;
pub use contents::read_certificates;
pub use error::FileError;
pub(crate) use error::found;
pub(crate) use system::system_store;
