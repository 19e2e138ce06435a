//! Reading an encrypted file: its header, then its key, then its content.

use std::io::{self, BufWriter, Read, Seek, Write};

use ringless::{PrivateKey, wiping};

use crate::armour;
use crate::ber::{BUFFER_LEN, Reader};
use crate::cipher::{Cipher, Decryptor};
use crate::error::{Error, Result};
use crate::frame::{self, CONTENT, Header};
use crate::key_wrap::ContentKey;
use crate::recipient_info::{RecipientInfo, find_content_key};

/// Ciphertext up to this length waits for its check in memory, and more in a file.
const MAX_SPOOL_IN_MEMORY: usize = 1 << 20;

/// Decrypts an authenticated file with whichever of `keys` it was encrypted to.
///
/// Nothing is written before the whole file has been checked: see [`Unlocked::write_to`].
pub fn decrypt<'k>(
    keys: impl IntoIterator<Item = &'k PrivateKey>,
    input: impl Read,
    output: impl Write,
) -> Result<()> {
    Message::read(input)?.unlock(keys, Unauthenticated::Refuse)?.write_to(output)
}

/// Whether a file that starts with these bytes is an encrypted one, whole or not.
///
/// A little more than [`MAX_PREAMBLE_LEN`](crate::limits::MAX_PREAMBLE_LEN) bytes always decide it.
pub fn is_encrypted(start: &[u8]) -> bool {
    armour::remove(Box::new(start))
        .is_ok_and(|binary| frame::read_content_type(&mut Reader::new(binary)).is_ok())
}

/// What to do with EnvelopedData, which has no integrity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unauthenticated {
    /// Fail with [`Error::Unauthenticated`], which explains the risk.
    Refuse,
    /// Decrypt it. Whoever could change the file may have changed the result.
    Allow,
}

/// An encrypted file whose header has been read.
pub struct Message<'a> {
    reader: Reader<'a>,
    header: Header,
}

impl<'a> Message<'a> {
    /// Reads the header of a file in DER, BER, PEM or S/MIME. The input needs no buffer.
    pub fn read(input: impl Read + 'a) -> Result<Self> {
        let mut reader = Reader::new(armour::remove(Box::new(input))?);
        let header = frame::read_header(&mut reader)?;
        Ok(Self { reader, header })
    }

    /// Who can decrypt the file, by its own account.
    pub fn recipients(&self) -> &[RecipientInfo] {
        &self.header.recipients
    }

    /// Whether a change to the content will be noticed. It says nothing of who made the file.
    pub fn is_authenticated(&self) -> bool {
        self.header.cipher.is_authenticated()
    }

    /// The content's cipher, such as `AES-256-GCM`.
    pub fn cipher(&self) -> String {
        self.header.cipher.name()
    }

    /// Whether this key opens one of the recipients. It costs as much as [`Self::unlock`].
    pub fn opens_with(&self, key: &PrivateKey) -> bool {
        wiping(|| find_content_key(self.recipients(), &[key])).is_ok()
    }

    /// Recovers the content's key with whichever of `keys` the file was encrypted to.
    pub fn unlock<'k>(
        self,
        keys: impl IntoIterator<Item = &'k PrivateKey>,
        unauthenticated: Unauthenticated,
    ) -> Result<Unlocked<'a>> {
        if !self.is_authenticated() && unauthenticated == Unauthenticated::Refuse {
            return Err(Error::Unauthenticated);
        }
        let Header { recipients, cipher } = self.header;
        let key = wiping(|| find_content_key(&recipients, &Vec::from_iter(keys)))?;
        if key.len() != cipher.key_len {
            return Err(Error::Damaged("its key is not as long as its cipher needs"));
        }
        Ok(Unlocked { reader: self.reader, cipher, key })
    }
}

/// An encrypted file whose key has been found, and whose content is still to be read.
pub struct Unlocked<'a> {
    reader: Reader<'a>,
    cipher: Cipher,
    key: ContentKey,
}

impl Unlocked<'_> {
    /// Checks the whole file, and only then writes its plaintext.
    ///
    /// The tag comes last, and an input that is read twice can change in between. So the
    /// ciphertext is copied while it is checked, and the copy is decrypted. Past 1 MiB, the copy
    /// is a file without a name in [`std::env::temp_dir`].
    pub fn write_to(mut self, mut output: impl Write) -> Result<()> {
        wiping(|| self.check_then_write(&mut output))
    }

    /// Writes the plaintext **before it is checked,** in one pass and with no copy.
    ///
    /// `staging` must be something that nobody reads until this succeeds, and that is thrown away
    /// if it fails: a buffer, say, or a file that has no name yet.
    pub fn write_unverified_to(mut self, mut staging: impl Write) -> Result<()> {
        wiping(|| self.write_then_check(&mut staging))
    }

    fn write_then_check(&mut self, staging: &mut dyn Write) -> Result<()> {
        let mut decryptor = Decryptor::new(&self.cipher, &self.key, staging);
        self.reader.stream(CONTENT, &mut |ciphertext| decryptor.update(ciphertext))?;
        decryptor.finish(&frame::read_trailer(&mut self.reader, &self.cipher)?)
    }

    fn check_then_write(&mut self, output: &mut dyn Write) -> Result<()> {
        let no_spool = |source| Error::Spool { directory: std::env::temp_dir(), source };
        // The buffer gathers the short pieces of other programs, and lets long ones pass.
        let mut spool =
            BufWriter::with_capacity(64 << 10, tempfile::spooled_tempfile(MAX_SPOOL_IN_MEMORY));

        let mut nowhere = io::sink();
        let mut check = Decryptor::new(&self.cipher, &self.key, &mut nowhere);
        self.reader.stream(CONTENT, &mut |ciphertext| {
            check.update(ciphertext)?;
            spool.write_all(ciphertext).map_err(no_spool)
        })?;
        let trailer = frame::read_trailer(&mut self.reader, &self.cipher)?;
        check.finish(&trailer)?;

        // This also empties the buffer.
        spool.rewind().map_err(no_spool)?;
        let mut decryptor = Decryptor::new(&self.cipher, &self.key, output);
        let mut ciphertext = vec![0; BUFFER_LEN];
        loop {
            match spool.get_mut().read(&mut ciphertext).map_err(no_spool)? {
                0 => return decryptor.finish(&trailer),
                len => decryptor.update(&ciphertext[..len])?,
            }
        }
    }
}
