//! `ringless params failure`.

use anyhow::{Result, ensure};
use ringless::{Algorithm, NewHopeRevision};
use ringless_analysis::{
    Chart, Failure, FailureOptions, Family, Precision, Rule, Set, Union, ring,
};
use serde_json::json;

use super::input::{SetArgs, one_of};
use super::report::{FileArgs, Report};
use crate::output::Usage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ringless params failure FrodoKEM-640-AES
  ringless params failure --n 752 --q 2^15 -B 4 --table D3
  ringless params failure Frodo-Recommended --bob-dropped-bits 1 --plot errors.svg")]
pub(super) struct Args {
    /// When an error spoils an entry [default: ramp, or kem-exact for FrodoKEM]
    #[arg(long, value_parser = one_of(Rule::NAMES))]
    rule: Option<Rule>,
    /// What multiplies one entry's failure rate to bound an exchange's; the revised Frodo paper
    /// counts key bits [default: entries]
    #[arg(long, value_parser = one_of(Union::NAMES))]
    union: Option<Union>,
    /// Bob leaves Alice's dropped bits at zero, which the proof of security does not allow
    #[arg(long)]
    no_refill: bool,
    #[command(flatten)]
    set: SetArgs,
    #[command(flatten)]
    files: FileArgs,
}

pub(super) fn run(args: Args) -> Result<Report> {
    let (set, plot) = (args.set.parameters()?.set()?, args.files.plot()?);
    let mut report = Report::about(&set)?;
    if matches!(set.family, Family::NewHope(_) | Family::Bcns) {
        let has_options = args.rule.is_some() || args.union.is_some() || args.no_refill;
        ensure!(
            Algorithm::ALL.iter().any(|known| Set::of(known) == set)
                && !has_options
                && plot.is_none(),
            Usage("a ring scheme has only its paper's bound: give its name, with no options or --plot".into())
        );
    }
    match set.family {
        Family::NewHope(revision) => newhope(&mut report, revision)?,
        Family::Bcns => bcns(&mut report)?,
        Family::Frodo | Family::FrodoKem | Family::MlKem => {
            let union = args.union.unwrap_or_default();
            let options = FailureOptions { rule: args.rule, union, without_refill: args.no_refill };
            let failure = convolved(&mut report, &set, options)?;
            if let Some(plot) = plot {
                plot.write(Chart::errors(&set, &failure).svg()?.as_bytes())?;
            }
        }
    }
    Ok(report)
}

/// A probability from its logarithm.
pub(super) fn rate(precision: Precision, log2: f64) -> String {
    match precision {
        Precision::CannotFail => "0 (no error is large enough)".into(),
        Precision::Below => format!("below 2^{}", log2.ceil()),
        Precision::Exact if log2 > -4.0 => format!("{:.4}", log2.exp2()),
        Precision::Exact => power(log2),
    }
}

fn power(log2: f64) -> String {
    format!("2^{log2:.2}")
}

fn at_most(log2: f64) -> String {
    format!("at most {}", power((log2 * 100.0).ceil() / 100.0))
}

/// Reports the exact rate of a matrix scheme.
fn convolved(report: &mut Report, set: &Set, options: FailureOptions) -> Result<Failure> {
    let failure = set.failure(options)?;
    let total = rate(failure.precision, failure.log2_total);
    let facts = [
        ("Standard deviation of the error", format!("{:.2}", failure.error_sd)),
        ("Failures begin at", failure.threshold.to_string()),
        ("One entry is wrong", rate(failure.precision, failure.log2_entry)),
        ("The exchange fails", format!("{total}, by a union bound over {}", failure.union)),
    ];
    report.facts(facts).fields(&failure)?;
    if set.family == Family::Frodo {
        let bits = set.bandwidth_bits()?;
        report.paragraph(format!("The two messages have {bits} bits, and the seed."));
        report.fields(&json!({ "bandwidth_bits": bits }))?;
    } else if options.rule.is_none() {
        let symmetric =
            set.failure(FailureOptions { rule: Some(Rule::KemSymmetric), ..options })?;
        report.paragraph(format!(
            "FrodoKEM's authors and `ringless list` also count an error of -{}, for {}.",
            symmetric.threshold,
            rate(symmetric.precision, symmetric.log2_total)
        ));
        report.fields(&json!({ "log2_total_symmetric": symmetric.log2_total }))?;
    }
    Ok(failure)
}

fn newhope(report: &mut Report, revision: NewHopeRevision) -> Result<()> {
    let bound = ring::newhope_failure(revision);
    let facts = [
        ("A squared norm is too large", at_most(bound.log2_norm)),
        ("An inner product is too large", at_most(bound.log2_tail)),
        ("Otherwise the error's norm", format!("at most {:.1}", bound.l1_bound)),
        ("Failures begin at", bound.l1_limit.to_string()),
        ("The exchange fails", at_most(bound.log2_total)),
    ];
    report.facts(facts).fields(&bound)
}

fn bcns(report: &mut Report) -> Result<()> {
    let (failure, sampler) = (ring::bcns_failure(), ring::bcns_sampler());
    let facts = [
        ("Standard deviation of the error", format!("{:.2}", failure.error_sd)),
        ("Largest possible error", failure.worst_case_error.to_string()),
        ("Failures begin at", failure.margin.to_string()),
        ("The exchange fails", if failure.can_fail { "sometimes" } else { "never" }.into()),
        ("Sampler's statistical distance", power(sampler.log2_distance_coefficient)),
        ("  for a polynomial", at_most(sampler.log2_distance_polynomial)),
    ];
    report.facts(facts).fields(&failure)?;
    report.fields(&sampler)
}
