//! From the attacks' costs to a set's security.

use std::f64::consts::LN_2;

use serde::Serialize;

use crate::convention::Samples;
use crate::error::{Error, required};
use crate::renyi::log2_sum;
use crate::{
    Attack, Bits, Convention, CostModel, Draws, FailureOptions, Family, Lwe, Noise, Orders,
    OutOfRange, Reduction, Refined, Rule, Set, ln_divergence,
};

/// How to estimate. The default is right for the set's family.
#[derive(Clone, Copy, Debug, Default)]
pub struct EstimateOptions {
    /// In place of [`Convention::FRODO`], or [`Convention::NEWHOPE_2016`] for a ring.
    pub convention: Option<Convention>,
    /// In place of the number of samples that the convention allows.
    pub samples: Option<usize>,
    /// The draws that the reduction pays for.
    pub draws: Draws,
}

/// The attacks on a set, and the security that they leave it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The problem that is attacked.
    #[serde(flatten)]
    pub lwe: Lwe,
    /// The formulas used.
    pub convention: Convention,
    /// The primal attack, if it applies.
    pub primal: Option<Attack>,
    /// The dual attack, if it applies.
    pub dual: Option<Attack>,
    /// The draws of noise in one exchange.
    pub draws: u64,
    /// The primal attack's cost after the Rényi reduction, if the set has both real noise and a
    /// Gaussian that it imitates.
    pub primal_post_reduction: Option<Bits>,
    /// The same for the dual attack.
    pub dual_post_reduction: Option<Bits>,
    /// The set's security, which the cheaper attack decides.
    pub security: Bits,
    /// How that follows from the attack.
    pub basis: &'static str,
    /// Why the figures should not be relied on, if there is a reason.
    pub warnings: Vec<String>,
    /// The variance of the real noise.
    #[serde(skip)]
    real_variance: f64,
}

/// Two more figures that FrodoKEM's authors give: what their proof yields, and a finer attack cost.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct KemBounds {
    /// The classical bits that the proof of IND-CCA security gives.
    pub ind_cca: f64,
    /// The block size of the primal attack in their estimates of 2025.
    pub block_2025: usize,
    /// Its classical cost with "dimensions for free": the sieve runs in fewer than b dimensions.
    pub classical_2025: f64,
}

/// Below this block size enumeration may beat the sieve, which is all that the model prices.
const SOUND_BLOCK: usize = 200;

impl Set {
    /// Prices both attacks, and the reduction from the real noise.
    ///
    /// # Errors
    ///
    /// The variance is missing and the noise is not binomial, or a field is outside its limits.
    pub fn estimate(&self, options: EstimateOptions) -> Result<Estimate, Error> {
        self.validate()?;
        let usual =
            if self.family.is_ring() { Convention::NEWHOPE_2016 } else { Convention::FRODO };
        let convention = options.convention.unwrap_or(usual);
        let samples = options.samples.unwrap_or(match convention.samples {
            // As the lattice estimator counts them: those in the public key.
            _ if self.family == Family::MlKem => self.n,
            Samples::Matrix => self.n + self.n_bar.max(self.m_bar),
            Samples::Ring => 2 * self.n - 1,
            Samples::Square => self.n,
        });
        // A binomial is near enough to a Gaussian for its variance to price the attacks. A table
        // need not be: one that gives only ±4 hides no more than one that gives only ±1.
        let binomial = self.noise.filter(|noise| matches!(noise, Noise::Binomial(_)));
        let variance =
            required("variance", self.variance.or(binomial.map(|noise| noise.variance())))?;
        let lwe = Lwe { n: self.n, q: self.q, variance, samples };
        let attacks = [lwe.primal(convention)?, lwe.dual(convention)?];
        let cost = Bits::cheapest(attacks.iter().flatten().map(|attack| attack.cost));

        let draws = self.draws(options.draws);
        let reduction = self.reduction()?;
        let reduced = |cost: Bits| {
            reduction.as_ref().map(|reduction| cost.map(|base| reduction.bits_left(base, draws)))
        };
        let (security, basis) = match (self.family, reduced(cost)) {
            (Family::Frodo, Some(left)) => (left, "the cheaper attack, after the reduction"),
            (Family::FrodoKem, _) => (
                cost.map(|bits| bits - ((self.n_bar + self.m_bar) as f64).log2()),
                "the cheaper attack, less log2(n_bar + m_bar) for the number of secrets",
            ),
            _ if self.variance.is_none() => {
                (cost, "the cheaper attack, at the noise's own variance")
            }
            _ => (cost, "the cheaper attack, on Gaussian noise"),
        };
        let [primal, dual] = attacks;
        Ok(Estimate {
            lwe,
            convention,
            primal,
            dual,
            draws,
            primal_post_reduction: primal.and_then(|attack| reduced(attack.cost)),
            dual_post_reduction: dual.and_then(|attack| reduced(attack.cost)),
            security,
            basis,
            warnings: warnings(&lwe, attacks, reduced(cost)),
            real_variance: self.noise.map_or(variance, |noise| noise.variance()),
        })
    }

