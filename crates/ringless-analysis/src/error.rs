//! Why a call was refused.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Why a call was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is missing, makes no sense or is past a limit. The text names it.
    #[error("{0}")]
    Invalid(String),
    /// A search has no answer. The text says what to relax.
    #[error("{0}")]
    NotFound(String),
    /// The machine cannot do it: threads do not start, or the back end is unavailable.
    #[error("{0}")]
    System(String),
}

impl From<ringless::Error> for Error {
    fn from(error: ringless::Error) -> Self {
        match error {
            ringless::Error::InvalidParameters(rule) => Self::Invalid(rule),
            other => Self::System(other.to_string()),
        }
    }
}

/// The value, or an error that names it and its limits. NaN is in no range.
pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, Error> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    Err(Error::Invalid(format!("{name} is {value}, but must be from {low} to {high}")))
}

/// The value of an optional field that the analysis at hand cannot do without.
pub(crate) fn required<T>(name: &str, value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| Error::Invalid(format!("{name} is missing: add it to the parameters")))
}
