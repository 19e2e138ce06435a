//! The encryption of the content: AES-GCM, and AES-CBC for reading unauthenticated files.

mod associated_data;
mod choice;
#[allow(unsafe_code, reason = "it calls a foreign interface")]
mod evp;
mod streams;

pub(crate) use choice::Cipher;
pub(crate) use streams::{Decryptor, Encryptor, Trailer};
