//! `ringless tunnel keys`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ringless_net::server_name;
use ringless_pki::Side;
use ringless_pki::make::{self, Authority, Profile};
use rustls::pki_types::ServerName;

use crate::files::{self, Access, Output};
use crate::output;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("whose").args(["hosts", "client"]).required(true))]
#[command(after_help = "\
Examples:
  For a server that clients reach as db.example.com:
    ringless tunnel keys keys --name db.example.com
  For one that they also reach by its address, good for a year:
    ringless tunnel keys yearly --name db.example.com --name 192.0.2.7 --days 365
  For one client of a server that has --peers, on that client's machine:
    ringless tunnel keys mine --client ann")]
pub(super) struct Args {
    /// The directory for the files
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Make ca.pem, server.pem, server.key, client.pem and client.key, for a server that clients
    /// reach by this name or IP address; repeat it for more
    #[arg(long = "name", value_name = "HOST", value_parser = server_name)]
    hosts: Vec<ServerName<'static>>,
    /// Make only NAME.key and a self-signed NAME.pem, for one client
    #[arg(long, value_name = "NAME", value_parser = client_name)]
    client: Option<String>,
    /// The kind of key
    #[arg(long, value_enum, default_value = "ecdsa")]
    signature: Signature,
    /// How long the certificates last
    #[arg(long, default_value_t = 3650, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Replace files that exist. The old files of either end will not work with the new
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Signature {
    /// ECDSA on P-256, which every TLS program knows
    Ecdsa,
    /// ML-DSA-87, which makes authentication quantum-secure too
    MlDsa,
}

/// It becomes a CN, and the name of a file that is neither hidden nor taken for an option.
fn client_name(text: &str) -> Result<String, &'static str> {
    let is_good = text.starts_with(char::is_alphanumeric)
        && text.chars().all(|it| it.is_alphanumeric() || "._-@+".contains(it))
        && text.len() <= 64;
    let expected = "expected a letter or digit, and then any of those or . _ - @ +, up to 64 bytes";
    is_good.then(|| text.into()).ok_or(expected)
}

pub(super) fn run(args: &Args) -> Result<()> {
    let (days, directory) = (args.days, args.directory.display());
    let signature = match args.signature {
        Signature::Ecdsa => make::Signature::Ecdsa,
        Signature::MlDsa => make::Signature::MlDsa,
    };
    let profile = |common_name, hosts, side| Profile { common_name, hosts, side, days, signature };
    fs::create_dir_all(&args.directory)
        .with_context(|| format!("cannot make the directory {directory}"))?;
    let stage = |name: &str, text: &str, access| {
        let mut file = Output::create(&args.directory.join(name), access, args.force)?;
        file.write_all(text.as_bytes())?;
        anyhow::Ok(file)
    };

    if let Some(name) = &args.client {
        let client = make::self_signed(&profile(name, &[], Side::Client))?;
        files::commit_all([
            stage(&format!("{name}.pem"), &client.certificate, Access::Everyone)?,
            stage(&format!("{name}.key"), &client.key, Access::Owner)?,
        ])?;
        return output::print(format!(
            "Wrote {name}.pem and {name}.key to {directory}, good for {days} days.\n\
             Copy {name}.pem into the server's --peers folder. The key never leaves this machine.\n\
             For `ringless tunnel client`: --cert {name}.pem --key {name}.key, and the server's \
             --ca ca.pem\n"
        ));
    }
    let authority = Authority::new("ringless tunnel authority", days, signature)?;
    let server = authority.issue(&profile("server", &args.hosts, Side::Server))?;
    let client_hosts = [server_name("client")?];
    let client = authority.issue(&profile("client", &client_hosts, Side::Client))?;
    files::commit_all([
        stage("ca.pem", authority.certificate(), Access::Everyone)?,
        stage("server.pem", &server.certificate, Access::Everyone)?,
        stage("server.key", &server.key, Access::Owner)?,
        stage("client.pem", &client.certificate, Access::Everyone)?,
        stage("client.key", &client.key, Access::Owner)?,
    ])?;
    output::print(format!(
        "Wrote five files to {directory}, good for {days} days. Keep the two keys secret.\n\
         Copy each end's three to its machine. In the directory that holds them, pass these.\n\
         For `ringless tunnel server`: --cert server.pem --key server.key --ca ca.pem\n\
         For `ringless tunnel client`: --cert client.pem --key client.key --ca ca.pem\n"
    ))
}
