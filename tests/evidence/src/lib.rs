//! Seeded exchanges, and the digest of them that every back end and target must give.

#![no_std]

extern crate alloc;

#[cfg(not(feature = "std"))]
mod freestanding;

use alloc::{format, string::String, vec, vec::Vec};
use core::convert::Infallible;

use ringless::rand_core::{TryCryptoRng, TryRng, utils};
use ringless::{Algorithm, EphemeralSecret, FrodoParameters, NoiseTable, Scheme};
use shake::{ExtendableOutput, Shake128, Update, XofReader};

/// One case of each algorithm, which suits an emulator.
const SHORT_DIGEST: &str = "8338871124784203b689c9fcfd63a069";
/// [`weight`] cases of each.
const LONG_DIGEST: &str = "f16f641ef24a270a7d45ea2140429ae0";

/// What a check saw, or what is wrong.
pub type Outcome = Result<String, String>;

/// Checks the pinned digest.
pub fn check_digest(long: bool) -> Outcome {
    let (mut hash, mut cases) = (Shake128::default(), 0);
    for algorithm in algorithms() {
        for _ in 0..if long { weight(algorithm) } else { 1 } {
            cases += 1;
            exchange(algorithm, cases, |output| hash.update(output))?;
            let random = bytes(cases, "reply", algorithm.ciphertext_len());
            hash.update(alice(algorithm, cases).decapsulate(&random).unwrap().as_bytes());
        }
    }
    let mut digest = [0; 16];
    hash.finalize_xof().read(&mut digest);
    let digest = format!("{:032x}", u128::from_be_bytes(digest));
    match digest == if long { LONG_DIGEST } else { SHORT_DIGEST } {
        true => Ok(format!("{cases} cases give the pinned digest")),
        false => Err(format!("{cases} cases give {digest}, which is not the pinned digest")),
    }
}

/// Runs one exchange, and shows both messages and the secret to `observe`.
pub fn exchange(algorithm: Algorithm, case: u64, observe: impl FnMut(&[u8])) -> Result<(), String> {
    let alice = alice(algorithm, case);
    let coins = bytes(case, "Bob", Replay::ENOUGH);
    let (secret, reply) = alice.public_key().encapsulate_with_rng(&mut Replay(&coins)).unwrap();
    [alice.public_key().as_bytes(), &reply, secret.as_bytes()].into_iter().for_each(observe);
    let agreed = alice.decapsulate(&reply).unwrap() == secret;
    agreed.then_some(()).ok_or_else(|| format!("{algorithm} disagrees in case {case}"))
}

fn alice(algorithm: Algorithm, case: u64) -> EphemeralSecret {
    let seed = bytes(case, "Alice", Replay::ENOUGH);
    EphemeralSecret::generate_with_rng(algorithm, &mut Replay(&seed)).unwrap()
}

/// Every named algorithm, and `Frodo-Custom`, which has an odd shape and truncated messages.
pub fn algorithms() -> impl Iterator<Item = Algorithm> {
    let square = FrodoParameters::new(104, 16, 2, NoiseTable::D2);
    let odd = FrodoParameters {
        n_bar: 5,
        m_bar: 11,
        alice_dropped_bits: 2,
        bob_dropped_bits: 3,
        ..square
    };
    let others =
        [Algorithm::INSECURE_FRODO_CHALLENGE, Algorithm::insecure_custom_frodo(odd).unwrap()];
    Algorithm::ALL.iter().copied().chain(others)
}

/// An algorithm's share of a long run: more for the cheap ones.
pub fn weight(algorithm: Algorithm) -> u64 {
    match algorithm.scheme() {
        Scheme::NewHope(_) => 1200,
        Scheme::Bcns => 120,
        Scheme::Frodo(_) | Scheme::FrodoKem(_) => 3,
    }
}

/// Bytes that depend only on the arguments.
pub fn bytes(case: u64, label: &str, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Shake128::default().chain(case.to_le_bytes()).chain(label).finalize_xof().read(&mut bytes);
    bytes
}

/// A generator that gives out the bytes that it was made with.
pub struct Replay<'a>(pub &'a [u8]);

impl Replay<'_> {
    /// No operation draws more.
    pub const ENOUGH: usize = 112;
}

impl TryRng for Replay<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.copy_from_slice(self.0.split_off(..out.len()).expect("enough bytes"));
        Ok(())
    }
}

impl TryCryptoRng for Replay<'_> {}
