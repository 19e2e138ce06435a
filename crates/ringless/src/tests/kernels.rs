//! Each kernel against the model.

use std::{vec, vec::Vec};

use proptest::prelude::*;
use sha3::{Digest, Sha3_256};
use shake::{ExtendableOutput, Shake128, Shake256, Update, XofReader};

use super::model::{self, Rows};
use super::{backends, bytes, cases, wiped, words};
use crate::Expansion;
use crate::arch::{Portable, Simd, dispatch};
use crate::primitives::chain::Background;
use crate::primitives::ntt::N;
use crate::primitives::pack;
use crate::primitives::sponge::{Reservoir, SHA3_256, SHAKE128, SHAKE256};
use crate::schemes::bcns::{Bcns, Transformed};
use crate::schemes::frodo::{matrix::Matrix, product, source::Source};
use crate::schemes::newhope::{Q, RING, canonical, quotient};
use crate::secret::{Masks, equal};

fn random_rows(seed: u64, rows: usize, columns: usize) -> Rows {
    words(seed, rows * columns).chunks(columns).map(Vec::from).collect()
}

fn matrix(rows: &Rows) -> Matrix {
    let mut matrix = Matrix::zero(rows.len(), rows[0].len());
    rows.iter().enumerate().for_each(|(i, row)| matrix.row_mut(i).copy_from_slice(row));
    matrix
}

fn rows(matrix: &Matrix) -> Rows {
    (0..matrix.rows).map(|i| matrix.row(i).into()).collect()
}

