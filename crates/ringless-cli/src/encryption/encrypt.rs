//! `encrypt`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ringless::keyfile::{KeyFileError, Kind};
use ringless_cms::limits::MAX_CONTENT_LEN;
use ringless_cms::{Error, Recipient};
use zeroize::Zeroizing;

use super::progress::Progress;
use super::streams::Streams;
use super::writeback;
use crate::files::{self, Access, Output};
use crate::keys::reading::Input;
use crate::output::{self, Usage};

const AFTER_HELP: &str = "\
Examples:
  Encrypt a file to one key:
    ringless encrypt -r alice.pub --out report.cms report.pdf
  Encrypt a pipe, so that either of two keys opens it:
    tar -c photos | ringless encrypt -r alice.pub -r bob.pub --out photos.cms

Encryption does not tell who sent a file: anyone who has the public key can make one.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// The public key or certificate of somebody who may decrypt; repeat it for more
    #[arg(short, long = "recipient", value_name = "PUB", required = true)]
    recipients: Vec<PathBuf>,
    #[command(flatten)]
    streams: Streams,
}

pub(crate) fn run(Args { recipients, streams }: Args) -> Result<()> {
    let paths = Vec::from_iter(recipients.iter().map(PathBuf::as_path));
    let (input, output) = streams.open(&paths, Access::Everyone)?;
    ensure!(
        !output.file().is_terminal(),
        Usage("an encrypted file is binary, so not for a terminal; pass --out FILE".into())
    );
    let recipients: Vec<_> =
        recipients.iter().map(|path| read(path, &output)).collect::<Result<_>>()?;
    for weakness in ringless_cms::weaknesses(recipients.iter().map(|it| Some(it.algorithm()))) {
        output::eprint(format_args!("warning: {weakness}"));
    }
    if input.len.is_some_and(|len| len > MAX_CONTENT_LEN) {
        return Err(streams.explain("encrypt", Error::TooLong));
    }

    // With room to spare, `read_to_end` reads straight into it, and leaves no copy.
    let mut first = Zeroizing::new(Vec::with_capacity(64));
    (&input.file).take(1).read_to_end(&mut first).with_context(|| streams.cannot_read())?;
    ensure!(
        !first.is_empty() || input.len.is_some(),
        "{} is empty, as when the command before it in a pipe has failed, so nothing was written; \
         to encrypt nothing on purpose, name an empty file",
        files::named(&streams.input)
    );
    let plaintext = first.as_slice().chain(Progress::new(&input.file, "Encrypting", input.len));

    let result = if output.is_staged() {
        writeback::write(output.file(), |file| ringless_cms::encrypt(&recipients, plaintext, file))
    } else {
        ringless_cms::encrypt(&recipients, plaintext, output.file())
    };
    result.map_err(|error| streams.explain("encrypt", error))?;
    output.commit()
}

fn read(path: &Path, output: &Output) -> Result<Recipient> {
    let file = Input::read(path)?;
    file.check_spared_by(output)?;
    file.decode(Recipient::from_key_file)
        .map_err(|error| match error.downcast_ref() {
            Some(Error::Key(ringless::Error::KeyFile(KeyFileError::NotAKeyFile))) => {
                anyhow!("{error:#}: `ringless pubkey --help` shows how to make a key file of it")
            }
            Some(Error::Key(ringless::Error::KeyFile(KeyFileError::OtherKind(Kind::Private)))) => {
                anyhow!("{error:#}: `ringless pubkey KEY --out PUB` writes it")
            }
            _ => error,
        })
        .context("cannot use a recipient")
}
