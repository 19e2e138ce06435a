//! The building blocks that schemes share. None of them knows of a key or a message.

pub(crate) mod aes_key;
pub(crate) mod bits;
pub(crate) mod chain;
pub(crate) mod coins;
pub(crate) mod keccak;
pub(crate) mod ntt;
pub(crate) mod pack;
pub(crate) mod sponge;
pub(crate) mod transpose;
