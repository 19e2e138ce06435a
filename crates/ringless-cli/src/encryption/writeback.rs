//! Keeps the disk busy while a large file is still being made.
//!
//! An output is synced before it takes its name. Left to itself, the kernel would start most of that
//! work only at the end, so the times of the cipher and of the disk would add up.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use ringless_cms::{Error, Result};

/// The bytes between two requests to sync.
const STRIDE: usize = 16 << 20;

/// Lets `fill` write to `file`, while another thread syncs what it has written so far.
pub(super) fn write(file: &File, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let (requests, pending) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        let sync = move || pending.iter().try_for_each(|()| file.sync_data());
        let syncing = thread::Builder::new().spawn_scoped(scope, sync).map_err(Error::Write)?;
        fill(&mut Writer { file, requests, unrequested: 0 })?;
        // The kernel reports a failed sync only once, so the last one would not repeat it.
        syncing.join().expect("syncing does not panic").map_err(Error::Write)
    })
}

struct Writer<'a> {
    file: &'a File,
    requests: SyncSender<()>,
    unrequested: usize,
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.file.write(bytes)?;
        self.unrequested += len;
        if self.unrequested >= STRIDE {
            self.unrequested = 0;
            // If a request is already waiting, it will cover these bytes too.
            _ = self.requests.try_send(());
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
