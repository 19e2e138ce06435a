//! Somebody to encrypt to.

use cms::cert::IssuerAndSerialNumber;
use cms::content_info::CmsVersion;
use cms::enveloped_data::{OtherRecipientInfo, RecipientIdentifier, RecipientInfo};
use cms::kemri::{ID_ORI_KEM, KemRecipientInfo};
use der::asn1::OctetString;
use der::{Any, Decode, Encode};
use ringless::keyfile::{self, Certificate};
use ringless::{Algorithm, PublicKey, Scheme};

use crate::error::{Error, Result};
use crate::key_wrap::{KeyWrap, without_parameters};

/// A public key that is fit for files, and the name that a file gives it.
#[derive(Clone, Debug)]
pub struct Recipient {
    key: PublicKey,
    name: RecipientIdentifier,
}

impl Recipient {
    /// A key of FrodoKEM, alone or in a hybrid. Files name it by its key identifier.
    ///
    /// eFrodoKEM is refused: it is safe for only a few ciphertexts to one key, and nothing can
    /// count the files that people encrypt.
    pub fn new(key: PublicKey) -> Result<Self> {
        let algorithm = key.algorithm();
        if !matches!(algorithm.scheme(), Scheme::FrodoKem(set) if set.salted) {
            return Err(Error::UnfitRecipient(algorithm.name()));
        }
        let identifier = octets(&key.key_identifier());
        Ok(Self { key, name: RecipientIdentifier::SubjectKeyIdentifier(identifier.into()) })
    }

    /// Reads a public key or a certificate, in PEM or DER. Files name a certificate by its issuer
    /// and serial number. It only carries the key: its signature and dates are not checked.
    pub fn from_key_file(file: &[u8]) -> Result<Self> {
        let (key, certificate) = PublicKey::decode_with_certificate(file, None)?;
        let mut recipient = Self::new(key)?;
        if let Some(certificate) = certificate {
            recipient.name = name_of(&certificate).map_err(|_| Error::UnfitCertificate)?;
        }
        Ok(recipient)
    }

    /// The algorithm of the key.
    pub fn algorithm(&self) -> Algorithm {
        self.key.algorithm()
    }

    /// The DER of a RecipientInfo from which only this recipient can recover `content_key`.
    pub(crate) fn seal(&self, content_key: &[u8]) -> Result<Vec<u8>> {
        let (secret, ciphertext) = self.key.encapsulate()?;
        let wrap = KeyWrap::for_secret_len(secret.as_bytes().len());
        let info = KemRecipientInfo {
            version: CmsVersion::V0,
            rid: self.name.clone(),
            kem: without_parameters(keyfile::object_identifier(self.algorithm())?),
            kem_ct: octets(&ciphertext),
            encrypted_key: octets(&wrap.wrap(secret.as_bytes(), content_key)?),
            kdf: wrap.kdf,
            kek_length: wrap.info.kek_length,
            ukm: wrap.info.ukm,
            wrap: wrap.info.wrap,
        };
        let der = Any::encode_from(&info).and_then(|ori_value| {
            RecipientInfo::Ori(OtherRecipientInfo { ori_type: ID_ORI_KEM, ori_value }).to_der()
        });
        Ok(der.expect("it is far below DER's limit"))
    }
}

fn name_of(certificate: &Certificate) -> der::Result<RecipientIdentifier> {
    Ok(RecipientIdentifier::IssuerAndSerialNumber(IssuerAndSerialNumber {
        issuer: Decode::from_der(certificate.issuer())?,
        serial_number: Decode::from_der(certificate.serial_number())?,
    }))
}

fn octets(bytes: &[u8]) -> OctetString {
    OctetString::new(bytes).expect("it is far below DER's limit")
}
