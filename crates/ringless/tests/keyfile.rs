//! Key files: ours, other libraries', and what people give in their place.

use ringless::keyfile::{self, KeyFileError, Kind};
use ringless::{Algorithm, Error, PrivateKey, PublicKey};
use sha3::{Digest, Sha3_256};

fn key(algorithm: Algorithm) -> PrivateKey {
    PrivateKey::from_seed(algorithm, &vec![7; algorithm.seed_len().unwrap()]).unwrap()
}

fn text(key: &PrivateKey) -> String {
    String::from_utf8(key.to_pem().as_bytes().into()).unwrap()
}

/// A DER element with a two-byte length.
fn element(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&[tag, 0x82], &(body.len() as u16).to_be_bytes()[..], &body].concat()
}

#[test]
fn every_set_is_written_under_its_identifier_and_read_back() {
    let iso = |arc: u8| format!("300a060828818c71020207{arc:02x}");
    let botan = |arc: u8| format!("300d060b2b0601040181c52a01{arc:02x}01");
    let identifiers = [
        botan(15),
        botan(14),
        iso(5),
        iso(1),
        iso(6),
        iso(2),
        botan(17),
        botan(16),
        iso(7),
        iso(3),
        iso(8),
        iso(4),
    ];
    for (&algorithm, identifier) in Algorithm::ALL.iter().zip(identifiers) {
        let (key, identifier) = (key(algorithm), hex::decode(identifier).unwrap());
        let (public, mut private) = (key.public_key(), element(4, &[key.to_bytes().as_bytes()]));
        if !algorithm.name().contains("640") {
            private = element(4, &[&private]);
        }
        assert!(key.to_der().as_bytes() == element(0x30, &[&[2, 1, 0], &identifier, &private]));
        assert!(
            public.to_der().unwrap()
                == element(0x30, &[&identifier, &element(3, &[&[0], public.as_bytes()])])
        );

        assert_eq!(keyfile::identify(key.to_der().as_bytes()), Ok((Kind::Private, algorithm)));
        for file in [key.to_der(), key.to_pem()] {
            let read = PrivateKey::from_key_file(file.as_bytes()).unwrap();
            assert_eq!((read.algorithm(), read.to_bytes()), (algorithm, key.to_bytes()));
        }
        for file in [public.to_der().unwrap(), public.to_pem().unwrap().into()] {
            assert_eq!(PublicKey::from_key_file(&file).as_ref(), Ok(public));
        }
    }
}

#[test]
fn botans_convention_and_the_optional_fields_are_read() {
    let (key, other) = (key(Algorithm::FRODOKEM_976_AES), key(Algorithm::FRODOKEM_976_SHAKE));
    let (identifier, raw) = (
        hex::decode("300d060b2b0601040181c52a010f02").unwrap(),
        element(4, &[key.to_bytes().as_bytes()]),
    );
    let read = |version, tail: &[u8]| {
        PrivateKey::from_key_file(&element(0x30, &[&[2, 1, version], &identifier, &raw, tail]))
            .map(|key| key.to_bytes())
    };
    let attached = |key: &PrivateKey| {
        [&[0xa0, 0], &element(0x81, &[&[0], key.public_key().as_bytes()])[..]].concat()
    };
    assert_eq!(read(0, &[]), Ok(key.to_bytes()));
    assert_eq!(read(1, &attached(&key)), Ok(key.to_bytes()));
    assert_eq!(read(1, &attached(&other)), Err(KeyFileError::OtherPublicKey.into()));
}