pub(super) fn reference_shake(wide: bool, message: &[u8], len: usize) -> Vec<u8> {
    let mut out = vec![0; len];
    match wide {
        true => Shake128::default().chain(message).finalize_xof().read(&mut out),
        false => Shake256::default().chain(message).finalize_xof().read(&mut out),
    }
    out
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn products_with_a(seed: [u8; 16], shake: bool, n in 1..100usize, height in 1..20usize) {
        let (n, expansion) = (8 * n, if shake { Expansion::Shake } else { Expansion::Aes });
        let (a, s) = (model::generate(expansion, &seed, n), random_rows(seed[0].into(), height, n));
        let (right, left) = (model::multiply(&a, &model::transpose(&s)).concat(), model::multiply(&s, &a));
        for backend in backends() {
            let generated = || Source::generated(backend, expansion, &seed, n);
            let kept = generated().expand(backend);
            assert!(rows(&kept) == a, "{backend:?}");
            for source in [generated(), Source::stored(&kept)] {
                assert!(*product::right(backend, &source, &matrix(&s)) == right, "{backend:?}");
                assert!(rows(&product::left(backend, &matrix(&s), &source)) == left, "{backend:?}");
            }
        }
    }

    /// Small factors are merged, and their sums are as long as `largest` allows. In the extreme case,
    /// all the terms of a sum are equal.
    #[test]
    fn products_of_a_with_noise(seed: [u8; 16], shake: bool, n in 1..180usize, height in 1..=10usize, largest in 1..=16u16, extreme: bool) {
        let (n, mut s) = (8 * n, random_rows(seed[0].into(), height, 8 * n));
        for row in &mut s {
            let end = row[0] % 2 * 2 * largest;
            row.iter_mut().for_each(|x| *x = if extreme { end } else { *x % (2 * largest + 1) }.wrapping_sub(largest));
        }
        let mut noise = matrix(&s);
        noise.largest = largest;
        let expansion = if shake && !extreme { Expansion::Shake } else { Expansion::Aes };
        for backend in backends() {
            let generated = Source::generated(backend, expansion, &seed, n);
            let generated = if extreme { generated.with_one_block() } else { generated };
            let kept = generated.expand(backend);
            let a = rows(&kept);
            let (right, left) = (model::multiply(&a, &model::transpose(&s)).concat(), model::multiply(&s, &a));
            for source in [generated, Source::stored(&kept)] {
                assert!(*product::right(backend, &source, &noise) == right, "{backend:?}");
                assert!(rows(&product::left(backend, &noise, &source)) == left, "{backend:?}");
            }
        }
    }

    #[test]
    fn short_products(seed: u64, n in 1..30usize, height in 1..20usize, width in 1..20usize) {
        let (s, b) = (random_rows(seed, height, 8 * n), random_rows(!seed, 8 * n, width));
        for backend in backends() {
            let transposed = Matrix::transpose_of(backend, &wiped(&b.concat()), width, 8 * n);
            let product = product::right(backend, &Source::stored(&matrix(&s)), &transposed);
            assert_eq!(*product, model::multiply(&s, &b).concat(), "{backend:?}");
        }
    }

    #[test]
    fn packing(seed: u64, groups in 0..70usize) {
        let entries = words(seed, 8 * groups);
        for (backend, bits) in backends().flat_map(|b| (1..=16).map(move |bits| (b, bits))) {
            let (mut packed, mut unpacked) = (vec![0xaa; groups * bits as usize], vec![0xaaaa; 8 * groups]);
            pack::pack(backend, &entries, bits, &mut packed);
            assert_eq!(packed, model::pack(&entries, bits));
            pack::unpack(backend, &packed, bits, &mut unpacked);
            assert!(unpacked.iter().zip(&entries).all(|(x, y)| *x == y & u16::MAX >> (16 - bits)));
        }
    }

    #[test]
    fn sponges_side_by_side_and_interrupted(wide: bool, steps in prop::collection::vec((0..700usize, 0..700usize, 0..120usize), 0..8)) {
        let function = if wide { SHAKE128 } else { SHAKE256 };
        let message = bytes(1, steps.iter().map(|step| step.1).sum());
        for backend in backends() {
            let (mut reservoir, mut hash) = (Reservoir::new(backend, function, &[b"se", b"ed"], 700), function.start(backend));
            let (mut output, mut known) = (Vec::<u8>::new(), 0);
            for &(read, revealed, rounds) in &steps {
                known += revealed;
                output.extend(reservoir.read(read, &mut hash, &message[..known]));
                // As a product does: some rounds of one of the two, and then a stop anywhere.
                let chain = if rounds % 2 == 0 { reservoir.squeezing(revealed) } else { hash.absorbing(&message[..known]) };
                dispatch!(backend, |cpu| if let (Some(planes), Some(chain)) = (cpu.planes(), chain) {
                    let mut running = chain.resume(planes);
                    for _ in 0..rounds {
                        running.step();
                    }
                    running.suspend();
                });
            }
            assert_eq!(output, reference_shake(wide, b"seed", output.len()));
            let mut digest = [0; 32];
            hash.finish(&message, &[b"end"]).read(&mut digest);
            assert_eq!(digest[..], reference_shake(wide, &[&message[..], b"end"].concat(), 32));
        }
    }

    #[test]
    fn streams_in_pieces(wide: bool, lengths in prop::collection::vec(0..700usize, 0..8)) {
        let function = if wide { SHAKE128 } else { SHAKE256 };
        for backend in backends() {
            let mut stream = function.stream(backend, &[b"seed"]);
            let mut pieces: Vec<_> = lengths.iter().map(|&len| vec![0; len]).collect();
            pieces.iter_mut().for_each(|piece| stream.read(piece));
            assert_eq!(pieces.concat(), reference_shake(wide, b"seed", lengths.iter().sum()));
        }
    }

    /// Overflow checks are on, so this also tries the bounds between reductions.
    #[test]
    fn newhope_products(seed: u64, extreme: bool) {
        let entry = |x: &u16| if extreme { [1 - Q, Q - 1][usize::from(x & 1)] } else { (x % Q as u16) as i16 };
        let [f, g] = [seed, !seed].map(|seed| words(seed, N).iter().map(entry).collect::<Vec<_>>());
        let wide = |poly: &[i16]| poly.iter().map(|&x| i64::from(x)).collect::<Vec<_>>();
        let expected = model::negacyclic(&wide(&f), &wide(&g), Q.into());
        for backend in backends() {
            let (mut f, mut g) = (wiped(&f), wiped(&g));
            RING.forward(backend, &mut f);
            RING.forward_scaled(backend, &mut g);
            RING.product(backend, &mut f, &g);
            let product: Vec<_> = f.iter().map(|&x| canonical(x)).collect();
            assert_eq!(wide(&product), expected);
        }
    }

    #[test]
    fn bcns_products(seed: u64, fill in prop::option::of(prop::sample::select(&[0x7fff_ffff, 1 << 31, u32::MAX][..]))) {
        let a = fill.map_or_else(|| bytes(seed, 4 * N), |word| word.to_le_bytes().repeat(N));
        let noise = |seed| words(seed, N).iter().map(|x| if fill.is_some() { 51 } else { (x % 103) as i16 - 51 }).collect::<Vec<_>>();
        let (s, e, q) = (noise(!seed), noise(seed ^ 1), i64::from(u32::MAX));
        let entries = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|x| u32::from_le_bytes(*x).into()).collect::<Vec<i64>>();
        let product = model::negacyclic(&entries(&a), &s.iter().map(|&x| x.into()).collect::<Vec<_>>(), q);
        let expected: Vec<_> = product.iter().zip(&e).map(|(x, &e)| (x + i64::from(e)).rem_euclid(q)).collect();
        for backend in backends() {
            let (_, b) = Bcns(backend).generate(&Transformed::from_bytes(backend, &a), [wiped(&s), wiped(&e)]);
            assert_eq!(entries(&b), expected);
        }
    }
}

