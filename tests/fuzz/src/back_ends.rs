//! Every back end gives the same bytes, for named sets and for custom ones with n up to 512.

use arbitrary::Arbitrary;
use ringless::{Algorithm, Backend, FrodoParameters, NoiseTable, transcript};

use crate::edit::{Change, Pick};

#[derive(Arbitrary, Debug)]
pub struct Input {
    set: Set,
    seeds: [u8; 2],
    changes: Vec<Change>,
}

#[derive(Arbitrary, Debug)]
enum Set {
    Named(Pick),
    Custom(Custom),
}

#[derive(Arbitrary, Debug)]
struct Custom {
    n: Pick,
    log_q: Pick,
    bits: Pick,
    bars: [Pick; 2],
    dropped: [Pick; 2],
    largest: Pick,
    tail: Pick,
}

impl Custom {
    fn algorithm(&self) -> Algorithm {
        let Self { n, log_q, bits, bars, dropped, largest, tail } = *self;
        // From nearly all zeros to nearly all at the largest magnitude.
        let mut counts = vec![0; 2 + largest.index(NoiseTable::MAX_MAGNITUDE)];
        let tail = 1 + tail.index(255) as u32;
        (counts[0], *counts.last_mut().unwrap()) = (512 - 2 * tail, tail);
        let (log_q, noise) = (3 + log_q.index(14), NoiseTable::from_counts(&counts).unwrap());
        let [n_bar, m_bar] = bars.map(|bar| 1 + bar.index(20));
        let [alice_dropped_bits, bob_dropped_bits] = dropped.map(|bits| bits.index(log_q) as u32);
        let square = FrodoParameters::new(
            8 + 8 * n.index(64),
            log_q as u32,
            1 + bits.index(log_q - 2) as u32,
            noise,
        );
        let set = FrodoParameters { n_bar, m_bar, alice_dropped_bits, bob_dropped_bits, ..square };
        Algorithm::insecure_custom_frodo(set).unwrap()
    }
}

impl Input {
    pub fn run(&self) {
        let algorithm = match &self.set {
            Set::Named(named) => named.of(Algorithm::ALL),
            Set::Custom(custom) => custom.algorithm(),
        };
        let seeds = self.seeds.map(|byte| [byte; transcript::SEED_LEN]);
        let alter =
            |message: &mut [u8]| self.changes.iter().for_each(|change| change.apply(message));
        let mut all = Backend::available()
            .map(|backend| (backend, transcript::of(backend, algorithm, &seeds, alter)));
        let (fastest, expected) = all.next().unwrap();
        for (backend, transcript) in all {
            assert!(transcript == expected, "{algorithm}: {backend:?} differs from {fastest:?}");
        }
    }
}
