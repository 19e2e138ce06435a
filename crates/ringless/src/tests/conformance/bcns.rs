use std::vec::Vec;

use serde_json::Value;

use super::{integers, list, load, poly, rows, unhex};
use crate::schemes::bcns::table::{LIMBS, THRESHOLDS};
use crate::schemes::bcns::{self, Bcns, DITHER_LEN, Transformed};
use crate::tests::backends;
use crate::tests::{samplers::bcns_magnitude, wiped};

fn limbs(value: &Value) -> [u16; LIMBS] {
    let bytes = unhex(value);
    core::array::from_fn(|i| u16::from_be_bytes(bytes.as_chunks().0[LIMBS - 1 - i]))
}

fn check_bob(bcns: Bcns, a: &Transformed, case: &Value) {
    let mut dither = [0; DITHER_LEN];
    for (i, epsilon) in integers(&case["dbl_e"]).into_iter().enumerate() {
        dither[i / 8] |= u8::from(epsilon == 1) << (i % 8);
        dither[128 + i / 8] |= u8::from(epsilon == -1) << (i % 8);
    }
    let noise = ["s_prime", "e_prime", "e_prime_prime"].map(|field| poly(&case[field]));
    let (key, reply) = bcns.encapsulate(a, &unhex(&case["message_a"]), noise, &dither);
    assert!(reply == unhex(&case["message_b"]), "{}", case["id"]);
    assert_eq!(key.as_bytes(), unhex(&case["key"]));
}

fn check_alice(bcns: Bcns, a: &Transformed, case: &Value) {
    let (secret, _) = bcns.generate(a, [poly(&case["s"]), wiped(&[0; 1024])]);
    assert_eq!(
        bcns.decapsulate(&secret, &unhex(&case["message_b"])).as_bytes(),
        unhex(&case["key"])
    );
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn exchanges_under_the_authors_polynomial() {
    let a: Vec<u8> = integers(&load("bcns/a.json")["a"])
        .iter()
        .flat_map(|&x| (x as u32).to_le_bytes())
        .collect();
    let (whole, edge) = (load("bcns/bcns.json"), load("bcns/edge.json"));
    for bcns in backends().map(Bcns) {
        let a = Transformed::from_bytes(bcns.0, &a);
        for case in list(&whole["cases"]).iter().chain(list(&edge["cases"])) {
            let (_, first) = bcns.generate(&a, [poly(&case["s"]), poly(&case["e"])]);
            assert!(first == unhex(&case["message_a"]), "{}", case["id"]);
            check_bob(bcns, &a, case);
            check_alice(bcns, &a, case);
        }
        list(&edge["bob"]).iter().for_each(|case| check_bob(bcns, &a, case));
        list(&edge["alice"]).iter().for_each(|case| check_alice(bcns, &a, case));
    }
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn functions() {
    assert!(list(&load("bcns/table.json")["table"]).iter().map(limbs).eq(THRESHOLDS));
    let file = load("bcns/functions.json");
    for [v, epsilon, doubled, round, cross, _, _] in rows(&file["rounding"]) {
        assert_eq!(bcns::double(v as u32, epsilon), doubled);
        assert_eq!(bcns::round_and_cross(doubled), (round as u8, cross as u8));
    }
    for [w, expected @ ..] in rows::<3>(&file["rec"]) {
        assert_eq!([0, 1].map(|hint| i64::from(bcns::reconcile(w as u32, hint))), expected);
    }
    for (backend, row) in
        backends().flat_map(|b| list(&file["sampler"]["rows"]).iter().map(move |row| (b, row)))
    {
        assert_eq!(bcns_magnitude(backend, limbs(&row[0])), row[1]);
    }
}
