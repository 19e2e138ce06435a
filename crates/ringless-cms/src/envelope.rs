//! The content of a CMS message, which one tag covers at the very end.

use std::io::{self, BufWriter, Read, Seek, Write};

use crate::ber::{BUFFER_LEN, Reader};
use crate::cipher::{Cipher, Decryptor};
use crate::error::{Error, Result};
use crate::frame::{self, CONTENT};
use crate::key_wrap::ContentKey;

/// Ciphertext up to this length waits for its check in memory, and more in a file.
const MAX_SPOOL_IN_MEMORY: usize = 1 << 20;

pub(crate) struct Envelope<'a> {
    /// It stands at the content.
    pub(crate) reader: Reader<'a>,
    pub(crate) cipher: Cipher,
    pub(crate) key: ContentKey,
}

impl Envelope<'_> {
    pub(crate) fn write_then_check(mut self, staging: &mut dyn Write) -> Result<()> {
        let mut decryptor = Decryptor::new(&self.cipher, &self.key, staging);
        self.reader.stream(CONTENT, &mut |ciphertext| decryptor.update(ciphertext))?;
        decryptor.finish(&frame::read_trailer(self.reader, &self.cipher)?)
    }

    pub(crate) fn check_then_write(mut self, output: &mut dyn Write) -> Result<()> {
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
        let trailer = frame::read_trailer(self.reader, &self.cipher)?;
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
