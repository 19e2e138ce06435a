//! `inspect`: what a file holds.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use ringless::keyfile::{Contents, KeyFileError};
use ringless::{Algorithm, Error, Item};
use serde_json::{Value, json};
use x509_cert::der::Decode;

use super::reading::{Input, Naming, PassphraseArgs};
use crate::encryption;
use crate::files::{self, named};
use crate::list::{reuse, weakness};
use crate::output::{print, print_json, printable};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ringless inspect alice.pub
  ringless inspect alice.key --json")]
pub(crate) struct InspectArgs {
    /// A key, a certificate, an encrypted file, or raw bytes
    file: PathBuf,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The same facts for people, as labelled lines, and for programs.
struct Report {
    lines: Vec<(&'static str, String)>,
    json: Value,
}

pub(crate) fn inspect(args: InspectArgs) -> Result<()> {
    let (algorithm, file) = (args.naming.algorithm()?, files::open(&args.file)?);
    let input = Input { path: &args.file, bytes: files::read_start(&file, &args.file)? };
    if let Some(described) = encryption::describe(&input.bytes, &file) {
        let (lines, json) = described.with_context(|| named(&args.file))?;
        return Report { lines, json }.print(args.json);
    }
    let decode =
        |bytes: &[u8], passphrase: Option<&[u8]>| Contents::decode(bytes, algorithm, passphrase);
    let report = match input.unlock(&args.passphrase, decode) {
        Ok((contents, encrypted)) => describe_key(&contents, encrypted),
        Err(error) => match (error.downcast_ref(), describe_raw(&input.bytes)) {
            // Raw bytes can begin like DER by chance.
            (
                Some(Error::KeyFile(KeyFileError::NotAKeyFile | KeyFileError::Malformed(_))),
                Some(raw),
            ) => raw,
            (Some(Error::KeyFile(KeyFileError::NotAKeyFile)), None) => bail!(
                "{} is not a key, a certificate or an encrypted file, and its {} bytes are no raw \
                 key, ciphertext or seed",
                named(&args.file),
                input.bytes.len()
            ),
            _ => return Err(error),
        },
    };
    report.print(args.json)
}

impl Report {
    fn print(&self, json: bool) -> Result<()> {
        if json {
            return print_json(&self.json);
        }
        let line = |(label, value): &(&str, String)| format!("{:16}{value}\n", format!("{label}:"));
        print(self.lines.iter().map(line).collect::<String>())
    }
}

fn describe_key(contents: &Contents, encrypted: bool) -> Report {
    let (key, algorithm) = (contents.public_key(), contents.public_key().algorithm());
    let kind = match contents {
        Contents::Private(_) => "private key",
        Contents::Public(_) => "public key",
        Contents::Certificate(..) => "certificate",
    };
    let security = algorithm.security().expect("every named algorithm has figures");
    let (classical, quantum) = (security.classical_bits, security.quantum_bits);
    let warning = weakness(algorithm).map(|weak| format!("; {weak}")).unwrap_or_default();
    let (fingerprint, identifier) = (key.fingerprint().ok().map(hex), hex(key.key_identifier()));
    let mut report = Report {
        json: json!({
            "kind": kind,
            "encrypted": encrypted,
            "algorithm": algorithm.name(),
            "security_bits": algorithm.security_bits(),
            "classical_bits": classical,
            "quantum_bits": quantum,
            "fingerprint": fingerprint,
            "key_identifier": identifier,
        }),
        lines: vec![
            ("Kind", format!("{kind}{}", if encrypted { ", encrypted" } else { "" })),
            ("Algorithm", format!("{algorithm} ({})", reuse(algorithm))),
            ("Strength", format!("{classical} classical bits, {quantum} quantum bits{warning}")),
        ],
    };
    report.lines.extend(fingerprint.map(|fingerprint| ("Fingerprint", fingerprint)));
    report.lines.push(("Key identifier", identifier));
    if let Contents::Certificate(_, certificate) = contents {
        add_certificate(&mut report, certificate.as_der());
    }
    report
}

/// What the certificate claims, if it keeps to RFC 5280 well enough to be read.
fn add_certificate(report: &mut Report, der: &[u8]) {
    if let Ok(certificate) = x509_cert::Certificate::from_der(der) {
        let signed = certificate.tbs_certificate();
        for (label, field, value) in [
            ("Subject", "subject", signed.subject().to_string()),
            ("Issuer", "issuer", signed.issuer().to_string()),
            ("Serial number", "serial_number", hex(signed.serial_number().as_bytes())),
            ("Expires", "not_after", signed.validity().not_after.to_string()),
        ] {
            report.lines.push((label, printable(&value)));
            report.json[field] = value.into();
        }
    }
    report.lines.push(("Signature", "not checked".into()));
}

/// What bytes of this length could be, unless they are text.
fn describe_raw(bytes: &[u8]) -> Option<Report> {
    let items = [Item::PublicKey, Item::PrivateKey, Item::Ciphertext, Item::Seed];
    let all = items.into_iter().flat_map(|item| Algorithm::nameable().map(move |it| (item, it)));
    let fits = Vec::from_iter(all.filter(|(item, it)| it.len_of(*item) == Some(bytes.len())));
    if fits.is_empty()
        || bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    {
        return None;
    }
    let mut lines = vec![("Kind", format!("{} raw bytes, which name no algorithm", bytes.len()))];
    lines.extend(fits.iter().map(|(item, it)| ("Could be", format!("a {item} of {it}"))));
    let fits =
        fits.iter().map(|(item, it)| json!({ "kind": item.to_string(), "algorithm": it.name() }));
    let json = json!({ "kind": "raw", "bytes": bytes.len(), "could_be": Vec::from_iter(fits) });
    Some(Report { lines, json })
}

fn hex(public: impl AsRef<[u8]>) -> String {
    public.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
