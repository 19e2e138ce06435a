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

const PEM_LINES: [(&str, &str); 2] = [
    ("-----BEGIN CMS-----", "-----END CMS-----"),
    ("-----BEGIN PKCS7-----", "-----END PKCS7-----"),
];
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

/// Reads up to the base 64. Returns the line that must follow it, if the file is PEM.
fn skip_preamble(text: &mut impl BufRead) -> Result<Option<&'static str>> {
    let (mut line, mut previous, mut in_mime_headers) = (Vec::new(), 0, false);
    for byte in text.take(MAX_PREAMBLE_LEN).bytes() {
        let byte = byte.map_err(Error::Read)?;
        match (std::mem::replace(&mut previous, byte), byte) {
            // A line ends with CR, LF or both.
            (b'\r', b'\n') => {}
            (_, b'\r' | b'\n') if in_mime_headers && line.trim_ascii().is_empty() => {
                return Ok(None);
            }
            (_, b'\r' | b'\n') => in_mime_headers |= names_mime_type(&std::mem::take(&mut line)),
            _ => line.push(byte),
        }
        if let Some((_, end)) = PEM_LINES.iter().find(|(begin, _)| line.ends_with(begin.as_bytes()))
        {
            return Ok(Some(end));
        }
    }
    Err(if in_mime_headers { Error::Truncated } else { Error::NotEncrypted })
}

fn names_mime_type(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    MIME_TYPES.iter().any(|name| line.contains(name))
}

/// The base 64 alone, without white space.
struct Body<R> {
    text: R,
    /// Until it has been seen.
    end_line: Option<&'static str>,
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
        let mut expected = end_line.bytes().filter(|&byte| byte != b' ');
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
