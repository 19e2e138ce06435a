//! The sampler's table. With ρ(x) = exp(−πx²/64), and S the sum of ρ over the integers,
//! T\[i\] = ⌊2¹⁹²·(1 + 2ρ(1) + … + 2ρ(i))/S⌋.
//!
//! `ringless-analysis` measures these numbers against that formula.

/// The 16-bit limbs in a threshold.
pub(crate) const LIMBS: usize = 12;

/// T\[0\] to T\[50\], each as twelve 16-bit limbs, least significant first.
pub const THRESHOLDS: [[u16; LIMBS]; 51] = [
    limbs(0x1fffffffffffffff, 0xffffffffffffffffffffffffffffffff),
    limbs(0x5cef2c248806c827, 0x161abd186da13542e0c81da0d6a8bd22),
    limbs(0x9186506bcc065f20, 0x4344c125b3533f228d026c4e14bc7408),
    limbs(0xbaab5f82bcdb43b3, 0x5d62ce65e621781310ac7cec7d7e2a3b),
    limbs(0xd7d9769fad23bcb1, 0x1411f551608e4d22709c92996e94d801),
    limbs(0xea9be2f4d6ddb5ed, 0x7e1526d618902f206287d827008404b7),
    limbs(0xf58a99474919b8c9, 0xe7d2a13787e9467434cbdc118c15f40e),
    limbs(0xfb5117812753b7b8, 0xe8a773d9a1ea0aabd521f7ebbbe8c3a2),
    limbs(0xfe151bd0928596d3, 0x148cb49ff716491bc3d9e58131089a6a),
    limbs(0xff487508ba9f7208, 0x07e44d009adb00492e060c4a842a27f6),
    limbs(0xffc16686270cfc82, 0x1a5409bf5d4b039efcedefcfaa887582),
    limbs(0xffec8ac3c159431b, 0xfdc99bfe0f9919584fe22e5df9faac20),
    limbs(0xfffa7df4b6e92c28, 0xa6fcd4c13f4afce0a36605f81b14fedf),
    limbs(0xfffe94bb4554b5ac, 0x4b869c6286ed0bb59d1fdcff97bbc957),
    limbs(0xffffaade1b1caa95, 0xec72329e974d63c76b3eeba74aad104b),
    limbs(0xffffeddc1c6436dc, 0x337f6316c1ff0a5948c8da4009c10760),
    limbs(0xfffffc7c9dc2569a, 0xd95e7b2cd6933c9784480a71312f35e7),
    limbs(0xffffff61bc337fed, 0x8e0b132ae72f729f23c01dac1513fa0f),
    limbs(0xffffffe6b3cf05f7, 0x05b9d725aaea5cad90c89d6570165907),
    limbs(0xfffffffc53ea610e, 0x99e8f72c370f27a6692e2a94c500ec7d),
    limbs(0xffffffff841943de, 0xc6e2f0d7cafa9ab828c2998ceae37cc8),
    limbs(0xfffffffff12d07ec, 0x4745913cb4f9e4ddc515cf4cb0130256),
    limbs(0xfffffffffe63e348, 0xee62d42142ac654439f0ecea047d6e3a),
    limbs(0xffffffffffd762c7, 0x064a0c6cc136e943df11bb25b50462d6),
    limbs(0xfffffffffffc5e37, 0xc672f3a74db0f175cdba0dd69fd2ea0f),
    limbs(0xffffffffffffb48f, 0x6abef8b144723d83fdb966a75f3604d9),
    limbs(0xfffffffffffffa72, 0x697598ceadd71a153c4fecbb600740d1),
    limbs(0xffffffffffffffa1, 0x12f5a30dd99d70511574cc916d60e673),
    limbs(0xfffffffffffffffa, 0x4016ed3e05883572dd3dcd1b9cb7321d),
    limbs(0xffffffffffffffff, 0xaf22d9afad5a73cfb4a4e8cf3df79a7a),
    limbs(0xffffffffffffffff, 0xfbf88681905332ba91056a8196f74466),
    limbs(0xffffffffffffffff, 0xffd16385af29a51f965b9ed9bd366c04),
    limbs(0xffffffffffffffff, 0xfffe16ff8ea2b60cf05f75d38f2d28a3),
    limbs(0xffffffffffffffff, 0xffffedd3c9ddc7e877e35c8980421ee8),
    limbs(0xffffffffffffffff, 0xffffff63392b6e8f92783617956f140a),
    limbs(0xffffffffffffffff, 0xfffffffb3592b3d1a536dc994639ad78),
    limbs(0xffffffffffffffff, 0xffffffffde04a5bb8f3a871874dd9fd5),
    limbs(0xffffffffffffffff, 0xffffffffff257152310de3650170b717),
    limbs(0xffffffffffffffff, 0xfffffffffffb057b1f21a853a422f8cc),
    limbs(0xffffffffffffffff, 0xffffffffffffe5ad3ca9d5c6db4ee2ba),
    limbs(0xffffffffffffffff, 0xffffffffffffff81cfd9ce958e59869c),
    limbs(0xffffffffffffffff, 0xfffffffffffffffddb8e1f91d955c452),
    limbs(0xffffffffffffffff, 0xfffffffffffffffff78ee3a8e99e08c3),
    limbs(0xffffffffffffffff, 0xffffffffffffffffffe1d7858babda25),
    limbs(0xffffffffffffffff, 0xffffffffffffffffffff9e52e32cab4a),
    limbs(0xffffffffffffffff, 0xfffffffffffffffffffffee13217574f),
    limbs(0xffffffffffffffff, 0xfffffffffffffffffffffffd04888041),
    limbs(0xffffffffffffffff, 0xfffffffffffffffffffffffff8cd8a56),
    limbs(0xffffffffffffffff, 0xfffffffffffffffffffffffffff04111),
    limbs(0xffffffffffffffff, 0xffffffffffffffffffffffffffffe0c5),
    limbs(0xffffffffffffffff, 0xffffffffffffffffffffffffffffffc7),
];

/// Cuts 2¹²⁸·high + low into limbs.
const fn limbs(high: u64, low: u128) -> [u16; LIMBS] {
    let (mut limbs, mut i) = ([0; LIMBS], 0);
    while i < LIMBS {
        limbs[i] = if i < 8 { (low >> (16 * i)) as u16 } else { (high >> (16 * (i - 8))) as u16 };
        i += 1;
    }
    limbs
}
