//! `handshake`: what a TLS connection negotiates, or all that a server accepts.

mod args;
mod metrics;
mod negotiated;
mod report;
mod scanned;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use ringless::Backend;
use ringless_scan::{Target, in_parallel, with_itself};
use serde::Serializer;
use serde_json::json;

use crate::output::{print, print_json, table};
pub(crate) use args::Args;
use args::Server;
use metrics::Metrics;
use report::{Report, joined};

pub(crate) fn run(args: Args) -> Result<()> {
    Backend::selected()?;
    let servers = args.servers()?;
    if servers.is_empty() {
        let (server, handshake) = match with_itself(&args.groups.policy(), args.timeout) {
            Ok((target, handshake)) => (target.into(), Ok(handshake)),
            Err(failure) => {
                (Server { name: "loopback".into(), target: Err(failure.clone()) }, Err(failure))
            }
        };
        return conclude(&args, &[server], &[handshake]);
    }
    let client = args.client(&servers)?;
    if args.scan {
        try_each(&args, &servers, |target| client.scan(target))
    } else {
        try_each(&args, &servers, |target| client.handshake(target))
    }
}

fn try_each<R: Report>(
    args: &Args,
    servers: &[Server],
    attempt: impl Fn(&Target) -> R + Sync,
) -> Result<()> {
    // indicatif draws on standard error, and only if that is a terminal.
    let progress = if args.is_fleet() {
        ProgressBar::new(servers.len() as u64)
    } else {
        ProgressBar::hidden()
    };
    progress.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} servers, {eta} left")?);
    progress.tick();
    let reports = in_parallel(servers, args.concurrency.into(), |server| {
        let report = server.target.as_ref().map_or_else(|bad| R::failed(bad.clone()), &attempt);
        progress.inc(1);
        report
    });
    progress.finish_and_clear();
    conclude(args, servers, &reports)
}

/// Prints every report, and then fails if any has a problem.
fn conclude<R: Report>(args: &Args, servers: &[Server], reports: &[R]) -> Result<()> {
    let failed = reports.iter().filter(|report| report.problem().is_some()).count();
    let summary = format!("{} of {} servers {}", servers.len() - failed, servers.len(), R::PASSED);
    let policy = args.groups.policy();
    let all = || servers.iter().zip(reports);
    if args.json {
        print_records(args, all())?;
    } else if args.prometheus {
        let mut metrics = Metrics::default();
        for (server, report) in all() {
            let starttls = starttls(server).map(|protocol| ("starttls", protocol));
            metrics.about(&Vec::from_iter([("server", &*server.name)].into_iter().chain(starttls)));
            report.metrics(&mut metrics);
        }
        print(metrics.to_string())?;
    } else if args.is_fleet() {
        let rows = all().flat_map(|(server, report)| {
            report.rows(&policy).into_iter().map(|row| [vec![server.name.clone()], row].concat())
        });
        print(table(&[&["Server"], R::HEADINGS].concat(), rows))?;
        if failed == 0 {
            print(format!("\n{summary}.\n"))?;
        }
    } else {
        print(reports[0].text(&servers[0], &policy))?;
    }
    match reports.iter().find_map(R::problem) {
        None => Ok(()),
        Some(_) if args.is_fleet() => bail!("{summary}\nGive one address alone for advice on it."),
        Some(problem) => bail!("{}: {problem}", servers[0].name),
    }
}

fn print_records<'a, R: Report + 'a>(
    args: &Args,
    all: impl Iterator<Item = (&'a Server, &'a R)>,
) -> Result<()> {
    let policy = args.groups.policy();
    let mut records = all.map(|(server, report)| {
        let passed = report.problem().is_none();
        let common = json!({ "server": server.name, "starttls": starttls(server), "ok": passed });
        joined(common, report.json(&policy))
    });
    if !args.is_fleet() {
        return print_json(&records.next());
    }
    // A record at a time, since a fleet's JSON takes far more memory as values than as text.
    let mut text = Vec::new();
    serde_json::Serializer::pretty(&mut text).collect_seq(records)?;
    text.push(b'\n');
    print(text)
}

fn starttls(server: &Server) -> Option<&'static str> {
    Some(server.target.as_ref().ok()?.starttls?.name())
}
