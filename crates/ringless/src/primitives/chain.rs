//! Runs the permutations of a sponge, which form a chain: each waits for the one before.
//!
//! A chain alone leaves much of the processor idle. So two can run side by side and, where the back
//! end has [`Planes`], one can run a round at a time inside another loop.

use crate::arch::{Backend, Lanes, Planes, Simd, dispatch, unroll};
use crate::primitives::keccak::{Planar, ROUND_CONSTANTS, permute};

/// SHAKE128's. The only other rate is 136.
pub(super) const MAX_RATE: usize = 168;

pub(super) struct Sponge {
    /// In bytes.
    pub(super) rate: usize,
    pub(super) state: [u64; 25],
    /// Where the next block starts, in the bytes that are absorbed or squeezed.
    pub(super) position: usize,
    /// The constants of the rounds that are left, if a permutation was interrupted.
    rounds: &'static [u64],
}

impl Sponge {
    pub(super) fn new(rate: usize) -> Self {
        Self { rate, state: [0; 25], position: 0, rounds: &[] }
    }

    /// The work of absorbing every whole block of `input`, from `position` on.
    pub(super) fn absorbing<'a>(&'a mut self, input: &'a [u8]) -> Option<Chain<'a>> {
        let input = &input[self.position..];
        let any = input.len() >= self.rate || !self.rounds.is_empty();
        any.then_some(Chain { sponge: self, input, output: &mut [] })
    }

    /// The work of squeezing every whole block that `output` has room for, from `position` on.
    pub(super) fn squeezing<'a>(&'a mut self, output: &'a mut [u8]) -> Option<Chain<'a>> {
        let output = &mut output[self.position..];
        (output.len() >= self.rate).then_some(Chain { sponge: self, input: &[], output })
    }

    pub(super) fn absorb(&mut self, backend: Backend, input: &[u8]) {
        if let Some(chain) = self.absorbing(input) {
            chain.run(backend);
        }
    }

    pub(super) fn squeeze(&mut self, backend: Backend, output: &mut [u8]) {
        if let Some(chain) = self.squeezing(output) {
            chain.run(backend);
        }
    }
}

/// Work for a sponge: the whole blocks of `input` or of `output`. The other is empty.
pub(crate) struct Chain<'a> {
    sponge: &'a mut Sponge,
    input: &'a [u8],
    output: &'a mut [u8],
}

impl<'a> Chain<'a> {
    pub(super) fn run(self, backend: Backend) {
        if backend.has_planes() {
            dispatch!(backend, |cpu| if let Some(planes) = cpu.planes() {
                let mut chain = self.resume(planes);
                while !chain.rounds.is_empty() {
                    chain.step();
                }
                chain.suspend();
            });
        } else {
            let Self { sponge, input, output } = self;
            let idle = &mut Sponge::new(sponge.rate);
            let sponges = if output.is_empty() { [sponge, idle] } else { [idle, sponge] };
            dispatch!(backend, |cpu| run_in_lanes(cpu.lanes_for_one(), sponges, input, output));
        }
    }

    /// Runs this chain, which absorbs, beside one of the same rate that squeezes, until either ends.
    /// It does nothing if that is no faster than one after the other, or if either was interrupted.
    pub(super) fn run_beside(self, backend: Backend, other: Chain<'_>) {
        if self.sponge.rounds.is_empty() && other.sponge.rounds.is_empty() {
            let len = self.input.len().min(other.output.len());
            let (input, output) = (&self.input[..len], &mut other.output[..len]);
            dispatch!(backend, |cpu| if let Some(lanes) = cpu.lanes_for_two() {
                run_in_lanes(lanes, [self.sponge, other.sponge], input, output);
            });
        }
    }

    /// Brings the state into registers. [`Running::suspend`] must put it back.
    #[inline(always)]
    pub(crate) fn resume<P: Planes>(self, cpu: P) -> Running<'a, P> {
        let (state, rounds) = (Planar::load(cpu, &self.sponge.state), self.sponge.rounds);
        let mut running = Running { state, rounds, chain: self };
        if rounds.is_empty() {
            running.start_block();
        }
        running
    }
}

/// Absorbs whole blocks into one sponge and squeezes whole blocks from the other, in step. With lanes
/// of one state, one sponge must be new, and its input or output empty.
#[inline(always)]
fn run_in_lanes<L: Lanes>(
    cpu: L,
    [absorbing, squeezing]: [&mut Sponge; 2],
    input: &[u8],
    output: &mut [u8],
) {
    let (input, output) = (input.as_chunks::<8>().0, output.as_chunks_mut::<8>().0);
    // The rate is one of two, so only the last four lanes need a test.
    let wide = absorbing.rate == MAX_RATE;
    let lanes = if wide { 21 } else { 17 };
    let mut state = [cpu.splat(0); 25];
    for (i, lane) in state.iter_mut().enumerate() {
        *lane = cpu.join([absorbing.state[i], squeezing.state[i]]);
    }
    let mut done = 0;
    while done + lanes <= input.len().max(output.len()) {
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
    for (i, lane) in state.iter().enumerate() {
        [absorbing.state[i], squeezing.state[i]] = cpu.split(*lane);
    }
    absorbing.position += 8 * done.min(input.len());
    squeezing.position += 8 * done.min(output.len());
}

/// Work that a loop does on the side.
pub(crate) trait Background {
    /// Whether there is never any.
    const IDLE: bool = false;

    /// Does a little of it, if any is left.
    fn step(&mut self);
}

impl Background for () {
    const IDLE: bool = true;

    #[inline(always)]
    fn step(&mut self) {}
}

/// A [`Chain`] whose state is in registers. Each step is one round.
pub(crate) struct Running<'a, P: Planes> {
    state: Planar<P>,
    /// As in [`Sponge`]. There are none only when the work is done.
    rounds: &'static [u64],
    chain: Chain<'a>,
}

impl<P: Planes> Background for Running<'_, P> {
    #[inline(always)]
    fn step(&mut self) {
        let Some(constant) = self.rounds.split_off_first() else { return };
        self.state.round(constant);
        if self.rounds.is_empty() {
            seldom();
            self.end_block();
            self.start_block();
        }
    }
}

impl<P: Planes> Running<'_, P> {
    /// Leaves the sponge as far on as it is, which may be in the middle of a permutation.
    #[inline(always)]
    pub(crate) fn suspend(self) {
        self.state.store(&mut self.chain.sponge.state);
        self.chain.sponge.rounds = self.rounds;
    }

    #[inline(always)]
    fn start_block(&mut self) {
        let Chain { sponge, input, output } = &mut self.chain;
        if let Some(block) = input.split_off(..sponge.rate) {
            self.state.absorb(block);
            sponge.position += sponge.rate;
        } else if output.len() < sponge.rate {
            return;
        }
        self.rounds = &ROUND_CONSTANTS;
    }

    #[inline(always)]
    fn end_block(&mut self) {
        let Chain { sponge, output, .. } = &mut self.chain;
        if let Some(block) = output.split_off_mut(..sponge.rate) {
            self.state.squeeze(block);
            sponge.position += sponge.rate;
        }
    }
}

/// Tells the compiler to keep its registers for the other path.
#[cold]
#[inline(always)]
fn seldom() {}
