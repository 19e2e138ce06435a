//! Why a call was refused.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

/// Why a call was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is missing, makes no sense or is past a limit. The text names it.
    Invalid(String),
    /// A search has no answer. The text says what to relax.
    NotFound(String),
    /// The machine cannot do it.
    System(String),
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Invalid(text) | Self::NotFound(text) | Self::System(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Error {}

impl From<ringless::Error> for Error {
    fn from(error: ringless::Error) -> Self {
        match error {
            ringless::Error::InvalidParameters(rule) => Self::Invalid(rule),
            other => Self::System(other.to_string()),
        }
    }
}

/// NaN is in no range.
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

pub(crate) fn required<T>(name: &str, value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| Error::Invalid(format!("{name} is missing")))
}
