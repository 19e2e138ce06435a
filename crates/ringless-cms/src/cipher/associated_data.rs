//! Associated data that arrives after the ciphertext.
//!
//! GCM hashes its associated data first, but CMS stores it (as `authAttrs`) last. Reading the
//! content twice is not needed, because GHASH is a polynomial in the hash key H (NIST SP 800-38D,
//! sections 6.4 and 7.1). With associated data A, and a ciphertext of c blocks:
//!
//! ```text
//! tag with A  =  tag without A  +  (GHASH(A) · H^c  +  the bits of A as a length block) · H
//! ```

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use zeroize::Zeroizing;

use super::choice::{BLOCK_LEN, Mode};
use super::evp::{Context, Direction};

/// An element of GF(2¹²⁸). All of them here derive from H, which is secret.
type Element = Zeroizing<[u8; BLOCK_LEN]>;

/// Turns the tag of a ciphertext with `data` into its tag with none.
pub(super) fn remove_from_tag(tag: &mut [u8], key: &[u8], data: &[u8], ciphertext_len: u64) {
    let h = hash_key(key);
    let mut sum = ghash(&h, data);

    // Times H^c, by squaring. The exponent is public.
    let (mut power, mut blocks) = (h.clone(), ciphertext_len.div_ceil(BLOCK_LEN as u64));
    while blocks > 0 {
        if blocks & 1 == 1 {
            sum = multiply(&sum, &power);
        }
        power = multiply(&power, &power);
        blocks >>= 1;
    }

    add(&mut sum[..], &(8 * data.len() as u64).to_be_bytes());
    add(tag, &multiply(&sum, &h)[..]);
}

/// H is the encryption of a zero block, which is also the first block of CBC from a zero IV.
fn hash_key(key: &[u8]) -> Element {
    let zero = [0; BLOCK_LEN];
    let mut output = Zeroizing::new([0; 2 * BLOCK_LEN]);
    Context::new(&Mode::Cbc { iv: zero }, key, Direction::Encrypt).update(&zero, &mut output[..]);
    Zeroizing::new(std::array::from_fn(|index| output[index]))
}

fn ghash(h: &Element, data: &[u8]) -> Element {
    let mut hash = GHash::new((&**h).into());
    hash.update_padded(data);
    Zeroizing::new(hash.finalize().into())
}

/// The GHASH of one block is its product with the key.
fn multiply(a: &Element, b: &Element) -> Element {
    ghash(b, &a[..])
}

fn add(sum: &mut [u8], term: &[u8]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum ^= term);
}
