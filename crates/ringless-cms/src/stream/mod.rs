//! Streams: the recipients of a CMS message, over C2SP's chunked encryption.
//!
//! ```text
//! "ringless stream 1" LF
//! recipients     DER: SET OF RecipientInfo, each of which wraps the same stream key
//! header MAC     32 bytes, over the two parts above
//! salt           24 bytes   ┐
//! commitment     32 bytes   │ Cobblestone-256 (c2sp.org/chunked-encryption)
//! chunks                    ┘
//! ```
//!
//! A chunk is 16 KiB of content and a tag. The last one is always shorter, and may be empty: that
//! is how a reader knows that nothing was cut off.

mod chunks;
mod header;
mod open;
mod salvage;
mod seal;

pub(crate) use header::{Header, MAGIC, begin, is_stream};
pub(crate) use open::Opener;
pub(crate) use salvage::salvage;
pub use salvage::{End, Salvage};
pub(crate) use seal::Sealer;
