//! NewHope's messages. An entry received in q..2¹⁴ stands for its residue, as in the authors' code.

use alloc::{vec, vec::Vec};

use bytemuck::cast;

use super::{NewHope, NewHopeRevision, Poly, Seed};
use crate::arch::dispatch;
use crate::primitives::ntt::N;

const PACKED_LEN: usize = 14 * N / 8;
const ENTRY_MASK: u16 = 0x3fff;
/// In 64 bits: the first entry of each half, and the first two entries once joined.
const LOW_ENTRIES: u64 = 0x3fff << 32 | 0x3fff;
const LOW_PAIR: u64 = (1 << 28) - 1;

impl NewHopeRevision {
    pub(crate) const fn first_message_len(self) -> usize {
        match self {
            Self::Final => PACKED_LEN + size_of::<Seed>(),
            Self::November2015 => 2 * N,
        }
    }
}

impl NewHope {
    pub(super) fn encode_reply(self, u_hat: &[i16], hints: &[u8; N]) -> Vec<u8> {
        self.encode(u_hat, &dispatch!(self.0, |_| from_pairs::<{ N / 4 }>(hints)))
    }

    pub(super) fn decode_reply(self, message: &[u8]) -> (Poly, [u8; N]) {
        let (u_hat, packed) = self.decode::<{ N / 4 }>(message);
        (u_hat, dispatch!(self.0, |_| to_pairs(&packed)))
    }

    /// A polynomial and up to 256 bytes: after its 14-bit entries, or in the top of 16-bit ones.
    pub(super) fn encode(self, poly: &[i16], extra: &[u8]) -> Vec<u8> {
        match self.1 {
            NewHopeRevision::Final => {
                let mut message = vec![0; PACKED_LEN + extra.len()];
                let fours = dispatch!(self.0, |_| squeeze(poly));
                for (i, four) in fours.iter().enumerate() {
                    // What follows overwrites the eighth byte.
                    message[7 * i..][..8].copy_from_slice(&four.to_le_bytes());
                }
                message[PACKED_LEN..].copy_from_slice(extra);
                message
            }
            NewHopeRevision::November2015 => {
                let mut message = vec![0; 2 * N];
                let tagged = poly.iter().zip(to_pairs(extra));
                for (word, (&x, tag)) in message.as_chunks_mut().0.iter_mut().zip(tagged) {
                    *word = (x as u16 | u16::from(tag) << 14).to_le_bytes();
                }
                message
            }
        }
    }

    pub(super) fn decode<const EXTRA: usize>(self, message: &[u8]) -> (Poly, [u8; EXTRA]) {
        let mut poly = Poly::new(N);
        let extra = match self.1 {
            NewHopeRevision::Final => {
                let packed = &message[..PACKED_LEN + 1];
                let mut fours = [0; N / 4];
                for (i, four) in fours.iter_mut().enumerate() {
                    *four = u64::from_le_bytes(
                        *packed[7 * i..].first_chunk().expect("it has one more byte"),
                    );
                }
                dispatch!(self.0, |_| widen(&fours, &mut poly));
                *message.last_chunk().expect("the length was checked")
            }
            NewHopeRevision::November2015 => {
                let mut tags = [0; N];
                for ((x, tag), word) in poly.iter_mut().zip(&mut tags).zip(message.as_chunks().0) {
                    let word = u16::from_le_bytes(*word);
                    (*x, *tag) = ((word & ENTRY_MASK) as i16, (word >> 14) as u8);
                }
                from_pairs(&tags)
            }
        };
        (poly, extra)
    }
}

/// Each four entries as 56 bits. This half of the packing vectorises.
#[inline(always)]
fn squeeze(poly: &[i16]) -> [u64; N / 4] {
    let mut fours = [0; N / 4];
    for (four, entries) in fours.iter_mut().zip(poly.as_chunks::<4>().0) {
        let x = u64::from_le(cast(entries.map(i16::to_le)));
        let pairs = x & LOW_ENTRIES | x >> 2 & LOW_ENTRIES << 14;
        *four = pairs & LOW_PAIR | pairs >> 4 & LOW_PAIR << 28;
    }
    fours
}

/// The inverse of [`squeeze`], which ignores the top byte.
#[inline(always)]
fn widen(fours: &[u64; N / 4], poly: &mut [i16]) {
    for (entries, four) in poly.as_chunks_mut::<4>().0.iter_mut().zip(fours) {
        let pairs = four & LOW_PAIR | four << 4 & LOW_PAIR << 32;
        let x = pairs & LOW_ENTRIES | pairs << 2 & LOW_ENTRIES << 16;
        *entries = cast::<_, [i16; 4]>(x.to_le()).map(i16::from_le);
    }
}

/// Cuts bytes into two-bit values, lowest first, and pads with zeros.
#[inline(always)]
fn to_pairs(bytes: &[u8]) -> [u8; N] {
    let mut pairs = [0; N];
    for (four, &byte) in pairs.as_chunks_mut().0.iter_mut().zip(bytes) {
        let x = u32::from(byte);
        *four = ((x | x << 6 | x << 12 | x << 18) & 0x0303_0303).to_le_bytes();
    }
    pairs
}

#[inline(always)]
fn from_pairs<const LEN: usize>(pairs: &[u8; N]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    for (byte, four) in bytes.iter_mut().zip(pairs.as_chunks().0) {
        let x = u32::from_le_bytes(*four);
        *byte = (x | x >> 6 | x >> 12 | x >> 18) as u8;
    }
    bytes
}
