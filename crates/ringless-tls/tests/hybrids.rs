//! Hybrids, groups and key handles through the public interface.

use ringless::{Algorithm, Item};
use ringless_tls::{Curve, EphemeralSecret, Error, Group, Kem, KeyHandle, PrivateKey, PublicKey};
use sha3::{Digest, Sha3_256};

fn hybrid(curve: Curve) -> Kem {
    Kem::hybrid(Algorithm::FRODOKEM_640_AES, curve)
}

#[test]
fn every_kem_agrees_at_its_stated_lengths_and_is_found_by_name() {
    for kem in Kem::all().chain(Group::ALL.iter().map(Group::kem)) {
        let alice = EphemeralSecret::generate(kem).unwrap();
        let (secret, ciphertext) = PublicKey::from_bytes(kem, alice.public_key().as_bytes())
            .unwrap()
            .encapsulate()
            .unwrap();
        assert_eq!(
            [ciphertext.len(), secret.as_bytes().len()],
            [kem.ciphertext_len(), kem.shared_secret_len()]
        );
        assert_eq!(alice.decapsulate(&ciphertext).unwrap(), secret, "{kem}");
    }
    for (kem, group) in Kem::all().zip(Group::ALL) {
        for name in [
            kem.to_string(),
            kem.to_string().to_lowercase().replace('-', ""),
            group.name().to_uppercase(),
        ] {
            assert_eq!((name.parse(), name.parse()), (Ok(kem), Ok(*group)));
        }
    }
    assert!(
        Group::from_name("p384_frodo967aes")
            .unwrap_err()
            .to_string()
            .ends_with("p384_frodo976aes?")
    );
    assert!(
        Kem::from_name("FrodoKEM-976-AES+P-348")
            .unwrap_err()
            .to_string()
            .ends_with("FrodoKEM-976-AES+P-384?")
    );
}

/// Peers depend on these numbers.
#[test]
fn code_points_and_sizes_are_pinned() {
    let table: String =
        Group::ALL.iter().map(|group| format!("{} {group}\n", group.code_point())).collect();
    assert_eq!(hex::encode(&Sha3_256::digest(table)[..8]), "a9f960a0dc292b1a");
    for (name, code_point, sizes, bits) in [
        ("efrodo640aes", 0xfe00, [9616, 9720, 16], 128),
        ("x448_efrodo976shake", 0xfe0b, [15688, 15800, 80], 192),
        ("p384_frodo976aes", 0xfe2a, [15729, 15889, 72], 192),
        ("p521_frodo1344shake", 0xfe32, [21653, 21829, 98], 256),
        ("frodo2016classical", 0xfeff, [7120, 7112, 16], 117),
        ("x25519_bcns", 0xfeee, [4128, 4256, 160], 128),
    ] {
        let group: Group = name.parse().unwrap();
        let kem = group.kem();
        assert_eq!([kem.public_key_len(), kem.ciphertext_len(), kem.shared_secret_len()], sizes);
        assert_eq!((group.code_point(), group.security_bits()), (code_point, bits));
    }
}

#[test]
fn only_strong_hybrids_are_recommended() {
    assert_eq!(Group::recommended().next(), "p384_frodo976aes".parse().ok());
    assert!(Group::recommended().all(|group| group.curve().is_some()
        && group.algorithm().security().unwrap().quantum_bits >= 128));
}

#[test]
fn outside_tls_the_secret_is_the_documented_hash() {
    let group = Group::default();
    let key = PrivateKey::generate("FrodoKEM-976-AES+P-384".parse().unwrap()).unwrap();
    let (secret, ciphertext) = key.public_key().encapsulate().unwrap();
    let joined = PrivateKey::from_bytes(group.kem(), key.to_bytes().as_bytes())
        .unwrap()
        .decapsulate(&ciphertext)
        .unwrap();
    let input =
        [joined.as_bytes(), key.public_key().as_bytes(), &ciphertext, b"FrodoKEM-976-AES+P-384"];
    assert_eq!(secret.as_bytes(), &Sha3_256::digest(input.concat())[..]);
}

#[test]
fn seeds_raw_bytes_and_preparation_give_the_same_key() {
    for kem in Curve::ALL.map(hybrid) {
        let seed = vec![0xa5; kem.seed_len().unwrap()];
        let key = PrivateKey::from_seed(kem, &seed).unwrap();
        let (secret, ciphertext) = key.public_key().prepare().unwrap().encapsulate().unwrap();
        for same in [
            PrivateKey::from_seed(kem, &seed),
            PrivateKey::from_bytes(kem, key.to_bytes().as_bytes()),
            key.prepare(),
        ] {
            assert_eq!(same.unwrap().decapsulate(&ciphertext).unwrap(), secret);
        }
        assert_eq!(key.for_key_file().err(), Some(Error::NoKeyFile(kem.to_string())));
        assert_eq!(format!("{key:?}"), format!("PrivateKey({kem}, redacted)"));
    }
    let kem = hybrid(Curve::P256);
    for byte in [0, 0xff] {
        assert_eq!(
            PrivateKey::from_seed(kem, &vec![byte; kem.seed_len().unwrap()]).err(),
            Some(Error::InvalidScalar(Curve::P256))
        );
    }
}

