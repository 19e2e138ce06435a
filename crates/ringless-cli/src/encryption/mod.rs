//! `encrypt`, `decrypt`, and what `inspect` says of an encrypted file.

mod decrypt;
mod describe;
mod encrypt;
mod progress;
mod streams;
mod writeback;

pub(crate) use decrypt::{Args as DecryptArgs, run as decrypt};
pub(crate) use describe::describe;
pub(crate) use encrypt::{Args as EncryptArgs, run as encrypt};
