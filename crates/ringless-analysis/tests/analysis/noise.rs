//! The table search against the published tables, and against every table of a small size.

use ringless::NoiseTable;
use ringless_analysis::{Noise, Orders, PublishedTable, Reduction, TableSearch, ln_divergence};

use crate::{assert_close, seeded};

#[test]
fn the_published_tables_are_found() {
    let inputs = [
        (85.0, 5696),
        (137.0, 9536),
        (138.0, 12096),
        (129.0, 13888),
        (105.0, 20544),
        (151.0, 31296),
        (195.0, 43072),
    ];
    for (published, (base, draws)) in PublishedTable::ALL.iter().zip(inputs) {
        let orders =
            if published.name.starts_with('D') { Orders::List } else { Orders::ListAnd1000 };
        let search = TableSearch::new(published.variance, published.table.bits(), orders).unwrap();
        let best = search.best(base, draws).unwrap();
        assert_eq!((best.table, best.order), (published.table, published.order));
    }
}

#[test]
fn the_search_equals_a_scan_of_all_six_bit_tables() {
    let mut below = seeded(3);
    for _ in 0..8 {
        let (variance, draws) = (0.5 + below(100) as f64 / 100.0, 20 + below(200) as u64);
        let mut most = 0f64;
        for digits in 0..32 * 16 * 4 * 2u32 {
            let tail = [digits % 32, digits / 32 % 16, digits / 512 % 4, digits / 2048];
            let Some(zero) = 32u32.checked_sub(tail.iter().sum()) else { continue };
            let used = tail.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
            if let Ok(table) = NoiseTable::from_counts(&[&[2 * zero], &tail[..used]].concat()) {
                let reduction =
                    Reduction::new(&Noise::Table(table), variance, Orders::List).unwrap();
                most = most.max(reduction.bits_left(128.0, draws));
            }
        }
        let best = TableSearch::new(variance, 6, Orders::List).unwrap().best(128.0, draws).unwrap();
        assert_close(best.bits_left, most, 1e-9);
    }
}

#[test]
fn divergence_is_finite_and_grows_with_the_order() {
    for variance in [0.01, 0.1, 7.84, 1e12] {
        let noise = Noise::Table(NoiseTable::FRODOKEM_640);
        let orders = [1.001, 2.0, 1000.0, 1e6, f64::INFINITY];
        let found = orders.map(|order| ln_divergence(&noise, variance, order).unwrap());
        assert!(found[0] > 0.0 && found.is_sorted() && found[4].is_finite(), "{found:?}");
    }
}
