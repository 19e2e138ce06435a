//! ringless, through each interface that users call.

mod c;
mod evp;
mod library;
mod other_keys;
mod python;
mod rust;

pub use c::C;
pub use evp::Evp;
pub use library::built;
pub use other_keys::OtherKeys;
pub use python::Python;
pub use rust::{InTls, KeepingMatrix, Prepared, Ringless, Rustls};
