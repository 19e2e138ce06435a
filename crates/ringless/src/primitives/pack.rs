//! Entries of 1 to 16 bits as one stream, most significant bit first. Eight make `bits` bytes.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::arch::{Backend, Simd, dispatch, splat_block};

/// Writes the low `bits` bits of each entry. Both lengths are whole groups of eight.
pub(crate) fn pack(backend: Backend, entries: &[u16], bits: u32, out: &mut [u8]) {
    assert_eq!(entries.len() * bits as usize, 8 * out.len());
    dispatch!(backend, |cpu| match bits {
        16 => {
            for (bytes, entry) in out.as_chunks_mut().0.iter_mut().zip(entries) {
                *bytes = entry.to_be_bytes();
            }
        }
        15 => pack_15(cpu, entries, out),
        _ => pack_groups(entries, bits, out),
    });
}

pub(crate) fn unpack(backend: Backend, bytes: &[u8], bits: u32, out: &mut [u16]) {
    assert_eq!(out.len() * bits as usize, 8 * bytes.len());
    dispatch!(backend, |cpu| match bits {
        16 => {
            for (entry, bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
                *entry = u16::from_be_bytes(*bytes);
            }
        }
        15 => unpack_15(cpu, bytes, out),
        _ => unpack_groups(bytes, bits, out),
    });
}

/// Packs each eight 15-bit entries into 15 bytes. Output word i of a group is
/// `entry[i] << (i + 1) | entry[i + 1] >> (14 - i)`, so one block of a vector does a whole group.
/// That reads one entry and writes one byte past the group, so the last group takes the general way.
#[inline(always)]
fn pack_15<S: Simd>(cpu: S, mut entries: &[u16], mut out: &mut [u8]) {
    let (scales, len) = (splat_block(&[2, 4, 8, 16, 32, 64, 128, 256]), S::WORDS / 8 * 15);
    while let (Some(window), Some(room)) = (entries.get(..=S::WORDS), out.get_mut(..=len)) {
        let these = pod_read_unaligned(cast_slice(&window[..S::WORDS]));
        let next = pod_read_unaligned(cast_slice(&window[1..]));
        let words = [cpu.big_endian(funnel(cpu, these, cpu.add(next, next), scales))];
        for (i, block) in cast_slice::<_, [u8; 16]>(&words).iter().enumerate() {
            room[15 * i..][..16].copy_from_slice(block);
        }
        (entries, out) = (&entries[S::WORDS..], &mut out[len..]);
    }
    pack_groups(entries, 15, out);
}

/// The inverse of [`pack_15`]: entry i of a group is the end of word i − 1 and the start of word i.
/// That reads two bytes before a group and one after, so the first and last take the general way.
#[inline(always)]
fn unpack_15<S: Simd>(cpu: S, bytes: &[u8], out: &mut [u16]) {
    let scales = splat_block(&[32768, 16384, 8192, 4096, 2048, 1024, 512, 256]);
    let (first, mut out) = out.split_at_mut(out.len().min(8));
    unpack_groups(bytes, 15, first);
    let (mut at, len) = (bytes.len().min(15), S::WORDS / 8 * 15);
    while let (Some(window), Some(room)) =
        (bytes.get(at.wrapping_sub(2)..=at + len), out.get_mut(..S::WORDS))
    {
        let (mut before, mut words) = ([scales], [scales]);
        for i in 0..S::WORDS / 8 {
            cast_slice_mut::<_, [u8; 16]>(&mut before)[i].copy_from_slice(&window[15 * i..][..16]);
            cast_slice_mut::<_, [u8; 16]>(&mut words)[i]
                .copy_from_slice(&window[15 * i + 2..][..16]);
        }
        let entries = funnel(cpu, cpu.big_endian(before[0]), cpu.big_endian(words[0]), scales);
        let without_top_bit =
            cpu.mul_high(cpu.add(entries, entries), cpu.splat_pair(&[1 << 15; 2]));
        room.copy_from_slice(cast_slice(&[without_top_bit]));
        (at, out) = (at + len, &mut out[S::WORDS..]);
    }
    unpack_groups(&bytes[at..], 15, out);
}

/// `high << s | low >> (16 - s)` in each word, where that word of `scales` is 2ˢ. AVX2 cannot shift
/// each word by its own amount, but it can multiply.
#[inline(always)]
fn funnel<S: Simd>(cpu: S, high: S::Words, low: S::Words, scales: S::Words) -> S::Words {
    cpu.add(cpu.mul(high, scales), cpu.mul_high(low, scales))
}

/// Any width, one group at a time, through a 128-bit number.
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
