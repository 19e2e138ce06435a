//! Files encrypted to FrodoKEM keys, in constant memory.
//!
//! A file is a CMS AuthEnvelopedData (RFC 5083). Its content is encrypted with AES-GCM under a
//! fresh key, and that key is wrapped once for each recipient, in a KEMRecipientInfo (RFC 9629).
//!
//! ```
//! use ringless::{Algorithm, PrivateKey};
//! use ringless_cms::{Recipient, decrypt, encrypt};
//!
//! let key = PrivateKey::generate(Algorithm::RECOMMENDED)?;
//! let recipient = Recipient::new(key.public_key().clone())?;
//!
//! let mut file = Vec::new();
//! encrypt(&[recipient], &b"attack at dawn"[..], &mut file)?;
//!
//! let mut text = Vec::new();
//! decrypt([&key], &file[..], &mut text)?;
//! assert_eq!(text, b"attack at dawn");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Encryption does not tell who sent a file: anyone who has the public key can make one.
//!
//! [`Message`] gives the steps of [`decrypt`] one by one, and lists a file's recipients.

mod armour;
mod ber;
mod cipher;
mod decrypt;
mod encrypt;
mod error;
mod frame;
mod key_wrap;
pub mod limits;
mod plaintext;
mod recipient;
mod recipient_info;
mod weakness;

pub use decrypt::{Message, Unauthenticated, Unlocked, decrypt, is_encrypted};
pub use encrypt::encrypt;
pub use error::{Error, Result};
pub use recipient::Recipient;
pub use recipient_info::{Identifier, RecipientInfo};
pub use weakness::{Weakness, weaknesses};
