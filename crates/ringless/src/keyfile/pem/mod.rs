//! PEM (RFC 7468), for keys, certificates and messages alike.
//!
//! It is read as people save it: with any line ends, width or indent, as UTF-8 or UTF-16, with text
//! between the blocks, and joined with no line end between them. A line that starts with `#` is a
//! comment, so a block that is commented out is not there.
//!
//! ```
//! use ringless::keyfile::pem;
//!
//! let file = [b"# Issued in 2026\r\n", pem::encode("X509 CRL", b"DER").as_bytes()].concat();
//! let [block] = &pem::blocks(&file)[..] else { panic!("there is one block") };
//! assert!(block.label.is("X509 CRL"));
//! assert_eq!(block.der.as_ref().unwrap().as_bytes(), b"DER");
//! ```

mod blocks;
mod label;
#[cfg(feature = "std")]
mod reader;
mod scanner;

pub use blocks::{Block, Damage, blocks, encode};
pub use label::Label;
#[cfg(feature = "std")]
pub use reader::Reader;
