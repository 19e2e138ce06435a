//! Files that the first release with each format wrote. Every later release must open them, so
//! never change the files in `stored/`: add new ones.

use ringless::PrivateKey;

use crate::support::{data, opened};

const FILE: &[u8] = include_bytes!("stored/letter.cms");
const STREAM: &[u8] = include_bytes!("stored/backup.stream");
const KEYS: [&[u8]; 2] = [include_bytes!("stored/hybrid.der"), include_bytes!("stored/plain.der")];

#[test]
fn each_stored_file_opens_with_each_stored_key() {
    for key in KEYS {
        let key = PrivateKey::from_key_file(key).unwrap();
        assert_eq!(opened(&key, FILE).unwrap(), b"Every later release must open this file.\n");
        assert!(opened(&key, STREAM).unwrap() == data(33_000));
    }
}
