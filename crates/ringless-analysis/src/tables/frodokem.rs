//! FrodoKEM's parameter tables, and its estimates of 2025.

use ringless::Algorithm;

use super::table::Printed::{Down, Nearest};
use super::table::{Row, Table, figures};
use crate::error::{Error, required};
use crate::{CostModel, EstimateOptions, FailureOptions, Rule, Set, ln_divergence};

/// What the authors print for one dimension. Security is classical, quantum and plausible.
struct Published {
    algorithm: Algorithm,
    /// log₂ of the failure rate, and 10⁴·ln of the Rényi divergence.
    failure_and_noise: &'static str,
    primal: &'static str,
    dual: &'static str,
    lwe: &'static str,
    ind_cca: &'static str,
    of_2025: &'static str,
}

const PUBLISHED: [Published; 3] = [
    Published {
        algorithm: Algorithm::FRODOKEM_640_AES,
        failure_and_noise: "-138.7 0.324",
        primal: "150.8 137.6 109.6",
        dual: "149.6 136.5 108.7",
        lwe: "145 132 104",
        ind_cca: "141",
        of_2025: "138.5",
    },
    Published {
        algorithm: Algorithm::FRODOKEM_976_AES,
        failure_and_noise: "-199.6 0.140",
        primal: "216.0 196.7 156.0",
        dual: "214.5 195.4 154.9",
        lwe: "210 191 150",
        ind_cca: "206",
        of_2025: "199.8",
    },
    Published {
        algorithm: Algorithm::FRODOKEM_1344_AES,
        failure_and_noise: "-252.5 0.264",
        primal: "281.6 256.3 202.6",
        dual: "279.8 254.7 201.4",
        lwe: "275 250 197",
        ind_cca: "268",
        of_2025: "254.8",
    },
];

/// FrodoKEM's failure rates, divergences and security.
///
/// # Errors
///
/// None is expected, since the parameters are the standard's.
pub fn frodokem() -> Result<Vec<Table>, Error> {
    let (mut failures, mut security) = (Vec::new(), Vec::new());
    for published in &PUBLISHED {
        failures.push(published.failure_row()?);
        security.extend(published.security_rows()?);
    }
    security.push(PUBLISHED[2].dual_hybrid_row()?);
    Ok(vec![
        Table {
            title: "FrodoKEM: failure and noise",
            figures: "R is the Rényi divergence of the noise table from its Gaussian.",
            columns: &["log2 failure rate", "10^4 ln R"],
            rows: failures,
        },
        Table {
            title: "FrodoKEM: security",
            figures: "Bits of security.",
            columns: &["Classical", "Quantum", "Plausible"],
            rows: security,
        },
    ])
}

impl Published {
    fn failure_row(&self) -> Result<Row, Error> {
        let set = Set::of(&self.algorithm);
        let options = FailureOptions { rule: Some(Rule::KemSymmetric), ..Default::default() };
        let noise = required("table", set.noise)?;
        let table = required("a published table", noise.published())?;
        let ln_r = ln_divergence(&noise, table.variance, table.order)?;
        let computed = [set.failure(options)?.log2_total, 1e4 * ln_r];
        Ok(Row::new(set.n.to_string(), self.failure_and_noise, Nearest, computed))
    }

    fn dual_hybrid_row(&self) -> Result<Row, Error> {
        let lwe = Set::of(&self.algorithm).estimate(EstimateOptions::default())?.lwe;
        let found = lwe.refined(CostModel::FrodoKem);
        let bits = found.map(|found| found.dual_hybrid.as_estimator.bits);
        Ok(Row::new(format!("{}, the same by dual hybrid", lwe.n), self.of_2025, Nearest, bits))
    }

    fn security_rows(&self) -> Result<[Row; 5], Error> {
        let set = Set::of(&self.algorithm);
        let label = |figure| format!("{}, {figure}", set.n);
        let (found, bounds) = (set.estimate(EstimateOptions::default())?, set.kem_bounds()?);
        let of_2025 = bounds.map(|bounds| bounds.classical_2025);
        Ok([
            Row::new(label("primal"), self.primal, Nearest, figures(found.primal.map(|a| a.cost))),
            Row::new(label("dual"), self.dual, Nearest, figures(found.dual.map(|a| a.cost))),
            Row::new(label("LWE security"), self.lwe, Down, figures(Some(found.security))),
            Row::new(label("IND-CCA"), self.ind_cca, Down, bounds.map(|bounds| bounds.ind_cca)),
            Row::new(label("core-SVP of 2025"), self.of_2025, Nearest, of_2025).or_because(
                "Ours is the primal attack. Theirs is the dual hybrid, which is cheaper here.",
            ),
        ])
    }
}
