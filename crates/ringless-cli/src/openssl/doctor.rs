//! `doctor`: what OpenSSL really negotiates under the current configuration.

use std::ffi::OsString;

use anyhow::{Result, bail};

use super::library::Library;
use super::policy::CLASSICAL_CURVES;
use super::probe::{self, Endpoint, Negotiated, TLS_1_2};
use super::settings::Settings;
use super::{diagnosis, program};
use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Check the OpenSSL that this program loads [default: the system's]
    #[arg(long)]
    program: Option<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let library = match args.program {
        Some(name) => program::library(&program::find(&name)?)?,
        None => Library::system()?,
    };
    fact("Library", &library)?;
    let settings = Settings::read(&library)?;
    fact("Configuration", settings.file.as_deref().unwrap_or("none".as_ref()).display())?;
    let outcome = probe::handshake(&library);
    let Some(ours) = outcome.as_ref().ok().filter(|it| it.provider_is_ours) else {
        bail!(diagnosis::explain(&library, &settings, &outcome));
    };
    fact("Group", &ours.name)?;
    fact("Provider", &ours.provider)?;
    let verdict = |accepted| if accepted { "accepted" } else { "refused" };
    let classical = probe::offer(&library, CLASSICAL_CURVES).is_ok();
    fact("Classical curves", verdict(classical))?;
    fact("TLS 1.2", verdict(Endpoint::new(&library)?.allows(TLS_1_2)))?;
    let notes = notes(&library, ours, classical);
    print(notes.iter().map(|note| format!("\nNote: {note}\n")).collect::<String>())
}

fn fact(name: &str, value: impl std::fmt::Display) -> Result<()> {
    print(format!("{name:18}{value}\n"))
}

fn notes(library: &Library, ours: &Negotiated, accepts_classical: bool) -> Vec<&'static str> {
    let mut notes = Vec::new();
    let has_tiers = library.version.has_ml_kem();
    let from_undecided_client = probe::offer(library, &format!("X25519:{}", ours.name));
    if from_undecided_client.is_ok_and(|negotiated| !negotiated.provider_is_ours) {
        notes.push(match has_tiers {
            true => "a client that lists X25519 first gets X25519. Put `/` after our groups.",
            false => {
                "a client that lists X25519 first gets X25519. Before OpenSSL 3.5, clients must \
                 list our groups first, or the server must offer no others."
            }
        });
    }
    if accepts_classical && has_tiers && probe::offer(library, "X25519MLKEM768").is_err() {
        notes.push("other clients have lost X25519MLKEM768. End the list with `/DEFAULT`.");
    }
    notes.push(
        "a server reads this configuration once, from its own environment. Set OPENSSL_CONF \
         there, and restart it: a reload is not enough.",
    );
    notes
}
