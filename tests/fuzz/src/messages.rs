//! Names, raw keys, messages and TLS shares, for every algorithm, hybrid and group.

use arbitrary::Arbitrary;
use ringless::Algorithm;
use ringless_tls::{Error, Group, Kem, KeyHandle, PrivateKey, PublicKey};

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

    fn try_part(&self, kem: Kem) -> Result<(), Error> {
        match self.part {
            Part::Name => {
                let name = self.edits.on(kem.to_string().as_bytes());
                let name = String::from_utf8_lossy(&name);
                _ = name.parse::<Group>().map_err(|error| error.to_string());
                let found = Kem::from_name(&name)?;
                if found.algorithm() != Algorithm::INSECURE_FRODO_CHALLENGE {
                    assert_eq!(Kem::from_name(&found.to_string()), Ok(found));
                }
            }
            Part::Seed => {
                let len = kem.seed_len().unwrap_or(0);
                let seed = self.edits.on(&vec![1; len]);
                let key = PrivateKey::from_seed(kem, &seed);
                assert_judged(len > 0 && seed.len() == len, &key);
                assert_works(&key?);
            }
            Part::PrivateKey => {
                let original = PrivateKey::generate(kem)?.to_bytes();
                let raw = self.edits.on(original.as_bytes());
                let key = PrivateKey::from_bytes(kem, &raw);
                assert!(key.is_ok() || *raw != *original.as_bytes());
                assert_works(&key?);
            }
            Part::FirstMessage => {
                let alice = KeyHandle::generate(kem).unwrap();
                let first = self.edits.on(alice.public_key().as_bytes());
                let answer = PublicKey::from_bytes(kem, &first).and_then(|key| key.encapsulate());
                assert_judged(first.len() == kem.public_key_len(), &answer);
                assert!(answer.is_ok() || *first != *alice.public_key().as_bytes());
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
                assert_judged(received.len() == reply.len(), &opened);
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

/// A wrong length is always refused, and a right one only for its curve's part.
fn assert_judged<T>(right_length: bool, result: &Result<T, Error>) {
    let past_the_length =
        matches!(result, Ok(_) | Err(Error::InvalidPoint(_) | Error::InvalidScalar(_)));
    assert_eq!(past_the_length, right_length, "{:?}", result.as_ref().err());
}

fn assert_works(key: &PrivateKey) {
    let (secret, ciphertext) = key.public_key().encapsulate().unwrap();
    assert_eq!(key.decapsulate(&ciphertext), Ok(secret));
}
