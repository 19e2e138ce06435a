//! Whole exchanges: against `frodo-kem`, and back end against back end.

use proptest::prelude::*;

use super::kernels::reference_shake;
use super::{backends, bytes, cases};
use crate::{Algorithm, Backend, FrodoParameters, NoiseTable, PrivateKey, PublicKey, transcript};

fn kems() -> impl Iterator<Item = Algorithm> {
    Algorithm::ALL.iter().copied().filter(|algorithm| !algorithm.is_one_time())
}

fn assert_back_ends_agree(algorithm: Algorithm, seed: u64) {
    let seeds = [seed, !seed].map(|seed| bytes(seed, transcript::SEED_LEN).try_into().unwrap());
    let randomise = |message: &mut [u8]| message.copy_from_slice(&bytes(seed ^ 1, message.len()));
    let expected = transcript::of(Backend::PORTABLE, algorithm, &seeds, randomise);
    let [first, reply, bob, alice] = expected.first_chunk().unwrap();
    assert_eq!(alice, bob, "{algorithm}");
    assert_eq!(
        [first.len(), reply.len(), bob.len()],
        [algorithm.public_key_len(), algorithm.ciphertext_len(), algorithm.shared_secret_len()]
    );
    for backend in backends() {
        let same = transcript::of(backend, algorithm, &seeds, randomise) == expected;
        assert!(same, "{algorithm} on {backend:?}");
    }
}

/// A change to the low bits of an entry leaves the message intact, so only the comparison sees it.
#[test]
fn altered_ciphertexts_give_exactly_the_rejection_secret() {
    for (algorithm, backend) in kems().flat_map(|a| backends().map(move |b| (a, b))) {
        let (set, len) = (algorithm.kem().unwrap(), algorithm.shared_secret_len());
        let (seed, coins) = (bytes(1, set.seed_len()), bytes(2, set.encapsulation_seed_len()));
        let key = PrivateKey::expand(backend, algorithm, &seed, true).unwrap();
        let (_, ciphertext) = key.public_key().encapsulate_from(backend, &coins);
        let c1_end = set.lattice.bob_matrix_len();
        for end in [2, c1_end, c1_end + 8 * set.lattice.log_q as usize, ciphertext.len()] {
            for mask in [0x0001u16, 0x8000, 0x8001, 0xffff] {
                let mut altered = ciphertext.clone();
                altered[end - 2..].iter_mut().zip(mask.to_be_bytes()).for_each(|(x, m)| *x ^= m);
                let expected = reference_shake(len == 16, &[&altered, &seed[..len]].concat(), len);
                let secret = key.decapsulate_on(backend, &altered);
                assert_eq!(secret.as_bytes(), expected, "{algorithm} on {backend:?}, at {end}");
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(3))]

    #[test]
    fn frodokem_agrees_with_rustcrypto(seed: u64) {
        for algorithm in kems() {
            let theirs: frodo_kem::Algorithm = algorithm.name().parse().unwrap();
            let mut rng = <chacha20::ChaCha20Rng as rand_core::SeedableRng>::seed_from_u64(seed);
            let (their_public, their_key) = theirs.generate_keypair(&mut rng);
            let (their_ciphertext, their_secret) = their_public.encapsulate_with_rng(&mut rng).unwrap();
            let their_decapsulation = |key: &[u8], ciphertext: &[u8]| {
                let (key, ciphertext) = (theirs.decryption_key_from_bytes(key), theirs.ciphertext_from_bytes(ciphertext));
                theirs.decapsulate(&key.unwrap(), &ciphertext.unwrap()).unwrap().0
            };
            let random = bytes(seed, algorithm.ciphertext_len());
            let rejection = their_decapsulation(their_key.value(), &random);
            let coins = bytes(!seed, algorithm.kem().unwrap().encapsulation_seed_len());

            for (backend, prepare) in backends().flat_map(|b| [(b, false), (b, true)]) {
                let imported = PrivateKey::import(backend, algorithm, their_key.value()).unwrap();
                let imported = if prepare { imported.prepare().unwrap() } else { imported };
                assert_eq!(imported.public_key(), &PublicKey::from_bytes(algorithm, their_public.value()).unwrap());
                assert_eq!(imported.decapsulate_on(backend, their_ciphertext.value()).as_bytes(), their_secret.value());
                assert_eq!(imported.decapsulate_on(backend, &random).as_bytes(), rejection.value());

                let ours = PrivateKey::expand(backend, algorithm, &bytes(seed, algorithm.seed_len().unwrap()), prepare).unwrap();
                let (secret, ciphertext) = ours.public_key().encapsulate_from(backend, &coins);
                assert_eq!(their_decapsulation(ours.to_bytes().as_bytes(), &ciphertext).value(), secret.as_bytes());
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn the_papers_exchanges_are_the_same_on_every_back_end(seed: u64) {
        let one_time = Algorithm::ALL.iter().filter(|algorithm| algorithm.is_one_time());
        for &algorithm in one_time.chain([&Algorithm::INSECURE_FRODO_CHALLENGE]) {
            assert_back_ends_agree(algorithm, seed);
        }
    }

    #[test]
    fn custom_shapes_and_truncation_agree(seed: u64, n in 1..20usize, n_bar in 1..20usize, m_bar in 1..20usize, dropped in [0..4u32, 0..4u32], bits in 1..4u32) {
        let [alice_dropped_bits, bob_dropped_bits] = dropped;
        let square = FrodoParameters::new(8 * n, 16, bits, NoiseTable::D2);
        let parameters = FrodoParameters { n_bar, m_bar, alice_dropped_bits, bob_dropped_bits, ..square };
        assert_back_ends_agree(Algorithm::insecure_custom_frodo(parameters).unwrap(), seed);
    }
}
