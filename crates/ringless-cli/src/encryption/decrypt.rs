//! `decrypt`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use ringless::PrivateKey;
use ringless::keyfile::KeyFileError;
use ringless_cms::{Error, Message, Unauthenticated, Unlocked};

use super::progress::Progress;
use super::streams::Streams;
use super::writeback;
use crate::files::{Access, Output};
use crate::keys::reading::{Input, PassphraseArgs};
use crate::output;

const AFTER_HELP: &str = "\
Examples:
  Decrypt a file:
    ringless decrypt -k alice.key --out report.pdf report.cms
  Decrypt into a pipe, with whichever of two keys fits:
    ringless decrypt -k alice.key -k old.key photos.cms | tar -x
  Move a file to a new key:
    ringless decrypt -k old.key report.cms | ringless encrypt -r new.pub --out report-new.cms

Nothing comes out before the whole file has been checked. Without --out, a copy of the encrypted
file waits for that in TMPDIR, or else in /tmp.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// A private key; repeat it to try several
    #[arg(short, long = "key", value_name = "KEY", required = true)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    streams: Streams,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    /// Also open a file that has no integrity check, which anyone could have altered
    #[arg(long)]
    allow_unauthenticated: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let streams = &args.streams;
    let explain = |error| streams.explain("decrypt", error);
    let secrets = args.keys.iter().map(PathBuf::as_path).chain(args.passphrase.file());
    let (input, output) = streams.open(&Vec::from_iter(secrets), Access::Owner)?;
    let ciphertext = Progress::new(&input.file, "Decrypting", input.len);
    let message = Message::read(ciphertext).map_err(explain)?;
    let unlocked = args.unlock(message, &output).with_context(|| streams.cannot("decrypt"))?;
    write(unlocked, &output).map_err(explain)?;
    output.commit()
}

impl Args {
    fn unlock<'a>(&self, message: Message<'a>, output: &Output) -> Result<Unlocked<'a>> {
        // No passphrase is asked for a file that will be refused whatever the key.
        let is_acceptable = message.is_authenticated() || self.allow_unauthenticated;
        let keys = if is_acceptable { self.read_keys(&message, output)? } else { Vec::new() };
        let recipients: String =
            message.recipients().iter().map(|it| format!("\n  {it}")).collect();
        let unauthenticated = if self.allow_unauthenticated {
            Unauthenticated::Allow
        } else {
            Unauthenticated::Refuse
        };
        message.unlock(&keys, unauthenticated).map_err(|error| match error {
            Error::WrongKey => anyhow!("{error}, which are:{recipients}"),
            Error::Unauthenticated => anyhow!(
                "{error}. Ask its sender to use AES-256-GCM or, if you are sure that nobody \
                 else could change it, pass --allow-unauthenticated"
            ),
            other => other.into(),
        })
    }

    /// Reads keys until one opens the message, so that no needless passphrase is asked for. A key
    /// that cannot be read, perhaps because it has another passphrase, does not stop the search.
    fn read_keys(&self, message: &Message, output: &Output) -> Result<Vec<PrivateKey>> {
        let (mut keys, mut failures) = (Vec::new(), Vec::new());
        for path in &self.keys {
            let file = Input::read(path);
            if let Ok(file) = &file {
                file.check_spared_by(output)?;
            }
            match file.and_then(|file| file.private_key(None, &self.passphrase)) {
                // A lone key is not tried twice.
                Ok((key, _)) if self.keys.len() == 1 || message.opens_with(&key) => {
                    for failure in failures {
                        output::eprint(format_args!("warning: skipped a key: {failure:#}"));
                    }
                    return Ok(vec![key]);
                }
                Ok((key, _)) => keys.push(key),
                Err(failure) => failures.push(advise_on_raw_key(failure)),
            }
        }
        failures.into_iter().next().map_or(Ok(keys), Err)
    }
}

fn advise_on_raw_key(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(ringless::Error::KeyFile(KeyFileError::NotAKeyFile)) => {
            anyhow!("{error:#}: `ringless convert --help` shows how to make a key file of it")
        }
        _ => error,
    }
}

fn write(unlocked: Unlocked, output: &Output) -> ringless_cms::Result<()> {
    let file = output.file();
    if output.is_unnamed() {
        // Nobody can open this file before it is committed, and it vanishes with the process.
        writeback::write(file, |staging| unlocked.write_unverified_to(staging))
    } else if file.metadata().is_ok_and(|found| found.is_file()) {
        unlocked.write_to(Progress::new(file, "Writing", None))
    } else {
        // The terminal now belongs to the plaintext, or to the next program in the pipe.
        unlocked.write_to(file)
    }
}
