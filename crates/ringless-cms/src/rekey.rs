//! Moving files to other recipients.

use std::io::{self, Write};

use ringless::{PrivateKey, wiping};

use crate::decrypt::{Message, Unauthenticated};
use crate::encrypt::Encryptor;
use crate::error::{Error, Result};
use crate::format::Format;
use crate::recipient::Recipient;

/// A job that encrypts files afresh, so that a former recipient who kept a file's key gains nothing.
pub struct Rekey<'a> {
    /// The keys that open the files now.
    pub keys: &'a [PrivateKey],
    /// Who is to open them from now on.
    pub recipients: &'a [Recipient],
    /// `None` keeps each file's own. CMS that stays CMS keeps its armour and its mail headers.
    pub format: Option<Format>,
}

impl Rekey<'_> {
    /// Whether a file already has the format and exactly the recipients that are asked for. It
    /// goes by the header, and does not check the content.
    pub fn is_done(&self, message: &Message) -> bool {
        let wanted = self.recipients.iter().map(|it| (Some(it.algorithm()), Some(it.identifier())));
        let found =
            message.recipients().iter().map(|it| (it.algorithm(), it.identifier().cloned()));
        let (wanted, found) = (Vec::from_iter(wanted), Vec::from_iter(found));
        // A new certificate may repeat an old one's issuer and serial number. So a name is not
        // enough while a key that is to lose its access still opens the file.
        let is_leaving = |key: &&PrivateKey| {
            let identifier = key.public_key().key_identifier();
            self.recipients.iter().all(|it| it.key().key_identifier() != identifier)
        };
        message.is_authenticated()
            && message.format() == self.format_for(message)
            && wanted.len() == found.len()
            && wanted.iter().all(|name| found.contains(name))
            && found.iter().all(|name| wanted.contains(name))
            && !self.keys.iter().filter(is_leaving).any(|key| message.opens_with(key))
    }

    /// Writes the new file in one pass. Its last chunk or tag comes only after the old file has
    /// passed its check. If this fails, throw `staging` away.
    pub fn write(&self, message: Message, mut staging: impl Write) -> Result<()> {
        let (format, armour) = (self.format_for(&message), message.armour_for_copy()?);
        let unlocked = message.unlock(self.keys, Unauthenticated::Refuse)?;
        wiping(|| {
            let mut copy = Relay(Encryptor::new(format, armour, self.recipients, &mut staging)?);
            unlocked.write_unverified_to(&mut copy).map_err(|error| match error {
                Error::Write(inner) => inner.downcast().unwrap_or_else(Error::Write),
                other => other,
            })?;
            copy.0.finish()
        })
    }

    fn format_for(&self, message: &Message) -> Format {
        match (self.format, message.format()) {
            (Some(Format::Cms), own @ Format::ArmoredCms) | (None, own) => own,
            (Some(wanted), _) => wanted,
        }
    }
}

/// Hands plaintext to the new file's cipher, whose errors travel inside an [`io::Error`].
struct Relay<'a>(Encryptor<'a>);

impl Write for Relay<'_> {
    fn write(&mut self, plaintext: &[u8]) -> io::Result<usize> {
        self.0.update(plaintext).map(|()| plaintext.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
