//! An algorithm: its name, sizes and strength.

use core::{fmt, str::FromStr};

use crate::primitives::coins::Coins;
use crate::schemes::{bcns, newhope};
use crate::{Error, FrodoKemParameters, FrodoParameters, Item, NewHopeRevision, names};

/// A scheme with one parameter set. The default is FrodoKEM-976-AES.
///
/// ```
/// use ringless::Algorithm;
///
/// let algorithm: Algorithm = "frodokem-640-shake".parse()?;
/// assert_eq!(algorithm, Algorithm::FRODOKEM_640_SHAKE);
/// assert_eq!(algorithm.ciphertext_len(), 9752);
/// # Ok::<(), ringless::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) group_name: Option<&'static str>,
    pub(crate) scheme: Scheme,
    pub(crate) security: Option<Security>,
}

/// The construction behind an algorithm, with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// FrodoKEM or eFrodoKEM.
    FrodoKem(FrodoKemParameters),
    /// The exchange of the 2016 Frodo paper.
    Frodo(FrodoParameters),
    /// NewHope.
    NewHope(NewHopeRevision),
    /// BCNS.
    Bcns,
}

/// What the core-SVP analysis gives today, which is not always what the paper claimed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Security {
    /// log₂ of the cost of the best known classical attack, rounded down.
    pub classical_bits: u16,
    /// The same with a quantum computer.
    pub quantum_bits: u16,
    /// log₂ of a bound on the chance that an honest exchange disagrees, to the nearest tenth: −∞ if
    /// it cannot.
    pub failure_log2: f64,
}

impl Algorithm {
    /// Finds an algorithm by its name or its TLS group's, whatever the case and hyphens.
    /// Frodo-Challenge must be asked for as `insecure-Frodo-Challenge`.
    ///
    /// # Errors
    ///
    /// The name is unknown, and the error suggests the nearest.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        let challenge = Self::INSECURE_FRODO_CHALLENGE;
        if names::same(name, "insecure-Frodo-Challenge") {
            return Ok(challenge);
        } else if names::same(name, challenge.name) {
            return Err(Error::InsecureAlgorithm(challenge.name));
        }
        let known = |algorithm: &Self| [algorithm.name].into_iter().chain(algorithm.group_name);
        let found = Self::ALL.iter().find(|a| known(a).any(|known| names::same(name, known)));
        found.copied().ok_or_else(|| Error::UnknownAlgorithm {
            name: name.into(),
            nearest: names::nearest(name, Self::ALL.iter().flat_map(known))
                .unwrap_or_default()
                .into(),
        })
    }

    /// The 2016 Frodo exchange on parameters of your own. Nothing checks that they are secure.
    ///
    /// # Errors
    ///
    /// A field is outside the limits that [`FrodoParameters`] states.
    pub fn insecure_custom_frodo(parameters: FrodoParameters) -> Result<Self, Error> {
        parameters.validate()?;
        Ok(Self {
            name: "Frodo-Custom",
            group_name: None,
            scheme: Scheme::Frodo(parameters),
            security: None,
        })
    }

    /// Its name, such as `FrodoKEM-976-AES`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The name of the TLS group that uses it alone, such as `frodo976aes`.
    pub const fn group_name(&self) -> Option<&'static str> {
        self.group_name
    }

    /// Its construction and parameters.
    pub const fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// Its strength, unless the parameters are the caller's own.
    pub const fn security(&self) -> Option<Security> {
        self.security
    }

    /// Whether a secret opens only one message, so that there is no [`PrivateKey`](crate::PrivateKey).
    pub const fn is_one_time(&self) -> bool {
        !matches!(self.scheme, Scheme::FrodoKem(_))
    }

    /// The bytes in a public key.
    pub const fn public_key_len(&self) -> usize {
        match &self.scheme {
            Scheme::FrodoKem(set) => set.public_key_len(),
            Scheme::Frodo(set) => set.first_message_len(),
            Scheme::NewHope(revision) => revision.first_message_len(),
            Scheme::Bcns => bcns::FIRST_MESSAGE_LEN,
        }
    }

    /// The bytes in a ciphertext.
    pub const fn ciphertext_len(&self) -> usize {
        match &self.scheme {
            Scheme::FrodoKem(set) => set.ciphertext_len(),
            Scheme::Frodo(set) => set.reply_len(),
            Scheme::NewHope(_) => newhope::encoding::REPLY_LEN,
            Scheme::Bcns => bcns::REPLY_LEN,
        }
    }

    /// The bytes in a shared secret.
    pub const fn shared_secret_len(&self) -> usize {
        match &self.scheme {
            Scheme::FrodoKem(FrodoKemParameters { lattice: set, .. }) | Scheme::Frodo(set) => {
                set.key_len()
            }
            Scheme::NewHope(_) => newhope::KEY_LEN,
            Scheme::Bcns => bcns::KEY_LEN,
        }
    }

    /// The bytes in a private key, unless secrets are one-time.
    pub fn private_key_len(&self) -> Option<usize> {
        self.kem().ok().map(FrodoKemParameters::private_key_len)
    }

    /// The bytes in a key pair's seed, unless secrets are one-time.
    pub fn seed_len(&self) -> Option<usize> {
        self.kem().ok().map(FrodoKemParameters::seed_len)
    }

    /// The random bytes that generation draws, and that encapsulation does.
    pub(crate) fn draws(&self) -> [usize; 2] {
        self.kem().map_or([Coins::KEY_LEN; 2], |set| [set.seed_len(), set.encapsulation_seed_len()])
    }

    /// Checks the length of an input, as every call that takes one does.
    ///
    /// # Errors
    ///
    /// The length is wrong, or the algorithm has no such item.
    pub fn check_len(&self, item: Item, actual: usize) -> Result<(), Error> {
        let expected = self.len_of(item).ok_or(Error::OneTimeOnly(self.name))?;
        if actual == expected {
            return Ok(());
        }
        // Prefer the same item, then the nearest name: the AES set for an AES set.
        let fitting = |item| {
            let fitting = Self::ALL.iter().filter(|other| other.len_of(item) == Some(actual));
            names::nearest(self.name, fitting.map(Self::name)).map(|name| (name, item))
        };
        let fits = [item, Item::PublicKey, Item::Ciphertext, Item::PrivateKey]
            .into_iter()
            .find_map(fitting);
        Err(Error::WrongLength { item, algorithm: self.name, expected, actual, fits })
    }

    /// The bytes in an item, if the algorithm has one.
    pub fn len_of(&self, item: Item) -> Option<usize> {
        match item {
            Item::PublicKey => Some(self.public_key_len()),
            Item::Ciphertext => Some(self.ciphertext_len()),
            Item::PrivateKey => self.private_key_len(),
            Item::Seed => self.seed_len(),
        }
    }

    pub(crate) fn kem(&self) -> Result<&FrodoKemParameters, Error> {
        match &self.scheme {
            Scheme::FrodoKem(set) => Ok(set),
            _ => Err(Error::OneTimeOnly(self.name)),
        }
    }
}

impl Default for Algorithm {
    fn default() -> Self {
        Self::FRODOKEM_976_AES
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name)
    }
}

impl PartialEq for Algorithm {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.scheme == other.scheme
    }
}

impl Eq for Algorithm {}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
