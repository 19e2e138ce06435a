//! PEM armour, read laxly (RFC 7468, section 3), with constant-time base 64 and no unwiped copy.

use alloc::{format, string::String, vec::Vec};

use base64ct::{Base64, Encoding};

use super::error::{KeyFileError, Kind, malformed};
use crate::secret::Wiped;
use crate::{SecretBytes, names};

const DASHES: &[u8] = b"-----";

pub(super) fn encode(label: &str, der: &[u8]) -> SecretBytes {
    let mut text = Wiped::new(Base64::encoded_len(der));
    Base64::encode(der, &mut text).expect("the length was computed");
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} {label}-----"));
    let lines = [begin.as_bytes()].into_iter().chain(text.chunks(64)).chain([end.as_bytes()]);
    SecretBytes::concat(&lines.flat_map(|line| [line, b"\n"]).collect::<Vec<_>>())
}

/// For each block, its DER if its label is that of the kind wanted, and otherwise what it holds.
/// The list ends at the first such block that is damaged.
pub(super) fn decode(file: &[u8], wanted: Kind) -> Vec<Result<SecretBytes, KeyFileError>> {
    // Only visible ASCII matters, so line ends, indents and byte order marks all fall away. Every
    // character of base 64 is visible: this reveals nothing of a key.
    let (mut text, mut len) = (Wiped::new(file.len() + 1), 0);
    for &byte in file {
        text[len] = byte;
        len += usize::from(byte.wrapping_sub(b'!') <= b'~' - b'!');
    }
    let (mut rest, mut blocks) = (&text[..len], Vec::new());
    while let Some((label, after)) = split(rest, b"-----BEGIN").and_then(|it| split(it.1, DASHES)) {
        rest = after;
        blocks.push(check_label(label, wanted).and_then(|()| body(rest)));
        if let Some(Err(KeyFileError::Malformed(_))) = blocks.last() {
            break;
        }
    }
    blocks
}

fn check_label(label: &[u8], wanted: Kind) -> Result<(), KeyFileError> {
    let name = |label| names::excerpt(&String::from_utf8_lossy(label));
    let kind = match label {
        b"PRIVATEKEY" | b"ENCRYPTEDPRIVATEKEY" => Kind::Private,
        b"CERTIFICATE" if wanted == Kind::Private => {
            return Err(KeyFileError::OtherContent("a certificate".into()));
        }
        b"PUBLICKEY" | b"CERTIFICATE" => Kind::Public,
        _ => {
            return Err(
                match label.strip_suffix(b"PRIVATEKEY").or(label.strip_suffix(b"PUBLICKEY")) {
                    Some(algorithm) => KeyFileError::OtherAlgorithm(name(algorithm)),
                    None => {
                        KeyFileError::OtherContent(format!("a PEM block of type {}", name(label)))
                    }
                },
            );
        }
    };
    if kind == wanted { Ok(()) } else { Err(KeyFileError::OtherKind(kind)) }
}

fn body(text: &[u8]) -> Result<SecretBytes, KeyFileError> {
    let (body, _) = split(text, b"-----END").ok_or_else(|| malformed("its END line is missing"))?;
    let mut der = Wiped::new(body.len());
    let der = Base64::decode(body, &mut der).map_err(|_| malformed("its base 64 is broken"))?;
    Ok(SecretBytes::concat(&[der]))
}

/// Cuts at the first `marker`, which starts with a dash. Base 64 has none, so its characters are
/// never compared further.
fn split<'a>(text: &'a [u8], marker: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = (0..text.len()).find(|&at| text[at] == b'-' && text[at..].starts_with(marker))?;
    Some((&text[..at], &text[at + marker.len()..]))
}
