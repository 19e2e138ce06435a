//! A damaged key file or certificate is refused, or else holds a whole key.

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use ringless::keyfile::{self, Contents, KeyFileError};
use ringless::{Algorithm, Error, Item, PrivateKey, PublicKey};

use crate::edit::{Edits, Pick};

#[derive(Arbitrary, Debug)]
pub struct Input {
    key: Pick,
    form: Pick,
    name_the_algorithm: bool,
    edits: Edits,
}

struct File {
    bytes: Vec<u8>,
    /// Whether it holds a private key, and a public one.
    holds: [bool; 2],
}

const PASSPHRASE: &[u8] = b"open sesame";

/// A key of each FrodoKEM set and listed hybrid, and its files.
static KEYS: LazyLock<Vec<(PrivateKey, Vec<File>)>> = LazyLock::new(|| {
    let with_files = |algorithm: Algorithm| {
        let key = PrivateKey::from_seed(algorithm, &vec![1; algorithm.seed_len()?]).unwrap();
        let files = files_of(&key);
        Some((key, files))
    };
    Algorithm::listed().filter_map(with_files).collect()
});

fn files_of(key: &PrivateKey) -> Vec<File> {
    let [der, pem] = [key.to_der(), key.to_pem()].map(|file| file.as_bytes().to_vec());
    let public_der = key.public_key().to_der().unwrap();
    let public_pem = key.public_key().to_pem().unwrap().into_bytes();
    let foreign = b"-----BEGIN PUBLIC KEY-----\n\
        MCowBQYDK2VwAyEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n\
        -----END PUBLIC KEY-----\n";
    let bundle = [&foreign[..], &public_pem, &pem].concat();
    let [with_pbkdf2, with_scrypt] = encrypted(&der);
    let private = |bytes| File { bytes, holds: [true, false] };
    let public = |bytes| File { bytes, holds: [false, true] };
    vec![
        private(der),
        private(pem),
        private(with_pbkdf2),
        private(with_scrypt),
        public(certificate(&public_der)),
        public(public_der),
        public(public_pem),
        File { bytes: bundle, holds: [true, true] },
        // For an input that is all the fuzzer's own.
        File { bytes: vec![], holds: [false, false] },
    ]
}

/// A DER element whose length takes two bytes.
fn long(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&[tag, 0x82], &u16::try_from(body.len()).unwrap().to_be_bytes()[..], &body].concat()
}

/// Version 3, serial number 7, and an empty SEQUENCE for each field that is passed over.
fn certificate(public_key: &[u8]) -> Vec<u8> {
    let signed = long(0x30, &[&[0xa0, 3, 2, 1, 2, 2, 1, 7], &[0x30, 0].repeat(4), public_key]);
    long(0x30, &[&signed, &[0x30, 0], &[3, 1, 0]])
}

/// Under the cheapest PBKDF2 and scrypt. Edits seldom make them dear, since a larger number would
/// need every length around it changed too.
fn encrypted(der: &[u8]) -> [Vec<u8>; 2] {
    use pkcs5::der::Encode;
    use pkcs5::pbes2::Parameters;
    let (salt, iv, scrypt) = ([2; 16], [3; 16], pkcs5::scrypt::Params::new(1, 1, 1).unwrap());
    let schemes = [
        Parameters::generate_pbkdf2_sha256_aes256cbc(1, &salt, iv),
        Parameters::generate_scrypt_aes256cbc(scrypt, &salt, iv),
    ];
    schemes.map(|parameters| {
        let scheme = pkcs5::EncryptionScheme::from(parameters.unwrap());
        let ciphertext = scheme.encrypt(PASSPHRASE, der).unwrap();
        long(0x30, &[&scheme.to_der().unwrap(), &long(4, &[&ciphertext])])
    })
}

impl Input {
    pub fn run(&self) {
        let (original, files) = &KEYS[self.key.index(KEYS.len())];
        let File { bytes, holds } = &files[self.form.index(files.len())];
        let file = self.edits.on(bytes);
        let algorithm = self.name_the_algorithm.then_some(original.algorithm());
        _ = described(keyfile::identify(&file));
        let public = described(PublicKey::decode(&file, algorithm));
        let private = described(PrivateKey::decode(&file, algorithm, Some(PASSPHRASE)));
        let either = described(Contents::decode(&file, algorithm, None));
        if *file == **bytes {
            assert_eq!([private.is_ok(), public.is_ok()], *holds);
            let is_locked = either.as_ref().err() == Some(&KeyFileError::Encrypted.into());
            assert_eq!(either.is_ok() || is_locked, holds.contains(&true));
        }

        if let Ok(key) = public {
            assert_eq!(PublicKey::from_key_file(&key.to_der().unwrap()), Ok(key));
        }
        if let Ok(key) = private {
            assert!(checked_part(&key) == checked_part(original));
        }
    }
}

/// Writing the error is part of the test, and it must stay short and printable.
fn described<T>(result: Result<T, Error>) -> Result<T, Error> {
    result.inspect_err(|error| {
        let message = error.to_string();
        assert!(message.len() < 1000 && !message.contains(char::is_control), "{message:?}");
    })
}

/// Only a hybrid's scalar and the rejection secret, which come first, can change unseen.
fn checked_part(key: &PrivateKey) -> Vec<u8> {
    let (algorithm, raw) = (key.algorithm(), key.to_bytes());
    let (_, lattice) = algorithm.split(Item::PrivateKey, raw.as_bytes()).unwrap();
    lattice[algorithm.lattice().shared_secret_len()..].into()
}
