//! Tests that reach inside, to run each part on every back end that the CPU has.

mod conformance;
mod exchanges;
mod kernels;
mod model;
mod published;
mod reconciliation;
mod samplers;

use std::{vec, vec::Vec};

use proptest::test_runner::{Config, RngSeed};
use shake::{ExtendableOutput, Shake256, Update, XofReader};

use crate::{Backend, secret::Wiped};

/// All that the CPU has, or only the one that `RINGLESS_BACKEND` names, to spare an emulator.
fn backends() -> impl Iterator<Item = Backend> {
    let named = std::env::var_os("RINGLESS_BACKEND").map(|_| Backend::selected().unwrap().name());
    Backend::available().filter(move |backend| named.is_none_or(|name| name == backend.name()))
}

/// Property tests are seeded, so that a failure repeats.
fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2016), failure_persistence: None, ..Config::default() }
}

fn bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Shake256::default().chain(seed.to_le_bytes()).finalize_xof().read(&mut bytes);
    bytes
}

fn words(seed: u64, len: usize) -> Vec<u16> {
    model::words(&bytes(seed, 2 * len))
}

fn wiped<T: bytemuck::Pod>(values: &[T]) -> Wiped<T> {
    let mut copy = Wiped::new(values.len());
    copy.copy_from_slice(values);
    copy
}
