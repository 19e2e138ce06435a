//! Finding an algorithm by its name.

use core::str::FromStr;

use super::{curve::Curve, description::Algorithm, names};
use crate::error::Error;

impl Algorithm {
    /// Finds `SET`, `SET+CURVE` or the name of a TLS group, whatever the case and hyphens. A
    /// group's name gives the algorithm with the same keys, whose secret is hashed like any hybrid's.
    /// Frodo-Challenge must be asked for as `insecure-Frodo-Challenge`.
    ///
    /// # Errors
    ///
    /// The name is unknown. The error suggests another, but never a weak or one-time one.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        let curve = |name| Curve::ALL.into_iter().find(|curve| names::same(name, curve.name()));
        let hybrid = name.split_once('+').and_then(|(left, right)| {
            curve(right).map(|curve| (left, curve)).or(curve(left).map(|curve| (right, curve)))
        });
        let found = match hybrid {
            Some((set, curve)) => Self::find(set)?
                .filter(|set| set.curve().is_none())
                .map(|set| set.with_curve(curve)),
            None => Self::find(name)?,
        };
        found.ok_or_else(|| {
            let safe = Self::listed().filter(|known| !known.is_weak() && !known.is_one_time());
            let nearest = names::suggestion(name, safe.flat_map(Self::spellings));
            let recommended = Self::RECOMMENDED.name();
            Error::UnknownAlgorithm { name: names::excerpt(name), nearest, recommended }
        })
    }

    fn find(name: &str) -> Result<Option<Self>, Error> {
        let challenge = Self::INSECURE_FRODO_CHALLENGE;
        if names::same(name, "insecure-Frodo-Challenge") {
            return Ok(Some(challenge));
        } else if names::same(name, challenge.name()) {
            return Err(Error::InsecureAlgorithm(challenge.name()));
        }
        Ok(Self::listed().find(|known| known.spellings().any(|known| names::same(name, known))))
    }

    fn spellings(self) -> impl Iterator<Item = &'static str> {
        [self.name()].into_iter().chain(self.group_name())
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name)
    }
}
