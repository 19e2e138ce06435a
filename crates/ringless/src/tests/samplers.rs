//! Each sampler at every threshold, and against its distribution.

use std::{vec, vec::Vec};

use super::{backends, bytes, model};
use crate::primitives::coins::Coins;
use crate::schemes::bcns::gaussian;
use crate::schemes::bcns::table::{LIMBS, THRESHOLDS};
use crate::schemes::frodo::exchange::{Draws, Frodo};
use crate::schemes::newhope::NewHope;
use crate::{Algorithm, Backend, FrodoKemParameters, NewHopeRevision, NoiseTable, Scheme};

const ROUNDS: usize = 500;

/// Pearson's test, over the values expected at least 20 times and one cell for the rest.
fn assert_follows(samples: &[i16], probability: impl Fn(i16) -> f64) {
    let (total, mut counts) = (samples.len() as f64, [0.0; 129]);
    samples.iter().for_each(|x| counts[(x + 64) as usize] += 1.0);
    let cells = (-64..=64).map(|x| total * probability(x)).zip(counts);
    let (mut cells, rare): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.0 >= 20.0);
    cells.push(rare.iter().fold((1e-9, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1)));
    let statistic: f64 =
        cells.iter().map(|(expected, seen)| (seen - expected).powi(2) / expected).sum();
    let freedom = cells.len() as f64 - 1.0;
    assert!(statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "χ² = {statistic} on {freedom}");
}

pub(super) fn sample_all(backend: Backend, table: &NoiseTable) -> Vec<i16> {
    let random: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    let mut samples = vec![0; 1 << 16];
    // Split unevenly, for the kernel's remainder.
    table.add_samples(backend, &random[..2 * 1001], &mut samples[..1001]);
    table.add_samples(backend, &random[2 * 1001..], &mut samples[1001..]);
    samples.iter().map(|&x| x as i16).collect()
}

/// The magnitude that BCNS gives a value, which must be the same in every lane.
pub(super) fn bcns_magnitude(backend: Backend, limbs: [u16; LIMBS]) -> i16 {
    let bit = |i: usize| [(limbs[i / 16] >> (i % 16) & 1) as u8 * 0xff; 128];
    let mut bits = (0..16 * LIMBS).flat_map(bit);
    let out = gaussian::magnitudes(backend, |planes| planes.fill_with(|| bits.next().unwrap()));
    assert!(out.iter().all(|&x| x == out[0]));
    out[0]
}

#[test]
fn frodo_tables_over_every_input_and_by_chi_squared() {
    for algorithm in Algorithm::ALL.iter().chain([&Algorithm::INSECURE_FRODO_CHALLENGE]) {
        let (Scheme::Frodo(set) | Scheme::FrodoKem(FrodoKemParameters { lattice: set, .. })) =
            algorithm.scheme()
        else {
            continue;
        };
        let counts: Vec<u32> = set.noise.counts().collect();
        assert_eq!(NoiseTable::from_counts(&counts), Ok(set.noise));
        let count =
            |x: i16| counts.get(x.unsigned_abs() as usize).map_or(0.0, |&count| count.into());
        for backend in backends() {
            assert!(
                sample_all(backend, &set.noise) == model::all_samples(&set.noise),
                "{algorithm}"
            );
            let mut samples = vec![0; 100_000];
            Coins::new(backend, &bytes(4, 32)).add_noise(Frodo(backend, set), &mut samples);
            assert_follows(bytemuck::cast_slice(&samples), |x| {
                count(x) / f64::from(1 << set.noise.bits())
            });
        }
    }
}

#[test]
fn newhope_noise_is_binomial() {
    for revision in [NewHopeRevision::Final, NewHopeRevision::November2015] {
        let k = revision.binomial_k() as i16;
        let choose =
            |m: i16| (0..m).map(|i| f64::from(2 * k - i) / f64::from(i + 1)).product::<f64>();
        for newhope in backends().map(|backend| NewHope(backend, revision)) {
            for block in (0..=u16::MAX).collect::<Vec<_>>().chunks(1024) {
                let ones = block
                    .iter()
                    .map(|word| (0..k).filter(|bit| word >> bit & 1 == 1).count() as i16);
                let random: Vec<u8> = block.iter().flat_map(|word| word.to_le_bytes()).collect();
                let [plus, minus] = [[&random[..], &[0; 2048]], [&[0; 2048], &random[..]]]
                    .map(|halves| newhope.binomial(&halves.concat()));
                assert!(
                    plus.iter()
                        .zip(minus.iter())
                        .zip(ones)
                        .all(|((&p, &m), ones)| p == ones && m == -ones)
                );
            }
            let mut coins = Coins::new(newhope.0, &bytes(5, 32));
            let samples: Vec<i16> =
                (0..ROUNDS).flat_map(|_| newhope.noise(&mut coins).to_vec()).collect();
            assert_follows(&samples, |x| {
                if x.abs() > k { 0.0 } else { choose(k + x) / 4f64.powi(k.into()) }
            });
        }
    }
}

#[test]
fn bcns_steps_at_each_threshold_in_each_limb() {
    let at_most = |a: &[u16; LIMBS], b: &[u16; LIMBS]| a.iter().rev().le(b.iter().rev());
    for (backend, threshold) in backends().flat_map(|b| THRESHOLDS.map(|t| (b, t))) {
        for (limb, change) in
            (0..LIMBS).flat_map(|limb| [-1, 0, 1, i16::MIN].map(|change| (limb, change)))
        {
            let mut value = threshold;
            value[limb] = value[limb].wrapping_add_signed(change);
            let expected = THRESHOLDS.iter().filter(|t| at_most(t, &value)).count();
            assert_eq!(bcns_magnitude(backend, value), expected as i16);
        }
    }
}

#[test]
fn bcns_noise_is_the_centred_gaussian() {
    use core::f64::consts::PI;
    for backend in backends() {
        let mut coins = Coins::new(backend, &bytes(6, 32));
        let samples: Vec<i16> =
            (0..ROUNDS).flat_map(|_| gaussian::noise(backend, &mut coins).to_vec()).collect();
        assert_follows(&samples, |x| (-PI * f64::from(x * x) / 64.0).exp() / 8.0);
        let moment =
            |k| samples.iter().map(|&x| f64::from(x).powi(k)).sum::<f64>() / samples.len() as f64;
        // Four standard errors. The authors' code has mean 0.44 and variance 7.9.
        assert!(moment(1).abs() < 0.018 && (moment(2) - 32.0 / PI).abs() < 0.08);
    }
}
