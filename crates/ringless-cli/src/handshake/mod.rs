//! `handshake`: what a TLS connection negotiates, or all that a server accepts.

mod advice;
mod args;
mod negotiated;
mod report;
mod scanned;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use ringless::Backend;
use ringless_scan::report::Report;
use ringless_scan::{Concurrency, Fleet, Target, with_itself};

use crate::output::{eprint, print, print_json, table};
use advice::advice;
pub(crate) use args::Args;
use report::Readable;

pub(crate) fn run(args: Args) -> Result<()> {
    Backend::selected()?;
    let mut fleet = args.fleet()?;
    if fleet.servers().is_empty() {
        let result = with_itself(&args.groups.policy(), args.timeout);
        match &result {
            Ok((target, _)) => fleet.add(target.clone()),
            Err(failure) => fleet.add_failed("loopback".into(), failure.clone()),
        }
        return try_each(&args, &fleet, 1, |_| result.clone().map(|(_, handshake)| handshake));
    }
    let (limit, count) = (usize::from(args.concurrency), fleet.servers().len());
    let Concurrency { servers, per_server } = Concurrency::within(limit, count);
    if servers < limit.min(count) {
        eprint(format!(
            "note: too few files may be open (ulimit -n), so --concurrency is {servers}"
        ));
    }
    let client = args.client(&fleet, per_server)?;
    if args.scan {
        try_each(&args, &fleet, servers, |target| client.scan(target))
    } else {
        try_each(&args, &fleet, servers, |target| client.handshake(target))
    }
}

/// Prints the report on every server, and then fails if any has a problem.
fn try_each<O: Readable>(
    args: &Args,
    fleet: &Fleet,
    at_once: usize,
    attempt: impl Fn(&Target) -> O + Sync,
) -> Result<()> {
    let (policy, count) = (args.groups.policy(), fleet.servers().len());
    // indicatif draws on standard error, and only if that is a terminal.
    let progress =
        if args.is_fleet() { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
    progress.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} servers, {eta} left")?);
    progress.tick();
    let report = Report::gather(fleet, &policy, at_once, attempt, || progress.inc(1));
    progress.finish_and_clear();

    let passed = report.outcomes().filter(|(_, outcome)| outcome.passes()).count();
    let summary = format!("{passed} of {count} servers {}", O::PASSED);
    match (args.json, args.is_fleet()) {
        (true, true) => print(report.json_array(advice)?)?,
        (true, false) => print_json(&report.json(advice).next())?,
        _ if args.csv => print(report.csv()?)?,
        _ if args.prometheus => print(report.prometheus())?,
        (_, true) => {
            let rows = report.outcomes().flat_map(|(server, outcome)| {
                outcome
                    .rows(&policy)
                    .into_iter()
                    .map(|row| [vec![server.name.clone()], row].concat())
            });
            print(table(&[&["Server"], O::HEADINGS].concat(), rows))?;
            if passed == count {
                print(format!("\n{summary}.\n"))?;
            }
        }
        _ => report.outcomes().try_for_each(|(server, it)| print(it.text(server, &policy)))?,
    }
    match report.outcomes().find_map(|(server, outcome)| Some((server, outcome.problem()?))) {
        None => Ok(()),
        Some(_) if args.is_fleet() => bail!("{summary}\nGive one address alone for advice on it."),
        Some((server, problem)) => bail!("{}: {problem}", server.name),
    }
}
