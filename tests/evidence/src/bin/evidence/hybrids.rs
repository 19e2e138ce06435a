//! The search for secrets, after the operations of `ringless-tls` on each curve.

use ringless::{Algorithm, Item};
use ringless_evidence::bytes;
use ringless_tls::{Curve, EphemeralSecret, Group, Kem, PrivateKey};

use crate::Outcome;
use crate::script::Probe;
use crate::wiping::Remains;

/// Public points are parsed outside the wipe, down to here.
const SHALLOW: usize = 10 << 10;

pub fn check() -> impl Iterator<Item = Outcome> {
    // A TLS group's secret shows both halves, which the hashed hybrid's hides.
    let for_tls = |curve| {
        let reusable =
            |group: &&Group| group.curve() == Some(curve) && !group.algorithm().is_one_time();
        Group::ALL.iter().find(reusable).unwrap().kem()
    };
    let hashed = Kem::hybrid(Algorithm::default(), Curve::P384);
    Curve::ALL.map(for_tls).into_iter().chain([hashed]).map(|kem| {
        // The first use of a curve fills the library's tables.
        play(kem, 0, &mut Remains::default());
        let mut remains = Remains::default();
        play(kem, 1, &mut remains);
        let named = |text| format!("{kem}: {text}");
        remains.verdict(SHALLOW).map(named).map_err(named)
    })
}

fn play(kem: Kem, case: u64, probe: &mut Remains) {
    let seed = bytes(case, "seed", kem.seed_len().unwrap());
    let (scalar, lattice) = kem.split(Item::Seed, &seed).unwrap();
    probe.secret("the curve's scalar", scalar);
    probe.secret("the lattice's seed", lattice);
    let key = probe.run("generate", || PrivateKey::from_seed(kem, &seed).unwrap());
    let raw = probe.run("export", || key.to_bytes());
    let imported = probe.run("import", || PrivateKey::from_bytes(kem, raw.as_bytes()).unwrap());
    let (sent, ciphertext) = probe.run("encapsulate", || key.public_key().encapsulate().unwrap());
    let received = probe.run("decapsulate", || key.decapsulate(&ciphertext).unwrap());
    probe.secret("the shared secret", sent.as_bytes());

    let alice = probe.run("generate for one use", || EphemeralSecret::generate(kem).unwrap());
    let (_, reply) = alice.public_key().encapsulate().unwrap();
    let once = probe.run("decapsulate once", || alice.decapsulate(&reply).unwrap());
    probe.secret("the shared secret", once.as_bytes());
    probe.run("drop", || drop((key, raw, imported, sent, received, once)));
}
