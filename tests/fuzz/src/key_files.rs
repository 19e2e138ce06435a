//! A damaged key file is refused, or else holds a whole key.

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use ringless::{Algorithm, PrivateKey, PublicKey, keyfile};

use crate::edit::{Edits, Pick};

#[derive(Arbitrary, Debug)]
pub struct Input {
    key: Pick,
    form: Pick,
    edits: Edits,
}

/// A key of each set, and its files. The last is for an input that is all the fuzzer's own.
static KEYS: LazyLock<Vec<(PrivateKey, [Vec<u8>; 6])>> = LazyLock::new(|| {
    let with_files = |algorithm: &Algorithm| {
        let key = PrivateKey::from_seed(*algorithm, &vec![1; algorithm.seed_len()?]).unwrap();
        let [der, pem] = [key.to_der(), key.to_pem()].map(|file| file.as_bytes().to_vec());
        let public = key.public_key();
        let (public_der, public_pem) =
            (public.to_der().unwrap(), public.to_pem().unwrap().into_bytes());
        let both = [&public_pem[..], &pem].concat();
        Some((key, [der, pem, public_der, public_pem, both, vec![]]))
    };
    Algorithm::ALL.iter().filter_map(with_files).collect()
});

/// Whether each of those files holds a private key, and a public one.
const HOLDS: [[bool; 2]; 6] =
    [[true, false], [true, false], [false, true], [false, true], [true, true], [false, false]];

impl Input {
    pub fn run(&self) {
        let (original, files) = &KEYS[self.key.index(KEYS.len())];
        let form = self.form.index(files.len());
        let file = self.edits.on(&files[form]);
        _ = keyfile::identify(&file).map_err(|error| error.to_string());
        let public = PublicKey::from_key_file(&file).map_err(|error| error.to_string());
        let private = PrivateKey::from_key_file(&file).map_err(|error| error.to_string());
        if *file == files[form] {
            assert_eq!([private.is_ok(), public.is_ok()], HOLDS[form]);
        }

        if let Ok(key) = public {
            assert_eq!(PublicKey::from_key_file(&key.to_der().unwrap()), Ok(key));
        }
        if let Ok(key) = private {
            // Only the rejection secret, which comes first, can change unseen.
            let [bytes, original] = [&key, original].map(PrivateKey::to_bytes);
            let start = key.algorithm().shared_secret_len();
            assert!(bytes.as_bytes()[start..] == original.as_bytes()[start..]);
        }
    }
}
