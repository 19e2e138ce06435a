//! One exchange on a chosen back end, to compare with another. Not a stable interface.

use alloc::{vec, vec::Vec};

use crate::{Algorithm, Backend, EphemeralSecret, PrivateKey, PublicKey};

/// The most randomness that an operation draws.
pub const SEED_LEN: usize = 112;

/// Both messages, Bob's secret and Alice's. Then what each side makes of a message that `alter` has
/// changed, and for FrodoKEM the same from an imported key and a prepared one.
pub fn of(
    backend: Backend,
    algorithm: Algorithm,
    [alice_seed, bob_seed]: &[[u8; SEED_LEN]; 2],
    alter: impl Fn(&mut [u8]),
) -> Vec<Vec<u8>> {
    let [alice_len, bob_len] = algorithm.draws();
    let (alice_seed, bob_seed) = (&alice_seed[..alice_len], &bob_seed[..bob_len]);
    let alice = || EphemeralSecret::expand(backend, algorithm, alice_seed).expect("a whole seed");
    let bob = |first: &[u8]| {
        let public = PublicKey::new(algorithm, first.into());
        let (secret, reply) = public.encapsulate_from(backend, bob_seed);
        [reply, secret.as_bytes().into()]
    };
    let open = |reply: &[u8]| alice().decapsulate_on(backend, reply).as_bytes().to_vec();

    let mut first = alice().public_key().as_bytes().to_vec();
    let [mut reply, secret] = bob(&first);
    let mut all = vec![first.clone(), reply.clone(), secret, open(&reply)];
    alter(&mut first);
    alter(&mut reply);
    all.extend(bob(&first));
    all.push(open(&reply));
    if let Ok(prepared) = PrivateKey::expand(backend, algorithm, alice_seed, true) {
        let imported = PrivateKey::import(backend, algorithm, prepared.to_bytes().as_bytes());
        let keys = [imported.expect("it was just made"), prepared];
        all.extend(keys.map(|key| key.decapsulate_on(backend, &reply).as_bytes().into()));
    }
    all
}
