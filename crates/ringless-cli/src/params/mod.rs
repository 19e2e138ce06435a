//! `ringless params`: the front end of `ringless-analysis`.

mod estimate;
mod failure;
mod input;
mod noise;
mod report;
mod search;
mod simulate;
mod tables;

use std::path::Path;

use anyhow::{Context, Result};
use ringless::Algorithm;
use ringless_analysis::{Error, ParameterError};

use crate::output::Usage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ringless params estimate FrodoKEM-976-AES
  ringless params failure Frodo-Recommended
  ringless params tables frodokem")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, with unrounded numbers
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Estimate a set's security, from the cost of the known lattice attacks
    Estimate(estimate::Args),
    /// Compute how often two honest sides end up with different keys
    Failure(failure::Args),
    /// Measure the security that a noise table loses, or find the table that loses least
    Noise(noise::Args),
    /// Find the set that reaches a security level with the shortest messages
    Search(search::Args),
    /// Run real exchanges, and compare their errors with the prediction
    Simulate(simulate::Args),
    /// Recompute the papers' tables, and show where our figures differ
    Tables(tables::Args),
}

pub(crate) fn run(args: Args) -> Result<()> {
    let report = match args.command {
        Command::Estimate(args) => estimate::run(args),
        Command::Failure(args) => failure::run(args),
        Command::Noise(args) => noise::run(args),
        Command::Search(args) => search::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Tables(args) => tables::run(args),
    };
    report.map_err(with_advice)?.print(args.json)
}

/// Parameters that make no sense are wrong usage. A file that cannot be parsed is a failure.
fn with_advice(error: anyhow::Error) -> anyhow::Error {
    let advice = match (error.downcast_ref(), error.downcast_ref()) {
        (_, Some(ParameterError::File(_))) => return error,
        (_, Some(ParameterError::Missing(_))) => ": name an algorithm, or give --n and --q",
        (Some(Error::Invalid(_)), _) | (_, Some(_)) => "",
        _ => return error,
    };
    Usage(format!("{error:#}{advice}")).into()
}

/// The exchange that a parameter file describes.
pub(crate) fn algorithm_from_file(path: &Path) -> Result<Algorithm> {
    let parameters = input::read(path)?;
    let algorithm = || anyhow::Ok(Algorithm::insecure_custom_frodo(parameters.set()?.runnable()?)?);
    algorithm().with_context(|| format!("cannot use {}", path.display()))
}
