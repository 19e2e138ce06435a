//! Handling secrets: where they come from, where they are kept, and when they become public.

mod declassify;
mod memory;
mod random;

#[cfg(feature = "declassify-hook")]
pub use declassify::DECLASSIFY_HOOK;
pub(crate) use declassify::declassify;
pub use memory::{SecretBytes, SharedSecret};
pub(crate) use memory::{Wiped, equal};
pub(crate) use random::draw;
