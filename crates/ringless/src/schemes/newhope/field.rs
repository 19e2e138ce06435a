//! Arithmetic modulo NewHope's prime.

use crate::primitives::ntt::Ring;
use crate::secret::Masks;

pub(crate) const Q: i16 = 12289;
pub(crate) static RING: Ring<i16> = Ring::<i16>::new(Q as i64, 7);

/// x mod q, in 0..q.
#[inline(always)]
pub(crate) fn canonical(x: i16) -> i16 {
    let x = RING.prime.reduce(x);
    x.wrapping_add(Masks::new().negative(x) & Q)
}

/// ⌊x/q⌋ for x below 5q, with no division.
#[inline(always)]
pub(crate) fn quotient(x: u16) -> u16 {
    // 43687/2²⁹ is just under 1/q, and adding one makes up for that at the multiples of q.
    (((u32::from(x.wrapping_add(1)) * 43687) >> 16) as u16) >> 13
}
