use std::{format, vec, vec::Vec};

use serde_json::Value;

use super::{digest, list, load, unhex, words};
use crate::primitives::pack::pack;
use crate::schemes::frodo::kem::{add_encoded, decode};
use crate::tests::backends;
use crate::tests::samplers::sample_all;
use crate::{Algorithm, Backend, Error, PrivateKey, PublicKey};

fn sha3(bytes: &[u8]) -> Value {
    digest::<sha3::Sha3_256>(bytes.iter().copied()).into()
}

fn for_each_set(test: impl Fn(Backend, Algorithm, &Value)) {
    for &algorithm in Algorithm::ALL.iter().filter(|algorithm| !algorithm.is_one_time()) {
        let file = load(&format!("frodokem/{algorithm}.json"));
        backends().for_each(|backend| test(backend, algorithm, &file));
    }
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn exchanges() {
    for_each_set(|backend, algorithm, file| {
        for case in list(&file["cases"]) {
            let key =
                PrivateKey::expand(backend, algorithm, &unhex(&case["keygen_randomness"]), false)
                    .unwrap();
            let (secret, ciphertext) =
                key.public_key().encapsulate_from(backend, &unhex(&case["encaps_randomness"]));
            let name = format!("{algorithm} {} on {backend:?}", case["name"]);
            assert_eq!(sha3(key.public_key().as_bytes()), case["pk_sha3_256"], "{name}");
            assert_eq!(sha3(key.to_bytes().as_bytes()), case["sk_sha3_256"], "{name}");
            assert_eq!(sha3(&ciphertext), case["ct_sha3_256"], "{name}");
            assert_eq!(secret.as_bytes(), unhex(&case["ss"]), "{name}");
            assert_eq!(key.decapsulate_on(backend, &ciphertext), secret, "{name}");
        }
        for case in list(&file["encaps"]) {
            let public = PublicKey::from_bytes(
                algorithm,
                &unhex(&case["pk_fill"]).repeat(algorithm.public_key_len()),
            );
            let (secret, ciphertext) =
                public.unwrap().encapsulate_from(backend, &unhex(&case["encaps_randomness"]));
            assert_eq!(sha3(&ciphertext), case["ct_sha3_256"]);
            assert_eq!(secret.as_bytes(), unhex(&case["ss"]));
        }
    });
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn altered_inputs() {
    fn altered(mut bytes: Vec<u8>, changes: &Value) -> Vec<u8> {
        for change in changes.as_array().into_iter().flatten() {
            let target = &mut bytes[change[0].as_u64().unwrap() as usize..];
            target.iter_mut().zip(unhex(&change[1])).for_each(|(byte, mask)| *byte ^= mask);
        }
        bytes
    }
    for_each_set(|backend, algorithm, file| {
        for case in list(&file["decaps"]) {
            let base = &file["cases"][case["case"].as_u64().unwrap() as usize];
            let filled =
                case.get("ct_fill").map(|fill| unhex(fill).repeat(algorithm.ciphertext_len()));
            let ciphertext = altered(filled.unwrap_or_else(|| unhex(&base["ct"])), &case["ct_xor"]);
            assert_eq!(sha3(&ciphertext), case["ct_sha3_256"]);
            let key = PrivateKey::import(
                backend,
                algorithm,
                &altered(unhex(&base["sk"]), &case["sk_xor"]),
            );
            let secret =
                key.map(|key| key.decapsulate_on(backend, &ciphertext).as_bytes().to_vec());
            let expected = match case["malformed_sk"] == true {
                true => Err(Error::DamagedPrivateKey(algorithm.name())),
                false => Ok(unhex(&case["ss"])),
            };
            assert_eq!(secret, expected, "{algorithm} {} on {backend:?}", case["name"]);
        }
    });
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn primitives() {
    for_each_set(|backend, algorithm, file| {
        let (case, set) = (&file["primitives"], algorithm.kem().unwrap().lattice);
        let samples = sample_all(backend, &set.noise);
        let chosen: Vec<u16> =
            words(&case["sample_in"]).iter().map(|&r| samples[usize::from(r)] as u16).collect();
        assert_eq!(chosen, words(&case["sample_out"]));
        assert_eq!(
            sha3(&samples.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>()),
            case["sample_all_sha3_256"]
        );

        let mut packed = vec![0; set.log_q as usize];
        pack(backend, &words(&case["pack_in"]), set.log_q, &mut packed);
        assert_eq!(packed, unhex(&case["pack_out"]));

        let mut encoded = [0; 64];
        add_encoded(&set, &unhex(&case["encode_in"]), &mut encoded);
        assert_eq!(encoded[..], words(&case["encode_out"]));
        assert_eq!(decode(&set, &words(&case["decode_in"])).as_bytes(), unhex(&case["decode_out"]));
        let all: Vec<u16> = (0..=u16::MAX >> (16 - set.log_q)).collect();
        let decoded: Vec<u8> =
            all.chunks(64).flat_map(|entries| decode(&set, entries).as_bytes().to_vec()).collect();
        assert_eq!(sha3(&decoded), case["decode_all_sha3_256"]);
    });
}
