//! Keccak-f\[1600\] (FIPS 202, section 3), in three layouts: [`permute`], on as many states as a
//! vector holds; [`Sliced`], on 32 for a CPU that cannot rotate; and [`Planar`], on one state.

mod planar;
mod round;
mod sliced;

pub(crate) use planar::Planar;
pub(crate) use round::{ROUND_CONSTANTS, State, permute};
pub(crate) use sliced::Sliced;
