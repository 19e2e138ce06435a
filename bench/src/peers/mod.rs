//! Other people's code: FrodoKEM's implementations, and the schemes that Frodo's paper compares.

mod liboqs;
mod others;
mod rustcrypto;
mod wolfssl;

pub use liboqs::Liboqs;
pub use others::{Ecdh, MlKem, Ntru, Rsa, Sidh};
pub use rustcrypto::RustCrypto;
pub use wolfssl::WolfSsl;
