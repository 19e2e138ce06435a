//! Outputs of the NewHope authors' portable code: github.com/newhopecrypto/newhope-usenix at
//! commit 5548624, and for the revision of 2015 github.com/tpoeppelmann/newhope at commit 5555c0b.

use chacha20::ChaCha20Rng;
use rand_core::{Rng, SeedableRng};
use sha3::{Digest, Sha3_256};

use super::digest::sha256;
use crate::NewHopeRevision;
use crate::primitives::ntt::N;
use crate::schemes::newhope::{NewHope, Poly};
use crate::tests::{backends, wiped};

#[test]
fn the_final_revision_repeats_an_exchange_of_the_authors() {
    // What their code read from its generator, in order.
    let before_hashing = unhex("42e23109569ccb4379eff861da765a3974403b623514f9a7050c36dc4a91f84c");
    let alice = unhex("fd0d3501b72f7bc1e7020d1a4d4785949dee3cdd236dc35567810a8d7c3b1956");
    let bob = unhex("d68abbb25a47bd4b3c82238602db8f7b8080ed3e4dbadf4c1d87fedfa387b9b9");
    // SHA-256 of Alice's message, Bob's, and the key.
    let expected = "b0771616c9fd549fe37a36a438b8af1d0b86b653831896115433683eb81d180c";

    for backend in backends() {
        let newhope = NewHope(backend, NewHopeRevision::Final);
        let parameter = newhope.parameter(Sha3_256::digest(before_hashing).into());
        let [s, e] = [0, 1].map(|nonce| bit_reversed(&noise(alice, nonce)));
        let (secret, first) = newhope.generate(&parameter, [s, e]);

        let [s, e] = [0, 1].map(|nonce| bit_reversed(&noise(bob, nonce)));
        let coins = key_stream(bob, 3 << 56);
        let (key, reply) = newhope.encapsulate(&first, [s, e, noise(bob, 2)], &coins);
        assert_eq!(newhope.decapsulate(&secret, &reply), key);
        assert_eq!(sha256([&first, &reply, key.as_bytes()].concat()), expected, "{backend:?}");
    }
}

#[test]
fn the_revision_of_2015_has_the_authors_polynomial() {
    // SHA-256 of â for the seed 00 01 … 1f, in little-endian words.
    let expected = "a47b4088c955cc68e185a0718e482d3eaff6ff6421f8f452ca1b2bbf1e3cb2ef";
    for backend in backends() {
        let newhope = NewHope(backend, NewHopeRevision::November2015);
        let a_hat = newhope.parameter(core::array::from_fn(|i| i as u8)).a_hat;
        assert_eq!(sha256(a_hat.iter().flat_map(|x| x.to_le_bytes())), expected, "{backend:?}");
    }
}

/// Their Bob, given constant noise and a message with every bit set.
#[test]
fn the_revision_of_2015_gives_the_authors_reply() {
    let coins = unhex("cb588943ed5b73368de231b5c11afa72638cdd66e95904033f100102be358a22");
    // SHA-256 of the reply and the key.
    let expected = "9bf54c1e637878ec0b4dccbeaa3b01561e774b8905c06c19dac065960ab54329";
    for backend in backends() {
        let newhope = NewHope(backend, NewHopeRevision::November2015);
        let noise = [-12, 12, -12].map(|value| wiped(&[value; N]));
        let (key, reply) = newhope.encapsulate(&[0xff; 2 * N], noise, &coins);
        assert_eq!(sha256([&reply, key.as_bytes()].concat()), expected, "{backend:?}");
    }
}

fn unhex(text: &str) -> [u8; 32] {
    hex::FromHex::from_hex(text).unwrap()
}

/// ChaCha20 in its original form, with a little-endian nonce of 64 bits.
fn key_stream<const LEN: usize>(key: [u8; 32], nonce: u64) -> [u8; LEN] {
    let (mut stream, mut bytes) = (ChaCha20Rng::from_seed(key), [0; LEN]);
    stream.set_stream(nonce);
    stream.fill_bytes(&mut bytes);
    bytes
}

/// ψ16 as the authors draw it: the ones in two bytes of the stream, less those in the next two.
fn noise(key: [u8; 32], nonce: u64) -> Poly {
    let random: [u8; 4 * N] = key_stream(key, nonce);
    let ones = |at: usize| (random[at].count_ones() + random[at + 1].count_ones()) as i16;
    wiped(&core::array::from_fn::<_, N, _>(|i| ones(4 * i) - ones(4 * i + 2)))
}

/// The authors take noise that enters a transform to be in bit-reversed order already.
fn bit_reversed(poly: &[i16]) -> Poly {
    let reversed = |i: usize| i.reverse_bits() >> (usize::BITS - N.ilog2());
    wiped(&core::array::from_fn::<_, N, _>(|i| poly[reversed(i)]))
}
