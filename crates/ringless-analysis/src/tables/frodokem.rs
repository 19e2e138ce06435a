//! FrodoKEM's parameter tables, and its estimates of 2025.

use ringless::Algorithm;

use super::Printed::{Down, Nearest};
use super::{Row, Table, figures};
use crate::error::{Error, required};
use crate::{EstimateOptions, FailureOptions, Rule, Set, ln_divergence};

#[rustfmt::skip]
const PUBLISHED: [(Algorithm, [&str; 7]); 3] = [
    (Algorithm::FRODOKEM_640_AES,
        ["-138.7", "0.324", "150.8 137.6 109.6", "149.6 136.5 108.7", "145 132 104", "141", "138.5"]),
    (Algorithm::FRODOKEM_976_AES,
        ["-199.6", "0.140", "216.0 196.7 156.0", "214.5 195.4 154.9", "210 191 150", "206", "199.8"]),
    (Algorithm::FRODOKEM_1344_AES,
        ["-252.5", "0.264", "281.6 256.3 202.6", "279.8 254.7 201.4", "275 250 197", "268", "254.8"]),
];

/// FrodoKEM's failure rates, divergences and security.
///
/// # Errors
///
/// None is expected, since the parameters are the standard's.
pub fn frodokem() -> Result<Vec<Table>, Error> {
    let mut rows = Vec::new();
    for (algorithm, [failure, divergence, primal, dual, lwe, ind_cca, recent]) in PUBLISHED {
        let set = Set::of(&algorithm);
        let label = |figure| format!("{}, {figure}", set.n);
        let options = FailureOptions { rule: Some(Rule::KemSymmetric), ..Default::default() };
        let noise = required("table", set.noise)?;
        let table = required("a published table", noise.published())?;
        let ln_r = ln_divergence(&noise, table.variance, table.order)?;
        let (found, bounds) = (set.estimate(EstimateOptions::default())?, set.kem_bounds()?);
        rows.extend([
            Row::new(label("log2 failure"), failure, Nearest, [set.failure(options)?.log2_total]),
            Row::new(label("10^4 ln divergence"), divergence, Nearest, [1e4 * ln_r]),
            Row::new(label("primal"), primal, Nearest, figures(found.primal.map(|a| a.cost))),
            Row::new(label("dual"), dual, Nearest, figures(found.dual.map(|a| a.cost))),
            Row::new(label("LWE security"), lwe, Down, figures(Some(found.security))),
            Row::new(label("IND-CCA"), ind_cca, Down, bounds.map(|b| b.ind_cca)),
            Row::new(label("core-SVP of 2025"), recent, Nearest, bounds.map(|b| b.classical_2025))
                .or_because(
                    "This is below the primal cost, so it needs an attack outside this model: \
                     most likely the hybrid dual attack, which those estimates include.",
                ),
        ]);
    }
    let figures = "security is classical, then quantum and plausible, in bits";
    Ok(vec![Table { title: "FrodoKEM", figures, rows }])
}
