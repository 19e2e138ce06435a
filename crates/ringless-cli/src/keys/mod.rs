//! The commands for keys, and the reading of keys that other commands share.

mod exchange;
mod inspect;
mod making;
pub(crate) mod reading;
mod writing;

pub(crate) use exchange::{DecapsArgs, EncapsArgs, decaps, encaps};
pub(crate) use inspect::{InspectArgs, inspect};
pub(crate) use making::{ConvertArgs, KeygenArgs, PubkeyArgs, convert, keygen, pubkey};
