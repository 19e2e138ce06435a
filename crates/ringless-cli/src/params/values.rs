//! The values that have a syntax of their own, which is the same in an option and in a file.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringless::{NoiseTable, names};
use ringless_analysis::{Noise, PublishedTable};
use serde::{Deserialize, Deserializer, de::Error};
use toml::Value;

/// A whole number, or a power such as `2^15`.
pub(super) fn modulus(text: &str) -> Result<u64, String> {
    let (base, exponent) = text.split_once('^').or(text.split_once("**")).unwrap_or((text, "1"));
    let power = || base.trim().parse::<u64>().ok()?.checked_pow(exponent.trim().parse().ok()?);
    power().ok_or_else(|| "q must be a whole number up to 2^48, such as 32768 or 2^15".into())
}

/// A published table's name, `binomial-K`, or counts.
pub(super) fn table(text: &str) -> Result<Noise, String> {
    if let Some(known) = PublishedTable::ALL.iter().find(|known| names::same(text, known.name)) {
        return Ok(Noise::Table(known.table));
    }
    if let Some(Ok(k @ 1..=64)) = text.strip_prefix("binomial-").map(str::parse) {
        return Ok(Noise::Binomial(k));
    }
    let counts = text.split([',', ' ', '[', ']']).filter(|count| !count.is_empty()).map(str::parse);
    let counts: Vec<u32> = counts.collect::<Result<_, _>>().map_err(|_| {
        let known: Vec<&str> = PublishedTable::ALL.iter().map(|known| known.name).collect();
        format!(
            "a table is whole counts such as 88,61,20,3, or {}, or binomial-K with K up to 64",
            known.join(", ")
        )
    })?;
    NoiseTable::from_counts(&counts).map(Noise::Table).map_err(|error| error.to_string())
}

/// An option whose values are the names in one of the library's lists.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    list: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(list.iter().map(|(name, _)| *name)).try_map(move |given| {
        list.iter().find(|(name, _)| *name == given).map(|(_, value)| *value).ok_or("unknown name")
    })
}

pub(super) fn modulus_in_file<'de, D: Deserializer<'de>>(
    value: D,
) -> Result<Option<u64>, D::Error> {
    modulus(&as_option(&Value::deserialize(value)?)).map(Some).map_err(Error::custom)
}

pub(super) fn table_in_file<'de, D: Deserializer<'de>>(
    value: D,
) -> Result<Option<Noise>, D::Error> {
    table(&as_option(&Value::deserialize(value)?)).map(Some).map_err(Error::custom)
}

/// The value as it would be typed on the command line.
fn as_option(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
