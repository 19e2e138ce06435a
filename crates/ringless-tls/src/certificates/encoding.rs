//! Finds the certificates and keys in a file of PEM or DER.

use base64ct::{Base64, Encoding};
use x509_cert::der::{AnyRef, Decode, Reader, SliceReader, Tag, Tagged};
use zeroize::Zeroizing;

use super::error::FileError;

/// A certificate from a file.
pub(super) struct Entry {
    pub(super) der: Vec<u8>,
    /// What follows it in a `TRUSTED CERTIFICATE` block: the uses for which it is trusted.
    pub(super) trust_settings: Vec<u8>,
}

/// Every certificate in the file, or an error: none is passed over.
pub(super) fn certificates(file: &[u8]) -> Result<Vec<Entry>, FileError> {
    let text = ascii(file);
    let is_certificate =
        |label| matches!(label, "CERTIFICATE" | "TRUSTED CERTIFICATE" | "X509 CERTIFICATE");
    let mut entries = Vec::new();
    for block in blocks(&text).filter(|block| is_certificate(block.label)) {
        let damaged = || FileError::DamagedCertificate(entries.len() + 1);
        let bytes = block.decode().ok_or_else(damaged)?;
        let (der, rest) = split_value(&bytes).ok_or_else(damaged)?;
        if !rest.is_empty() && block.label != "TRUSTED CERTIFICATE" {
            return Err(damaged());
        }
        entries.push(Entry { der: der.to_vec(), trust_settings: rest.to_vec() });
    }
    if entries.is_empty() { joined_der(file) } else { Ok(entries) }
}

fn joined_der(mut file: &[u8]) -> Result<Vec<Entry>, FileError> {
    const CERTIFICATE: [Tag; 3] = [Tag::Sequence, Tag::Sequence, Tag::BitString];
    let mut entries = Vec::new();
    while let Some((der, rest)) =
        split_value(file).filter(|(der, _)| has_outline(der, &CERTIFICATE))
    {
        entries.push(Entry { der: der.to_vec(), trust_settings: Vec::new() });
        file = rest;
    }
    match entries.len() {
        0 => Err(FileError::NoCertificate),
        _ if file.trim_ascii().is_empty() => Ok(entries),
        whole => Err(FileError::DamagedCertificate(whole + 1)),
    }
}

/// Whether this is a sequence of values with these tags, which is enough to tell a certificate, a
/// plain key and an encrypted key from each other, and from PKCS #7 and #12.
pub(super) fn has_outline(der: &[u8], tags: &[Tag]) -> bool {
    let parts = Vec::<AnyRef<'_>>::from_der(der);
    parts.is_ok_and(|parts| parts.iter().map(Tagged::tag).eq(tags.iter().copied()))
}

/// The first DER value, and what follows it.
fn split_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let value = SliceReader::new(bytes).ok()?.tlv_bytes().ok()?;
    Some(bytes.split_at(value.len()))
}

/// The DER of the file's one private key, which may be encrypted.
pub(super) fn private_key(file: &[u8]) -> Result<Zeroizing<Vec<u8>>, FileError> {
    let text = ascii(file);
    let keys: Vec<_> = blocks(&text).filter(|block| block.label.ends_with("PRIVATE KEY")).collect();
    match &keys[..] {
        [] if split_value(file).is_some_and(|(_, rest)| rest.is_empty()) => {
            Ok(file.to_vec().into())
        }
        [] => Err(FileError::NoKey),
        [key] if key.body.is_some_and(|body| body.contains("Proc-Type:")) => {
            Err(FileError::OldEncryption)
        }
        [key] => key.decode().ok_or(FileError::UnusableKey),
        _ => Err(FileError::SeveralKeys),
    }
}

/// The file's ASCII, without the lines that are commented out.
///
/// PEM is ASCII, so all else is a byte order mark, the zero half of a UTF-16 unit, or part of a
/// remark. Dropping it reads files that were saved in different encodings and then joined.
fn ascii(file: &[u8]) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::with_capacity(file.len()));
    for line in file.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let kept = line.iter().filter(|byte| matches!(byte, 1..0x80)).map(|&byte| char::from(byte));
        if kept.clone().find(|letter| !letter.is_whitespace()) != Some('#') {
            text.extend(kept);
        }
    }
    text
}

struct Block<'a> {
    label: &'a str,
    /// `None` if the block lacks its first or its last line.
    body: Option<&'a str>,
}

/// PEM's blocks, wherever they start: joined files may have no line end between them.
fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    fn label(after_marker: &str) -> (&str, &str) {
        after_marker.split_once("-----").unwrap_or((after_marker.trim_end(), ""))
    }
    text.split("-----BEGIN ").enumerate().flat_map(|(index, section)| {
        let mut parts = section.split("-----END ");
        let (name, body) = label(parts.next().unwrap_or_default());
        let begun = (index > 0).then(|| Block { label: name, body: parts.next().map(|_| body) });
        begun.into_iter().chain(parts.map(|end| Block { label: label(end).0, body: None }))
    })
}

impl Block<'_> {
    /// In constant time, and wiped, since it may be a key.
    fn decode(&self) -> Option<Zeroizing<Vec<u8>>> {
        let body = self.body?;
        let mut bytes = Zeroizing::new(Vec::with_capacity(body.len()));
        bytes.extend(body.bytes().filter(|byte| !byte.is_ascii_whitespace()));
        let length = Base64::decode_in_place(&mut bytes).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}
