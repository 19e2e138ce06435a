//! `ringless params`: the front end of `ringless-analysis`.

mod estimate;
mod failure;
mod file;
mod input;
mod noise;
mod parameters;
mod plot;
mod report;
mod search;
mod simulate;
mod tables;
mod values;

use std::path::Path;

use anyhow::{Context, Result};
use ringless::Algorithm;
use ringless_analysis::Error;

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
    let report = report.map_err(|error| match error.downcast_ref() {
        Some(Error::Invalid(_)) => Usage(format!("{error:#}")).into(),
        _ => error,
    });
    report?.print(args.json)
}

/// The exchange that a parameter file describes.
pub(crate) fn algorithm_from_file(path: &Path) -> Result<Algorithm> {
    let parameters = file::read(path)?;
    let algorithm = || anyhow::Ok(Algorithm::insecure_custom_frodo(parameters.set()?.runnable()?)?);
    algorithm().with_context(|| format!("cannot use {}", path.display()))
}
