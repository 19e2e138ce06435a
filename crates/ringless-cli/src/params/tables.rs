//! `ringless params tables`.

use anyhow::Result;
use ringless_analysis::tables::{self, Table};
use serde_json::json;

use super::report::Report;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Whose tables [default: all]
    #[arg(value_name = "PAPER", ignore_case = true)]
    papers: Vec<Paper>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Paper {
    /// Frodo's Tables 1 to 3
    Frodo,
    /// The security that Frodo's Table 4 claims
    FrodoClaims,
    /// NewHope's Table 1 and bounds
    Newhope,
    /// BCNS's sampler and error
    Bcns,
    /// FrodoKEM's figures
    Frodokem,
}

pub(super) fn run(args: Args) -> Result<Report> {
    let all = <Paper as clap::ValueEnum>::value_variants();
    let mut found = Vec::new();
    for paper in if args.papers.is_empty() { all } else { &args.papers } {
        found.extend(match paper {
            Paper::Frodo => tables::frodo()?,
            Paper::FrodoClaims => tables::claimed_security()?,
            Paper::Newhope => tables::newhope()?,
            Paper::Bcns => tables::bcns(),
            Paper::Frodokem => tables::frodokem()?,
        });
    }
    let mut report = Report::new();
    for table in &found {
        report.paragraph(text(table));
    }
    report.fields(&json!({ "tables": found }))?;
    Ok(report)
}

/// The rows that differ are marked with the number of a footnote.
fn text(table: &Table) -> String {
    let mut reasons: Vec<&str> = table.rows.iter().filter_map(|row| row.reason).collect();
    reasons.dedup();
    let rows = table.rows.iter().map(|row| {
        let note = reasons.iter().position(|&reason| Some(reason) == row.reason);
        let mark =
            if row.agrees { "yes".into() } else { format!("NO [{}]", note.map_or(0, |i| i + 1)) };
        vec![row.label.clone(), row.published.join(" "), row.computed_text().join(" "), mark]
    });
    let body = output::table(&["", "Published", "Computed", "Agrees"], rows);
    let notes: String =
        reasons.iter().zip(1..).map(|(reason, i)| format!("[{i}] {reason}\n")).collect();
    format!("{}\n({})\n{body}{notes}", table.title, table.figures)
}
