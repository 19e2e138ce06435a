//! The application protocols that a hello offers (RFC 7301), by which a proxy may route it.

use std::fmt;

use crate::protocol::StartTls;

const MAX_NAME: usize = 255;
const MAX_NAMES: usize = 16;

/// The protocols of one hello, best first. With none, the hello has no ALPN extension.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alpn(Vec<String>);

/// Names that do not make an [`Alpn`].
#[derive(Debug, thiserror::Error)]
#[error("expected at most {MAX_NAMES} protocols, each of 1 to {MAX_NAME} visible ASCII characters")]
pub struct AlpnError;

impl Alpn {
    /// A list of these names.
    pub fn new(names: Vec<String>) -> Result<Self, AlpnError> {
        let is_valid = |name: &String| {
            (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_graphic())
        };
        let fits = names.len() <= MAX_NAMES && names.iter().all(is_valid);
        if fits { Ok(Self(names)) } else { Err(AlpnError) }
    }

    /// Its protocols.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// What common clients of the service offer, and these protocols together and each alone.
    /// The first offer has no ALPN.
    pub(crate) fn offers(&self, starttls: Option<StartTls>) -> Vec<Self> {
        let common: &[&str] = match starttls {
            None => &["h2", "http/1.1"],
            Some(StartTls::Postgres) => &["postgresql"], // libpq, from 17.
            Some(_) => &[],
        };
        let common = Self(common.iter().copied().map(String::from).collect());
        let lists = [Self::default(), common.clone(), self.clone()].into_iter();
        distinct(lists.chain(self.each_alone()).chain(common.each_alone()))
    }

    /// A proxy routes a list by one of its protocols, which hides where the others go.
    fn each_alone(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|name| Self(vec![name.clone()]))
    }
}

fn distinct(offers: impl Iterator<Item = Alpn>) -> Vec<Alpn> {
    let mut kept = Vec::new();
    for offer in offers {
        if !kept.contains(&offer) {
            kept.push(offer);
        }
    }
    kept
}

impl fmt::Display for Alpn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.names() {
            [] => f.write_str("no ALPN"),
            names => write!(f, "ALPN {}", names.join(",")),
        }
    }
}
