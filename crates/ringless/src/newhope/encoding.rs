//! NewHope's messages. An entry received in q..2¹⁴ stands for its residue, as in the authors' code.

use alloc::{vec, vec::Vec};

use super::{NewHope, NewHopeRevision, Poly, Seed};
use crate::arch::dispatch;
use crate::ntt::N;

pub(crate) const REPLY_LEN: usize = 2 * N;
const PACKED_LEN: usize = 14 * N / 8;
const ENTRY_MASK: u16 = 0x3fff;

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
                for (i, four) in poly.as_chunks::<4>().0.iter().enumerate() {
                    let value = four.iter().rfold(0, |all, &x| all << 14 | x as u64);
                    // What follows overwrites the eighth byte.
                    message[7 * i..][..8].copy_from_slice(&value.to_le_bytes());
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
                for (i, four) in poly.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    let window = message[7 * i..].first_chunk().expect("more bytes follow");
                    let value = u64::from_le_bytes(*window);
                    *four =
                        core::array::from_fn(|j| ((value >> (14 * j)) as u16 & ENTRY_MASK) as i16);
                }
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
