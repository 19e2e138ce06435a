//! A parameter set as the user gives it: a name or a file, and options that override its fields.

use std::path::Path;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringless::{Algorithm, NoiseTable, names};
use ringless_analysis::{Family, Noise, PublishedTable, Set};
use serde::Deserialize;

use super::file;
use crate::output::Usage;

#[derive(clap::Args)]
pub(super) struct SetArgs {
    /// An algorithm's name or a parameter file; options override its fields
    #[arg(value_name = "ALG|FILE")]
    source: Option<String>,
    #[command(flatten)]
    overrides: Parameters,
}

/// The options, which are also the keys of a file.
#[derive(Clone, Copy, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(next_help_heading = "Parameters")]
pub(super) struct Parameters {
    #[arg(skip)]
    #[serde(skip)]
    family: Family,
    /// The LWE dimension
    #[arg(long, allow_negative_numbers = true)]
    pub(super) n: Option<usize>,
    /// The modulus, such as 32768 or 2^15
    #[arg(long, value_parser = modulus, allow_negative_numbers = true)]
    #[serde(default, deserialize_with = "file::modulus")]
    pub(super) q: Option<u64>,
    /// The key bits from each shared entry
    #[arg(
        long = "B",
        short = 'B',
        visible_alias = "bits-per-entry",
        alias = "b",
        value_name = "B"
    )]
    #[serde(rename = "B", alias = "b", alias = "bits_per_entry")]
    bits_per_entry: Option<u32>,
    /// The variance of the Gaussian that the noise imitates [default: the table's, if published]
    #[arg(long, allow_negative_numbers = true)]
    variance: Option<f64>,
    /// Its standard deviation, in place of the variance
    #[arg(long, allow_negative_numbers = true, conflicts_with = "variance")]
    sigma: Option<f64>,
    /// The real noise: counts such as 88,61,20,3, D1 to D4, FrodoKEM-640 or binomial-16 [default:
    /// the Gaussian itself]
    #[arg(long, value_parser = table)]
    #[serde(default, deserialize_with = "file::table")]
    pub(super) table: Option<Noise>,
    /// The columns of Alice's secret [default: 8]
    #[arg(long)]
    n_bar: Option<usize>,
    /// The rows of Bob's secret [default: 8]
    #[arg(long)]
    m_bar: Option<usize>,
    /// The low bits that Alice rounds away [default: 0]
    #[arg(long, value_name = "BITS")]
    alice_dropped_bits: Option<u32>,
    /// The low bits that Bob rounds away [default: 0]
    #[arg(long, value_name = "BITS")]
    bob_dropped_bits: Option<u32>,
}

impl SetArgs {
    pub(super) fn parameters(&self) -> Result<Parameters> {
        let base = self.source.as_deref().map_or(Ok(Parameters::default()), load)?;
        Ok(self.overrides.over(base))
    }

    pub(super) fn set(&self) -> Result<Set> {
        self.parameters()?.set()
    }
}

fn load(source: &str) -> Result<Parameters> {
    let (challenge, path) = (Algorithm::INSECURE_FRODO_CHALLENGE, Path::new(source));
    match Algorithm::from_name(source) {
        Ok(algorithm) => Ok(Set::of(&algorithm).into()),
        // To analyse it puts no secret at risk.
        Err(ringless::Error::InsecureAlgorithm(_)) => Ok(Set::of(&challenge).into()),
        Err(_) if source == "-" || source.contains(['.', '/']) || path.exists() => file::read(path),
        Err(error) => bail!(Usage(error.to_string())),
    }
}

impl Parameters {
    pub(super) fn set(&self) -> Result<Set> {
        let missing =
            |name| Usage(format!("{name} is missing: name an algorithm, or give n and q"));
        let base =
            Set::new(self.n.ok_or_else(|| missing("n"))?, self.q.ok_or_else(|| missing("q"))?);
        Ok(Set {
            family: self.family,
            bits_per_entry: self.bits_per_entry,
            n_bar: self.n_bar.unwrap_or(base.n_bar),
            m_bar: self.m_bar.unwrap_or(base.m_bar),
            alice_dropped_bits: self.alice_dropped_bits.unwrap_or(0),
            bob_dropped_bits: self.bob_dropped_bits.unwrap_or(0),
            variance: self.variance()?,
            noise: self.table,
            ..base
        })
    }

    pub(super) fn variance(&self) -> Result<Option<f64>> {
        Ok(match (self.variance, self.sigma) {
            (Some(_), Some(_)) => bail!(Usage("give variance or sigma, not both".into())),
            (_, Some(sigma)) if sigma > 0.0 => Some(sigma * sigma),
            (_, Some(sigma)) => bail!(Usage(format!("sigma is {sigma}, but must be positive"))),
            (variance, None) => variance.or(self.table.and_then(|noise| noise.nominal_variance())),
        })
    }

    fn over(self, base: Self) -> Self {
        // A table and its variance belong together, so a new one of either replaces both.
        let has_noise = self.table.is_some() || self.variance.or(self.sigma).is_some();
        Self {
            family: base.family,
            n: self.n.or(base.n),
            q: self.q.or(base.q),
            bits_per_entry: self.bits_per_entry.or(base.bits_per_entry),
            n_bar: self.n_bar.or(base.n_bar),
            m_bar: self.m_bar.or(base.m_bar),
            alice_dropped_bits: self.alice_dropped_bits.or(base.alice_dropped_bits),
            bob_dropped_bits: self.bob_dropped_bits.or(base.bob_dropped_bits),
            ..if has_noise { self } else { base }
        }
    }
}

impl From<Set> for Parameters {
    fn from(set: Set) -> Self {
        Self {
            family: set.family,
            n: Some(set.n),
            q: Some(set.q),
            bits_per_entry: set.bits_per_entry,
            variance: set.variance,
            sigma: None,
            table: set.noise,
            n_bar: Some(set.n_bar),
            m_bar: Some(set.m_bar),
            alice_dropped_bits: Some(set.alice_dropped_bits),
            bob_dropped_bits: Some(set.bob_dropped_bits),
        }
    }
}

pub(super) fn modulus(text: &str) -> Result<u64, String> {
    let (base, exponent) = text.split_once('^').or(text.split_once("**")).unwrap_or((text, "1"));
    let power = || base.trim().parse::<u64>().ok()?.checked_pow(exponent.trim().parse().ok()?);
    power().ok_or_else(|| "q must be a whole number up to 2^48, such as 32768 or 2^15".into())
}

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
