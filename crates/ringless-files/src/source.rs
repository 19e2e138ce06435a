//! An input whose end can be trusted.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};

use crate::unix;

/// A file, a pipe, or a program's output. Reading gives an error in place of the end if the file
/// shrank or the program failed, so that part of a backup cannot pass for all of it.
pub struct Source {
    file: File,
    origin: Origin,
}

enum Origin {
    /// As it was when it was opened.
    RegularFile(Metadata),
    Program(Child),
    /// A pipe or a device, which just ends.
    Unknown,
}

impl Source {
    /// Reads an open file, pipe or device. A directory is refused.
    pub fn new(file: File) -> io::Result<Self> {
        let origin = match file.metadata()? {
            found if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            found if found.is_file() => Origin::RegularFile(found),
            _ => Origin::Unknown,
        };
        unix::widen_if_pipe(&file);
        Ok(Self { file, origin })
    }

    /// Starts a program, and reads its standard output. Dropping the source early kills it.
    pub fn spawn(program: &mut Command) -> io::Result<Self> {
        let mut child = program.stdout(Stdio::piped()).spawn()?;
        let file = unix::duplicate(child.stdout.take().expect("it is piped"))?;
        unix::widen_if_pipe(&file);
        Ok(Self { file, origin: Origin::Program(child) })
    }

    /// What is read from.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The length of a regular file. Nothing else tells its own.
    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::RegularFile(opened) => Some(opened.len()),
            _ => None,
        }
    }

    /// False for a pipe, which ends in the same way whether or not its writer succeeded.
    pub fn has_checked_end(&self) -> bool {
        !matches!(self.origin, Origin::Unknown)
    }

    fn check_end(&mut self) -> io::Result<()> {
        match &mut self.origin {
            Origin::RegularFile(opened) => {
                let (now, reached) = (self.file.metadata()?, self.file.stream_position()?);
                // Files in /proc and /sys state a wrong length, but always the same one.
                let has_changed =
                    now.len() != opened.len() || now.modified().ok() != opened.modified().ok();
                if has_changed && (reached < opened.len() || now.len() < reached) {
                    return Err(io::Error::other("it shrank while it was read"));
                }
            }
            Origin::Program(child) => {
                let status = child.wait()?;
                if !status.success() {
                    return Err(io::Error::other(format!("the program failed ({status})")));
                }
            }
            Origin::Unknown => {}
        }
        Ok(())
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        if len == 0 && !buffer.is_empty() {
            self.check_end()?;
        }
        Ok(len)
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Origin::Program(child) = &mut self.origin {
            // Both do nothing once it has been waited for.
            _ = child.kill();
            _ = child.wait();
        }
    }
}
