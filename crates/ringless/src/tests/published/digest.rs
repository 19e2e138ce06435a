//! The form in which answers are pinned.

use std::{string::String, vec::Vec};

use sha2::{Digest, Sha256};

/// SHA-256, in hex.
pub(super) fn sha256(bytes: impl IntoIterator<Item = u8>) -> String {
    hex::encode(Sha256::digest(bytes.into_iter().collect::<Vec<_>>()))
}
