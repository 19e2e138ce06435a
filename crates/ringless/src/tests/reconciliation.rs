//! Rounding and reconciliation against their definitions.

use std::vec::Vec;

use super::{backends, model, words};
use crate::schemes::frodo::kem::{add_encoded, decode};
use crate::schemes::newhope::{Q, reconcile};
use crate::{Backend, FrodoParameters, NoiseTable, schemes::bcns};

/// HelpRec on one group of four, placed at `index`, which must not matter.
pub(super) fn help_rec(backend: Backend, index: usize, x: [i32; 4], coin: i32) -> [i32; 4] {
    let mut dither = [0; 32];
    dither[index / 8] = (coin as u8) << (index % 8);
    let hints = reconcile::help(backend, &place(index, x.map(|x| x as i16)), &dither);
    [0, 1, 2, 3].map(|j| hints[index + 256 * j].into())
}

pub(super) fn rec(backend: Backend, index: usize, x: [i32; 4], r: [i32; 4]) -> bool {
    let nu = reconcile::reconcile(
        backend,
        &place(index, x.map(|x| x as i16)),
        &place(index, r.map(|r| r as u8)),
    );
    nu[index / 8] >> (index % 8) & 1 == 1
}

fn place<T: Copy + Default>(index: usize, group: [T; 4]) -> [T; 1024] {
    let mut poly = [T::default(); 1024];
    (0..4).for_each(|j| poly[index + 256 * j] = group[j]);
    poly
}

#[test]
fn frodo_over_every_value_for_every_modulus_and_width() {
    for (log_q, bits) in (3..=16).flat_map(|log_q| (1..=log_q - 2).map(move |bits| (log_q, bits))) {
        let set = FrodoParameters::new(8, log_q, bits, NoiseTable::D1);
        let (q, step) = (1u32 << log_q, 1u32 << (log_q - bits));
        for word in 0..=u16::MAX {
            let (x, round, cross) = (u32::from(word) % q, set.round(word), set.cross(word));
            assert_eq!(u32::from(round), (x + step / 2) / step % (1 << bits));
            assert_eq!(u32::from(cross), 2 * x / step % 2);
            for hint in 0..2 {
                let expected = (x + step / 4 + u32::from(hint) * step / 2) / step % (1 << bits);
                assert_eq!(u32::from(set.reconcile(word, hint)), expected);
            }
            for nearby in [word.wrapping_sub(step as u16 / 4), word.wrapping_add(step as u16 / 4)] {
                assert_eq!(set.reconcile(nearby, cross), round);
            }
        }
    }
}

#[test]
fn frodokem_decodes_exactly_the_errors_it_should() {
    for (log_q, bits) in [(15, 2), (16, 3), (16, 4)] {
        let set = FrodoParameters::new(8, log_q, bits, NoiseTable::D1);
        let (u, half) = (super::bytes(7, 8 * bits as usize), 1i16 << (log_q - bits - 1));
        for error in -half - 1..=half {
            let mut entries = [error as u16; 64];
            add_encoded(&set, &u, &mut entries);
            assert_eq!(decode(&set, &entries).as_bytes() == u, (-half..half).contains(&error));
        }
    }
}

/// Each coordinate sweeps all of 0..q past random others, so it crosses every threshold on its way.
#[test]
fn newhope_along_whole_lines() {
    for (backend, line) in backends().flat_map(|b| (0..4).map(move |line| (b, line))) {
        let others = words(line, 256 * 9);
        let dither: [u8; 32] = super::bytes(line, 32).try_into().unwrap();
        let hints: [u8; 1024] = core::array::from_fn(|i| others[1024 + i] as u8 & 3);
        let mut v: Vec<i16> = others[..1024].iter().map(|x| (x % Q as u16) as i16).collect();
        for value in 0..Q {
            v[256 * line as usize..][..256].fill(value);
            let (helped, nu) =
                (reconcile::help(backend, &v, &dither), reconcile::reconcile(backend, &v, &hints));
            for i in (line as usize..256).step_by(13) {
                let x = [0, 1, 2, 3].map(|j| v[i + 256 * j].into());
                let [helped, hints] =
                    [&helped, &hints].map(|r| [0, 1, 2, 3].map(|j| i32::from(r[i + 256 * j])));
                assert_eq!(helped, model::help_rec(x, (dither[i / 8] >> (i % 8) & 1).into()));
                assert_eq!(nu[i / 8] >> (i % 8) & 1 == 1, model::rec(x, hints));
            }
        }
    }
}

#[test]
fn bcns_around_every_multiple_of_an_eighth() {
    let q = i64::from(u32::MAX);
    for v in (0..8)
        .flat_map(|k| (-1000..1000).map(move |offset| ((k << 29) + offset as i64).rem_euclid(q)))
    {
        for (hint, start) in [(0, 3 << 29), (1, 1 << 29)] {
            assert_eq!(
                bcns::reconcile(v as u32, hint) == 1,
                (start..start + (1 << 31)).contains(&v)
            );
        }
        for epsilon in -1..=1 {
            let doubled = bcns::double(v as u32, epsilon);
            assert_eq!(doubled, (2 * v - epsilon).rem_euclid(2 * q));
            let (round, cross) = bcns::round_and_cross(doubled);
            assert_eq!(
                [round, cross].map(i64::from),
                [(2 * doubled + q) / (2 * q) % 2, 2 * doubled / q % 2]
            );
            for error in [2 - (1 << 29), 0, (1 << 29) - 2] {
                assert_eq!(bcns::reconcile((v + error).rem_euclid(q) as u32, cross), round);
            }
        }
    }
}
