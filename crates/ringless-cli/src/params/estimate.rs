//! `ringless params estimate`.

use anyhow::Result;
use ringless_analysis::{Attack, Bits, Convention, Draws, EstimateOptions};

use super::input::SetArgs;
use super::report::{Report, cells, rounded_down};
use super::values::one_of;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ringless params estimate FrodoKEM-976-AES
  ringless params estimate --n 752 --q 2^15 --variance 1.75
  ringless params estimate Frodo-Recommended --n 800 --json")]
pub(super) struct Args {
    /// The most samples that the attacker has [default: all that an exchange shows]
    #[arg(long)]
    samples: Option<usize>,
    /// Whose formulas to use [default: frodo, or newhope-2016 for a ring scheme]
    #[arg(long, value_parser = one_of(Convention::NAMES))]
    convention: Option<Convention>,
    /// log2 of the dual attack's advantage, in the conventions of 2015 [default: -128]
    #[arg(long, value_name = "LOG2", requires = "convention", allow_negative_numbers = true)]
    advantage: Option<f64>,
    /// The draws of noise that cost security in the proof; the Frodo paper counts only errors
    #[arg(long, value_name = "WHICH", value_parser = one_of(Draws::NAMES), default_value = "all")]
    count_draws: Draws,
    #[command(flatten)]
    set: SetArgs,
}

pub(super) fn run(args: Args) -> Result<Report> {
    let set = args.set.set()?;
    let convention = match (args.convention, args.advantage) {
        (Some(convention), Some(log2)) => Some(convention.with_advantage(log2)?),
        (convention, _) => convention,
    };
    let options = EstimateOptions { convention, samples: args.samples, draws: args.count_draws };
    let found = set.estimate(options)?;

    let row = |label: &str, attack: Option<Attack>, bits: Bits| {
        let sizes = attack.map(|attack| [attack.m, attack.b].map(|size| size.to_string()));
        [&[label.into()][..], &sizes.unwrap_or_default(), &cells(bits)].concat()
    };
    let mut rows = Vec::new();
    for (name, attack, reduced) in [
        ("Primal attack", found.primal, found.primal_post_reduction),
        ("Dual attack", found.dual, found.dual_post_reduction),
    ] {
        rows.push(row(name, attack, attack.map(|attack| attack.cost).unwrap_or_default()));
        rows.extend(reduced.map(|bits| row("  after the reduction", None, bits)));
    }
    rows.push(row("Security", None, found.security));

    let mut report = Report::about(&set)?;
    let headings = ["Bits", ">m", ">b", ">Classical", ">Quantum", ">Plausible"];
    report.paragraph(output::table(&headings, rows)).fields(&found)?;
    report.paragraph(format!(
        "Security is {}.\nCore-SVP by the convention {}, with up to {} samples and {} draws.",
        found.basis,
        found.convention.name(),
        found.lwe.samples,
        found.draws
    ));
    // These have conventions of their own, which the options would not change.
    if convention.is_none()
        && args.samples.is_none()
        && let Some(bounds) = set.kem_bounds()?
    {
        let facts = [
            ("Proved IND-CCA security", rounded_down(bounds.ind_cca) + " classical bits"),
            ("With dimensions for free", rounded_down(bounds.classical_2025) + " classical bits"),
        ];
        report.facts(facts).fields(&bounds)?;
    }
    for warning in &found.warnings {
        report.paragraph(format!("Warning: {warning}."));
    }
    Ok(report)
}
