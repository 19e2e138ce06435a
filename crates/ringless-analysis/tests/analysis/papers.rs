//! The papers' own figures, which need no vectors.

use ringless::Algorithm;
use ringless_analysis::{
    Bits, EstimateOptions, FailureOptions, Goal, Procedure, Set, ring, tables, with_threads,
};

use crate::assert_close;

#[test]
fn only_the_known_figures_differ_and_each_has_a_reason() {
    let all = [tables::frodo(), tables::claimed_security(), tables::newhope(), tables::frodokem()];
    let all = [all.map(Result::unwrap).concat(), tables::bcns()].concat();
    let rows: Vec<_> = all.iter().flat_map(|table| &table.rows).collect();
    assert!(rows.iter().all(|row| row.agrees == row.reason.is_none()), "{rows:#?}");
    let differing = rows.iter().filter(|row| !row.agrees).map(|row| row.label.as_str());
    assert_eq!(
        differing.collect::<Vec<_>>(),
        [
            "Recommended, early",
            "Challenge, early, primal",
            "Challenge, early, dual",
            "Recommended, early, primal",
            "Recommended, early, dual",
            "Paranoid, early, primal",
            "Paranoid, early, dual",
            "Recommended, early",
            "Paranoid, early",
            "NewHope, by newhope-2016",
            "BCNS, by newhope-2016",
            "BCNS, by newhope-2016-03",
            "BCNS, primal, by the text",
            "BCNS, dual, 2^-128, by the text",
            "BCNS, dual, 1/2, by the text",
            "NewHope-2015, primal, by the text",
            "NewHope-2015, dual, 2^-128, by the text",
            "NewHope-2015, dual, 1/2, by the text",
            "1344, core-SVP of 2025",
        ]
    );
}

#[test]
fn the_bcns_table_is_as_near_as_192_bits_allow() {
    // Each of 52 thresholds is off by less than 2⁻¹⁹².
    let distance = ring::bcns_sampler().log2_distance_coefficient;
    assert!((-192.0..-192.0 + 52f64.log2()).contains(&distance), "{distance}");
}

fn goal(procedure: Procedure) -> Goal {
    let at_least = Bits { quantum: Some(128.0), ..Bits::default() };
    Goal { at_least, key_bits: 256, table_bits: 12, log2_failure: -32.0, procedure }
}

#[test]
fn the_authors_search_finds_their_set() {
    let winners = goal(Procedure::Frodo).search(|_, _| ()).unwrap();
    assert_eq!(winners[0].set, Set::of(&Algorithm::FRODO_RECOMMENDED));
}

#[test]
fn the_wide_search_is_smaller_and_its_winners_hold_up() {
    let search = |threads| with_threads(threads, || goal(Procedure::Wide).search(|_, _| ()));
    let winners = search(1).unwrap().unwrap();
    assert_eq!(Ok(&winners), search(3).unwrap().as_ref());
    assert!(winners[0].bits < goal(Procedure::Full).search(|_, _| ()).unwrap()[0].bits);
    for winner in winners {
        let security = winner.set.estimate(EstimateOptions::default()).unwrap().security;
        let failure = winner.set.failure(FailureOptions::default()).unwrap().log2_total;
        assert!(security.quantum >= Some(128.0) && failure <= -32.0);
        assert_eq!(
            (security, Ok(winner.bits)),
            (winner.post_reduction, winner.set.bandwidth_bits())
        );
        assert_close(winner.log2_failure, failure, 1e-9);
        assert!(winner.set.simulate(2, 0, || ()).unwrap().agrees);
    }
}
