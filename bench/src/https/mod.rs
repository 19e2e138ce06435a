//! The two ends of the HTTPS benchmark, which `https.py` drives.

pub mod load;
pub mod serve;

use std::sync::Arc;

use anyhow::Result;
use ringless_tls::rustls::{kx_group, provider_with};
use rustls::crypto::aws_lc_rs::kx_group::{SECP256R1, X25519, X25519MLKEM768};
use rustls::crypto::{
    ActiveKeyExchange, CompletedKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup,
};
use rustls::{Error, NamedGroup};

use crate::peers::Ntru;
use crate::race::Contender;

fn provider(names: &[String]) -> Result<Arc<CryptoProvider>> {
    let group = |name: &String| {
        Ok(match name.as_str() {
            "X25519" => X25519,
            "P-256" => SECP256R1,
            "X25519MLKEM768" => X25519MLKEM768,
            "ntru" => &Ntru,
            _ => kx_group(name.parse()?),
        })
    };
    Ok(CryptoProvider {
        kx_groups: names.iter().map(group).collect::<Result<_>>()?,
        ..provider_with([])
    }
    .into())
}

fn failed(error: impl ToString) -> Error {
    Error::General(error.to_string())
}

/// NTRU as a TLS group, which exists only here.
impl SupportedKxGroup for Ntru {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let (kept, share) = self.generate().map_err(failed)?;
        Ok(Box::new(StartedNtru(crate::race::unwrap_kept(kept), share)))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let (secret, pub_key) = self.encapsulate(share).map_err(failed)?;
        Ok(CompletedKeyExchange { group: NTRU, pub_key, secret: secret.into() })
    }

    fn name(&self) -> NamedGroup {
        NTRU
    }
}

const NTRU: NamedGroup = NamedGroup::Unknown(0xfe80);

struct StartedNtru(ntru::types::KeyPair, Vec<u8>);

impl ActiveKeyExchange for StartedNtru {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, Error> {
        Ok(Ntru.decapsulate(Box::new(self.0), share).map_err(failed)?.into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.1
    }

    fn group(&self) -> NamedGroup {
        NTRU
    }
}
