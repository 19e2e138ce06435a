//! `doctor`: what OpenSSL really negotiates and refuses under the current configuration.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use ringless_tls::Policy;

use super::library::Library;
use super::program::Program;
use super::programs::{self, KNOWN};
use super::proof::{ML_KEM, Proof};
use super::settings::{self, EVERY_PROGRAM};
use super::{linkage, public, wrappers};
use crate::groups::GroupArgs;
use crate::output::{print, print_json, table};

const AFTER_HELP: &str = "\
doctor makes handshakes in memory: one as configured, then as a program would that insists on each
other group and on TLS 1.2. It exits with 1, and gives the cause and the fix, unless the first uses an
allowed group and the others fail. With --allow-classical, the others may succeed.

Examples:
  ringless exec -- ringless doctor
  OPENSSL_CONF=ringless.cnf ringless doctor --program curl --json
  ringless doctor --list";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    #[command(flatten)]
    groups: GroupArgs,
    /// Check this program, and the OpenSSL that it loads [default: the system's OpenSSL]
    #[arg(long)]
    program: Option<OsString>,
    /// The program's arguments, which say where its own configuration is
    #[arg(last = true, requires = "program")]
    arguments: Vec<OsString>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Instead, list well-known programs and how to protect each
    #[arg(long, exclusive = true)]
    list: bool,
}

/// What was found. A field is empty if the check did not get as far as trying it.
#[derive(Default, serde::Serialize)]
struct Report {
    ok: bool,
    library: Option<String>,
    configuration: Option<String>,
    group: Option<String>,
    provider: Option<String>,
    x25519mlkem768: Option<Verdict>,
    classical_groups: Option<Verdict>,
    tls_1_2: Option<Verdict>,
    /// Every group that a program can get, though it is none of the policy's post-quantum ones.
    other_groups_accepted: Option<Vec<String>>,
    notes: Vec<&'static str>,
    problem: Option<String>,
}

type Verdict = &'static str;

fn verdict(is_accepted: bool) -> Option<Verdict> {
    Some(if is_accepted { "accepted" } else { "refused" })
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.list {
        let rows = KNOWN.iter().map(|known| vec![known.name.into(), known.protection.into()]);
        return print(table(&["Program", "How it is protected"], rows));
    }
    let mut report = Report::default();
    let outcome = report.examine(&args);
    report.ok = outcome.is_ok();
    report.problem = outcome.as_ref().err().map(|error| format!("{error:#}"));
    if args.json { print_json(&report) } else { print(report.text()) }?;
    outcome
}

impl Report {
    fn examine(&mut self, args: &Args) -> Result<()> {
        let policy = args.groups.policy();
        let Some(name) = &args.program else {
            let library = Library::system()?;
            let file = settings::current_file(&library)?;
            return self.try_handshakes(&library, file.as_deref(), EVERY_PROGRAM, &policy);
        };
        let chain = wrappers::chain(Program::find(name, &args.arguments)?)?;
        let (program, known) = programs::recognise(&chain);
        let own_file = known.openssl_file.map(|find| find(program)).transpose()?;
        (known.check)(program, &policy)?;
        programs::check_scripts(&chain)?;
        let library = linkage::library(&chain)?;
        let file = if own_file.is_some() { own_file } else { settings::current_file(&library)? };
        self.try_handshakes(&library, file.as_deref(), known.key, &policy)
    }

    fn try_handshakes(
        &mut self,
        library: &Library,
        file: Option<&Path>,
        key: &str,
        policy: &Policy,
    ) -> Result<()> {
        self.library = Some(library.to_string());
        self.configuration = Some(file.unwrap_or("none".as_ref()).display().to_string());
        file.map(public::check_includes).transpose()?;
        let proof = Proof::start(library, file, key, policy)?;
        self.group = Some(proof.negotiated.name.clone());
        self.provider = Some(proof.negotiated.provider.clone());
        if proof.probe.knows(ML_KEM) {
            self.x25519mlkem768 = verdict(proof.probe.insist_on(ML_KEM).is_ok());
        }
        let overrides = proof.try_overrides()?;
        self.classical_groups = verdict(overrides.groups.iter().any(|group| group.is_classical));
        self.tls_1_2 = verdict(overrides.tls_1_2);
        self.other_groups_accepted =
            Some(overrides.groups.iter().map(|it| it.name.clone()).collect());
        proof.check(&overrides)?;

        self.note_what_others_get(library, &proof);
        let for_others = file.and_then(|file| public::settings(library, file).ok());
        if !for_others.is_some_and(|public| public.providers(key).any(|it| it.is_ours())) {
            self.notes.push(
                "the lines that load the provider are closed to other users, or depend on the \
                 environment. A process that cannot read them is classical.",
            );
        }
        self.notes.push(
            "only this library was tried, and no running program. A server reads its configuration \
             once, from its own environment: restart it, then check it with \
             `ringless handshake HOST --scan`.",
        );
        Ok(())
    }

    fn note_what_others_get(&mut self, library: &Library, proof: &Proof<'_>) {
        let has_tiers = library.version.has_ml_kem();
        let from_undecided_client = proof.probe.offer(&format!("X25519:{}", proof.negotiated.name));
        if from_undecided_client.is_ok_and(|negotiated| negotiated.name != proof.negotiated.name) {
            self.notes.push(match has_tiers {
                true => "a client that lists X25519 first gets X25519. Put `/` after our groups.",
                false => {
                    "a client that lists X25519 first gets X25519. Before OpenSSL 3.5, clients must \
                     list our groups first, or the server must offer no others."
                }
            });
        }
        if has_tiers && proof.probe.offer("X25519").is_ok() && proof.probe.offer(ML_KEM).is_err() {
            self.notes
                .push("other clients have lost X25519MLKEM768. End the list with `/DEFAULT`.");
        }
    }

    fn text(&self) -> String {
        let facts = [
            ("Library", self.library.as_deref()),
            ("Configuration", self.configuration.as_deref()),
            ("Group", self.group.as_deref()),
            ("Provider", self.provider.as_deref()),
            (ML_KEM, self.x25519mlkem768),
            ("Classical curves", self.classical_groups),
            ("TLS 1.2", self.tls_1_2),
        ];
        let facts =
            facts.into_iter().filter_map(|(name, value)| Some(format!("{name:18}{}\n", value?)));
        facts.chain(self.notes.iter().map(|note| format!("\nNote: {note}\n"))).collect()
    }
}
