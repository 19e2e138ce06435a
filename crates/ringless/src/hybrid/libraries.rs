//! What hybrids take from other libraries: X448 from `crrl`, and the other curves and SHA3-256 from
//! AWS-LC. Both wipe their heap but not their stack, so callers wrap each call in `wiping`.

use alloc::vec::Vec;

use aws_lc_rs::agreement::{self, ParsedPublicKey, UnparsedPublicKey};
use aws_lc_rs::digest;

use crate::{Curve, Error, SecretBytes};

/// A private key, as its library holds it.
pub(super) enum Scalar {
    AwsLc(Curve, agreement::PrivateKey),
    X448(SecretBytes),
}

impl Scalar {
    /// The key and its public point. `bytes` has the curve's length.
    pub(super) fn new(curve: Curve, bytes: &[u8]) -> Result<(Self, Vec<u8>), Error> {
        let Some(algorithm) = in_aws_lc(curve) else {
            let point = crrl::x448::x448_base(x448_string(bytes));
            return Ok((Self::X448(SecretBytes::concat(&[bytes])), point.into()));
        };
        let key = agreement::PrivateKey::from_private_key(algorithm, bytes);
        let key = key.map_err(|_| Error::InvalidScalar(curve))?;
        let point = key.compute_public_key().map_err(|_| Error::InvalidScalar(curve))?;
        Ok((Self::AwsLc(curve, key), point.as_ref().into()))
    }

    /// Diffie-Hellman, unless the point is invalid. It has the curve's length.
    pub(super) fn agree(&self, point: &[u8]) -> Option<SecretBytes> {
        match self {
            Self::AwsLc(curve, key) => {
                let keep = |secret: &[u8]| Ok(SecretBytes::concat(&[secret]));
                agreement::agree(key, parse(*curve, point)?, (), keep).ok()
            }
            Self::X448(scalar) => {
                let secret = crrl::x448::x448(x448_string(point), x448_string(scalar.as_bytes()));
                // Zero exactly for the points of small order, whatever the private key.
                Some(SecretBytes::concat(&[&secret]))
                    .filter(|secret| *secret != SecretBytes::concat(&[&[0; 56]]))
            }
        }
    }
}

/// Everything about a point that can be checked without a private key.
pub(crate) fn check_point(curve: Curve, point: &[u8]) -> Result<(), Error> {
    let parses = curve == Curve::X448 || parse(curve, point).is_some();
    let valid = parses && point.iter().any(|&byte| byte != 0);
    valid.then_some(()).ok_or(Error::InvalidPoint(curve))
}

pub(super) fn sha3_256(parts: &[&[u8]]) -> SecretBytes {
    let mut hash = digest::Context::new(&digest::SHA3_256);
    parts.iter().for_each(|part| hash.update(part));
    SecretBytes::concat(&[hash.finish().as_ref()])
}

fn parse(curve: Curve, point: &[u8]) -> Option<ParsedPublicKey> {
    // AWS-LC also reads the forms 0x06 and 0x07, which TLS 1.3 forbids.
    let algorithm = in_aws_lc(curve).filter(|_| !curve.is_nist() || point[0] == 4)?;
    UnparsedPublicKey::new(algorithm, [key_info_prefix(curve), point].concat()).try_into().ok()
}

/// What precedes a point in a SubjectPublicKeyInfo (RFC 5480 and 8410). `aws-lc-rs` tries that form
/// first, and a failure there takes a global lock, which a fork could inherit.
fn key_info_prefix(curve: Curve) -> &'static [u8] {
    match curve {
        Curve::X25519 => b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x6e\x03\x21\x00",
        Curve::X448 => b"\x30\x42\x30\x05\x06\x03\x2b\x65\x6f\x03\x39\x00",
        Curve::P256 => b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00",
        Curve::P384 => b"\x30\x76\x30\x10\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x05\x2b\x81\x04\x00\x22\x03\x62\x00",
        Curve::P521 => b"\x30\x81\x9b\x30\x10\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x05\x2b\x81\x04\x00\x23\x03\x81\x86\x00",
    }
}

fn in_aws_lc(curve: Curve) -> Option<&'static agreement::Algorithm> {
    match curve {
        Curve::X25519 => Some(&agreement::X25519),
        Curve::X448 => None,
        Curve::P256 => Some(&agreement::ECDH_P256),
        Curve::P384 => Some(&agreement::ECDH_P384),
        Curve::P521 => Some(&agreement::ECDH_P521),
    }
}

fn x448_string(bytes: &[u8]) -> &[u8; 56] {
    bytes.try_into().expect("`Algorithm::split` cut it to length")
}
