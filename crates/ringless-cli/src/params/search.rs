//! `ringless params search`.

use std::path::PathBuf;

use anyhow::Result;
use ringless_analysis::{Bits, Error, Estimate, EstimateOptions, Goal, Procedure, Winner};
use serde_json::json;

use super::file;
use super::plot::Chart;
use super::report::{FileArgs, Report, ThreadArgs, cells, describe};
use super::values::one_of;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ringless params search --quantum 128 --key-bits 256 --out mine.toml
  ringless params search --classical 100 --key-bits 128 --failure 2^-64")]
pub(super) struct Args {
    /// The least security against a classical attacker
    #[arg(long, value_name = "BITS", allow_negative_numbers = true)]
    classical: Option<f64>,
    /// The least security against a quantum attacker [default: 128, if no level is given]
    #[arg(long, value_name = "BITS", allow_negative_numbers = true)]
    quantum: Option<f64>,
    /// The least security against the best attacker that is thought plausible
    #[arg(long, value_name = "BITS", allow_negative_numbers = true)]
    plausible: Option<f64>,
    /// The length of the shared key
    #[arg(long, value_name = "BITS", default_value_t = 256)]
    key_bits: usize,
    /// The most random bits for one draw of noise
    #[arg(long, value_name = "BITS", default_value_t = 16)]
    table_bits: u32,
    /// The highest failure rate, such as 2^-32, 1e-9, or -32 for its log2
    #[arg(long, value_name = "RATE", value_parser = log2_rate, default_value = "2^-32")]
    #[arg(allow_negative_numbers = true)]
    failure: f64,
    /// Where to look: wide is a fine grid, full is the Frodo authors' grid, and frodo repeats their
    /// search, which overstates security
    #[arg(long, value_parser = one_of(Procedure::NAMES), default_value = "wide")]
    procedure: Procedure,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    files: FileArgs,
    /// Save the winner as a parameter file
    #[arg(long, short, value_name = "FILE.toml")]
    out: Option<PathBuf>,
}

/// The chart also has the winners at these distances from the goal, in bits of security.
const NEIGHBOURS: [f64; 6] = [-48.0, -32.0, -16.0, 16.0, 32.0, 48.0];

pub(super) fn run(args: Args) -> Result<Report> {
    let (out, plot) = (args.files.other(args.out.as_deref())?, args.files.plot()?);
    let Args { classical, quantum, plausible, key_bits, table_bits, procedure, .. } = args;
    let quantum = quantum.or(classical.or(plausible).is_none().then_some(128.0));
    let at_least = Bits { classical, quantum, plausible };
    let goal = Goal { at_least, key_bits, table_bits, log2_failure: args.failure, procedure };
    let search = |goal: Goal| {
        args.threads.run(|bar| {
            goal.search(|done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            })
        })
    };
    let winners = search(goal)??;
    let best = winners[0];

    let mut report = Report::new();
    report.paragraph(format!(
        "The least bandwidth is {} bits ({:.2} kB) and the seed.",
        best.bits,
        best.bits as f64 / 8000.0
    ));
    for winner in &winners {
        report.paragraph(format!("{}\n{}", describe(&winner.set), achievement(winner)));
    }
    let Estimate { security, mut warnings, .. } = best.set.estimate(EstimateOptions::default())?;
    if !security.meets(at_least) {
        let security = cells(security).join(" / ");
        warnings.push(format!("with every draw counted, the first has only {security} bits"));
    }
    for warning in &warnings {
        report.paragraph(format!("Warning: {warning}."));
    }
    report.fields(&json!({ "bits": best.bits, "winners": winners, "warnings": warnings }))?;
    match out.zip(args.out.as_ref()) {
        Some((out, path)) => {
            out.write(file::text(&best.set)?.as_bytes())?;
            report.paragraph(format!("The first is saved in {}.", path.display()))
        }
        None => report.paragraph("To save the first, add --out FILE.toml."),
    };

    if let Some(plot) = plot {
        let mut frontier = vec![best];
        for offset in NEIGHBOURS {
            let at_least = at_least.map(|bits| (bits + offset).max(1.0));
            match search(Goal { at_least, ..goal })? {
                Err(Error::NotFound(_)) => {}
                found => frontier.push(found?[0]),
            }
        }
        plot.write(Chart::frontier(&goal, &best, &frontier)?.svg()?.as_bytes())?;
    }
    Ok(report)
}

fn achievement(winner: &Winner) -> String {
    let [classical, quantum, plausible] = cells(winner.post_reduction);
    format!(
        "Security {classical} classical, {quantum} quantum, {plausible} plausible; failure rate 2^{:.1}",
        winner.log2_failure
    )
}

fn log2_rate(text: &str) -> Result<f64, &'static str> {
    match (text.strip_prefix("2^").map(str::parse), text.parse::<f64>()) {
        (Some(Ok(log2)), _) | (_, Ok(log2 @ ..=-1.0)) => Ok(log2),
        (_, Ok(rate)) if 0.0 < rate && rate < 1.0 => Ok(rate.log2()),
        _ => Err("a failure rate is between 0 and 1, such as 2^-32 or 1e-9"),
    }
}
