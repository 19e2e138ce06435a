//! The sets that the tables have rows for.

use ringless::Algorithm;

/// The six salted sets. The unsalted ones do the same work.
pub fn frodokem_sets() -> impl Iterator<Item = Algorithm> {
    Algorithm::ALL.iter().copied().filter(|algorithm| algorithm.name().starts_with("FrodoKEM"))
}
