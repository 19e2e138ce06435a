//! What is encrypted comes back, however it is cut into reads.

use std::io::{self, Read, Write};

use proptest::prelude::*;
use ringless_cms::{Error, decrypt, encrypt};

use crate::support::{
    KEY, PIECE, Trickle, assert_error, data, encrypted, opened, recipient, seeded, staged,
};

#[test]
fn lengths_around_a_block_a_piece_and_the_spools_limit() {
    for edge in [1, 16, 128, 256, 1 << 16, PIECE, 2 * PIECE, 1 << 20] {
        for len in edge - 1..=edge + 1 {
            let (plaintext, file) = (data(len), encrypted(&[&KEY], &data(len)));
            assert!(opened(&KEY, &file[..]).unwrap() == plaintext, "{len}");
            assert!(staged(&KEY, &file[..]).unwrap() == plaintext, "{len}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_length_in_any_reads(len in 0..3 * PIECE, writing in 1..70_000usize, reading in 1..70_000usize) {
        let (plaintext, mut file) = (data(len), Vec::new());
        encrypt(&[recipient(&KEY)], Trickle::new(&plaintext, writing), &mut file).unwrap();
        prop_assert!(opened(&KEY, Trickle::new(&file, reading)).unwrap() == plaintext);
    }
}

#[test]
fn a_byte_at_a_time() {
    let file = encrypted(&[&KEY], &data(100));
    assert_eq!(opened(&KEY, Trickle::new(&file, 1)).unwrap(), data(100));
}

#[test]
fn each_file_has_its_own_nonce_and_keystream() {
    let [first, second] = [(); 2].map(|()| encrypted(&[&KEY], &[0; 16]));
    // Counted from the end: the trailer has 28 bytes, and 7 stand between the nonce and the content.
    let (content, nonce) = (first.len() - 44..first.len() - 28, first.len() - 63..first.len() - 51);
    assert_eq!(first[nonce.start - 2..nonce.start], [0x04, 12]);
    assert_ne!(first[nonce.clone()], second[nonce]);
    assert_ne!(first[content.clone()], second[content]);
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("broken"))
    }
}

impl Write for Broken {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Err(io::Error::other("broken"))
    }
}

#[test]
fn the_callers_failures_are_told_apart() {
    let (recipients, file) = ([recipient(&KEY)], encrypted(&[&KEY], b"text"));
    assert_error!(encrypt(&recipients, &b"text"[..], Broken), Error::Write(_));
    assert_error!(decrypt([&*KEY], &file[..], Broken), Error::Write(_));
    assert_error!(decrypt([&*KEY], &file[..], &mut [0; 3][..]), Error::Write(_));
    for len in [0, 1, 100, file.len()] {
        assert_error!(opened(&KEY, file[..len].chain(Broken)), Error::Read(_));
    }
}

#[test]
fn an_input_that_fails_leaves_no_file_that_opens() {
    let mut file = Vec::new();
    let result = encrypt(&[recipient(&KEY)], data(PIECE + 5).as_slice().chain(Broken), &mut file);
    assert_error!(result, Error::Read(_));
    assert_error!(opened(&KEY, &file[..]), Error::Truncated);
}
