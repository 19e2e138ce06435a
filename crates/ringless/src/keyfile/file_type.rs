//! The kinds of file that people mistake for each other, and how a message names them.

use alloc::{format, string::String, string::ToString};
use core::fmt;

/// What a file, or one block of PEM, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[non_exhaustive]
pub enum FileType {
    /// Plain PKCS#8, or an algorithm's own format, such as PKCS#1.
    #[display("a private key")]
    PrivateKey,
    /// PKCS#8 under a passphrase.
    #[display("an encrypted private key")]
    EncryptedPrivateKey,
    /// A [`ShortKey`](super::ShortKey).
    #[display("a short private key")]
    ShortKey,
    /// A SubjectPublicKeyInfo, or an algorithm's own format.
    #[display("a public key")]
    PublicKey,
    /// An X.509 certificate.
    #[display("a certificate")]
    Certificate,
    /// PKCS#7 that only carries certificates, as in a `.p7b` file.
    #[display("a PKCS#7 bundle of certificates")]
    CertificateBundle,
    /// A certificate revocation list.
    #[display("a CRL")]
    Crl,
    /// PKCS#10.
    #[display("a certificate request")]
    Request,
    /// A group or a curve, with no key.
    #[display("a file of DH, DSA or EC parameters")]
    Parameters,
    /// A `.p12` or `.pfx` file.
    #[display("a PKCS#12 file")]
    Pkcs12,
    /// SignedData.
    #[display("a signed CMS message")]
    SignedCms,
    /// EnvelopedData, AuthEnvelopedData or EncryptedData.
    #[display("an encrypted CMS message")]
    EncryptedCms,
    /// CMS of another type, or known only by its PEM label.
    #[display("a CMS message")]
    Cms,
    /// In OpenSSH's or PuTTY's format.
    #[display("an SSH private key")]
    SshPrivateKey,
    /// In OpenSSH's format, or that of RFC 4716.
    #[display("an SSH public key")]
    SshPublicKey,
    /// In ASCII armour.
    #[display("an OpenPGP key or message")]
    OpenPgp,
    /// JKS or JCEKS.
    #[display("a Java keystore")]
    JavaKeyStore,
}

/// What [`recognise`](super::recognise()) found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recognised {
    /// What it is.
    pub file_type: FileType,
    /// A key's algorithm, by name or else by object identifier.
    pub algorithm: Option<String>,
    pub(super) encoding: Encoding,
}

/// Displayed as `openssl -inform` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display(rename_all = "UPPERCASE")]
pub(super) enum Encoding {
    Der,
    Pem,
    Smime,
    Other,
}

impl Recognised {
    /// Its description, and then the command that converts it, if there is one.
    pub fn with_advice(&self) -> String {
        let form = self.encoding;
        let advice = match self.file_type {
            FileType::Pkcs12 if form == Encoding::Der => {
                "`openssl pkcs12 -in FILE -nodes -out NEW.pem` converts it to PEM, \
                 with ringless's provider loaded if its key is FrodoKEM"
                    .into()
            }
            FileType::CertificateBundle => format!(
                "`openssl pkcs7 -inform {form} -in FILE -print_certs -out NEW.pem` extracts them"
            ),
            FileType::SignedCms => {
                format!("`openssl cms -verify -inform {form} -in FILE` gives its content")
            }
            FileType::JavaKeyStore => {
                "`keytool -importkeystore -srckeystore FILE -destkeystore NEW.p12` \
                 converts it to PKCS#12"
                    .into()
            }
            _ => return self.to_string(),
        };
        format!("{self} ({advice})")
    }
}

impl fmt::Display for Recognised {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file_type.fmt(formatter)?;
        self.algorithm.iter().try_for_each(|algorithm| write!(formatter, " ({algorithm})"))
    }
}
