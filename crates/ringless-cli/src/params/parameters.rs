//! The fields of a parameter set, any of which the user may leave out.

use anyhow::{Result, bail};
use ringless_analysis::{Family, Noise, Set};
use serde::Deserialize;

use super::values;
use crate::output::Usage;

/// The options, which are also the keys of a file.
#[derive(Clone, Copy, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(next_help_heading = "Parameters")]
pub(super) struct Parameters {
    #[arg(skip)]
    #[serde(skip)]
    family: Family,
    /// The dimension: the length of each secret vector
    #[arg(long, allow_negative_numbers = true)]
    pub(super) n: Option<usize>,
    /// The modulus, such as 32768 or 2^15
    #[arg(long, value_parser = values::modulus, allow_negative_numbers = true)]
    #[serde(default, deserialize_with = "values::modulus_in_file")]
    pub(super) q: Option<u64>,
    /// The key bits taken from each number that the two sides share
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
    #[arg(long, value_parser = values::table)]
    #[serde(default, deserialize_with = "values::table_in_file")]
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

impl Parameters {
    /// The set, with defaults for all but n and q.
    pub(super) fn set(&self) -> Result<Set> {
        let missing =
            |name| Usage(format!("{name} is missing: name an algorithm, or give --n and --q"));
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

    /// These fields, with `base` supplying those that are left out.
    pub(super) fn over(self, base: Self) -> Self {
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
