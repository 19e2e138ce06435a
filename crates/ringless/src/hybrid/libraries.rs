//! What hybrids take from other libraries: X448 from `crrl`, and the other curves and SHA3-256 from
//! AWS-LC. Both wipe their heap but not their stack, so callers wrap each call in `wiping`.

use alloc::vec::Vec;

use aws_lc_rs::agreement::{self, UnparsedPublicKey, X25519};
use aws_lc_rs::digest;

use super::nist::{self, NistKey};
use crate::{Curve, Error, SecretBytes};

/// What precedes an X25519 point in a SubjectPublicKeyInfo (RFC 8410). `aws-lc-rs` tries that form
/// first, and a failure there takes a global lock, which a fork could inherit.
const X25519_KEY_INFO: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x6e\x03\x21\x00";

/// A private key, as its library holds it.
pub(super) enum Scalar {
    X25519(agreement::PrivateKey),
    X448(SecretBytes),
    Nist(NistKey),
}

impl Scalar {
    /// The key and its public point. `bytes` has the curve's length.
    pub(super) fn new(curve: Curve, bytes: &[u8]) -> Result<(Self, Vec<u8>), Error> {
        let made = || match curve {
            Curve::X25519 => {
                let key = agreement::PrivateKey::from_private_key(&X25519, bytes).ok()?;
                let point = key.compute_public_key().ok()?.as_ref().into();
                Some((Self::X25519(key), point))
            }
            Curve::X448 => {
                let point = crrl::x448::x448_base(bytes.try_into().ok()?).into();
                Some((Self::X448(SecretBytes::concat(&[bytes])), point))
            }
            _ => NistKey::new(curve, bytes).map(|(key, point)| (Self::Nist(key), point)),
        };
        made().ok_or(Error::InvalidScalar(curve))
    }

    /// Diffie-Hellman, unless the point is invalid or of small order.
    pub(super) fn agree(&self, point: &[u8]) -> Option<SecretBytes> {
        match self {
            Self::X25519(key) => {
                let peer = UnparsedPublicKey::new(&X25519, [X25519_KEY_INFO, point].concat());
                agreement::agree(key, peer, (), |secret| Ok(SecretBytes::concat(&[secret]))).ok()
            }
            Self::X448(scalar) => {
                let secret =
                    crrl::x448::x448(point.try_into().ok()?, scalar.as_bytes().try_into().ok()?);
                // Zero exactly for the points of small order, whatever the private key.
                Some(SecretBytes::concat(&[&secret]))
                    .filter(|secret| *secret != SecretBytes::concat(&[&[0; 56]]))
            }
            Self::Nist(key) => key.agree(point),
        }
    }
}

/// Everything about a point that can be checked without a private key.
pub(crate) fn check_point(curve: Curve, point: &[u8]) -> Result<(), Error> {
    let valid = match curve.is_nist() {
        true => nist::is_point(curve, point),
        false => point.iter().any(|&byte| byte != 0),
    };
    valid.then_some(()).ok_or(Error::InvalidPoint(curve))
}

pub(super) fn sha3_256(parts: &[&[u8]]) -> SecretBytes {
    let mut hash = digest::Context::new(&digest::SHA3_256);
    parts.iter().for_each(|part| hash.update(part));
    SecretBytes::concat(&[hash.finish().as_ref()])
}