#[test]
fn a_file_opens_however_it_was_saved() {
    let key = key(Algorithm::FRODOKEM_640_AES);
    let pem = text(&key);
    let lines: Vec<&str> = pem.lines().collect();
    let rewrapped = |width| {
        let body = lines[1..lines.len() - 1].concat();
        let body: Vec<&[u8]> = body.as_bytes().chunks(width).collect();
        format!(
            "{}\n{}\n{}\n",
            lines[0],
            String::from_utf8(body.join(&b'\n')).unwrap(),
            lines[lines.len() - 1]
        )
    };
    let saved = [
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\r"),
        pem.replace('\n', " \n\n\t"),
        format!("\u{feff}{pem}"),
        format!("0\u{e9} Bag Attributes ----- key\n{pem}and a note below\n"),
        format!("{}{pem}", key.public_key().to_pem().unwrap()),
        pem.trim_end().into(),
        rewrapped(76),
        rewrapped(1 << 20),
    ];
    let utf16 = format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            PrivateKey::from_key_file(&file).map(|read| read.to_bytes()),
            Ok(key.to_bytes())
        );
    }
}

#[test]
fn anything_else_is_refused_for_what_it_is() {
    let key = key(Algorithm::FRODOKEM_640_AES);
    let (pem, der) = (text(&key), key.to_der().as_bytes().to_vec());
    let labelled = |label| pem.replace("PRIVATE KEY", label).into_bytes();
    let ed25519 =
        hex::decode(format!("302e020100300506032b657004220420{}", "00".repeat(32))).unwrap();
    for (file, cause) in [
        (key.public_key().to_pem().unwrap().into(), "this is a public key"),
        (key.public_key().to_der().unwrap(), "this is a public key"),
        (hex::decode("3009300406022a030401ff").unwrap(), "encrypted"),
        (labelled("RSA PRIVATE KEY"), "another algorithm (RSA)"),
        (ed25519, "another algorithm (Ed25519)"),
        (labelled("CERTIFICATE"), "a certificate"),
        (key.to_bytes().as_bytes().into(), "not a PEM or DER"),
        (Vec::new(), "not a PEM or DER"),
        (pem.as_bytes()[..1000].into(), "END line"),
        (pem.replacen("-\nM", "-\n*", 1).into(), "base 64"),
        (der[..1000].into(), "damaged"),
        ([&der[..], &[0]].concat(), "damaged"),
        ([&der[..der.len() - 1], &[!der[der.len() - 1]]].concat(), "damaged"),
        (vec![b' '; keyfile::MAX_LEN + 1], "over 1 MiB"),
    ] {
        let error = PrivateKey::from_key_file(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error:?} should say {cause:?}");
    }
    assert_eq!(
        PublicKey::from_key_file(pem.as_bytes()),
        Err(KeyFileError::OtherKind(Kind::Private).into())
    );
    assert_eq!(
        PublicKey::from_bytes(Algorithm::BCNS, &[0; 4096]).unwrap().to_pem(),
        Err(Error::OneTimeOnly("BCNS"))
    );
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn files_from_bouncy_castle_and_botan_give_their_secrets() {
    let folder = std::env::var("RINGLESS_VECTORS").unwrap();
    let read = |name: &str| std::fs::read(format!("{folder}/frodokem/keyfiles/{name}")).unwrap();
    let index: Vec<serde_json::Value> = serde_json::from_slice(&read("index.json")).unwrap();
    assert_eq!(index.len(), 3);
    for case in index {
        let field = |name: &str| case[name].as_str().unwrap();
        let (private, public) = (read(field("private_key_file")), read(field("public_key_file")));
        let key = PrivateKey::from_key_file(&private).unwrap();
        assert_eq!(key.algorithm().name(), field("parameter_set"));
        assert_eq!(hex::encode(Sha3_256::digest(key.to_bytes())), field("sk_sha3_256"));
        assert_eq!(&PublicKey::from_key_file(&public).unwrap(), key.public_key());
        assert_eq!(
            hex::encode(key.decapsulate(&hex::decode(field("ct")).unwrap()).unwrap()),
            field("ss")
        );
        assert!(
            key.to_pem().as_bytes() == private
                && key.public_key().to_pem().unwrap().as_bytes() == public
        );
    }
}
