//! An instance of LWE as the refined attacks see it, and the range in which their formulas hold.

use serde::{Serialize, Serializer};

use super::cost::CostModel;
use crate::{Error, Lwe};

/// The block sizes that the lattice estimator tries.
pub(super) const SMALLEST_BLOCK: usize = 40;
pub(super) const LARGEST_BLOCK: usize = 1753;

/// Why the refined formulas say nothing about an instance.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutOfRange {
    /// A field is outside its limits.
    #[error(transparent)]
    Invalid(Error),
    /// Attacks that exploit a small secret would be missed.
    #[error("the secret is narrower than sigma = 1")]
    NarrowSecret,
    /// The dual hybrid takes n samples.
    #[error("there are fewer than n samples")]
    FewSamples,
    /// A still cheaper reduction may break it.
    #[error("the smallest block size, {SMALLEST_BLOCK}, already breaks it")]
    Broken,
    /// The noise is too wide for q, or the cost is beyond 2⁵¹².
    #[error("a primal attack succeeds at no block size up to {LARGEST_BLOCK}")]
    NoBlockSize,
}

impl Serialize for OutOfRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(super) struct Instance {
    pub(super) n: usize,
    pub(super) q: u64,
    pub(super) samples: usize,
    pub(super) variance: f64,
    pub(super) ln_q: f64,
    pub(super) ln_sigma: f64,
    pub(super) model: CostModel,
}

impl Instance {
    pub(super) fn new(lwe: Lwe, model: CostModel) -> Result<Self, OutOfRange> {
        let Lwe { n, q, variance, samples } = lwe;
        if variance < 1.0 {
            return Err(OutOfRange::NarrowSecret);
        }
        lwe.validate().map_err(OutOfRange::Invalid)?;
        if samples < n {
            return Err(OutOfRange::FewSamples);
        }
        let (ln_q, ln_sigma) = ((q as f64).ln(), variance.ln() / 2.0);
        Ok(Self { n, q, samples, variance, ln_q, ln_sigma, model })
    }
}
