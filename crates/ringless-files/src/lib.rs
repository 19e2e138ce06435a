//! Files that are never left half made.
//!
//! An [`Output`] is written out of sight, and [`commit_all`] gives a group of them their names.
//! A [`Source`] reports a failed producer or a shrinking file as an error, not as its end.

mod commit;
mod error;
mod output;
mod source;
mod temporary;
mod unix;
mod writer;

pub use commit::commit_all;
pub use error::{Error, Result};
pub use output::{Access, Output};
pub use source::Source;
pub use unix::duplicate;
pub use writer::Writer;
