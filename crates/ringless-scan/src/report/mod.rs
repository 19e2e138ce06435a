//! What was found on each server of a fleet, as JSON, CSV or Prometheus's metrics.

mod handshake;
mod metrics;
mod outcome;
mod scan;

use ringless_pki::Time;
use ringless_tls::Policy;
use serde::Serializer;
use serde_json::{Map, Value, json};

use crate::fleet::{Fleet, Server};
use crate::parallel::in_parallel;
use crate::protocol::StartTls;
use crate::target::Target;
pub use metrics::Metrics;
pub use outcome::{Advise, Outcome};
use outcome::{failure_json, joined};

/// The columns that start every row of CSV.
const COMMON_COLUMNS: [&str; 3] = ["time", "server", "starttls"];

/// A scan or a handshake of each server of a fleet.
pub struct Report<'a, O> {
    fleet: &'a Fleet,
    policy: &'a Policy,
    /// When each server's turn began, and what came of it.
    results: Vec<(Time, O)>,
}

impl<'a, O: Outcome> Report<'a, O> {
    /// Tries each server, at most `at_once` at a time. `done` is called after each.
    pub fn gather(
        fleet: &'a Fleet,
        policy: &'a Policy,
        at_once: usize,
        attempt: impl Fn(&Target) -> O + Sync,
        done: impl Fn() + Sync,
    ) -> Self {
        let results = in_parallel(fleet.servers(), at_once, |server| {
            let time = Time::now();
            let outcome =
                server.target.as_ref().map_or_else(|bad| O::failed(bad.clone()), &attempt);
            done();
            (time, outcome)
        });
        Self { fleet, policy, results }
    }

    /// Each server and its outcome, in the fleet's order.
    pub fn outcomes(&self) -> impl Iterator<Item = (&Server, &O)> {
        self.records().map(|(server, (_, outcome))| (server, outcome))
    }

    /// An object for each server.
    pub fn json(&self, advise: Advise) -> impl Iterator<Item = Value> {
        self.records().map(move |(server, (time, outcome))| {
            let cells = self.fleet.cells_of(server).into_iter().map(Value::from);
            let columns: Map<_, _> = self.fleet.columns().iter().cloned().zip(cells).collect();
            let common = json!({
                "server": server.name,
                "starttls": server.starttls().map(StartTls::name),
                "time": time.to_string(),
                "ok": outcome.passes(),
                "error": failure_json(outcome.failure(), advise),
                "columns": columns,
            });
            joined(common, outcome.json(self.policy, advise))
        })
    }

    /// The text of an array of those objects.
    pub fn json_array(&self, advise: Advise) -> serde_json::Result<Vec<u8>> {
        // An object at a time, since a fleet's JSON takes far more memory as values than as text.
        let mut text = Vec::new();
        serde_json::Serializer::pretty(&mut text).collect_seq(self.json(advise))?;
        text.push(b'\n');
        Ok(text)
    }

    /// A heading, and a row for each address. The list's further columns come last.
    pub fn csv(&self) -> std::io::Result<Vec<u8>> {
        let mut text = Vec::new();
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(&mut text);
        let mut write = |row: &[String]| writer.write_record(row.iter().map(|cell| inert(cell)));
        let mut headings: Vec<String> =
            COMMON_COLUMNS.iter().chain(O::COLUMNS).map(|&name| name.into()).collect();
        for mut name in self.fleet.columns().iter().cloned() {
            while headings.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
                name.insert_str(0, "listed_");
            }
            headings.push(name);
        }
        write(&headings)?;
        for (server, (time, outcome)) in self.records() {
            let starttls = server.starttls().map_or("", StartTls::name);
            let common = [time.to_string(), server.name.clone(), starttls.into()];
            for row in outcome.csv_rows() {
                write(&[&common[..], &row, &self.fleet.cells_of(server)].concat())?;
            }
        }
        writer.flush()?;
        drop(writer);
        Ok(text)
    }

    /// Prometheus's text format.
    pub fn prometheus(&self) -> String {
        let mut metrics = Metrics::default();
        for (server, outcome) in self.outcomes() {
            let starttls = server.starttls().map(|protocol| ("starttls", protocol.name()));
            metrics.about(&Vec::from_iter([("server", &*server.name)].into_iter().chain(starttls)));
            outcome.metrics(&mut metrics);
        }
        metrics.to_string()
    }

    fn records(&self) -> impl Iterator<Item = (&Server, &(Time, O))> {
        self.fleet.servers().iter().zip(&self.results)
    }
}

/// A cell that a spreadsheet will not take for a formula, nor a terminal for a command.
///
/// Where lists are parted by semicolons, Excel ignores our quotes, and starts a new cell after each
/// semicolon or line break. East Asian editions also take the full-width signs.
fn inert(cell: &str) -> String {
    let (mut text, mut may_start_cell) = (String::new(), true);
    for letter in cell.chars() {
        if may_start_cell && "=+-@＝＋－＠".contains(letter) {
            text.push('\'');
        }
        let is_skipped = letter.is_whitespace() || letter == '"';
        may_start_cell = matches!(letter, ';' | '\n') || may_start_cell && is_skipped;
        match letter.is_control() && letter != '\n' {
            true => text.extend(letter.escape_default()),
            false => text.push(letter),
        }
    }
    text
}
