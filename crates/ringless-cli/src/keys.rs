//! `keygen`, `pubkey`, `encaps` and `decaps`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ringless::keyfile;
use ringless::{Algorithm, PrivateKey, PublicKey, SecretBytes, SharedSecret, names};

use crate::files::{self, Access, Output};
use crate::output::Usage;

#[derive(clap::Args)]
pub(crate) struct KeygenArgs {
    /// A FrodoKEM set, or a hybrid such as FrodoKEM-976-AES+P-384
    #[arg(short, long, value_name = "ALG", default_value_t)]
    algorithm: Algorithm,
    /// Where to write the private key, with mode 0600
    #[arg(long, value_name = "KEY")]
    out: PathBuf,
    /// Where to write the public key
    #[arg(long = "pub", value_name = "PUB")]
    public: Option<PathBuf>,
    /// Make the key that this file of random bytes determines
    #[arg(long, value_name = "FILE")]
    seed: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
pub(crate) struct PubkeyArgs {
    /// The private key
    key: PathBuf,
    /// Where to write its public key
    #[arg(long, value_name = "PUB", default_value = "-")]
    out: PathBuf,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
pub(crate) struct EncapsArgs {
    /// The public key, or the first message of a one-time exchange
    #[arg(value_name = "PUB")]
    public: PathBuf,
    /// Where to write the ciphertext
    #[arg(long, value_name = "CT")]
    out: PathBuf,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    secret: SecretOutput,
}

#[derive(clap::Args)]
pub(crate) struct DecapsArgs {
    /// The private key
    key: PathBuf,
    /// The ciphertext
    #[arg(value_name = "CT")]
    ciphertext: PathBuf,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    secret: SecretOutput,
}

#[derive(clap::Args)]
struct Naming {
    /// The key's algorithm, which a raw key does not say
    #[arg(short, long, value_name = "ALG")]
    algorithm: Option<String>,
    /// Allow Frodo-Challenge, which is made to be broken
    #[arg(long)]
    insecure: bool,
}

#[derive(clap::Args)]
struct Writing {
    /// How to write keys
    #[arg(long, value_enum, default_value = "pem", ignore_case = true)]
    format: Format,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
struct SecretOutput {
    /// Where to write the shared secret, in hex
    #[arg(long = "secret", value_name = "FILE", default_value = "-")]
    path: PathBuf,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Pem,
    Der,
    Raw,
}

pub(crate) fn keygen(
    KeygenArgs { algorithm, out, public, seed, writing }: KeygenArgs,
) -> Result<()> {
    let key = match &seed {
        Some(path) => {
            PrivateKey::from_seed(algorithm, &files::read(path)?).with_context(|| named(path))?
        }
        None => PrivateKey::generate(algorithm)?,
    };
    let public_bytes = key.public_key().encode(writing.format.into())?;
    let private_bytes = key.encode(writing.format.into(), None)?;
    let out = Output::create(&out, Access::Owner, writing.force)?;
    let public =
        public.map(|path| Output::create(&path, Access::Everyone, writing.force)).transpose()?;
    public.iter().try_for_each(|public| out.check_apart_from(public))?;
    for output in public.iter().chain([&out]) {
        seed.iter().try_for_each(|seed| output.check_spares(seed))?;
    }
    out.write(private_bytes.as_bytes())?;
    public.map_or(Ok(()), |public| public.write(&public_bytes))
}

pub(crate) fn pubkey(PubkeyArgs { key, out, naming, writing }: PubkeyArgs) -> Result<()> {
    let bytes = naming.private_key(&key)?.public_key().encode(writing.format.into())?;
    let out = Output::create(&out, Access::Everyone, writing.force)?;
    out.check_spares(&key)?;
    out.write(&bytes)
}

pub(crate) fn encaps(EncapsArgs { public, out, naming, secret }: EncapsArgs) -> Result<()> {
    let (shared, ciphertext) = naming.public_key(&public)?.encapsulate()?;
    let (out, secret) = (Output::create(&out, Access::Everyone, secret.force)?, secret.create()?);
    out.check_apart_from(&secret)
        .context("the ciphertext and the secret need a place each: see --secret")?;
    [&out, &secret].iter().try_for_each(|output| output.check_spares(&public))?;
    out.write(&ciphertext)?;
    secret.write(hex_line(&shared).as_bytes())
}

pub(crate) fn decaps(DecapsArgs { key, ciphertext, naming, secret }: DecapsArgs) -> Result<()> {
    let both_piped = files::is_standard_stream(&key) && files::is_standard_stream(&ciphertext);
    ensure!(!both_piped, Usage("only one of KEY and CT can be standard input".into()));
    let shared = naming
        .private_key(&key)?
        .decapsulate(&files::read(&ciphertext)?)
        .with_context(|| named(&ciphertext))?;
    let secret = secret.create()?;
    [key, ciphertext].iter().try_for_each(|input| secret.check_spares(input))?;
    secret.write(hex_line(&shared).as_bytes())
}

/// Finds an algorithm or hybrid. An unknown one is wrong usage.
pub(crate) fn algorithm_named(name: &str, insecure: bool) -> Result<Algorithm> {
    let challenge = Algorithm::INSECURE_FRODO_CHALLENGE;
    if names::same(name, challenge.name()) {
        ensure!(
            insecure,
            Usage(format!("{challenge} is made to be broken; to study it, pass --insecure"))
        );
        return Ok(challenge);
    }
    Algorithm::from_name(name).map_err(|error| Usage(error.to_string()).into())
}

impl Naming {
    fn private_key(&self, path: &Path) -> Result<PrivateKey> {
        PrivateKey::decode(&files::read(path)?, self.named()?, None).with_context(|| named(path))
    }

    fn public_key(&self, path: &Path) -> Result<PublicKey> {
        PublicKey::decode(&files::read(path)?, self.named()?).with_context(|| named(path))
    }

    fn named(&self) -> Result<Option<Algorithm>> {
        self.algorithm.as_deref().map(|name| algorithm_named(name, self.insecure)).transpose()
    }
}

impl From<Format> for keyfile::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Pem => Self::Pem,
            Format::Der => Self::Der,
            Format::Raw => Self::Raw,
        }
    }
}

impl SecretOutput {
    fn create(&self) -> Result<Output> {
        Output::create(&self.path, Access::Owner, self.force)
    }
}

/// In constant time: no table is indexed by the secret.
fn hex_line(secret: &SharedSecret) -> SecretBytes {
    SecretBytes::with(2 * secret.as_bytes().len() + 1, |line| {
        line.fill(b'\n');
        base16ct::lower::encode(secret.as_bytes(), line).expect("there is room");
    })
}

fn named(path: &Path) -> String {
    if files::is_standard_stream(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}