#[test]
fn bad_points_are_refused_in_both_directions() {
    for curve in Curve::ALL {
        let (kem, len) = (hybrid(curve), curve.public_key_len());
        let key = PrivateKey::generate(kem).unwrap();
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
            let answer = PublicKey::from_bytes(kem, &padded(kem.public_key_len()))
                .and_then(|public| public.encapsulate());
            assert_eq!(answer.err(), Some(Error::InvalidPoint(curve)));
            assert_eq!(
                key.decapsulate(&padded(kem.ciphertext_len())).err(),
                Some(Error::InvalidPoint(curve))
            );
        }
    }
}

#[test]
fn a_wrong_length_names_the_group_that_it_fits() {
    let group: Group = "x25519_frodo640aes".parse().unwrap();
    assert_eq!(
        group.kem().split(Item::Ciphertext, &[0; 9752]).unwrap_err().to_string(),
        "the ciphertext is 9752 bytes long, but x25519_frodo640aes needs 9784; \
         that length fits a ciphertext of x25519_efrodo640aes"
    );
    for kem in Kem::all() {
        for len in [0, 1, kem.public_key_len() - 1, kem.public_key_len() + 1] {
            assert!(
                PublicKey::from_bytes(kem, &vec![4; len])
                    .unwrap_err()
                    .to_string()
                    .contains(&format!("is {len} bytes"))
            );
        }
    }
}

#[test]
fn a_one_time_secret_opens_one_ciphertext_whoever_asks() {
    for kem in Kem::all().filter(|kem| kem.algorithm().is_one_time()) {
        let key = KeyHandle::generate(kem).unwrap();
        assert!(key.private_key().is_err());
        // Refused input must not spend it. These zeros are a bad point; the other has a bad length.
        assert!(
            key.decapsulate(&vec![0; if kem.curve().is_some() { kem.ciphertext_len() } else { 1 }])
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
                result == Ok(secret.clone())
                    || result == Err(Error::AlreadyUsed(kem.algorithm().name()))
            );
            assert_eq!(key.decapsulate(reply), result);
        }
    }
}

/// `.ci/run` runs this once for each back end.
#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn shares_from_oqs_provider() {
    struct Replay(Vec<u8>);
    impl ringless::rand_core::TryCryptoRng for Replay {}
    impl ringless::rand_core::TryRng for Replay {
        type Error = std::convert::Infallible;
        fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
            unreachable!()
        }
        fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
            unreachable!()
        }
        fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Self::Error> {
            out.copy_from_slice(&self.0);
            Ok(())
        }
    }

    let file =
        std::fs::read(std::env::var("RINGLESS_VECTORS").unwrap() + "/tls/hybrids.json").unwrap();
    let file: serde_json::Value = serde_json::from_slice(&file).unwrap();
    let cases = file["vectors"].as_array().unwrap();
    assert_eq!(cases.len(), 6);
    for case in cases {
        let field = |name: &str| hex::decode(case[name].as_str().unwrap()).unwrap();
        let group: Group = case["group"].as_str().unwrap().parse().unwrap();
        assert_eq!(group.code_point(), case["code_point"]);
        let key = PrivateKey::from_bytes(
            group.kem(),
            &[field("client_curve_private"), field("client_frodo_private")].concat(),
        )
        .unwrap();
        assert!(key.public_key().as_bytes() == field("client_share"), "{group}");
        let mut share = field("server_share");
        assert_eq!(key.decapsulate(&share).unwrap().as_bytes(), field("shared_secret"));

        let (point_len, mu) = (group.curve().unwrap().public_key_len(), field("frodo_mu"));
        let salt_len = if group.name().contains("efrodo") { 0 } else { 2 * mu.len() };
        let mut rng = Replay([&mu, &share[share.len() - salt_len..]].concat());
        let lattice =
            ringless::PublicKey::from_bytes(group.algorithm(), &field("client_share")[point_len..])
                .unwrap();
        assert!(lattice.encapsulate_with_rng(&mut rng).unwrap().1 == share[point_len..], "{group}");

        share[case["tamper_offset"].as_u64().unwrap() as usize] ^= 1;
        assert_eq!(key.decapsulate(&share).unwrap().as_bytes(), field("tampered_shared_secret"));
        let (secret, ours) = key.public_key().encapsulate().unwrap();
        assert_eq!(key.decapsulate(&ours).unwrap(), secret);
    }
}
