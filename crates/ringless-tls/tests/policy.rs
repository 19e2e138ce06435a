//! What each name in a policy allows.

use ringless_tls::{Policy, PostQuantumGroup};

fn policy(names: &[&str]) -> Policy {
    Policy::new(names.iter().map(|name| name.parse().unwrap()))
}

fn names(policy: &Policy) -> Vec<&'static str> {
    policy.post_quantum().iter().map(PostQuantumGroup::name).collect()
}

#[test]
fn the_default_is_the_frodokem_hybrids_then_ml_kem() {
    assert_eq!(policy(&[]), policy(&["frodo", "X25519MLKEM768"]));
    let all = names(&Policy::default());
    assert_eq!((all.len(), all[0], all[20]), (21, "p384_frodo976aes", "X25519MLKEM768"));
    assert!(!Policy::default().allows_classical());
}

#[test]
fn iso_is_the_hybrids_of_the_two_larger_salted_sets() {
    assert_eq!(
        names(&policy(&["ISO"])),
        [
            "p384_frodo976aes",
            "x448_frodo976aes",
            "p384_frodo976shake",
            "x448_frodo976shake",
            "p521_frodo1344aes",
            "p521_frodo1344shake"
        ]
    );
}

#[test]
fn names_keep_their_order_and_count_once() {
    let named = policy(&["x25519-mlkem768", "x448_frodo976aes", "iso", "X25519MLKEM768"]);
    assert_eq!(names(&named)[..3], ["X25519MLKEM768", "x448_frodo976aes", "p384_frodo976aes"]);
    assert_eq!(names(&named).len(), 7);
}

#[test]
fn names_can_be_lined_up_in_columns() {
    let group = ringless_tls::Group::default();
    let (keys, curve) = (group.key_algorithm(), ringless::Curve::P384);
    assert_eq!(
        format!("{group:17}|{:17}|{keys:23}|{curve:6}|", PostQuantumGroup::Ours(group)),
        "p384_frodo976aes |p384_frodo976aes |FrodoKEM-976-AES+P-384 |P-384 |"
    );
}

#[test]
fn classical_brings_ml_kem_after_the_named_groups() {
    let mixed = policy(&["frodo640aes"]).allow_classical();
    assert_eq!(names(&mixed), ["frodo640aes", "X25519MLKEM768"]);
    assert!(mixed.allows_classical());
}
