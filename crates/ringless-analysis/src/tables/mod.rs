//! The papers' tables, computed, beside the published values. Each function uses one thread.

mod frodo;
mod frodokem;
mod ring;

pub use frodo::{claimed_security, frodo};
pub use frodokem::frodokem;
pub use ring::{bcns, newhope};
use serde::Serialize;

use crate::Bits;

/// One table of a paper.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// Which it is.
    pub title: &'static str,
    /// What the figures in a row are.
    pub figures: &'static str,
    /// Its rows.
    pub rows: Vec<Row>,
}

/// Some published figures, and ours.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// What they describe.
    pub label: String,
    /// As the paper prints them.
    pub published: Vec<&'static str>,
    /// Unrounded.
    pub computed: Vec<f64>,
    /// Whether ours are the same, once rounded as the paper rounds.
    pub agrees: bool,
    /// Why they differ, if they do.
    pub reason: Option<&'static str>,
}

/// How a paper gets from a figure to the digits that it prints.
#[derive(Clone, Copy)]
enum Printed {
    Nearest,
    Down,
    Up,
    AsUpperBound,
}

impl Row {
    /// `published` has the figures, with spaces between. Computed ones past its end are left out.
    fn new(
        label: impl Into<String>,
        published: &'static str,
        printed: Printed,
        computed: impl IntoIterator<Item = f64>,
    ) -> Self {
        let published: Vec<&str> = published.split(' ').collect();
        let computed: Vec<f64> = computed.into_iter().take(published.len()).collect();
        let matches = |(text, value): (&&str, &f64)| {
            let scale = 10f64.powi(decimals(text) as i32);
            let theirs = (text.parse().unwrap_or(f64::NAN) * scale).round();
            match printed {
                Printed::Nearest => (value * scale).round() == theirs,
                Printed::Down => (value * scale).floor() == theirs,
                Printed::Up => (value * scale).ceil() == theirs,
                Printed::AsUpperBound => value * scale <= theirs,
            }
        };
        let agrees =
            computed.len() == published.len() && published.iter().zip(&computed).all(matches);
        Self { label: label.into(), published, computed, agrees, reason: None }
    }

    /// Our figures, with two digits more than the paper's unless they are whole.
    pub fn computed_text(&self) -> Vec<String> {
        let text = |(theirs, ours): (&&str, &f64)| {
            let digits = if ours.fract() == 0.0 { 0 } else { (decimals(theirs) + 2).max(3) };
            format!("{ours:.digits$}")
        };
        self.published.iter().zip(&self.computed).map(text).collect()
    }

    fn or_because(self, reason: &'static str) -> Self {
        Self { reason: (!self.agrees).then_some(reason), ..self }
    }
}

fn decimals(figure: &str) -> usize {
    figure.split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

/// Classical, quantum and plausible, as far as they are present.
fn figures(bits: Option<Bits>) -> impl Iterator<Item = f64> {
    bits.unwrap_or_default().iter().map(|(_, figure)| figure)
}
