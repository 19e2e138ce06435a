//! Diffie-Hellman on the five curves: X448 from `crrl`, and the rest from AWS-LC. Both libraries
//! wipe their heap, but leave scalars and shared points on the stack.

use std::fmt;

use aws_lc_rs::agreement;
use ringless::{SecretBytes, wiping};

use crate::Error;

/// The classical half of a hybrid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// RFC 7748.
    X25519,
    /// RFC 7748.
    X448,
    /// secp256r1.
    P256,
    /// secp384r1.
    P384,
    /// secp521r1.
    P521,
}

impl Curve {
    /// Every curve.
    pub const ALL: [Self; 5] = [Self::X25519, Self::X448, Self::P256, Self::P384, Self::P521];

    /// Its name, such as `P-384`.
    pub const fn name(self) -> &'static str {
        ["X25519", "X448", "P-256", "P-384", "P-521"][self as usize]
    }

    /// The bytes in a private key, and in a shared secret.
    pub const fn secret_len(self) -> usize {
        [32, 56, 32, 48, 66][self as usize]
    }

    /// The bytes in a public key: raw, or 0x04 ‖ X ‖ Y.
    pub const fn public_key_len(self) -> usize {
        if self.is_nist() { 1 + 2 * self.secret_len() } else { self.secret_len() }
    }

    /// Whether its private keys are big-endian scalars, not the strings of RFC 7748.
    pub const fn is_nist(self) -> bool {
        matches!(self, Self::P256 | Self::P384 | Self::P521)
    }

    fn in_aws_lc(self) -> Option<&'static agreement::Algorithm> {
        match self {
            Self::X25519 => Some(&agreement::X25519),
            Self::X448 => None,
            Self::P256 => Some(&agreement::ECDH_P256),
            Self::P384 => Some(&agreement::ECDH_P384),
            Self::P521 => Some(&agreement::ECDH_P521),
        }
    }

    /// Everything that can be checked without a private key.
    pub(crate) fn parse(self, public_key: &[u8]) -> Result<Point, Error> {
        let point = match self.in_aws_lc() {
            // AWS-LC also reads the hybrid forms 0x06 and 0x07, which TLS 1.3 forbids.
            Some(_) if self.is_nist() && public_key.first() != Some(&4) => None,
            Some(algorithm) => agreement::UnparsedPublicKey::new(algorithm, public_key)
                .try_into()
                .ok()
                .map(Point::AwsLc),
            None => public_key.try_into().ok().map(Point::X448),
        };
        point.filter(|_| public_key.iter().any(|&byte| byte != 0)).ok_or(Error::InvalidPoint(self))
    }
}

impl fmt::Display for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone)]
pub(crate) enum Point {
    AwsLc(agreement::ParsedPublicKey),
    X448([u8; 56]),
}

pub(crate) struct CurveKey {
    pub(crate) curve: Curve,
    pub(crate) private: SecretBytes,
    pub(crate) public: Vec<u8>,
    parsed: Option<agreement::PrivateKey>,
}

impl CurveKey {
    /// From the system's randomness: AWS-LC's own generator keeps state and opens files.
    pub(crate) fn generate(curve: Curve) -> Result<Self, Error> {
        let attempt = || {
            let mut drawn = Ok(());
            let seed = SecretBytes::with(curve.secret_len(), |seed| drawn = getrandom::fill(seed));
            drawn.map_err(|error| ringless::Error::Randomness(error.to_string()))?;
            Self::from_seed(curve, seed.as_bytes())
        };
        // One P-256 scalar in 2³² is out of range.
        attempt().or_else(|_| attempt()).or_else(|_| attempt()).or_else(|_| attempt())
    }

    /// From uniform bytes, of which P-521 drops the top seven bits.
    pub(crate) fn from_seed(curve: Curve, seed: &[u8]) -> Result<Self, Error> {
        let private = SecretBytes::with(seed.len(), |private| {
            private.copy_from_slice(seed);
            private[0] &= if curve == Curve::P521 { 1 } else { 0xff };
        });
        Self::new(curve, private)
    }

    pub(crate) fn new(curve: Curve, private: SecretBytes) -> Result<Self, Error> {
        let made = wiping(|| match curve.in_aws_lc() {
            Some(algorithm) => {
                let parsed =
                    agreement::PrivateKey::from_private_key(algorithm, private.as_bytes()).ok()?;
                Some((parsed.compute_public_key().ok()?.as_ref().into(), Some(parsed)))
            }
            None => Some((crrl::x448::x448_base(private.as_bytes().try_into().ok()?).into(), None)),
        });
        let (public, parsed) = made.ok_or(Error::InvalidScalar(curve))?;
        Ok(Self { curve, private, public, parsed })
    }

    pub(crate) fn agree(&self, peer: Point) -> Result<SecretBytes, Error> {
        let secret = wiping(|| match (&self.parsed, peer) {
            (Some(key), Point::AwsLc(peer)) => {
                agreement::agree(key, peer, (), |secret| Ok(SecretBytes::concat(&[secret]))).ok()
            }
            (None, Point::X448(peer)) => {
                let secret = crrl::x448::x448(&peer, self.private.as_bytes().try_into().ok()?);
                // Zero exactly for the points of small order, whatever the private key.
                Some(SecretBytes::concat(&[&secret]))
                    .filter(|secret| *secret != SecretBytes::concat(&[&[0; 56]]))
            }
            _ => None,
        });
        secret.ok_or(Error::InvalidPoint(self.curve))
    }
}
