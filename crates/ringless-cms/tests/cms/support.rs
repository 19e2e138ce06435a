//! Keys, data and streams for the tests.

use std::io::{self, Read};
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use ringless::{Algorithm, PrivateKey};
use ringless_cms::{Error, Format, Message, Recipient, Unauthenticated};

/// The size of the pieces that are written, around which lengths are worth trying.
pub(crate) const PIECE: usize = 256 << 10;

/// Of the smallest set, so that files are short.
pub(crate) static KEY: LazyLock<PrivateKey> = LazyLock::new(|| key("FrodoKEM-640-AES", 1));

pub(crate) fn algorithm(name: &str) -> Algorithm {
    Algorithm::from_name(name).unwrap()
}

pub(crate) fn key(name: &str, seed: u8) -> PrivateKey {
    PrivateKey::from_seed(algorithm(name), &vec![seed; algorithm(name).seed_len().unwrap()])
        .unwrap()
}

pub(crate) fn recipient(key: &PrivateKey) -> Recipient {
    Recipient::new(key.public_key().clone()).unwrap()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(9629), failure_persistence: None, ..Config::default() }
}

/// With a period that divides no block or piece.
pub(crate) fn data(len: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(len / 251 + 1);
    bytes.truncate(len);
    bytes
}

pub(crate) fn encrypted(keys: &[&PrivateKey], plaintext: &[u8]) -> Vec<u8> {
    encrypted_as(Format::Cms, keys, plaintext)
}

pub(crate) fn encrypted_as(format: Format, keys: &[&PrivateKey], plaintext: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let recipients = Vec::from_iter(keys.iter().map(|key| recipient(key)));
    ringless_cms::encrypt_as(format, &recipients, plaintext, &mut file).unwrap();
    file
}

/// Decrypts, and requires that a failure wrote nothing.
pub(crate) fn opened(key: &PrivateKey, file: impl Read) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    let result = ringless_cms::decrypt([key], file, &mut output);
    assert!(result.is_ok() || output.is_empty(), "plaintext came out before {result:?}");
    result.map(|()| output)
}

/// Decrypts in one pass, authenticated or not.
pub(crate) fn staged(key: &PrivateKey, file: impl Read) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    Message::read(file)?.unlock([key], Unauthenticated::Allow)?.write_unverified_to(&mut output)?;
    Ok(output)
}

/// Where `part` first stands in `whole`.
pub(crate) fn position(whole: &[u8], part: &[u8]) -> usize {
    whole.windows(part.len()).position(|window| window == part).unwrap()
}

/// Gives at most so many bytes a call, and is interrupted before each, as a pipe can be.
pub(crate) struct Trickle<'a> {
    bytes: &'a [u8],
    most: usize,
    interrupted: bool,
}

impl<'a> Trickle<'a> {
    pub(crate) fn new(bytes: &'a [u8], most: usize) -> Self {
        Self { bytes, most, interrupted: false }
    }
}

impl Read for Trickle<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.interrupted = !self.interrupted;
        if self.interrupted {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let len = output.len().min(self.most);
        self.bytes.read(&mut output[..len])
    }
}

macro_rules! assert_error {
    ($result:expr, $error:pat) => {
        match $result.map(drop) {
            Err($error) => {}
            other => panic!("expected {}, got {other:?}", stringify!($error)),
        }
    };
}
pub(crate) use assert_error;
