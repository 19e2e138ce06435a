//! The `oqs` crate. Its liboqs 0.13 says "FrodoKEM" and means eFrodoKEM.

use anyhow::{Context, Result, bail};
use oqs::kem::{Algorithm as Theirs, Kem, SecretKey};
use ringless::Algorithm;

use crate::race::{Contender, Kept, unwrap_kept};

pub struct Liboqs(Kem);

impl Liboqs {
    pub fn new(algorithm: Algorithm) -> Result<Self> {
        oqs::init();
        Ok(Self(Kem::new(match algorithm.name() {
            "eFrodoKEM-640-AES" => Theirs::FrodoKem640Aes,
            "eFrodoKEM-640-SHAKE" => Theirs::FrodoKem640Shake,
            "eFrodoKEM-976-AES" => Theirs::FrodoKem976Aes,
            "eFrodoKEM-976-SHAKE" => Theirs::FrodoKem976Shake,
            "eFrodoKEM-1344-AES" => Theirs::FrodoKem1344Aes,
            "eFrodoKEM-1344-SHAKE" => Theirs::FrodoKem1344Shake,
            _ => bail!("liboqs 0.13 has no {algorithm}"),
        })?))
    }
}

impl Contender for Liboqs {
    fn name(&self) -> String {
        "oqs (liboqs 0.13)".into()
    }

    fn generate(&self) -> Result<(Kept, Vec<u8>)> {
        let (public_key, secret_key) = self.0.keypair()?;
        Ok((Box::new(secret_key), public_key.into_vec()))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let public_key = self.0.public_key_from_bytes(public_key).context("wrong length")?;
        let (ciphertext, secret) = self.0.encapsulate(public_key)?;
        Ok((secret.into_vec(), ciphertext.into_vec()))
    }

    fn decapsulate(&self, kept: Kept, ciphertext: &[u8]) -> Result<Vec<u8>> {
        let ciphertext = self.0.ciphertext_from_bytes(ciphertext).context("wrong length")?;
        Ok(self.0.decapsulate(&unwrap_kept::<SecretKey>(kept), ciphertext)?.into_vec())
    }
}
