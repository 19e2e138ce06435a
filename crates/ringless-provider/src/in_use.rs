//! Lists encoders only for the key types that have had a key in this process.
//!
//! To write any key, OpenSSL compares each name of that key's type with every encoder that a provider
//! lists. Five for each of our types would make it five to ten times the work to write an EC key. A key
//! exists before its encoder is looked for, so nothing is lost by listing the encoder only then.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use once_cell::race::OnceBox;

use crate::abi::{self, Algorithm};
use crate::key_type::MAX_KEY_TYPES;
use crate::listing::Listing;

/// A bit for each position in `KeyType::all`. None is ever cleared.
static IN_USE: [AtomicU64; MAX_KEY_TYPES / 64] = [const { AtomicU64::new(0) }; _];

/// Must be called before OpenSSL is given a key of the type at `index`.
pub(crate) fn mark(index: usize) {
    let (word, bit) = (&IN_USE[index / 64], 1 << (index % 64));
    // Every handshake comes here, and a write would pass the cache line from core to core.
    if word.load(SeqCst) & bit == 0 {
        word.fetch_or(bit, SeqCst);
    }
}

/// The lists that OpenSSL has been given, which it points into for as long as the provider lives. The
/// set of types only grows, so its size identifies it. There is no lock for a fork to inherit.
pub(crate) struct EncoderLists([OnceBox<Vec<Algorithm>>; MAX_KEY_TYPES + 1]);

impl EncoderLists {
    pub(crate) fn new() -> Self {
        Self([const { OnceBox::new() }; _])
    }

    pub(crate) fn current(&self, listing: &Listing) -> &[Algorithm] {
        let read = || IN_USE.each_ref().map(|word| word.load(SeqCst));
        // Two equal readings are a set that existed at one moment.
        let mut words = read();
        while words != read() {
            words = read();
        }
        let size: u32 = words.iter().map(|word| word.count_ones()).sum();
        let is_in_use =
            |index: usize| words.get(index / 64).is_some_and(|w| w >> (index % 64) & 1 == 1);
        self.0[size as usize]
            .get_or_init(|| Box::new(listing.algorithms_of(abi::OP_ENCODER, is_in_use)))
    }
}
