//! RustCrypto's `frodo-kem`.

use anyhow::Result;
use frodo_kem::DecryptionKey;
use getrandom::SysRng;
use ringless::rand_core::UnwrapErr;

use crate::race::{Contender, Kept, unwrap_kept};

pub struct RustCrypto(frodo_kem::Algorithm);

impl RustCrypto {
    pub fn new(algorithm: ringless::Algorithm) -> Result<Self> {
        Ok(Self(algorithm.name().parse()?))
    }
}

impl Contender for RustCrypto {
    fn name(&self) -> String {
        "frodo-kem 0.1".into()
    }

    fn generate(&self) -> Result<(Kept, Vec<u8>)> {
        let (public_key, secret_key) = self.0.generate_keypair(&mut UnwrapErr(SysRng));
        Ok((Box::new(secret_key), public_key.value().into()))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let public_key = self.0.encryption_key_from_bytes(public_key)?;
        let (ciphertext, secret) = public_key.encapsulate_with_rng(&mut UnwrapErr(SysRng))?;
        Ok((secret.value().into(), ciphertext.value().into()))
    }

    fn decapsulate(&self, kept: Kept, ciphertext: &[u8]) -> Result<Vec<u8>> {
        let ciphertext = self.0.ciphertext_from_bytes(ciphertext)?;
        Ok(self.0.decapsulate(&unwrap_kept::<DecryptionKey>(kept), &ciphertext)?.0.value().into())
    }
}