    /// FrodoKEM's further figures, if this is FrodoKEM with a published table.
    ///
    /// # Errors
    ///
    /// A field is missing or outside its limits.
    pub fn kem_bounds(&self) -> Result<Option<KemBounds>, Error> {
        let published = self.noise.and_then(|noise| Some((noise, noise.published()?.order)));
        let (Family::FrodoKem, Some((noise, order))) = (self.family, published) else {
            return Ok(None);
        };
        let Estimate { lwe, security, draws, .. } = self.estimate(EstimateOptions::default())?;
        let (Some(primal), Some(hardness)) =
            (lwe.primal(Convention::FRODO_TEXT)?, security.classical)
        else {
            return Ok(None);
        };
        let options = FailureOptions { rule: Some(Rule::KemSymmetric), ..Default::default() };
        let failure = self.failure(options)?.log2_total;
        let key = self.entries() as f64 * f64::from(self.matrix_sizes()?.1);
        // The bound of the authors' proof, in logarithms. The attacker makes 2^key oracle queries,
        // of 2¹⁸ gates each, and wins by guessing, by finding a failure or by solving LWE.
        let work = key + 18.0;
        let advantage = log2_sum([1.0, key + failure, 3f64.log2() + work - hardness]) - work;
        let loss = draws as f64 * ln_divergence(&noise, lwe.variance, order)? / LN_2;
        let ind_cca = -log2_sum([-work, (advantage + loss) * (1.0 - 1.0 / order)]);
        Ok(Some(KemBounds {
            ind_cca: ind_cca.max(0.0),
            block_2025: primal.b,
            classical_2025: CostModel::FrodoKem.bkz(primal.b, primal.b),
        }))
    }

    /// The proof that the real noise may replace the Gaussian, if the set names both.
    pub(crate) fn reduction(&self) -> Result<Option<Reduction>, Error> {
        let both = self.noise.zip(self.variance);
        both.map(|(noise, variance)| Reduction::new(&noise, variance, Orders::Geometric))
            .transpose()
    }
}

impl Estimate {
    /// The refined attacks. No reduction follows them to pay for noise that is narrower than the
    /// Gaussian, so such noise is priced at its own variance.
    ///
    /// # Errors
    ///
    /// The formulas do not hold for this set.
    pub fn refined(&self, model: CostModel) -> Result<Refined, OutOfRange> {
        Lwe { variance: self.lwe.variance.min(self.real_variance), ..self.lwe }.refined(model)
    }

    /// The cost of the cheaper attack, before any reduction.
    pub fn cheapest(&self) -> Bits {
        Bits::cheapest([self.primal, self.dual].into_iter().flatten().map(|attack| attack.cost))
    }
}

fn warnings(lwe: &Lwe, attacks: [Option<Attack>; 2], reduced: Option<Bits>) -> Vec<String> {
    let smallest = attacks.iter().flatten().map(|attack| attack.b).min();
    let small_block = smallest.filter(|&b| b < SOUND_BLOCK).map(|b| {
        format!(
            "the block size {b} is under {SOUND_BLOCK}, where enumeration may be cheaper than \
             sieving: the cost is not a security claim"
        )
    });
    let others = [
        (
            attacks[0].is_none(),
            "the primal attack succeeds at no block size, so attacks outside this model may be \
             far cheaper",
        ),
        (lwe.variance < 1.0, "with a variance under 1, attacks outside this model may be cheaper"),
        (
            reduced.is_some_and(|left| left.iter().any(|(_, bits)| bits == 0.0)),
            "where the reduction leaves 0 it proves nothing: the table is too far from the Gaussian",
        ),
    ];
    let others = others.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into());
    small_block.into_iter().chain(others).collect()
}
