//! Why an output could not be made.

use std::io;
use std::path::PathBuf;

/// The result of making or committing an output.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an output could not be made. Each variant starts with the output's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is taken, and replacing the file was not allowed.
    #[error("cannot write {0}: it exists")]
    Exists(String),
    /// A directory has the name.
    #[error("cannot write {0}: it is a directory")]
    IsDirectory(String),
    /// The name ends as only a directory's can.
    #[error("cannot write {0}: it names a directory, not a file")]
    NamesDirectory(String),
    /// The directory that should hold the file cannot be reached.
    #[error("cannot write {0}: there is no directory {folder}", folder = .1.display())]
    NoDirectory(String, PathBuf, #[source] io::Error),
    /// The system refused for another reason.
    #[error("cannot write {0}")]
    Io(String, #[source] io::Error),
}
