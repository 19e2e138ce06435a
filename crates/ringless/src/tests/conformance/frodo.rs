use std::{format, vec, vec::Vec};

use sha2::Sha256;

use super::{digest, integers, list, load, rows, unhex, words};
use crate::primitives::pack::pack;
use crate::schemes::frodo::exchange::{Draws, Frodo, Parameter};
use crate::schemes::frodo::source::Source;
use crate::secret::Wiped;
use crate::tests::backends;
use crate::tests::model;
use crate::{Algorithm, Backend, Expansion, FrodoParameters, Scheme};

/// Recorded noise, in the order in which it is drawn.
struct Recorded(vec::IntoIter<u16>);

impl Draws for Recorded {
    fn add_noise(&mut self, _: Frodo<'_>, entries: &mut [u16]) {
        entries.iter_mut().for_each(|x| *x = x.wrapping_add(self.0.next().unwrap()));
    }

    fn uniform(&mut self, _: usize) -> Wiped<u8> {
        unreachable!("the published sets do not truncate")
    }
}

fn for_each_set(test: impl Fn(Backend, &str, &FrodoParameters)) {
    for (name, algorithm) in [
        ("challenge", Algorithm::INSECURE_FRODO_CHALLENGE),
        ("classical", Algorithm::FRODO_CLASSICAL),
        ("recommended", Algorithm::FRODO_RECOMMENDED),
        ("paranoid", Algorithm::FRODO_PARANOID),
    ] {
        let Scheme::Frodo(set) = algorithm.scheme() else { panic!() };
        backends().for_each(|backend| test(backend, name, set));
    }
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn exchanges() {
    for_each_set(|backend, name, set| {
        let frodo = Frodo(backend, set);
        for case in list(&load(&format!("frodo-2016/{name}.json"))["cases"]) {
            let mut noise = model::transpose(&words(&case["s"]).chunks(8).map(Vec::from).collect());
            noise.extend(
                ["e", "s_prime", "e_prime", "e_prime_prime"].map(|field| words(&case[field])),
            );
            let mut noise = Recorded(noise.concat().into_iter());
            let parameter = Parameter { seed: unhex(&case["seed"]).try_into().unwrap(), a: None };

            let (secret, first) = frodo.generate(&parameter, &mut noise);
            assert!(first == unhex(&case["message_a"]), "{} on {backend:?}", case["id"]);
            let (key, reply) = frodo.encapsulate(&first, &mut noise);
            assert!(reply == unhex(&case["message_b"]), "{} on {backend:?}", case["id"]);
            assert_eq!(key.as_bytes(), unhex(&case["key"]));
            assert_eq!(frodo.decapsulate(&secret, &reply), key);
        }
    });
}

#[test]
#[ignore = "needs RINGLESS_VECTORS"]
fn functions() {
    let file = load("frodo-2016/functions.json");
    for_each_set(|backend, name, set| {
        let (case, mask) = (&file["parameter_sets"][name], u16::MAX >> (16 - set.log_q));
        let seed = unhex(&case["gen_a"]["seed"]).try_into().unwrap();
        let a = Source::generated(backend, Expansion::Aes, &seed, set.n).expand(backend);
        let entries = (0..set.n).flat_map(|i| a.row(i)).flat_map(|x| (x & mask).to_le_bytes());
        assert_eq!(digest::<Sha256>(entries), case["gen_a"]["sha256"]);

        let mut packed = vec![0; 2 * set.log_q as usize];
        pack(backend, &words(&case["pack"]["values"]), set.log_q, &mut packed);
        assert_eq!(packed, unhex(&case["pack"]["bytes"]));
        assert_eq!(set.noise.bits(), case["noise"]["bits"]);
        assert!(set.noise.counts().map(i64::from).eq(integers(&case["noise"]["counts"])));

        let results = |x| [set.round(x), set.cross(x), set.reconcile(x, 0), set.reconcile(x, 1)];
        for [x, expected @ ..] in rows::<5>(&case["rounding"]) {
            assert_eq!(results(x as u16).map(i64::from), expected);
        }
        assert_eq!(
            digest::<Sha256>((0..=mask).flat_map(results).map(|x| x as u8)),
            case["rounding_all_sha256"]
        );
    });
}
