//! Encrypted files, through the crate's public interface.

mod damage;
mod foreign;
mod limits;
mod recipients;
mod rekey;
mod round_trip;
mod stored;
mod streams;
mod support;
mod text;
mod writer;