#[test]
fn hashes_of_every_length_around_the_block_boundaries() {
    for (backend, len) in backends().flat_map(|b| (0..350).map(move |len| (b, len))) {
        let (message, mut digest) = (bytes(2, len), [0; 32]);
        let (long, short) = message.split_at(len.saturating_sub(32));
        for (function, expected) in [
            (SHAKE128, reference_shake(true, &message, 32)),
            (SHAKE256, reference_shake(false, &message, 32)),
            (SHA3_256, Sha3_256::digest(&message).to_vec()),
        ] {
            function.start(backend).finish(long, &[short]).read(&mut digest);
            assert_eq!(digest[..], expected, "{backend:?}, {len} bytes");
        }
    }
}

/// No seed gives an A this bad, so the sums are formed here: each term is at its extreme.
#[test]
fn merged_sums_are_exact_up_to_their_bound_and_no_further() {
    use crate::schemes::frodo::product::merged::{LARGEST_NOISE, merge, most_terms, separate};

    let exact = |largest: u16, terms: usize| {
        (0..=u8::MAX).flat_map(|signs| [(signs, i16::MIN), (signs, i16::MAX)]).all(|(signs, a)| {
            let noise: [i16; 8] =
                core::array::from_fn(|k| largest as i16 * (1 - 2 * i16::from(signs >> k & 1)));
            let sum = |weight: i16| (i32::from(a) * i32::from(weight)).wrapping_mul(terms as i32);
            let weights = merge(Portable, noise.map(|s| [s as u16; 8]));
            let sums = weights.map(|weight| sum(weight[0] as i16));
            separate(sums).map(|x| x as u16) == noise.map(|s| sum(s) as u16)
        })
    };
    for largest in 1..=LARGEST_NOISE {
        assert!(exact(largest, most_terms(largest)), "{largest}");
        assert!(!exact(largest, most_terms(largest) + 1), "{largest}");
    }
    assert!(!exact(LARGEST_NOISE + 1, 1));
}

#[test]
fn masks_over_their_whole_domain() {
    let masks = Masks::new();
    for x in i16::MIN + 1..=i16::MAX {
        assert_eq!((masks.negative(x), masks.abs(x)), (-i16::from(x < 0), x.abs()));
        assert_eq!(masks.negative(i32::from(x) << 16), -i32::from(x < 0));
        assert_eq!(masks.negative(i64::from(x) << 48), -i64::from(x < 0));
    }
}

#[test]
fn reduction_modulo_12289_over_its_whole_domain() {
    assert!((i16::MIN..=i16::MAX).all(|x| canonical(x) == x.rem_euclid(Q)));
    assert!((0..5 * Q as u16).all(|x| quotient(x) == x / Q as u16));
}

fn sees_every_difference(same: impl Fn(&[u8], &[u8]) -> bool) -> bool {
    [1, 63, 64, 200].into_iter().all(|len| {
        let original = bytes(3, len);
        let mut changes = (0..len).flat_map(|at| (1..=255).map(move |d| (at, d)));
        same(&original, &original)
            && changes.all(|(at, difference)| {
                let mut altered = original.clone();
                altered[at] ^= difference;
                !same(&original, &altered)
            })
    })
}

#[test]
fn comparison_sees_every_difference_at_every_place() {
    assert!(sees_every_difference(|a, b| equal(a, b).to_bool()));
}

#[test]
fn planted_comparisons_are_caught() {
    let skips_the_last_bytes = |a: &[u8], b: &[u8]| a.as_chunks::<8>().0 == b.as_chunks::<8>().0;
    let skips_the_top_bit = |a: &[u8], b: &[u8]| a.iter().zip(b).all(|(a, b)| (a ^ b) << 1 == 0);
    assert!(!sees_every_difference(skips_the_last_bytes));
    assert!(!sees_every_difference(skips_the_top_bit));
}

#[test]
fn bcns_derives_its_polynomial_as_documented() {
    let stream = reference_shake(true, b"ringless BCNS a", 8 * N);
    let a = stream.chunks(4).filter(|word| word != &[0xff; 4]).take(N).collect::<Vec<_>>().concat();
    let mut one = [0; N];
    one[0] = 1;
    for bcns in backends().map(Bcns) {
        assert_eq!(bcns.generate(&bcns.parameter(), [wiped(&one), wiped(&[0; N])]).1, a);
    }
}
