//! Truth tables for `vpternlogq`.

/// `a ^ b ^ c`
pub(super) const XOR3: i32 = 0x96;
/// `a ^ (!b & c)`
pub(super) const CHI: i32 = 0xd2;
