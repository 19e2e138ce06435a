//! A second writer of messages, for the forms that ringless reads and does not write. It follows
//! the RFCs byte by byte, holds everything in memory, and shares no code with the crate.

use aes_kw::{KeyInit, KwAes128, KwAes192, KwAes256};
use aws_lc_rs::{aead, cipher, hkdf};
use der::oid::ObjectIdentifier;
use ringless::{PrivateKey, keyfile};

pub(crate) const AUTH_ENVELOPED_DATA: &str = "1.2.840.113549.1.9.16.1.23";
pub(crate) const ENVELOPED_DATA: &str = "1.2.840.113549.1.7.3";
pub(crate) const SIGNED_DATA: &str = "1.2.840.113549.1.7.2";

#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub(crate) content_type: &'static str,
    /// That of the plaintext.
    pub(crate) inner_type: &'static str,
    pub(crate) indefinite: bool,
    /// The recipient's name, in DER, if it is not to be a key identifier.
    pub(crate) name: Option<Vec<u8>>,
    /// The content is in one primitive field, or else in pieces of this length.
    pub(crate) piece_len: Option<usize>,
    /// GCM with a tag of this length, or else CBC.
    pub(crate) tag_len: Option<usize>,
    /// 0, 1 or 2, for AES-128, -192 or -256.
    pub(crate) aes: usize,
    /// Likewise.
    pub(crate) wrap: usize,
    /// 0, 1 or 2, for SHA-256, -384 or -512.
    pub(crate) hash: usize,
    pub(crate) ukm: Option<Vec<u8>>,
    /// The value of an authenticated attribute.
    pub(crate) attribute: Option<Vec<u8>>,
    /// What stands in `originatorInfo`, and in the attributes that nothing authenticates.
    pub(crate) extras: Option<Vec<u8>>,
    /// Whole RecipientInfos, which stand before the real one.
    pub(crate) others: Vec<u8>,
}

impl Form {
    pub(crate) const DER: Self = Self {
        content_type: AUTH_ENVELOPED_DATA,
        inner_type: "1.2.840.113549.1.7.1",
        indefinite: false,
        name: None,
        piece_len: None,
        tag_len: Some(16),
        aes: 2,
        wrap: 2,
        hash: 0,
        ukm: None,
        attribute: None,
        extras: None,
        others: Vec::new(),
    };

    pub(crate) fn write(&self, key: &PrivateKey, plaintext: &[u8]) -> Vec<u8> {
        let content_key = vec![7; 16 + 8 * self.aes];
        let attributes = self
            .attribute
            .as_ref()
            .map(|value| field(0x30, &[&oid("1.2.3.4"), &field(0x31, &[&field(0x04, &[value])])]));
        let (cipher, ciphertext, tag) = match self.tag_len {
            Some(len) => self.gcm(&content_key, plaintext, attributes.as_deref(), len),
            None => self.cbc(&content_key, plaintext),
        };
        let content = match self.piece_len {
            None => field(0x80, &[&ciphertext]),
            Some(len) => {
                let pieces = ciphertext.chunks(len).map(|piece| field(0x04, &[piece]));
                self.nest(0xa0, &[&Vec::from_iter(pieces).concat()])
            }
        };
        let optional = |tag, value: &Option<Vec<u8>>| {
            value.as_ref().map(|value| self.nest(tag, &[value])).unwrap_or_default()
        };
        let trailer = if self.content_type == AUTH_ENVELOPED_DATA {
            [optional(0xa1, &attributes), field(0x04, &[&tag]), optional(0xa2, &self.extras)]
                .concat()
        } else {
            optional(0xa1, &self.extras)
        };
        let body = self.nest(
            0x30,
            &[
                &field(0x02, &[&[0]]),
                &optional(0xa0, &self.extras),
                &self.nest(0x31, &[&self.others, &self.recipient(key, &content_key)]),
                &self.nest(0x30, &[&oid(self.inner_type), &cipher, &content]),
                &trailer,
            ],
        );
        self.nest(0x30, &[&oid(self.content_type), &self.nest(0xa0, &[&body])])
    }

