//! Input past a limit is refused at once. Each input here is endless, or ends just past the limit.

use std::io::{self, Read};

use ringless_cms::limits::{MAX_CONTENT_LEN, MAX_DEPTH, MAX_HEADER_LEN, MAX_RECIPIENTS};
use ringless_cms::{Error, encrypt};

use crate::support::{KEY, assert_error, encrypted, opened, recipient};
use crate::writer::{Form, field};

/// Up to where `originatorInfo` or the recipients would start.
fn start() -> Vec<u8> {
    encrypted(&[&KEY], b"")[..22].into()
}

fn head(tag: u8, len: u64) -> Vec<u8> {
    [&[tag, 0x88][..], &len.to_be_bytes()].concat()
}

#[test]
fn recipients() {
    let with = |count: usize| Form { others: field(0x30, &[]).repeat(count - 1), ..Form::DER };
    assert_eq!(opened(&KEY, &with(MAX_RECIPIENTS).write(&KEY, b"text")[..]).unwrap(), b"text");
    let too_many = with(MAX_RECIPIENTS + 1).write(&KEY, b"text");
    assert_error!(opened(&KEY, &too_many[..]), Error::TooManyRecipients);

    let to = |count| encrypt(&vec![recipient(&KEY); count], io::empty(), io::sink());
    assert_error!(to(0), Error::NoRecipients);
    assert_error!(to(MAX_RECIPIENTS + 1), Error::TooManyRecipients);
}

#[test]
fn the_largest_header_that_is_written_can_be_read() {
    let key = crate::support::key("FrodoKEM-1344-AES+P-521", 1);
    assert_eq!(opened(&key, &encrypted(&[&key; MAX_RECIPIENTS], b"text")[..]).unwrap(), b"text");
}

#[test]
fn nesting() {
    let nested = |depth| (0..depth).fold(vec![], |inner, _| field(0x30, &[&inner]));
    // `originatorInfo` is itself at level 4.
    let with = |depth| Form { extras: Some(nested(depth - 4)), ..Form::DER }.write(&KEY, b"text");
    assert_eq!(opened(&KEY, &with(MAX_DEPTH)[..]).unwrap(), b"text");
    assert_error!(opened(&KEY, &with(MAX_DEPTH + 1)[..]), Error::TooDeep);
}

#[test]
fn the_headers_length() {
    let stated = [start(), head(0xa0, MAX_HEADER_LEN)].concat();
    assert_error!(opened(&KEY, &stated[..]), Error::HeaderTooLong);

    // With 4 for a tag, a length and each byte, these are endless small strings.
    let unstated = [start(), vec![0xa0, 0x80]].concat();
    assert_error!(opened(&KEY, unstated.as_slice().chain(io::repeat(4))), Error::HeaderTooLong);

    assert_error!(opened(&KEY, io::repeat(b'\n')), Error::NotEncrypted);
    assert_error!(opened(&KEY, io::repeat(b'x')), Error::NotEncrypted);
}

#[test]
fn the_contents_length() {
    let file = encrypted(&[&KEY], b"text");
    let with_piece = |len| [&file[..file.len() - 28], &head(0x04, len)].concat();
    assert_error!(opened(&KEY, &with_piece(MAX_CONTENT_LEN - 4)[..]), Error::Truncated);
    assert_error!(opened(&KEY, &with_piece(MAX_CONTENT_LEN - 3)[..]), Error::TooLong);
    assert_error!(opened(&KEY, &with_piece(u64::MAX)[..]), Error::Damaged(_));
}
