//! `handshake`: a real TLS connection, and what it negotiated.

mod client;
mod loopback;
mod report;
mod scan;
mod target;
mod trust;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ringless::Backend;
use ringless_tls::rustls::{provider_for, provider_with};

use crate::groups::GroupArgs;
use client::{Client, Failure};
use target::Target;
use trust::Trust;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// HOST, HOST:PORT or an https:// URL [default: a server of its own, on loopback]
    address: Option<Target>,
    #[command(flatten)]
    groups: GroupArgs,
    /// Trust these certificates in place of the system's: an authority's, or the server's own
    #[arg(long, value_name = "FILE", requires = "address")]
    ca: Option<PathBuf>,
    /// List the groups that the server accepts, with one connection for each
    #[arg(long, requires = "address")]
    scan: bool,
    /// Give up on a connection after this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    Backend::selected()?;
    let policy = args.groups.policy();
    let Some(target) = args.address else {
        return loopback::exchange(provider_with(policy.groups()), args.timeout)?.print(args.json);
    };
    let named: Vec<_> = policy.groups().filter(|_| !args.groups.named.is_empty()).collect();
    let trust = args.ca.as_deref().map_or_else(Trust::system, Trust::from_file)?;
    let client = Client::new(target, trust, args.timeout)?;
    if args.scan {
        return scan::run(&client, &named, args.json);
    }
    match client.connect(provider_for(&policy), &[]) {
        Ok(report) => report.print(args.json),
        Err(failure @ Failure::NothingInCommon(_)) => {
            Err(anyhow!("{failure}{}", scan::older_names(&client, &named)))
        }
        Err(failure) => Err(failure.into()),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected 0.001 to 3600 seconds")
}
