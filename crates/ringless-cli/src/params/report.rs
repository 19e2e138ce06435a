//! What the subcommands share in giving results: text or JSON, files, and progress.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ringless_analysis::{Bits, Model, Set, with_threads};
use serde::Serialize;

use crate::files::{self, Access, Output};
use crate::output::{self, Usage};

pub(super) struct Report {
    text: String,
    json: serde_json::Map<String, serde_json::Value>,
}

impl Report {
    pub(super) fn new() -> Self {
        Self { text: String::new(), json: serde_json::Map::new() }
    }

    /// Starts with the set's parameters.
    pub(super) fn about(set: &Set) -> Result<Self> {
        let mut report = Self::new();
        report.paragraph(describe(set)).fields(set)?;
        Ok(report)
    }

    pub(super) fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += text.as_ref().trim_end();
        self.text.push('\n');
        self
    }

    /// A paragraph of labelled values.
    pub(super) fn facts<const N: usize>(&mut self, facts: [(&str, String); N]) -> &mut Self {
        let rows = facts.map(|(label, value)| vec![label.into(), value]);
        self.paragraph(output::table(&["", ""], rows).trim_start())
    }

    /// Adds a structure's fields to the JSON.
    pub(super) fn fields(&mut self, fields: &impl Serialize) -> Result<()> {
        self.json.append(&mut serde_json::from_value(serde_json::to_value(fields)?)?);
        Ok(())
    }

    pub(super) fn print(self, as_json: bool) -> Result<()> {
        if as_json { output::print_json(&self.json) } else { output::print(self.text) }
    }
}

pub(super) fn describe(set: &Set) -> String {
    let q =
        if set.q.is_power_of_two() { format!("2^{}", set.q.ilog2()) } else { set.q.to_string() };
    let dropped = (set.alice_dropped_bits, set.bob_dropped_bits);
    let parts = [
        Some(format!("n = {}, q = {q}", set.n)),
        set.bits_per_entry.map(|bits| format!("B = {bits}")),
        (!set.family.is_ring()).then(|| format!("shape {}x{}", set.n_bar, set.m_bar)),
        (dropped != (0, 0)).then(|| format!("dropped bits {} and {}", dropped.0, dropped.1)),
        set.variance.map(|variance| format!("variance {}", variance as f32)),
        set.noise.map(|noise| format!("noise {noise}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// One cell for each model.
pub(super) fn cells(bits: Bits) -> [String; 3] {
    Model::ALL.map(|model| bits.get(model).map_or("-".into(), rounded_down))
}

/// Bits of security, which must not be overstated.
pub(super) fn rounded_down(bits: f64) -> String {
    match bits {
        ..1e6 => format!("{:.1}", (bits * 10.0).floor() / 10.0),
        _ => format!("{bits:.1e}"),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub(super) struct FileArgs {
    /// Also draw a chart
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

impl FileArgs {
    /// Claims the chart's file, before any long work.
    pub(super) fn plot(&self) -> Result<Option<Output>> {
        self.create(self.plot.as_deref())
    }

    /// The same for another file.
    pub(super) fn other(&self, path: Option<&Path>) -> Result<Option<Output>> {
        if path.is_some() && path == self.plot.as_deref() {
            return Err(Usage("--out and --plot name the same file".into()).into());
        }
        self.create(path)
    }

    fn create(&self, path: Option<&Path>) -> Result<Option<Output>> {
        if path.is_some_and(files::is_standard_stream) {
            return Err(Usage("standard output carries the report; name a file".into()).into());
        }
        path.map(|path| Output::create(path, Access::Everyone, self.force)).transpose()
    }
}

#[derive(clap::Args)]
pub(super) struct ThreadArgs {
    /// The threads to use [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    threads: Option<usize>,
}

impl ThreadArgs {
    /// Runs `work` with a progress bar, which shows only on a terminal.
    pub(super) fn run<T: Send>(&self, work: impl FnOnce(&ProgressBar) -> T + Send) -> Result<T> {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        match self.threads {
            Some(threads) => Ok(with_threads(threads, || work(&bar))?),
            None => Ok(work(&bar)),
        }
    }
}
