//! A parameter set as the user gives it: a name or a file, and options that override its fields.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringless_analysis::{Noise, Parameters, Set};

use crate::files;
use crate::output::Usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Parameters")]
pub(super) struct SetArgs {
    /// An algorithm's name or a parameter file; options override its fields
    #[arg(value_name = "ALG|FILE", help_heading = None)]
    source: Option<String>,
    /// The dimension: the length of each secret vector
    #[arg(long, allow_negative_numbers = true)]
    n: Option<usize>,
    /// The modulus, such as 32768 or 2^15
    #[arg(long, value_parser = Parameters::parse_modulus, allow_negative_numbers = true)]
    q: Option<u64>,
    /// The key bits taken from each number that the two sides share
    #[arg(long = "B", short = 'B', visible_alias = "bits-per-entry", alias = "b")]
    b: Option<u32>,
    /// The variance of the Gaussian that the noise imitates [default: the table's, if published]
    #[arg(long, allow_negative_numbers = true)]
    variance: Option<f64>,
    /// Its standard deviation, in place of the variance
    #[arg(long, allow_negative_numbers = true, conflicts_with = "variance")]
    sigma: Option<f64>,
    /// The real noise: counts such as 88,61,20,3, D1 to D4, FrodoKEM-640 or binomial-16 [default:
    /// the Gaussian itself]
    #[arg(long, value_parser = Parameters::parse_table)]
    table: Option<Noise>,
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
        let options = Parameters {
            family: base.family,
            n: self.n,
            q: self.q,
            bits_per_entry: self.b,
            variance: self.variance,
            sigma: self.sigma,
            table: self.table,
            n_bar: self.n_bar,
            m_bar: self.m_bar,
            alice_dropped_bits: self.alice_dropped_bits,
            bob_dropped_bits: self.bob_dropped_bits,
        };
        Ok(options.over(base))
    }
}

/// A known set if there is one of this name, and otherwise a file if it looks like one.
fn load(source: &str) -> Result<Parameters> {
    let path = Path::new(source);
    match Set::named(source) {
        Ok(set) => Ok(set.into()),
        Err(_) if source == "-" || source.contains(['.', '/']) || path.exists() => read(path),
        Err(error) => bail!(Usage(error.to_string())),
    }
}

pub(super) fn read(path: &Path) -> Result<Parameters> {
    let text = files::read_text(path)?;
    Parameters::from_toml(&text).with_context(|| format!("cannot use {}", path.display()))
}

/// An option whose values are the names in one of the library's lists.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    list: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(list.iter().map(|(name, _)| *name)).try_map(move |given| {
        let found = list.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        found.map(|(_, value)| *value).ok_or("unknown name")
    })
}
