//! Outputs of the BCNS authors' library: github.com/dstebila/rlwekex, at commit 189bdba.

use super::digest::sha256;
use crate::schemes::bcns::table::THRESHOLDS;
use crate::schemes::bcns::{double, reconcile, round_and_cross};

/// SHA-256 of the sampler's 51 thresholds, each as 24 big-endian bytes.
const TABLE: &str = "1ae9b533097091fd6dbd4d78f841735bc5cbc157f2e129f4af435b3af4763367";
/// SHA-256 of the bytes rec(2w, 0) and rec(2w, 1), for each w of [`boundaries`].
const REC: &str = "1d4d017be34514aa81c7ccd7001824c9c015bed6e2dfa1315c5ab5ce53e3592a";
/// SHA-256 of the bytes ⌊v̄⌉ and ⟨v̄⟩, for each v of [`boundaries`] and ε = −1, 0, 1. This one is
/// computed from the paper's definitions, from which the library departs in six of the 141 cases.
const ROUNDING: &str = "75c0ea52e2c80fb052cc7c81fa04e728a5dd9d278836988d34e3d6b849209712";

/// The values below q that are within three of a multiple of 2²⁹, where every result changes.
fn boundaries() -> impl Iterator<Item = u32> {
    let near = (0..=8i64).flat_map(|eighth| (-3..3).map(move |offset| (eighth << 29) + offset));
    near.filter_map(|x| u32::try_from(x).ok()).filter(|&x| x < u32::MAX)
}

#[test]
fn the_sampler_has_the_authors_table() {
    let limbs = THRESHOLDS.iter().flat_map(|threshold| threshold.iter().rev());
    assert_eq!(sha256(limbs.flat_map(|limb| limb.to_be_bytes())), TABLE);
}

#[test]
fn rounding_and_reconciliation_change_at_the_published_places() {
    assert_eq!(sha256(boundaries().flat_map(|w| [reconcile(w, 0), reconcile(w, 1)])), REC);
    let doubled = boundaries().flat_map(|v| [-1, 0, 1].map(|epsilon| double(v, epsilon)));
    assert_eq!(sha256(doubled.flat_map(|v| <[u8; 2]>::from(round_and_cross(v)))), ROUNDING);
}
