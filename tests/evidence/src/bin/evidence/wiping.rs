//! Searches the stack, freed heap and vector registers after each operation.

use std::collections::HashMap;

use ringless::{Algorithm, EphemeralSecret};
use ringless_evidence::{Replay, bytes};

use crate::registers::Registers;
use crate::script::{Probe, Subject};
use crate::{Outcome, heap, stack};

/// Frames this near the caller are outside the wipe, and are only searched.
const SHALLOW: usize = 4 << 10;
/// The wipe's own calls leave return addresses below it.
const RETURN_ADDRESSES: usize = 48;

#[derive(Default)]
pub struct Remains {
    /// Each eight bytes of each secret, in both byte orders.
    secrets: HashMap<u64, &'static str>,
    /// The operation, the place, and what was there.
    dumps: Vec<(&'static str, &'static str, Vec<u8>)>,
}

impl Probe for Remains {
    const PREPARED: bool = true;
    const KEY_FILES: bool = true;
    const FAILURES: bool = true;

    fn run<T>(&mut self, name: &'static str, operation: impl FnOnce() -> T) -> T {
        let mut registers = Registers::new();
        let ((result, heap), stack) = stack::used(|| heap::freed(|| registers.after(operation)));
        let places = [("stack", stack), ("freed heap", heap), ("registers", registers.0.into())];
        self.dumps.extend(places.map(|(place, bytes)| (name, place, bytes)));
        result
    }

    fn secret(&mut self, name: &'static str, bytes: &[u8]) {
        for &window in bytes.array_windows() {
            self.secrets.extend(
                [u64::from_le_bytes(window), u64::from_be_bytes(window)].map(|x| (x, name)),
            );
        }
    }
}

impl Remains {
    /// Fails if a secret is found, or if the stack past `shallow` is not blank. The latter covers
    /// secrets in any form, and shows that the wipe is as deep as the operation.
    pub fn verdict(&self, shallow: usize) -> Outcome {
        let mut faults = Vec::new();
        for (operation, place, bytes) in &self.dumps {
            let windows = bytes.array_windows().map(|&window| u64::from_le_bytes(window));
            let known = windows.filter(|&x| x != 0).find_map(|x| self.secrets.get(&x).copied());
            if let Some(secret) = known.or(holds_noise(bytes).then_some("noise")) {
                faults.push(format!("\"{operation}\" leaves {secret} in the {place}"));
            }
            let deep =
                &bytes[..if *place == "stack" { bytes.len().saturating_sub(shallow) } else { 0 }];
            let mut litter = (0..deep.len()).filter(|&at| ![0, stack::PAINT].contains(&deep[at]));
            if let Some(at) = litter.nth(RETURN_ADDRESSES) {
                faults.push(format!(
                    "\"{operation}\" leaves {} bytes of stack unwiped",
                    bytes.len() - at
                ));
            }
        }
        match faults.is_empty() {
            true => Ok(format!("nothing is left after {} operations", self.dumps.len() / 3)),
            false => Err(faults.join("\n")),
        }
    }
}

pub fn check(subject: Subject) -> Outcome {
    let mut remains = Remains::default();
    subject.play(0, &mut remains);
    if let Subject::Algorithm(algorithm) = subject
        && freed_by_bob(algorithm, 0) != freed_by_bob(algorithm, 1)
    {
        return Err("what encapsulation frees depends on its coins".into());
    }
    remains.verdict(SHALLOW)
}

/// Comparing two of these finds secrets in any form, such as transformed noise.
fn freed_by_bob(algorithm: Algorithm, case: u64) -> Vec<u8> {
    let alice =
        EphemeralSecret::generate_with_rng(algorithm, &mut Replay(&[7; Replay::ENOUGH])).unwrap();
    let coins = bytes(case, "coins", Replay::ENOUGH);
    heap::freed(|| alice.public_key().encapsulate_with_rng(&mut Replay(&coins))).1
}

/// Whether there are sixteen small 16-bit words in a row, several of each sign.
fn holds_noise(bytes: &[u8]) -> bool {
    [0, 1].into_iter().any(|offset| {
        let words = bytes.get(offset..).unwrap_or_default().as_chunks().0.iter();
        let words: Vec<i16> = words.map(|&word| i16::from_le_bytes(word)).collect();
        let several = |run: &[i16], test: fn(&&i16) -> bool| run.iter().filter(test).count() >= 3;
        let mut runs = words.split(|x| !(-51..=51).contains(x));
        runs.any(|run| run.len() >= 16 && several(run, |&&x| x > 0) && several(run, |&&x| x < -1))
    })
}
