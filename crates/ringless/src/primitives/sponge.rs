//! SHAKE and SHA3-256, able to absorb into one sponge while squeezing another.
//!
//! States live on the stack, which each operation wipes.

use super::chain::{Chain, MAX_RATE, Sponge};
use crate::arch::Backend;
use crate::secret::Wiped;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Function {
    /// In bytes.
    pub(crate) rate: usize,
    /// The domain bits and the first bit of padding.
    pub(crate) suffix: u8,
}

pub(crate) const SHAKE128: Function = Function { rate: 168, suffix: 0x1f };
pub(crate) const SHAKE256: Function = Function { rate: 136, suffix: 0x1f };
pub(crate) const SHA3_256: Function = Function { rate: 136, suffix: 0x06 };

impl Function {
    /// The output for a few short parts, joined.
    pub(crate) fn stream(self, backend: Backend, parts: &[&[u8]]) -> Stream {
        self.start(backend).finish(&[], parts)
    }

    pub(crate) fn start(self, backend: Backend) -> Hash {
        Hash { backend, suffix: self.suffix, sponge: Sponge::new(self.rate) }
    }
}

/// The hash of one long message, of which a growing prefix is known.
pub(crate) struct Hash {
    backend: Backend,
    suffix: u8,
    sponge: Sponge,
}

impl Hash {
    /// The work that is left on the whole blocks of `known`.
    pub(crate) fn absorbing<'a>(&'a mut self, known: &'a [u8]) -> Option<Chain<'a>> {
        self.sponge.absorbing(known)
    }

    /// Absorbs what is left of `message`, then `parts`, which together must fit in one block.
    pub(crate) fn finish(self, message: &[u8], parts: &[&[u8]]) -> Stream {
        let Self { backend, suffix, mut sponge } = self;
        sponge.absorb(backend, message);

        let (mut tail, mut len) = ([0; 2 * MAX_RATE], 0);
        for part in [&message[sponge.position..]].iter().chain(parts) {
            tail[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        }
        tail[len] = suffix;
        sponge.position = 0;
        sponge.absorb(backend, &tail[..len]);

        // Squeezing begins with the permutation that this block needs.
        let last = &mut tail[sponge.position..][..sponge.rate];
        last[sponge.rate - 1] |= 0x80;
        for (lane, bytes) in sponge.state.iter_mut().zip(last.as_chunks().0) {
            *lane ^= u64::from_le_bytes(*bytes);
        }
        Stream { backend, used: sponge.rate, sponge, block: [0; MAX_RATE] }
    }
}

/// A sponge's output.
pub(crate) struct Stream {
    backend: Backend,
    sponge: Sponge,
    /// The last block squeezed, and how many of its bytes have been read.
    block: [u8; MAX_RATE],
    used: usize,
}

impl Stream {
    pub(crate) fn read(&mut self, out: &mut [u8]) {
        let Self { backend, sponge, block, used } = self;
        let (buffered, out) = out.split_at_mut(out.len().min(sponge.rate - *used));
        buffered.copy_from_slice(&block[*used..][..buffered.len()]);
        *used += buffered.len();

        sponge.position = 0;
        sponge.squeeze(*backend, out);
        let rest = &mut out[sponge.position..];
        if !rest.is_empty() {
            sponge.position = 0;
            sponge.squeeze(*backend, &mut block[..sponge.rate]);
            rest.copy_from_slice(&block[..rest.len()]);
            *used = rest.len();
        }
    }
}

/// A long, secret output, which can be squeezed ahead of its use, and beside a hash.
pub(crate) struct Reservoir {
    backend: Backend,
    sponge: Sponge,
    /// Its unread bytes run from `start` to the sponge's position.
    buffer: Wiped<u8>,
    start: usize,
}

impl Reservoir {
    /// The output of `function` for `parts`, joined. No read is longer than `capacity`.
    pub(crate) fn new(
        backend: Backend,
        function: Function,
        parts: &[&[u8]],
        capacity: usize,
    ) -> Self {
        let mut sponge = function.stream(backend, parts).sponge;
        sponge.position = 0;
        Self { backend, sponge, buffer: Wiped::new(capacity + function.rate), start: 0 }
    }

    /// The next `len` bytes. If they must still be squeezed, that advances `hash`, which is of the same
    /// function, over as much of `known` as comes for free.
    pub(crate) fn read(&mut self, len: usize, hash: &mut Hash, known: &[u8]) -> &[u8] {
        let backend = self.backend;
        if let (Some(squeezing), Some(absorbing)) = (self.squeezing(len), hash.absorbing(known)) {
            absorbing.run_beside(backend, squeezing);
        }
        if let Some(squeezing) = self.squeezing(len) {
            squeezing.run(backend);
        }
        self.start += len;
        &self.buffer[self.start - len..self.start]
    }

    /// The work that is left before the next `len` bytes are ready.
    pub(crate) fn squeezing(&mut self, len: usize) -> Option<Chain<'_>> {
        let Self { sponge, buffer, start, .. } = self;
        if *start + len <= sponge.position {
            return None;
        }
        // The last block may reach nearly its whole length past what is wanted.
        let room = len + sponge.rate - 1;
        assert!(room <= buffer.len(), "no read is longer than the capacity");
        if *start + room > buffer.len() {
            buffer.copy_within(*start..sponge.position, 0);
            (sponge.position, *start) = (sponge.position - *start, 0);
        }
        sponge.squeezing(&mut buffer[..*start + room])
    }
}
