//! Takes off the text that other programs put around a message: PEM (RFC 7468) or S/MIME (RFC 8551).
//!
//! Everything here is ciphertext, so nothing needs wiping or constant time.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use base64::DecodeError;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD};
use base64::read::DecoderReader;
use encoding_rs_io::DecodeReaderBytes;

use crate::error::{Error, Result};
use crate::limits::MAX_PREAMBLE_LEN;

const PEM_LABELS: [&str; 2] = ["CMS", "PKCS7"];
const MIME_TYPES: [&str; 2] = ["application/pkcs7-mime", "application/x-pkcs7-mime"];

/// The binary message in `input`, whichever form it has.
pub(crate) fn remove<'a>(mut input: Box<dyn Read + 'a>) -> Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    input.by_ref().take(2).read_to_end(&mut start).map_err(Error::Read)?;
    let is_binary = match start[..] {
        [] => return Err(Error::Empty),
        // A SEQUENCE too long for a one-byte length. As text, that would be "0" and half a letter.
        [0x30] | [0x30, 0x80..=0x88] => true,
        _ => false,
    };
    let input = Cursor::new(start).chain(input);
    if is_binary {
        return Ok(Box::new(input));
    }
    let mut text = BufReader::with_capacity(64 << 10, DecodeReaderBytes::new(input));
    let end_line = skip_preamble(&mut text)?;
    Ok(Box::new(Decoded(DecoderReader::new(Body { text, end_line }, &STANDARD))))
}

/// Reads up to the base 64. Returns the line, without its spaces, that must follow it in PEM.
fn skip_preamble(text: &mut dyn BufRead) -> Result<Option<String>> {
    let mut in_mime_headers = false;
    for line in text.take(MAX_PREAMBLE_LEN).split(b'\n') {
        let line = line.map_err(Error::Read)?;
        let line = String::from_utf8_lossy(&line);
        let line = line.trim();
        if in_mime_headers && line.is_empty() {
            return Ok(None);
        }
        for label in PEM_LABELS {
            if line.ends_with(&format!("-----BEGIN {label}-----")) {
                return Ok(Some(format!("-----END{label}-----")));
            }
        }
        let line = line.to_ascii_lowercase();
        in_mime_headers |= MIME_TYPES.iter().any(|name| line.contains(name));
    }
    Err(if in_mime_headers { Error::Truncated } else { Error::NotEncrypted })
}

/// The base 64 alone, without white space.
struct Body<R> {
    text: R,
    /// Until it has been seen.
    end_line: Option<String>,
}

impl<R: BufRead> Read for Body<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut len = 0;
        while len == 0 && !output.is_empty() {
            let text = self.text.fill_buf()?;
            // Base 64 has no dashes.
            if matches!(text, [] | [b'-', ..]) {
                self.check_ending().map_err(io::Error::other)?;
                break;
            }
            let mut used = 0;
            for &byte in text.iter().take(output.len()).take_while(|&&byte| byte != b'-') {
                output[len] = byte;
                len += usize::from(!byte.is_ascii_whitespace());
                used += 1;
            }
            self.text.consume(used);
        }
        Ok(len)
    }
}

impl<R: BufRead> Body<R> {
    /// Only the END line and white space may remain.
    fn check_ending(&mut self) -> Result<()> {
        let end_line = self.end_line.take().unwrap_or_default();
        let mut expected = end_line.bytes();
        for byte in self.text.by_ref().bytes() {
            let byte = byte.map_err(Error::Read)?;
            if byte.is_ascii_whitespace() {
                continue;
            }
            match expected.next() {
                None => return Err(Error::TrailingBytes),
                Some(wanted) if wanted == byte => {}
                Some(_) => return Err(Error::Damaged("a dash in its text starts no END line")),
            }
        }
        expected.next().map_or(Ok(()), |_| Err(Error::Truncated))
    }
}

/// A decoder of base 64 whose complaints are this crate's errors.
struct Decoded<R: Read>(DecoderReader<'static, GeneralPurpose, R>);

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.0.read(output).map_err(|error| match error.downcast() {
            Ok(DecodeError::InvalidLength(_) | DecodeError::InvalidPadding) => {
                io::Error::other(Error::Truncated)
            }
            Ok(_) => io::Error::other(Error::Damaged("its base 64 is broken, or text follows it")),
            Err(error) => error,
        })
    }
}
