//! Who can be a recipient, how a file lists them, and what a mixed list costs.

use ringless::{Algorithm, PrivateKey};
use ringless_cms::{Error, Identifier, Message, Recipient, Weakness, decrypt, weaknesses};

use crate::support::{KEY, algorithm, assert_error, encrypted, key, opened};
use crate::writer::{Form, field};

#[test]
fn every_salted_set_is_a_recipient_and_no_other() {
    let mut accepted = 0;
    for algorithm in Algorithm::nameable().filter(|algorithm| !algorithm.is_one_time()) {
        let key = PrivateKey::generate(algorithm).unwrap();
        if algorithm.name().starts_with("FrodoKEM") {
            assert_eq!(opened(&key, &encrypted(&[&key], b"text")[..]).unwrap(), b"text");
            accepted += 1;
        } else {
            assert_error!(Recipient::new(key.public_key().clone()), Error::UnfitRecipient(_));
        }
    }
    assert_eq!(accepted, 6 * 6);
}

#[test]
fn each_of_many_recipients_opens_the_file_and_is_listed() {
    let keys =
        [key("FrodoKEM-976-AES+P-384", 1), key("FrodoKEM-976-AES", 2), key("FrodoKEM-976-AES", 3)];
    let file = encrypted(&keys.each_ref(), b"text");
    let message = Message::read(&file[..]).unwrap();
    assert_eq!(message.recipients().len(), keys.len());
    for key in &keys {
        let mut plaintext = Vec::new();
        decrypt([&KEY, key], &file[..], &mut plaintext).unwrap();
        assert_eq!(plaintext, b"text");

        let name = Identifier::Key(key.public_key().key_identifier().into());
        let entry = message.recipients().iter().find(|entry| entry.identifier() == Some(&name));
        assert_eq!(entry.unwrap().algorithm(), Some(key.algorithm()));
    }
}

#[test]
fn other_kinds_of_recipient_are_listed() {
    let others = [0x30, 0xa3, 0xa4].map(|tag| field(tag, &[])).concat();
    let file = Form { others, ..Form::DER }.write(&KEY, b"text");
    let message = Message::read(&file[..]).unwrap();
    assert_eq!(
        Vec::from_iter(message.recipients().iter().map(|entry| entry.kind())),
        ["key transport, such as RSA", "a password", "a damaged entry", "FrodoKEM-640-AES"]
    );
}

#[test]
fn an_issuer_cannot_write_to_the_terminal() {
    let name =
        Identifier::Certificate { issuer: "CN=\x1b[2J\u{9b}".into(), serial_number: vec![1] };
    assert!(!name.to_string().contains(char::is_control));
}

#[test]
fn the_weakest_recipient_is_named() {
    let [plain, hybrid, shake, small] = [
        "FrodoKEM-976-AES",
        "FrodoKEM-976-AES+P-384",
        "FrodoKEM-976-SHAKE+X448",
        "FrodoKEM-640-AES+X25519",
    ]
    .map(algorithm);
    let of = |algorithms: &[Algorithm]| weaknesses(algorithms.iter().copied().map(Some));
    assert_eq!(of(&[plain, plain]), []);
    assert_eq!(of(&[hybrid, shake]), []);
    assert_eq!(of(&[hybrid, plain]), [Weakness::PlainBesideHybrid(plain)]);
    let smaller = Weakness::WeakBesideStrong { weakest: small, strongest: plain };
    assert_eq!(of(&[plain, small]), [Weakness::PlainBesideHybrid(plain), smaller]);
    assert_eq!(weaknesses([Some(hybrid), None]), [Weakness::OtherKind]);
}
