//! Bit strings, least significant bit first.

/// Packs bytes that are each 0 or 1, eight to a byte.
#[inline(always)]
pub(crate) fn gather<const LEN: usize>(bits: &[u8]) -> [u8; LEN] {
    let mut packed = [0; LEN];
    for (byte, eight) in packed.iter_mut().zip(bits.as_chunks().0) {
        // The product moves bit 8i to bit 56 + i, with no carries.
        *byte = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    }
    packed
}

/// The inverse of [`gather`].
#[inline(always)]
pub(crate) fn spread<const LEN: usize>(packed: &[u8]) -> [u8; LEN] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut bits = [0; LEN];
    for (eight, &byte) in bits.as_chunks_mut().0.iter_mut().zip(packed) {
        // Byte i keeps bit i, which adding 0x7f carries to the top of that byte.
        let kept = (u64::from(byte) * ONES) & 0x8040_2010_0804_0201;
        *eight = ((kept + 0x7f * ONES) >> 7 & ONES).to_le_bytes();
    }
    bits
}
