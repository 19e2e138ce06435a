//! Runs one end of a tunnel as a service: its limits, its signals and its log.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ringless_tunnel::{End, Limits, Listener};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitArgs {
    /// The most connections at once
    #[arg(long, value_name = "N", default_value_t = 4096)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
    /// The time for a handshake, and for connecting to --to
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = positive_seconds)]
    handshake_timeout: Duration,
    /// After SIGTERM, the time that open connections have to finish before they are reset
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    drain_timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.ok_or("expected a number of seconds, such as 10 or 0.5")
}

fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    Some(seconds(text)?).filter(|it| !it.is_zero()).ok_or("it must be more than 0")
}

/// Serves until a signal says to stop. `load` reads `files`, at the start and on each SIGHUP.
pub(super) fn run(
    address: SocketAddr,
    args: &LimitArgs,
    files: &[&PathBuf],
    mut load: impl FnMut() -> Result<End>,
) -> Result<()> {
    let mut end = Arc::new(load()?);
    let runtime = tokio::runtime::Runtime::new().context("cannot start the threads")?;
    let result = runtime.block_on(async {
        let mut hangup = signal(SignalKind::hangup())?;
        let mut stop = Stop([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]);
        let mut listener = Listener::bind(address, limits(args), log)
            .with_context(|| format!("cannot listen on {address}"))?;
        log(format_args!("listening on {}", listener.address()?));
        loop {
            tokio::select! {
                never = listener.serve(&end) => match never {},
                _ = hangup.recv() => {}
                () = stop.requested() => break,
            }
            match check_rereadable(files).and_then(|()| load()) {
                Ok(reloaded) => {
                    end = reloaded.into();
                    log(format_args!("reloaded the certificates"));
                }
                Err(error) => log(format_args!("kept the old certificates: {error:#}")),
            }
        }
        drain(listener.close(), args.drain_timeout, stop).await;
        Ok(())
    });
    // Dropping it would wait for any name lookup that hangs.
    runtime.shutdown_background();
    result
}

/// A named pipe would wait for a writer, and until then no connection or signal would be taken.
fn check_rereadable(files: &[&PathBuf]) -> Result<()> {
    match files.iter().find(|path| path.exists() && !path.is_file()) {
        Some(path) => bail!("{} is not an ordinary file; restart to read it again", path.display()),
        None => Ok(()),
    }
}

fn limits(args: &LimitArgs) -> Limits {
    let asked =
        Limits { connections: args.max_connections as usize, handshake: args.handshake_timeout };
    let limits = asked.fit_to_descriptors();
    if limits.connections < asked.connections {
        log(format_args!(
            "the limit on open files allows only {} connections at once; raise it with \
             `ulimit -n`, or LimitNOFILE in systemd",
            limits.connections
        ));
    }
    limits
}

async fn drain(mut connections: JoinSet<()>, limit: Duration, mut stop: Stop) {
    log(format_args!(
        "stopping: open connections ({}) have {limit:?} to finish; a second signal resets them",
        connections.len()
    ));
    tokio::select! {
        biased;
        () = async { while connections.join_next().await.is_some() {} } => {}
        () = sleep(limit) => {}
        () = stop.requested() => {}
    }
    if !connections.is_empty() {
        log(format_args!("resetting the connections that are left ({})", connections.len()));
    }
    connections.shutdown().await;
}

/// SIGTERM and SIGINT.
struct Stop([Signal; 2]);

impl Stop {
    async fn requested(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

fn log(line: fmt::Arguments<'_>) {
    output::eprint(line);
}
