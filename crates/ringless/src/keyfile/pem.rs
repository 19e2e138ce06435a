//! PEM armour, read laxly (RFC 7468, section 3), with constant-time base 64 and no unwiped copy.

use alloc::{format, string::String, vec::Vec};

use base64ct::{Base64, Encoding};

use super::{KeyFileError, Kind, malformed};
use crate::secret::Wiped;
use crate::{Error, SecretBytes};

const DASHES: &[u8] = b"-----";

pub(super) fn encode(label: &str, der: &[u8]) -> SecretBytes {
    let mut text = Wiped::new(Base64::encoded_len(der));
    Base64::encode(der, &mut text).expect("the length was computed");
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} {label}-----"));
    let lines = [begin.as_bytes()].into_iter().chain(text.chunks(64)).chain([end.as_bytes()]);
    SecretBytes::concat(&lines.flat_map(|line| [line, b"\n"]).collect::<Vec<_>>())
}

/// The content of the first block of the kind wanted, or else of the file's best block, so that the
/// caller can say what it is.
pub(super) fn decode(file: &[u8], wanted: Kind) -> Result<SecretBytes, Error> {
    // Only visible ASCII matters, so line ends, indents and byte order marks all fall away. Every
    // character of base 64 is visible: this reveals nothing of a key.
    let (mut text, mut len) = (Wiped::new(file.len() + 1), 0);
    for &byte in file {
        text[len] = byte;
        len += usize::from(byte.wrapping_sub(b'!') <= b'~' - b'!');
    }
    let rank = |(label, _): &(&[u8], &[u8])| match (*label, wanted) {
        (b"PRIVATEKEY", Kind::Private) | (b"PUBLICKEY", Kind::Public) => 0,
        _ if label.ends_with(b"KEY") => 1,
        _ => 2,
    };
    let (label, rest) = blocks(&text[..len]).min_by_key(rank).ok_or(KeyFileError::NotAKeyFile)?;
    match label {
        b"PRIVATEKEY" | b"PUBLICKEY" => {}
        b"ENCRYPTEDPRIVATEKEY" => return Err(KeyFileError::Encrypted.into()),
        b"CERTIFICATE" => return Err(KeyFileError::OtherContent("a certificate".into()).into()),
        _ => {
            let name =
                |label: &[u8]| String::from_utf8_lossy(&label[..label.len().min(32)]).into_owned();
            return Err(
                match label.strip_suffix(b"PRIVATEKEY").or(label.strip_suffix(b"PUBLICKEY")) {
                    Some(algorithm) => KeyFileError::OtherAlgorithm(name(algorithm)).into(),
                    None => {
                        KeyFileError::OtherContent(format!("a PEM block of type {}", name(label)))
                            .into()
                    }
                },
            );
        }
    }
    let (body, _) = split(rest, b"-----END").ok_or_else(|| malformed("its END line is missing"))?;
    let mut der = Wiped::new(body.len());
    let der = Base64::decode(body, &mut der).map_err(|_| malformed("its base 64 is broken"))?;
    Ok(SecretBytes::concat(&[der]))
}

/// The label of each BEGIN line, and the text after that line.
fn blocks(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    core::iter::from_fn(move || {
        let label;
        (label, text) = split(split(text, b"-----BEGIN")?.1, DASHES)?;
        Some((label, text))
    })
}

/// Cuts at the first `marker`, which starts with a dash. Base 64 has none, so its characters are
/// never compared further.
fn split<'a>(text: &'a [u8], marker: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = (0..text.len()).find(|&at| text[at] == b'-' && text[at..].starts_with(marker))?;
    Some((&text[..at], &text[at + marker.len()..]))
}
