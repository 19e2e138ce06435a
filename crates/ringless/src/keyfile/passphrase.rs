//! Private keys under a passphrase: PKCS#8's EncryptedPrivateKeyInfo, with PBES2 (RFC 8018).

use alloc::{format, string::ToString};

use pkcs5::pbes2::{self, Kdf};
use pkcs5::{AlgorithmIdentifierRef, EncryptionScheme};
use pkcs8::PrivateKeyInfoRef;
use pkcs8::der::asn1::{AnyRef, OctetStringRef};
use pkcs8::der::{self, Decode, Encode, Tag};

use super::error::{KeyFileError, malformed};
use crate::secret::{Wiped, draw};
use crate::{Error, SecretBytes, wiping};

/// What is written: PBKDF2 with HMAC-SHA256, and AES-256-CBC. scrypt is only read, because it looks
/// up memory by the passphrase and leaves that memory unwiped.
const ITERATIONS: u32 = 600_000;
const BLOCK_LEN: usize = 16;
const SALT_LEN: usize = 16;

/// The most that a file may demand: some seconds of work.
const MAX_ITERATIONS: u32 = 10_000_000;
/// For scrypt, 128·r·N·p bytes pass through memory, and at most that many are held at once.
const MAX_SCRYPT_BYTES: u128 = 1 << 30;

/// Opens the DER of any encrypted PKCS#8 key, ours or not, and gives the DER of the plain one.
///
/// # Errors
///
/// The passphrase is wrong or missing. Before either, a file is refused if it is not PBES2, or asks
/// for over 10,000,000 iterations of PBKDF2 or for scrypt with 128·r·N·p over 1 GiB.
pub fn decrypt(der: &[u8], passphrase: Option<&[u8]>) -> Result<SecretBytes, Error> {
    let (parameters, ciphertext) = parse(der)?;
    check_cost(&parameters.kdf)?;
    let passphrase = passphrase.ok_or(KeyFileError::Encrypted)?;
    let plain = wiping(|| {
        let mut buffer = Wiped::new(ciphertext.len());
        buffer.copy_from_slice(ciphertext);
        let plain = parameters.decrypt_in_place(passphrase, &mut buffer);
        plain.map(|plain| SecretBytes::concat(&[plain]))
    });
    match plain {
        // CBC has no check of its own: one wrong passphrase in 256 gives good padding.
        Ok(plain) if PrivateKeyInfoRef::from_der(plain.as_bytes()).is_ok() => Ok(plain),
        Ok(_) | Err(pkcs5::Error::DecryptFailed) => Err(KeyFileError::WrongPassphrase.into()),
        Err(error) => Err(malformed(error).into()),
    }
}

pub(super) fn encrypt(der: &[u8], passphrase: &[u8]) -> Result<SecretBytes, Error> {
    const SOUND: &str = "the parameters are constant, and a key is far below DER's limits";
    if passphrase.is_empty() {
        return Err(KeyFileError::UnusablePassphrase("the passphrase is empty").into());
    }
    let random = draw(&mut getrandom::SysRng, BLOCK_LEN + SALT_LEN)?;
    let (&iv, salt) = random.split_first_chunk().expect("both were drawn");
    let parameters =
        pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(ITERATIONS, salt, iv).expect(SOUND);
    let mut buffer = Wiped::new(der.len() + BLOCK_LEN);
    let ciphertext = wiping(|| {
        buffer[..der.len()].copy_from_slice(der);
        parameters.encrypt_in_place(passphrase, &mut buffer, der.len()).expect(SOUND)
    });
    let info = (|| {
        let scheme = EncryptionScheme::from(parameters).to_der()?;
        let fields = [scheme, OctetStringRef::new(ciphertext)?.to_der()?].concat();
        AnyRef::new(Tag::Sequence, &fields)?.to_der()
    })();
    Ok(SecretBytes::concat(&[&info.expect(SOUND)]))
}

fn parse(der: &[u8]) -> Result<(pbes2::Parameters, &[u8]), KeyFileError> {
    let fields = AnyRef::from_der(der).and_then(|info| {
        info.sequence(|fields| {
            Ok((AlgorithmIdentifierRef::decode(fields)?, <&OctetStringRef>::decode(fields)?))
        })
    });
    let (scheme, ciphertext) = fields.map_err(malformed)?;
    let unsupported = |what: &dyn ToString| KeyFileError::UnsupportedEncryption(what.to_string());
    let parameters = scheme.parameters.filter(|_| scheme.oid == pbes2::PBES2_OID);
    let parameters = parameters.ok_or_else(|| unsupported(&scheme.oid))?.try_into();
    Ok((parameters.map_err(|error: der::Error| unsupported(&error))?, ciphertext.as_bytes()))
}

fn check_cost(kdf: &Kdf) -> Result<(), KeyFileError> {
    match kdf {
        Kdf::Pbkdf2(pbkdf2) if pbkdf2.iteration_count > MAX_ITERATIONS => {
            Err(KeyFileError::TooCostly(format!(
                "{} iterations of PBKDF2, and the limit is {MAX_ITERATIONS}",
                pbkdf2.iteration_count
            )))
        }
        Kdf::Scrypt(scrypt) => {
            let (n, r, p) = (scrypt.cost_parameter, scrypt.block_size, scrypt.parallelization);
            if n < 2 || !n.is_power_of_two() {
                return Err(malformed("scrypt's N is not a power of two"));
            }
            if 128 * u128::from(n) * u128::from(r) * u128::from(p) > MAX_SCRYPT_BYTES {
                return Err(KeyFileError::TooCostly(format!(
                    "scrypt with N = {n}, r = {r} and p = {p}, and the limit is 128·N·r·p = 1 GiB"
                )));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
