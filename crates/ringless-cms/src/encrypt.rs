//! Writing an encrypted file.

use std::io::{self, Read, Write};

use zeroize::Zeroizing;

use crate::ber::BUFFER_LEN;
use crate::cipher::{Cipher, Encryptor};
use crate::error::{Error, Result};
use crate::frame;
use crate::limits::MAX_RECIPIENTS;
use crate::plaintext::Plaintext;
use crate::recipient::Recipient;

/// Encrypts all of `input` so that each of `recipients` can decrypt it. Neither stream needs a buffer.
///
/// After an error, `output` may hold the start of a file, which no key opens.
pub fn encrypt(
    recipients: &[Recipient],
    mut input: impl Read,
    mut output: impl Write,
) -> Result<()> {
    ringless::wiping(|| encrypt_stream(recipients, &mut input, &mut output))
}

fn encrypt_stream(
    recipients: &[Recipient],
    input: &mut dyn Read,
    output: &mut dyn Write,
) -> Result<()> {
    let (header, mut encryptor) = begin(recipients)?;
    output.write_all(&header).map_err(Error::Write)?;

    let mut plaintext = Plaintext::new(BUFFER_LEN);
    loop {
        let len = fill(&mut plaintext, input).map_err(Error::Read)?;
        output.write_all(encryptor.piece(&plaintext[..len])?).map_err(Error::Write)?;
        if len < BUFFER_LEN {
            break;
        }
    }

    output.write_all(&frame::trailer(&encryptor.into_tag())).map_err(Error::Write)?;
    output.flush().map_err(Error::Write)
}

/// Chooses the content's key and nonce, and makes the header that gives them to each recipient.
fn begin(recipients: &[Recipient]) -> Result<(Vec<u8>, Encryptor)> {
    match recipients.len() {
        0 => return Err(Error::NoRecipients),
        1..=MAX_RECIPIENTS => {}
        _ => return Err(Error::TooManyRecipients),
    }
    let mut nonce = [0; _];
    randomize(&mut nonce)?;
    let cipher = Cipher::for_writing(nonce);
    let mut key = Zeroizing::new(vec![0; cipher.key_len]);
    randomize(&mut key)?;

    let sealed = recipients.iter().map(|recipient| recipient.seal(&key)).collect::<Result<_>>()?;
    Ok((frame::header(sealed, &cipher), Encryptor::new(&cipher, &key)))
}

fn randomize(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| ringless::Error::Randomness(error.to_string()).into())
}

/// Reads until `buffer` is full or the input ends. `read_to_end` would pass some of the plaintext
/// through a buffer of its own, which nobody wipes.
fn fill(buffer: &mut [u8], input: &mut dyn Read) -> io::Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match input.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}
