//! `ringless tunnel keys`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ringless_tunnel::Keys;
use rustls::pki_types::ServerName;

use crate::files::{self, Access, Output};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  For a server that clients reach as db.example.com:
    ringless tunnel keys keys --name db.example.com
  For one that they also reach by its address, good for a year:
    ringless tunnel keys yearly --name db.example.com --name 192.0.2.7 --days 365")]
pub(super) struct Args {
    /// The directory for ca.pem, server.pem, server.key, client.pem and client.key
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The name or IP address by which clients reach the server; repeat it for more
    #[arg(long = "name", value_name = "HOST", required = true, value_parser = host)]
    hosts: Vec<ServerName<'static>>,
    /// How long the certificates last
    #[arg(long, default_value_t = 3650, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Replace files that exist. The old files of either end will not work with the new
    #[arg(long)]
    force: bool,
}

pub(super) fn host(text: &str) -> Result<ServerName<'static>, &'static str> {
    text.trim()
        .to_owned()
        .try_into()
        .map_err(|_| "expected a host name or an IP address, with no port")
}

pub(super) fn run(args: &Args) -> Result<()> {
    let Keys { authority, server, client } =
        Keys::generate(&args.hosts, args.days).context("cannot make the certificates")?;
    let directory = args.directory.display();
    fs::create_dir_all(&args.directory)
        .with_context(|| format!("cannot make the directory {directory}"))?;

    let stage = |name: &str, text: &str, access| {
        let mut file = Output::create(&args.directory.join(name), access, args.force)?;
        file.write_all(text.as_bytes())?;
        anyhow::Ok(file)
    };
    files::commit_all([
        stage("ca.pem", &authority, Access::Everyone)?,
        stage("server.pem", &server.certificate, Access::Everyone)?,
        stage("server.key", &server.key, Access::Owner)?,
        stage("client.pem", &client.certificate, Access::Everyone)?,
        stage("client.key", &client.key, Access::Owner)?,
    ])?;
    output::print(format!(
        "Wrote five files to {directory}, good for {} days. Keep the two keys secret.\n\
         Copy each end's three to its machine. In the directory that holds them, pass these.\n\
         For `ringless tunnel server`: --cert server.pem --key server.key --ca ca.pem\n\
         For `ringless tunnel client`: --cert client.pem --key client.key --ca ca.pem\n",
        args.days
    ))
}
