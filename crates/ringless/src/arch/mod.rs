//! What each instruction set supplies, and the choice among them.
//!
//! A back end is a token that exists only on a CPU with its instructions. Kernels are written once,
//! over [`Simd`], and entered through [`dispatch!`]. Everything between that macro and an intrinsic
//! must be `#[inline(always)]`, or it is compiled without the token's features. Only an
//! unoptimised build makes exceptions, as there inlining makes frames of 100 KB.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;

use core::convert::Infallible;

use bytemuck::Pod;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
pub use backend::{Backend, wiping};
pub(crate) use backend::{Cpu, dispatch};

/// Arithmetic on vectors of 16-bit words, which are cut into 128-bit blocks.
pub(crate) trait Simd: Lanes {
    type Words: Pod;
    const WORDS: usize = size_of::<Self::Words>() / 2;
    /// Decides how many accumulators a product keeps.
    const REGISTERS: usize;

    /// Runs `kernel` in a function of its own, compiled with this back end's features.
    fn run<T>(self, kernel: impl FnOnce(Self) -> T) -> T;
    /// Zeroes the vector registers, as far as the back end can name them.
    fn clear_registers(self) {}

    /// The fastest lanes for one Keccak state.
    fn lanes_for_one(self) -> impl Lanes;
    /// The fastest lanes for two Keccak states, where that beats one after the other.
    fn lanes_for_two(self) -> Option<impl Lanes>;
    /// The AES instructions, if there are any.
    fn aes(self) -> Option<impl AesRounds<Self::Words>>;

    fn splat_pair(self, pair: &[u16; 2]) -> Self::Words;
    fn add(self, a: Self::Words, b: Self::Words) -> Self::Words;
    /// Word by word, modulo 2¹⁶.
    fn mul(self, a: Self::Words, b: Self::Words) -> Self::Words;
    /// The high words of the unsigned products.
    fn mul_high(self, a: Self::Words, b: Self::Words) -> Self::Words;
    /// Between big-endian words and this CPU's.
    fn big_endian(self, a: Self::Words) -> Self::Words;
    /// Adds the blocks together, word by word.
    fn add_blocks(self, a: Self::Words) -> [u16; 8];
    /// Interleaves the low halves, and the high halves, of each block of `a` and `b`.
    fn zip(self, a: Self::Words, b: Self::Words) -> [Self::Words; 2];
    /// Adds a₀b₀ + a₁b₁ to the sum that each pair of words in `sums` stands for, modulo 2¹⁶. How a
    /// pair holds its sum is the back end's business, except that zeros stand for zero.
    fn mul_add(self, sums: Self::Words, a: Self::Words, b: Self::Words) -> Self::Words;
    /// Reads sums out: each block gets the four sums of that block of `low`, then those of `high`.
    fn narrow(self, low: Self::Words, high: Self::Words) -> Self::Words;
    /// Turns `WORDS / 4` successive lanes of Keccak output into one vector for each state.
    fn untangle(self, lanes: &[Self::Lane], rows: &mut [Self::Words]);
}

/// The same 64-bit lane of one or more Keccak states.
pub(crate) trait Lanes: Copy {
    type Lane: Pod;
    const STATES: usize = size_of::<Self::Lane>() / 8;

    fn splat(self, value: u64) -> Self::Lane;
    /// Fills the first two states. With one state they are XORed, and the unused one must be zero.
    fn join(self, values: [u64; 2]) -> Self::Lane;
    /// Reads the first two states, or the only one twice.
    fn split(self, lane: Self::Lane) -> [u64; 2];
    fn xor(self, a: Self::Lane, b: Self::Lane) -> Self::Lane;
    /// `a ^ (!b & c)`
    fn chi(self, a: Self::Lane, b: Self::Lane, c: Self::Lane) -> Self::Lane;
    /// `bits` is a constant once inlined.
    fn rotate_left(self, a: Self::Lane, bits: u32) -> Self::Lane;

    #[inline(always)]
    fn xor3(self, a: Self::Lane, b: Self::Lane, c: Self::Lane) -> Self::Lane {
        self.xor(a, self.xor(b, c))
    }
}

/// AES on each block of a vector `V`.
pub(crate) trait AesRounds<V>: Copy {
    /// How many vectors to encrypt at once: enough to hide latency, few enough not to spill.
    const STREAMS: usize = 8;

    fn splat_block(self, block: &[u16; 8]) -> V;
    fn add_key(self, state: V, key: V) -> V;
    fn round(self, state: V, key: V) -> V;
    /// A round without MixColumns.
    fn last_round(self, state: V, key: V) -> V;
}

impl<V> AesRounds<V> for Infallible {
    fn splat_block(self, _: &[u16; 8]) -> V {
        match self {}
    }
    fn add_key(self, _: V, _: V) -> V {
        match self {}
    }
    fn round(self, _: V, _: V) -> V {
        match self {}
    }
    fn last_round(self, _: V, _: V) -> V {
        match self {}
    }
}

/// Repeats a block with a constant index, so that arrays can live in registers.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] $body:block) => {$({
        const $index: usize = $value;
        $body
    })*};
}
pub(crate) use unroll;

/// Defines methods of a token whose bodies are intrinsics on values.
#[allow(unused_macros)] // Where there is only the portable back end.
macro_rules! intrinsics {
    ($(fn $name:ident($cpu:ident $(, $argument:ident: $type:ty)*) -> $output:ty $body:block)*) => {$(
        #[cfg_attr(not(unoptimised), inline(always))]
        fn $name($cpu $(, $argument: $type)*) -> $output {
            // SAFETY: the token proves that the CPU has the instructions, and none takes a pointer.
            unsafe { $body }
        }
    )*};
}

/// Calls `$kernel($cpu)` in a function that enables `$features`, which the token `$cpu` must prove.
#[allow(unused_macros)]
macro_rules! enter {
    ($features:literal, $cpu:ident, $kernel:ident) => {{
        #[target_feature(enable = $features)]
        fn enter<C: Simd, T>(cpu: C, kernel: impl FnOnce(C) -> T) -> T {
            // A vector in memory makes the compiler align the frame. Otherwise its spills straddle
            // cache lines in some processes, which then run a fifth slower.
            core::hint::black_box(&mut core::mem::MaybeUninit::<C::Words>::uninit());
            kernel(cpu)
        }
        // SAFETY: only `detect` makes a token, after checking for these features.
        unsafe { enter($cpu, $kernel) }
    }};
}

#[allow(unused_imports)]
use {enter, intrinsics};
