//! The C library. `make header` turns the comments on its public items into `include/ringless.h`.
//!
//! A pointer to an object arrives as an `Option` of a reference or box, so that only byte buffers
//! and strings need `unsafe`.
//!
//! What is made on first use lives in a `OnceBox`, for which threads race and never wait. A lock
//! could be held at a fork, and would then hang the child.

#![allow(unsafe_code, reason = "this is a foreign interface")]

pub mod algorithm;
mod boundary;
pub mod cached;
pub mod encryption;
pub mod export;
pub mod library;
pub mod private_key;
pub mod public_key;
pub mod status;
