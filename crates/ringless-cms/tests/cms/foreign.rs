//! The forms that other programs write.

use std::path::Path;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use ringless::PrivateKey;
use ringless_cms::{Error, Identifier, Message, Unauthenticated};
use serde_json::Value;

use crate::support::{KEY, PIECE, assert_error, data, opened, position, seeded, staged};
use crate::writer::{AUTH_ENVELOPED_DATA, ENVELOPED_DATA, Form, SIGNED_DATA, field};

prop_compose! {
    fn forms()(
        indefinite: bool,
        piece_len in option::of(prop_oneof![7..40usize, 1000..PIECE + 100]),
        tag_len in option::weighted(0.7, 12..=16usize),
        [aes, wrap, hash] in [0..3usize, 0..3, 0..3],
        ukm in option::of(vec(any::<u8>(), 0..200)),
        attribute in option::of(vec(any::<u8>(), 0..300)),
        extras in option::of(Just(field(0x30, &[&field(0x04, &[b"extra"])]))),
        others in prop_oneof![Just(vec![]), Just([field(0x30, &[]), field(0xa4, &[])].concat())],
    ) -> Form {
        let content_type = if tag_len.is_some() { AUTH_ENVELOPED_DATA } else { ENVELOPED_DATA };
        Form { content_type, indefinite, piece_len, tag_len, aes, wrap, hash, ukm, attribute, extras, others, ..Form::DER }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_form_opens(form in forms(), len in prop_oneof![4 => 0..100usize, 1 => PIECE - 40..2 * PIECE]) {
        let (plaintext, file) = (data(len), form.write(&KEY, &data(len)));
        prop_assert!(staged(&KEY, &file[..]).unwrap() == plaintext);
        prop_assert!(checked_first(&KEY, &file) == plaintext);
    }
}

fn checked_first(key: &PrivateKey, file: &[u8]) -> Vec<u8> {
    let mut output = Vec::new();
    let unlocked = Message::read(file).unwrap().unlock([key], Unauthenticated::Allow).unwrap();
    unlocked.write_to(&mut output).unwrap();
    output
}

#[test]
fn authenticated_attributes_cannot_be_changed_or_removed() {
    let form = Form { indefinite: true, attribute: Some(b"attribute".into()), ..Form::DER };
    let file = form.write(&KEY, b"text");
    let value = position(&file, b"attribute");

    let mut changed = file.clone();
    changed[value] ^= 1;
    assert_error!(opened(&KEY, &changed[..]), Error::Altered);

    let field = value - 13..value + 11;
    assert_eq!(file[field.start..][..2], [0xa1, 0x80]);
    let removed = [&file[..field.start], &file[field.end..]].concat();
    assert_error!(opened(&KEY, &removed[..]), Error::Altered);
}

#[test]
fn enveloped_data_is_refused_unless_allowed() {
    let file =
        Form { content_type: ENVELOPED_DATA, tag_len: None, ..Form::DER }.write(&KEY, b"text");
    assert_error!(opened(&KEY, &file[..]), Error::Unauthenticated);
    let message = Message::read(&file[..]).unwrap();
    assert_eq!((message.is_authenticated(), message.cipher().as_str()), (false, "AES-256-CBC"));
}

#[test]
fn a_file_cannot_claim_integrity_that_it_lacks() {
    let with_tag = |tag_len| Form { tag_len, ..Form::DER }.write(&KEY, b"text");
    assert_error!(opened(&KEY, &with_tag(None)[..]), Error::Unsupported(_));
    for len in [0, 4, 11] {
        assert_error!(opened(&KEY, &with_tag(Some(len))[..]), Error::Damaged(_));
    }

    // The header promises 16 bytes, and the first 12 are there.
    let mut file = Form { indefinite: true, ..Form::DER }.write(&KEY, b"text");
    let tag = file.len() - 22;
    file[tag - 1] = 12;
    file.drain(tag + 12..tag + 16);
    assert_error!(opened(&KEY, &file[..]), Error::Damaged(_));
}

#[test]
fn a_long_serial_number_is_only_a_name() {
    let issuer = b"\x30\x0f\x31\x0d\x30\x0b\x06\x03\x55\x04\x03\x0c\x04Test";
    let name = field(0x30, &[issuer, &field(0x02, &[&[0x7f; 32]])]);
    let file = Form { name: Some(name), ..Form::DER }.write(&KEY, b"text");
    assert_eq!(opened(&KEY, &file[..]).unwrap(), b"text");
    let name = Identifier::Certificate { issuer: "CN=Test".into(), serial_number: vec![0x7f; 32] };
    assert_eq!(Message::read(&file[..]).unwrap().recipients()[0].identifier(), Some(&name));
}

#[test]
fn compressed_content_and_signed_messages_are_named() {
    let holding = |inner_type| Form { inner_type, ..Form::DER }.write(&KEY, b"text");
    assert_error!(opened(&KEY, &holding("1.2.840.113549.1.9.16.1.9")[..]), Error::Compressed);
    assert_eq!(opened(&KEY, &holding(SIGNED_DATA)[..]).unwrap(), b"text");

    let signed = Form { content_type: SIGNED_DATA, ..Form::DER }.write(&KEY, b"text");
    assert_error!(opened(&KEY, &signed[..]), Error::Signed);
    assert!(!ringless_cms::is_encrypted(&signed));
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn the_published_messages_of_bouncy_castle_and_cryptonext() {
    let folder = Path::new(&std::env::var_os("RINGLESS_VECTORS").unwrap()).join("cms");
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&read("index.json")).unwrap();
    assert_eq!(cases.len(), 16);
    for case in cases {
        let text = |name: &str| case[name].as_str().unwrap();
        let key = PrivateKey::from_key_file(&read(text("key"))).unwrap();
        let (file, plaintext) =
            (read(text("message")), hex::decode(text("plaintext_hex")).unwrap());
        assert_eq!(checked_first(&key, &file), plaintext, "{case}");
        assert_eq!(opened(&key, &file[..]).is_ok(), case["authenticated"], "{case}");
        let message = Message::read(&file[..]).unwrap();
        assert_eq!(message.recipients()[0].kind(), text("algorithm"));
    }
}
