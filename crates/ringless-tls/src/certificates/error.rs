//! What can be wrong with a file of certificates or a key.

/// Why a file of certificates, or a key, cannot be used. The caller adds the file's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file holds no certificate.
    #[error(
        "it holds no usable certificate, as PEM or DER (`openssl pkcs12` and `openssl pkcs7` \
         convert .p12, .pfx and .p7b files)"
    )]
    NoCertificate,
    /// One certificate, counted from 1, cannot be read. The others are not used without it.
    #[error("certificate {0} in it is damaged or cut short; copy it again")]
    DamagedCertificate(usize),
    /// The system's store is empty.
    #[error("the system has no trusted certificates")]
    NoSystemCertificates,
    /// The file holds no private key.
    #[error("it holds no private key, as PEM or DER")]
    NoKey,
    /// The file holds several private keys.
    #[error("it holds more than one private key; keep only the certificate's")]
    SeveralKeys,
    /// The key cannot be read, or cannot sign in TLS.
    #[error(
        "its key is damaged, or is not one of these: RSA of 2048 to 8192 bits, ECDSA on P-256, \
         P-384 or P-521, Ed25519"
    )]
    UnusableKey,
    /// The key is encrypted, and no passphrase was given.
    #[error("its key is protected by a passphrase")]
    NeedsPassphrase,
    /// The key is encrypted, and did not open.
    #[error("its key cannot be opened: {0}")]
    Locked(ringless::Error),
    /// The key is encrypted in the form that came before PKCS #8.
    #[error(
        "its key is encrypted in OpenSSL's old form; `openssl pkcs8 -topk8 -in OLD -out NEW` \
         converts it"
    )]
    OldEncryption,
    /// The key belongs to none of the certificates.
    #[error("its key does not match the certificate")]
    Mismatch,
}

impl FileError {
    /// Whether the file at fault is the key's, and not the certificates'.
    pub fn is_about_key(&self) -> bool {
        !matches!(
            self,
            Self::NoCertificate | Self::DamagedCertificate(_) | Self::NoSystemCertificates
        )
    }
}