    fn recipient(&self, key: &PrivateKey, content_key: &[u8]) -> Vec<u8> {
        let (secret, ciphertext) = key.public_key().encapsulate().unwrap();
        let kek_len = 16 + 8 * self.wrap;
        let wrap = field(0x30, &[&aes_oid(self.wrap, 5)]);
        let length = field(0x02, &[&[kek_len as u8]]);
        let ukm =
            self.ukm.as_ref().map(|ukm| field(0xa0, &[&field(0x04, &[ukm])])).unwrap_or_default();

        let hash = [hkdf::HKDF_SHA256, hkdf::HKDF_SHA384, hkdf::HKDF_SHA512][self.hash];
        let (info, mut kek) = (field(0x30, &[&wrap, &length, &ukm]), vec![0; kek_len]);
        let extracted = hkdf::Salt::new(hash, &[]).extract(secret.as_bytes());
        extracted.expand(&[&info], Len(kek_len)).unwrap().fill(&mut kek).unwrap();
        let mut wrapped = vec![0; content_key.len() + 8];
        match self.wrap {
            0 => KwAes128::new_from_slice(&kek).unwrap().wrap_key(content_key, &mut wrapped),
            1 => KwAes192::new_from_slice(&kek).unwrap().wrap_key(content_key, &mut wrapped),
            _ => KwAes256::new_from_slice(&kek).unwrap().wrap_key(content_key, &mut wrapped),
        }
        .unwrap();

        let kem = keyfile::object_identifier(key.algorithm()).unwrap();
        let info = self.nest(
            0x30,
            &[
                &field(0x02, &[&[0]]),
                &self.name.clone().unwrap_or(field(0x80, &[b"somebody else's name for it"])),
                &self.nest(0x30, &[&oid(&kem.to_string())]),
                &field(0x04, &[&ciphertext]),
                &field(0x30, &[&oid(&format!("1.2.840.113549.1.9.16.3.{}", 28 + self.hash))]),
                &length,
                &ukm,
                &wrap,
                &field(0x04, &[&wrapped]),
            ],
        );
        self.nest(0xa4, &[&oid("1.2.840.113549.1.9.16.13.3"), &info])
    }

    /// The cipher's identifier, the ciphertext and the tag.
    fn gcm(
        &self,
        key: &[u8],
        plaintext: &[u8],
        attributes: Option<&[u8]>,
        tag_len: usize,
    ) -> (Vec<u8>, Vec<u8>, Vec<u8>) {
        let aes = [&aead::AES_128_GCM, &aead::AES_192_GCM, &aead::AES_256_GCM][self.aes];
        let key = aead::LessSafeKey::new(aead::UnboundKey::new(aes, key).unwrap());
        let data = aead::Aad::from(attributes.map(|it| field(0x31, &[it])).unwrap_or_default());
        let (nonce, mut text) = ([9; 12], plaintext.to_vec());
        let unique = aead::Nonce::assume_unique_for_key(nonce);
        let tag = key.seal_in_place_separate_tag(unique, data, &mut text).unwrap();
        // DER leaves out the default.
        let length = if tag_len == 12 { vec![] } else { field(0x02, &[&[tag_len as u8]]) };
        let parameters = field(0x30, &[&field(0x04, &[&nonce]), &length]);
        (field(0x30, &[&aes_oid(self.aes, 6), &parameters]), text, tag.as_ref()[..tag_len].into())
    }

    fn cbc(&self, key: &[u8], plaintext: &[u8]) -> (Vec<u8>, Vec<u8>, Vec<u8>) {
        let aes = [&cipher::AES_128, &cipher::AES_192, &cipher::AES_256][self.aes];
        let key = cipher::UnboundCipherKey::new(aes, key).unwrap();
        let mut text = plaintext.to_vec();
        let context = cipher::PaddedBlockEncryptingKey::cbc_pkcs7(key).unwrap().encrypt(&mut text);
        let context = context.unwrap();
        let iv = field(0x04, &[(&context).try_into().unwrap()]);
        (field(0x30, &[&aes_oid(self.aes, 2), &iv]), text, vec![])
    }

    fn nest(&self, tag: u8, parts: &[&[u8]]) -> Vec<u8> {
        if self.indefinite {
            [&[tag, 0x80][..], &parts.concat(), &[0, 0]].concat()
        } else {
            field(tag, parts)
        }
    }
}

pub(crate) fn field(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let value = parts.concat();
    let digits = value.len().to_be_bytes();
    let digits = &digits[value.len().leading_zeros() as usize / 8..];
    match value.len() {
        short @ ..128 => [&[tag, short as u8][..], &value].concat(),
        _ => [&[tag, 0x80 + digits.len() as u8], digits, &value].concat(),
    }
}

fn oid(dotted: &str) -> Vec<u8> {
    field(0x06, &[ObjectIdentifier::new_unwrap(dotted).as_bytes()])
}

/// NIST numbers the modes of each size of AES twenty apart.
fn aes_oid(size: usize, mode: usize) -> Vec<u8> {
    oid(&format!("2.16.840.1.101.3.4.1.{}", 20 * size + mode))
}

struct Len(usize);

impl hkdf::KeyType for Len {
    fn len(&self) -> usize {
        self.0
    }
}
