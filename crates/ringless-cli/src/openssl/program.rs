//! A program, with the arguments and the environment that it is to get.

use std::borrow::Cow;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::environment::Changes;

#[derive(Clone)]
pub(super) struct Program {
    /// Absolute, with its symbolic links kept: many programs act on the name that they are run by.
    pub(super) path: PathBuf,
    pub(super) arguments: Vec<OsString>,
    /// How its environment and its working folder differ from ours.
    pub(super) variables: Changes,
    pub(super) folder: PathBuf,
}

impl Program {
    /// Finds a program as a shell would, and then where servers are kept.
    pub(super) fn find(name: &OsStr, arguments: &[OsString]) -> Result<Self> {
        let here = Self {
            path: PathBuf::new(),
            arguments: Vec::new(),
            variables: Vec::new(),
            // Any folder will do for an absolute path, if ours has been removed.
            folder: env::current_dir().unwrap_or_else(|_| "/".into()),
        };
        here.starts(name, arguments)
    }

    /// The program that this one would start by that name.
    pub(super) fn starts(&self, name: &OsStr, arguments: &[OsString]) -> Result<Self> {
        let mut search = self.variable("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        search.push(":/usr/local/sbin:/usr/sbin");
        let path =
            which::which_in(name, Some(search), &self.folder).ok().with_context(
                || match Path::new(name).file_name() == Some(name) {
                    true => format!("there is no program {} on the PATH", name.display()),
                    false => format!("{} is not an executable file", name.display()),
                },
            )?;
        Ok(Self { path: self.folder.join(path), arguments: arguments.into(), ..self.clone() })
    }

    pub(super) fn name(&self) -> Cow<'_, str> {
        file_name(&self.path)
    }

    pub(super) fn variable(&self, name: &str) -> Option<OsString> {
        let changed = self.variables.iter().rfind(|(changed, _)| changed == name);
        changed.map_or_else(|| env::var_os(name), |(_, value)| value.clone())
    }

    pub(super) fn has_argument(&self, any_of: &[&str]) -> bool {
        self.arguments.iter().any(|argument| any_of.iter().any(|wanted| argument == *wanted))
    }

    /// The last value given for an option, as `-o VALUE`, `-oVALUE` or `--option=VALUE`.
    pub(super) fn option(&self, name: &str) -> Option<String> {
        let words: Vec<_> = self.arguments.iter().map(|word| word.to_string_lossy()).collect();
        let separator = if name.starts_with("--") { "=" } else { "" };
        words.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix(name)? {
            "" => words.get(at + 1).map(|value| value.to_string()),
            joined => joined.strip_prefix(separator).map(String::from),
        })
    }

    /// Another program of the same package. In a shared folder, anybody could have put one there.
    pub(super) fn sibling(&self, name: &str) -> Result<PathBuf> {
        let own = self.path.canonicalize()?;
        let other = own.with_file_name(name);
        let found = other.symlink_metadata();
        let owner = found.with_context(|| format!("there is no {}", other.display()))?.uid();
        ensure!(owner == own.metadata()?.uid(), "{} belongs to another user", other.display());
        Ok(other)
    }

    /// What another program prints in this one's folder and environment.
    pub(super) fn ask(
        &self,
        other: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String> {
        let mut command = Command::new(other);
        apply(&self.variables, &mut command);
        let output =
            command.args(arguments).current_dir(&self.folder).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", other.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed: {}", other.display(), complaint.trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

pub(super) fn apply(variables: &Changes, command: &mut Command) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

pub(super) fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
