//! Keccak-f\[1600\] (FIPS 202, section 3), in the three schedules that the schemes need. All are
//! built on the one [`round::plane`].
//!
//! | Schedule | States | For |
//! |---|---|---|
//! | [`permute`] | As many as a vector holds | Hashes and noise, and A on CPUs that can rotate |
//! | [`Sliced`] | 32, bit-sliced | A on AVX2 |
//! | [`Squeezer`] | One, a third of a round at a time | Noise, in the shadow of a matrix product |

mod round;
mod sliced;
mod squeezer;

pub(crate) use round::{State, permute};
pub(crate) use sliced::Sliced;
pub(crate) use squeezer::Squeezer;
