//! The C library. `make header` turns the comments on its public items into `include/ringless.h`.
//!
//! A pointer to an object arrives as an `Option` of a reference or box, so that only byte buffers
//! and strings need `unsafe`.

#![allow(unsafe_code, reason = "this is a foreign interface")]

pub mod algorithm;
mod boundary;
pub mod cached;
pub mod export;
pub mod library;
pub mod private_key;
pub mod public_key;
pub mod status;
