//! The input and output of `encrypt` and `decrypt`.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ringless_cms::Error;

use crate::files::{self, Access, Output};
use crate::output::Usage;

#[derive(clap::Args)]
pub(super) struct Streams {
    /// The file to read; without it, standard input
    #[arg(default_value = "-", hide_default_value = true)]
    pub(super) input: PathBuf,
    /// The file to write, which appears only when it is whole; without it, standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    out: PathBuf,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
}

pub(super) struct Input {
    pub(super) file: File,
    /// Only a regular file tells it.
    pub(super) len: Option<u64>,
}

impl Streams {
    /// Opens both, having checked that the output destroys neither the input nor one of `keys`.
    pub(super) fn open(&self, keys: &[&Path], access: Access) -> Result<(Input, Output)> {
        let sources = [keys, &[&self.input]].concat();
        // Keys are read only after the header, too late to notice this.
        ensure!(
            sources.iter().filter(|path| files::is_standard_stream(path)).count() <= 1,
            Usage("only one input can be standard input; name a file".into())
        );
        let file = files::open(&self.input)?;
        let found = file.metadata().with_context(|| self.cannot_read())?;
        ensure!(
            !found.is_dir(),
            "{} is a directory, and only a file or a pipe is taken; \
             to encrypt a directory, pipe `tar -c DIRECTORY` into `ringless encrypt`",
            files::named(&self.input)
        );
        let output = Output::create(&self.out, access, self.force)?;
        sources.iter().try_for_each(|source| output.check_spares(source))?;
        // As after `>> FILE`, where the input would grow as fast as it was read.
        ensure!(
            !(found.is_file() && is_same_file(&found, output.file())),
            Usage(format!("the output is also the input, {}", files::named(&self.input)))
        );
        widen_if_pipe(&file);
        widen_if_pipe(output.file());
        Ok((Input { file, len: found.is_file().then_some(found.len()) }, output))
    }

    pub(super) fn cannot_read(&self) -> String {
        format!("cannot read {}", files::named(&self.input))
    }

    /// Says which file an error is about.
    pub(super) fn explain(&self, action: &str, error: Error) -> anyhow::Error {
        match error {
            Error::Read(cause) => anyhow::Error::new(cause).context(self.cannot_read()),
            Error::Write(cause) => anyhow::Error::new(cause)
                .context(format!("cannot write {}", output_name(&self.out))),
            other => anyhow::Error::new(other).context(self.cannot(action)),
        }
    }

    pub(super) fn cannot(&self, action: &str) -> String {
        format!("cannot {action} {}", files::named(&self.input))
    }
}

/// A pipe holds 64 KiB at first, which is less than one piece of a message, so the programs at its
/// ends would take turns. Failing to widen it costs only speed.
fn widen_if_pipe(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_file, 1 << 20);
}

fn output_name(path: &Path) -> String {
    if files::is_standard_stream(path) { "standard output".into() } else { files::named(path) }
}

fn is_same_file(input: &Metadata, output: &File) -> bool {
    output.metadata().is_ok_and(|output| (output.dev(), output.ino()) == (input.dev(), input.ino()))
}
