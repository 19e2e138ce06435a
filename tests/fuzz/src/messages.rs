//! Names, raw keys, messages and TLS shares, for every algorithm, hybrid and group.

use arbitrary::Arbitrary;
use ringless::Algorithm;
use ringless_tls::{Group, Kem, KeyHandle, PrivateKey, PublicKey};

use crate::edit::{Edits, Pick};

#[derive(Arbitrary, Debug)]
pub struct Input {
    kem: Pick,
    part: Part,
    edits: Edits,
}

#[derive(Arbitrary, Debug)]
enum Part {
    Name,
    Seed,
    PrivateKey,
    FirstMessage,
    Reply,
}

impl Input {
    pub fn run(&self) {
        let others = Kem::all().chain([Algorithm::INSECURE_FRODO_CHALLENGE.into()]);
        let kem = self.kem.of(&Group::ALL.iter().map(Group::kem).chain(others).collect::<Vec<_>>());
        // Writing the error is part of the test.
        _ = self.try_part(kem).map_err(|error| error.to_string());
    }

    fn try_part(&self, kem: Kem) -> Result<(), ringless_tls::Error> {
        match self.part {
            Part::Name => {
                let name = String::from_utf8_lossy(&self.edits.on(kem.to_string().as_bytes()))
                    .into_owned();
                _ = name.parse::<Group>().map_err(|error| error.to_string());
                let found = Kem::from_name(&name)?;
                assert_eq!(Kem::from_name(&found.to_string()), Ok(found));
            }
            Part::Seed => {
                let seed = self.edits.on(&vec![1; kem.seed_len().unwrap_or(0)]);
                assert_works(&PrivateKey::from_seed(kem, &seed)?);
            }
            Part::PrivateKey => {
                let raw = self.edits.on(PrivateKey::generate(kem)?.to_bytes().as_bytes());
                assert_works(&PrivateKey::from_bytes(kem, &raw)?);
            }
            Part::FirstMessage => {
                let first =
                    self.edits.on(KeyHandle::generate(kem).unwrap().public_key().as_bytes());
                let answer = PublicKey::from_bytes(kem, &first).and_then(|key| key.encapsulate());
                assert_judged(kem, first.len() == kem.public_key_len(), answer.is_ok());
                let (secret, reply) = answer?;
                assert_eq!(
                    [secret.as_bytes().len(), reply.len()],
                    [kem.shared_secret_len(), kem.ciphertext_len()]
                );
            }
            Part::Reply => {
                let alice = KeyHandle::generate(kem).unwrap();
                let (secret, reply) = alice.public_key().encapsulate().unwrap();
                let received = self.edits.on(&reply);
                let opened = alice.decapsulate(&received);
                assert_judged(kem, received.len() == reply.len(), opened.is_ok());
                // A refusal does not spend a one-time secret, and an answer does.
                let spent = kem.algorithm().is_one_time() && opened.is_ok() && *received != *reply;
                assert_eq!(alice.decapsulate(&reply).is_err(), spent);
                // FrodoKEM sees any change to its own part.
                let start = reply.len() - kem.algorithm().ciphertext_len();
                if !kem.algorithm().is_one_time() && opened? == secret {
                    assert!(received[start..] == reply[start..]);
                }
            }
        }
        Ok(())
    }
}

/// Only a wrong length or a curve's point is refused.
fn assert_judged(kem: Kem, right_length: bool, accepted: bool) {
    assert!(accepted == right_length || right_length && kem.curve().is_some(), "{kem}");
}

fn assert_works(key: &PrivateKey) {
    let (secret, ciphertext) = key.public_key().encapsulate().unwrap();
    assert_eq!(key.decapsulate(&ciphertext), Ok(secret));
}
