//! Bounded reads, and writes that lose nothing. `-` is standard input or output.

mod input;
mod staged;
mod streams;

pub(crate) use input::{open, read, read_start, read_text, read_up_to};
pub(crate) use ringless_files::Access;
pub(crate) use staged::{Output, commit_all};
pub(crate) use streams::{is_standard_stream, named};
