//! A parameter set as the user gives it: a name or a file, and options that override its fields.

use std::path::Path;

use anyhow::{Result, bail};
use ringless::Algorithm;
use ringless_analysis::Set;

use super::file;
use super::parameters::Parameters;
use crate::output::Usage;

#[derive(clap::Args)]
pub(super) struct SetArgs {
    /// An algorithm's name or a parameter file; options override its fields
    #[arg(value_name = "ALG|FILE")]
    source: Option<String>,
    #[command(flatten)]
    overrides: Parameters,
}

impl SetArgs {
    pub(super) fn parameters(&self) -> Result<Parameters> {
        let base = self.source.as_deref().map_or(Ok(Parameters::default()), load)?;
        Ok(self.overrides.over(base))
    }

    pub(super) fn set(&self) -> Result<Set> {
        self.parameters()?.set()
    }
}

/// An algorithm if there is one of this name, and otherwise a file if it looks like one.
fn load(source: &str) -> Result<Parameters> {
    let (challenge, path) = (Algorithm::INSECURE_FRODO_CHALLENGE, Path::new(source));
    match Algorithm::from_name(source) {
        Ok(algorithm) => Ok(Set::of(&algorithm).into()),
        // To analyse it puts no secret at risk.
        Err(ringless::Error::InsecureAlgorithm(_)) => Ok(Set::of(&challenge).into()),
        Err(_) if source == "-" || source.contains(['.', '/']) || path.exists() => file::read(path),
        Err(error) => bail!(Usage(error.to_string())),
    }
}
