//! Keccak-f\[1600\] (FIPS 202, section 3), in two schedules that share one [`round::plane`]:
//! [`permute`], on as many states as a vector holds, and [`Sliced`], on 32 for a CPU that cannot
//! rotate.

mod round;
mod sliced;

pub(crate) use round::{State, permute};
pub(crate) use sliced::Sliced;
