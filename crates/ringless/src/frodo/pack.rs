//! Entries of 1 to 16 bits as one stream, most significant bit first. Eight make `bits` bytes.

use crate::arch::{Backend, dispatch};

/// Writes the low `bits` bits of each entry. Both lengths are whole groups of eight.
pub(crate) fn pack(backend: Backend, entries: &[u16], bits: u32, out: &mut [u8]) {
    assert_eq!(entries.len() * bits as usize, 8 * out.len());
    dispatch!(backend, |_| match bits {
        16 => {
            for (bytes, entry) in out.as_chunks_mut().0.iter_mut().zip(entries) {
                *bytes = entry.to_be_bytes();
            }
        }
        15 => pack_groups(entries, 15, out), // Constant shifts for the common width.
        _ => pack_groups(entries, bits, out),
    });
}

pub(crate) fn unpack(backend: Backend, bytes: &[u8], bits: u32, out: &mut [u16]) {
    assert_eq!(out.len() * bits as usize, 8 * bytes.len());
    dispatch!(backend, |_| match bits {
        16 => {
            for (entry, bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
                *entry = u16::from_be_bytes(*bytes);
            }
        }
        15 => unpack_groups(bytes, 15, out),
        _ => unpack_groups(bytes, bits, out),
    });
}

#[inline(always)]
fn pack_groups(entries: &[u16], bits: u32, mut out: &mut [u8]) {
    let mask = (1 << bits) - 1;
    let join = |four: &[u16]| four.iter().fold(0, |all, &x| all << bits | u64::from(x) & mask);
    for group in entries.as_chunks::<8>().0 {
        let value = u128::from(join(&group[..4])) << (4 * bits) | u128::from(join(&group[4..]));
        let bytes = (value << (128 - 8 * bits)).to_be_bytes();
        match out.first_chunk_mut() {
            Some(room) => *room = bytes, // The next group overwrites the excess.
            None => out[..bits as usize].copy_from_slice(&bytes[..bits as usize]),
        }
        out = &mut out[bits as usize..];
    }
}

#[inline(always)]
fn unpack_groups(mut bytes: &[u8], bits: u32, out: &mut [u16]) {
    let mask = (1 << bits) - 1;
    for group in out.as_chunks_mut::<8>().0 {
        let value = match bytes.first_chunk() {
            Some(window) => u128::from_be_bytes(*window),
            None => {
                let mut window = [0; 16];
                window[..bytes.len()].copy_from_slice(bytes);
                u128::from_be_bytes(window)
            }
        };
        let halves = [(value >> 64) as u64, (value << (4 * bits) >> 64) as u64];
        for (i, entry) in group.iter_mut().enumerate() {
            *entry = (halves[i / 4] >> (64 - bits * (i as u32 % 4 + 1)) & mask) as u16;
        }
        bytes = &bytes[bits as usize..];
    }
}
