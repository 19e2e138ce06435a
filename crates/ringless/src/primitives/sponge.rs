//! SHAKE and SHA3-256, able to absorb into one sponge while squeezing another.
//!
//! Serial SHAKE chains are about half of FrodoKEM's time, and a vector permutes two states for
//! little more than the price of one. States live on the stack, which each operation wipes.

use crate::arch::{Backend, Lanes, Simd, dispatch, unroll};
use crate::primitives::keccak::permute;

const MAX_RATE: usize = 168;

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
        Hash { backend, function: self, state: [0; 25], absorbed: 0 }
    }

    /// The length of the whole blocks in `len` bytes. Lengths are public.
    fn whole_blocks(self, len: usize) -> usize {
        len - len % self.rate
    }
}

/// The hash of one long message, of which a growing prefix is known.
pub(crate) struct Hash {
    backend: Backend,
    function: Function,
    state: [u64; 25],
    /// How many bytes of the message are in the state: always whole blocks.
    absorbed: usize,
}

impl Hash {
    /// Absorbs what is left of `message`, then `parts`, which together must fit in one block.
    pub(crate) fn finish(mut self, message: &[u8], parts: &[&[u8]]) -> Stream {
        let Function { rate, suffix } = self.function;
        let rest = &message[self.absorbed..];
        let (blocks, rest) = rest.split_at(self.function.whole_blocks(rest.len()));
        self.absorb(blocks);

        let (mut tail, mut len) = ([0; 2 * MAX_RATE], 0);
        for part in [rest].iter().chain(parts) {
            tail[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        }
        tail[len] = suffix;
        let (blocks, last) = tail.split_at_mut(self.function.whole_blocks(len));
        self.absorb(blocks);
        last[rate - 1] |= 0x80;
        // Squeezing begins with the permutation that this block needs.
        for (lane, bytes) in self.state.iter_mut().zip(last[..rate].as_chunks().0) {
            *lane ^= u64::from_le_bytes(*bytes);
        }
        Stream {
            backend: self.backend,
            function: self.function,
            state: self.state,
            block: [0; MAX_RATE],
            used: rate,
        }
    }

    fn absorb(&mut self, blocks: &[u8]) {
        run_one(self.backend, self.function.rate, [&mut self.state, &mut [0; 25]], blocks, &mut []);
    }
}

/// A sponge's output.
pub(crate) struct Stream {
    backend: Backend,
    function: Function,
    state: [u64; 25],
    /// The last block squeezed, and how many of its bytes have been read.
    block: [u8; MAX_RATE],
    used: usize,
}

impl Stream {
    pub(crate) fn read(&mut self, out: &mut [u8]) {
        self.read_beside(out, &mut self.function.start(self.backend), &[]);
    }

    /// Fills `out`, and advances `hash` over as much of `known` as comes for free. `hash` must be
    /// of the same function.
    pub(crate) fn read_beside(&mut self, out: &mut [u8], hash: &mut Hash, known: &[u8]) {
        let rate = self.function.rate;
        let (buffered, out) = out.split_at_mut(out.len().min(rate - self.used));
        buffered.copy_from_slice(&self.block[self.used..][..buffered.len()]);
        self.used += buffered.len();

        let (blocks, rest) = out.split_at_mut(self.function.whole_blocks(out.len()));
        self.squeeze(blocks, hash, known);
        if !rest.is_empty() {
            let mut block = [0; MAX_RATE];
            self.squeeze(&mut block[..rate], hash, known);
            rest.copy_from_slice(&block[..rest.len()]);
            (self.block, self.used) = (block, rest.len());
        }
    }

    /// Squeezes whole blocks: beside the hash while it has input, and then alone.
    fn squeeze(&mut self, blocks: &mut [u8], hash: &mut Hash, known: &[u8]) {
        let rate = self.function.rate;
        let input = &known[hash.absorbed..];
        let mut both = self.function.whole_blocks(input.len().min(blocks.len()));
        if both > 0 {
            let states = [&mut hash.state, &mut self.state];
            dispatch!(self.backend, |cpu| match cpu.lanes_for_two() {
                Some(lanes) => run(lanes, rate, states, &input[..both], &mut blocks[..both]),
                None => both = 0,
            });
        }
        hash.absorbed += both;
        run_one(self.backend, rate, [&mut [0; 25], &mut self.state], &[], &mut blocks[both..]);
    }
}

/// [`run`] for one sponge alone. The other state must be zero, and its input or output empty.
fn run_one(
    backend: Backend,
    rate: usize,
    states: [&mut [u64; 25]; 2],
    input: &[u8],
    output: &mut [u8],
) {
    if input.len() + output.len() > 0 {
        dispatch!(backend, |cpu| run(cpu.lanes_for_one(), rate, states, input, output));
    }
}

/// Absorbs whole blocks into one state and squeezes whole blocks from the other, in step.
#[inline(always)]
fn run<L: Lanes>(
    cpu: L,
    rate: usize,
    [absorbing, squeezing]: [&mut [u64; 25]; 2],
    input: &[u8],
    output: &mut [u8],
) {
    let (input, output) = (input.as_chunks::<8>().0, output.as_chunks_mut::<8>().0);
    // The rate is one of two, so only the last four lanes need a test.
    let (lanes, wide) = (rate / 8, rate == MAX_RATE);
    let mut state = [cpu.splat(0); 25];
    for i in 0..25 {
        state[i] = cpu.join([absorbing[i], squeezing[i]]);
    }
    let mut done = 0;
    while done < input.len().max(output.len()) {
        if let Some(block) = input.get(done..done + lanes) {
            unroll!(I in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20] {
                if I < 17 || wide {
                    state[I] = cpu.xor(state[I], cpu.join([u64::from_le_bytes(block[I]), 0]));
                }
            });
        }
        permute(cpu, &mut state);
        if let Some(block) = output.get_mut(done..done + lanes) {
            unroll!(I in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20] {
                if I < 17 || wide {
                    block[I] = cpu.split(state[I])[1].to_le_bytes();
                }
            });
        }
        done += lanes;
    }
    for i in 0..25 {
        [absorbing[i], squeezing[i]] = cpu.split(state[i]);
    }
}
