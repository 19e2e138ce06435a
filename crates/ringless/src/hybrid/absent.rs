//! Stands in for `libraries.rs` without the feature `hybrid`: no hybrid key can then be made.

use alloc::vec::Vec;

use crate::{Curve, Error, SecretBytes};

pub(super) enum Scalar {}

impl Scalar {
    pub(super) fn new(_: Curve, _: &[u8]) -> Result<(Self, Vec<u8>), Error> {
        Err(Error::CurvesUnavailable)
    }

    pub(super) fn agree(&self, _: &[u8]) -> Option<SecretBytes> {
        match *self {}
    }
}

pub(crate) fn check_point(_: Curve, _: &[u8]) -> Result<(), Error> {
    Err(Error::CurvesUnavailable)
}

pub(super) fn sha3_256(_: &[&[u8]]) -> SecretBytes {
    unreachable!("only a hybrid key hashes its secret")
}
