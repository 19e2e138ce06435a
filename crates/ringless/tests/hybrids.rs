//! Hybrids and key handles through the public interface.

use ringless::{Algorithm, Curve, EphemeralSecret, Error, KeyHandle, PrivateKey, PublicKey};
use sha3::{Digest, Sha3_256};

fn hybrid(curve: Curve) -> Algorithm {
    Algorithm::FRODOKEM_640_AES.with_curve(curve)
}

#[test]
fn every_algorithm_agrees_at_its_stated_lengths() {
    for algorithm in Algorithm::listed() {
        let alice = EphemeralSecret::generate(algorithm).unwrap();
        let public = PublicKey::from_bytes(algorithm, alice.public_key().as_bytes()).unwrap();
        let (secret, ciphertext) = public.encapsulate().unwrap();
        let (joined, _) = public.encapsulate_joined().unwrap();
        assert_eq!(
            [ciphertext.len(), secret.as_bytes().len(), joined.as_bytes().len()],
            [
                algorithm.ciphertext_len(),
                algorithm.shared_secret_len(),
                algorithm.joined_secret_len()
            ]
        );
        assert_eq!(alice.decapsulate(&ciphertext).unwrap(), secret, "{algorithm}");
    }
}

#[test]
fn the_secret_is_the_documented_hash_of_the_joined_one() {
    let key = PrivateKey::generate("p384_frodo976aes".parse().unwrap()).unwrap();
    let (secret, ciphertext) = key.public_key().encapsulate().unwrap();
    let joined = key.decapsulate_joined(&ciphertext).unwrap();
    let input =
        [joined.as_bytes(), key.public_key().as_bytes(), &ciphertext, b"FrodoKEM-976-AES+P-384"];
    assert_eq!(secret.as_bytes(), &Sha3_256::digest(input.concat())[..]);
}

#[test]
fn seeds_raw_bytes_and_preparation_give_the_same_key() {
    for algorithm in Curve::ALL.map(hybrid) {
        let seed = vec![0xa5; algorithm.seed_len().unwrap()];
        let key = PrivateKey::from_seed(algorithm, &seed).unwrap();
        let (secret, ciphertext) = key.public_key().prepare().unwrap().encapsulate().unwrap();
        for same in [
            PrivateKey::from_seed(algorithm, &seed),
            PrivateKey::from_bytes(algorithm, key.to_bytes().as_bytes()),
            key.prepare(),
        ] {
            assert_eq!(same.unwrap().decapsulate(&ciphertext).unwrap(), secret);
        }
        assert_eq!(format!("{key:?}"), format!("PrivateKey({algorithm}, redacted)"));
    }
    let algorithm = hybrid(Curve::P256);
    for byte in [0, 0xff] {
        assert_eq!(
            PrivateKey::from_seed(algorithm, &vec![byte; algorithm.seed_len().unwrap()]).err(),
            Some(Error::InvalidScalar(Curve::P256))
        );
    }
}

#[test]
fn bad_points_are_refused_in_both_directions() {
    for curve in Curve::ALL {
        let (algorithm, len) = (hybrid(curve), curve.public_key_len());
        let key = PrivateKey::generate(algorithm).unwrap();
        let good = &key.public_key().as_bytes()[..len];
        let mut points = vec![vec![0; len]];
        if curve.is_nist() {
            points.extend([2, 6, 7].map(|form| [&[form], &good[1..]].concat()));
            points.push([&good[..len - 1], &[good[len - 1] ^ 1]].concat());
        } else {
            points.push([&[1], &vec![0; len - 1][..]].concat());
        }
        for point in points {
            let padded = |len| [&point[..], &vec![0; len - point.len()]].concat();
            let answer = PublicKey::from_bytes(algorithm, &padded(algorithm.public_key_len()))
                .and_then(|public| public.encapsulate());
            assert_eq!(answer.err(), Some(Error::InvalidPoint(curve)));
            assert_eq!(
                key.decapsulate(&padded(algorithm.ciphertext_len())).err(),
                Some(Error::InvalidPoint(curve))
            );
        }
    }
}

#[test]
fn a_one_time_secret_opens_one_ciphertext_whoever_asks() {
    for algorithm in Algorithm::listed().filter(|algorithm| algorithm.is_one_time()) {
        let key = KeyHandle::generate(algorithm).unwrap();
        assert!(key.private_key().is_err());
        // Refused input must not spend it. These zeros are a bad point; the other has a bad length.
        assert!(
            key.decapsulate(&vec![
                0;
                if algorithm.curve().is_some() {
                    algorithm.ciphertext_len()
                } else {
                    1
                }
            ])
            .is_err()
        );

        let replies: Vec<_> = (0..4).map(|_| key.public_key().encapsulate().unwrap()).collect();
        let results: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = replies
                .iter()
                .map(|(_, reply)| (key.clone(), reply))
                .map(|(key, reply)| scope.spawn(move || key.decapsulate(reply)))
                .collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(results.iter().flatten().count(), 1);
        for ((secret, reply), result) in replies.iter().zip(results) {
            assert!(
                result == Ok(secret.clone()) || result == Err(Error::AlreadyUsed(algorithm.name()))
            );
            assert_eq!(key.decapsulate(reply), result);
        }
    }
}
