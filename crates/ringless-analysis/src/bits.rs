//! A figure in each of the three cost models.

use serde::Serialize;

/// How fast the attacker's sieve is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// The best known classical sieve.
    Classical,
    /// The same with Grover's search.
    Quantum,
    /// A sieve that costs no more than the size of its list.
    Plausible,
}

impl Model {
    /// From the dearest to the cheapest.
    pub const ALL: [Self; 3] = [Self::Classical, Self::Quantum, Self::Plausible];

    /// Its name in lower case.
    pub const fn name(self) -> &'static str {
        ["classical", "quantum", "plausible"][self as usize]
    }
}

/// log₂ of a cost, in the models that have one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bits {
    /// In [`Model::Classical`].
    pub classical: Option<f64>,
    /// In [`Model::Quantum`].
    pub quantum: Option<f64>,
    /// In [`Model::Plausible`].
    pub plausible: Option<f64>,
}

impl Bits {
    /// Asks for each model's figure.
    pub fn from_fn(figure: impl FnMut(Model) -> Option<f64>) -> Self {
        let [classical, quantum, plausible] = Model::ALL.map(figure);
        Self { classical, quantum, plausible }
    }

    /// One model's figure.
    pub fn get(self, model: Model) -> Option<f64> {
        [self.classical, self.quantum, self.plausible][model as usize]
    }

    /// The figures that are present.
    pub fn iter(self) -> impl Iterator<Item = (Model, f64)> {
        Model::ALL.into_iter().filter_map(move |model| Some((model, self.get(model)?)))
    }

    /// Changes each figure.
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::from_fn(|model| self.get(model).map(&change))
    }

    /// Whether it reaches every figure that `bounds` has.
    pub fn meets(self, bounds: Self) -> bool {
        bounds.iter().all(|(model, bound)| self.get(model) >= Some(bound))
    }

    /// The least of the costs, in each model.
    pub(crate) fn cheapest(costs: impl Iterator<Item = Self> + Clone) -> Self {
        Self::from_fn(|model| costs.clone().filter_map(|cost| cost.get(model)).reduce(f64::min))
    }
}
