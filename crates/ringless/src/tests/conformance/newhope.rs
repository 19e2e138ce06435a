use std::format;

use serde_json::Value;

use super::{list, load, poly, rows, unhex};
use crate::NewHopeRevision;
use crate::schemes::newhope::{NewHope, RING, canonical};
use crate::tests::reconciliation::{help_rec, rec};
use crate::tests::{backends, wiped};

fn for_each_revision(test: impl Fn(NewHope, &str)) {
    for backend in backends() {
        test(NewHope(backend, NewHopeRevision::Final), "newhope");
        test(NewHope(backend, NewHopeRevision::November2015), "newhope-2015");
    }
}

fn array(value: &Value) -> [u8; 32] {
    unhex(value).try_into().unwrap()
}

fn check_bob(newhope: NewHope, case: &Value) {
    let noise = ["s_prime", "e_prime", "e_prime_prime"].map(|field| poly(&case[field]));
    let (key, reply) =
        newhope.encapsulate(&unhex(&case["message_a"]), noise, &array(&case["coins"]));
    assert!(reply == unhex(&case["message_b"]), "{}", case["id"]);
    assert_eq!(key.as_bytes(), unhex(&case["key"]));
}

fn check_alice(newhope: NewHope, case: &Value) {
    let (secret, _) =
        newhope.generate(&newhope.parameter([0; 32]), [poly(&case["s"]), wiped(&[0; 1024])]);
    assert_eq!(
        newhope.decapsulate(&secret, &unhex(&case["message_b"])).as_bytes(),
        unhex(&case["key"])
    );
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn exchanges() {
    for_each_revision(|newhope, name| {
        for case in list(&load(&format!("newhope/{name}.json"))["cases"]) {
            let (_, first) = newhope.generate(
                &newhope.parameter(array(&case["seed"])),
                [poly(&case["s"]), poly(&case["e"])],
            );
            assert!(first == unhex(&case["message_a"]), "{}", case["id"]);
            check_bob(newhope, case);
            check_alice(newhope, case);
        }
        let edge = &load("newhope/edge.json")["parameter_sets"][name];
        list(&edge["bob"]).iter().for_each(|case| check_bob(newhope, case));
        list(&edge["alice"]).iter().for_each(|case| check_alice(newhope, case));
    });
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn functions() {
    let file = load("newhope/functions.json");
    for_each_revision(|newhope, name| {
        for case in list(&file[if name == "newhope" { "parse_5q" } else { "parse_14bit" }]) {
            assert!(*newhope.parameter(array(&case["seed"])).a_hat == *poly(&case["a_hat"]));
        }
    });
    for backend in backends() {
        for case in list(&file["ntt"]) {
            let mut values = poly(&case["input"]);
            RING.forward(backend, &mut values);
            assert!(values.iter().map(|&x| canonical(x)).eq(poly(&case["output"]).iter().copied()));
        }
        for (i, row) in rows(&file["helprec"]).enumerate() {
            let [x0, x1, x2, x3, coin, r @ .., bit]: [i32; 10] = row.map(|x| x as i32);
            assert_eq!(help_rec(backend, i % 256, [x0, x1, x2, x3], coin), r);
            assert_eq!(rec(backend, i % 256, [x0, x1, x2, x3], r), bit == 1);
        }
        for (i, row) in rows(&file["rec"]).enumerate() {
            let [x0, x1, x2, x3, r @ .., bit]: [i32; 9] = row.map(|x| x as i32);
            assert_eq!(rec(backend, i % 256, [x0, x1, x2, x3], r), bit == 1);
        }
    }
}
