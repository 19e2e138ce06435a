//! The number-theoretic transform on Z_p\[X\]/(X¹⁰²⁴ + 1), for NewHope's prime and BCNS's two.
//!
//! It is in Stockham's form: natural order in and out, and every layer is the same plain loop over
//! the two halves, which the compiler vectorises. Coefficients are signed and only loosely reduced.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::arch::{Backend, dispatch};
use crate::secret::Wiped;

pub(crate) const N: usize = 1024;
/// Butterflies at a time. A layer with fewer twiddles repeats them to this length.
const BATCH: usize = 32;
/// Five short layers, then layers of 32 to 512 twiddles.
const TWIDDLES: usize = 5 * BATCH + N - BATCH;

/// A signed word of R = 2¹⁶ or 2³² values.
pub(crate) trait Word: Pod {
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul_low(self, other: Self) -> Self;
    fn mul_high(self, other: Self) -> Self;
}

/// A prime, for Montgomery's multiplication.
#[derive(Clone, Copy)]
pub(crate) struct Prime<T> {
    pub(crate) p: T,
    /// p⁻¹ mod R
    inverse: T,
    /// R mod p, which is 1 in Montgomery's form.
    one: T,
    /// R² mod p
    r_squared: T,
}

impl<T: Word> Prime<T> {
    /// a·b/R mod p, at most p/2 + |a·b|/R from zero.
    #[inline(always)]
    pub(crate) fn mul(self, a: T, b: T) -> T {
        a.mul_high(b).sub(a.mul_low(b.mul_low(self.inverse)).mul_high(self.p))
    }

    /// a mod p, less than p from zero.
    #[inline(always)]
    pub(crate) fn reduce(self, a: T) -> T {
        self.mul(a, self.one)
    }

    /// a·R mod p, which makes a product with it come out unscaled.
    #[inline(always)]
    pub(crate) fn scale(self, a: T) -> T {
        self.mul(a, self.r_squared)
    }
}

pub(crate) struct Ring<T> {
    pub(crate) prime: Prime<T>,
    /// Three layers can fill a 16-bit word. Ten never fill a 32-bit one.
    tight: bool,
    forward: [T; TWIDDLES],
    backward: [T; TWIDDLES],
    /// ψ⁻ʲ/N, which turns the cyclic backward transform into the negacyclic inverse.
    untwist: [T; N],
}

impl<T: Word> Ring<T> {
    /// Entry i becomes the value at ψ²ⁱ⁺¹. Input must be below p in size; the output is any word.
    pub(crate) fn forward(&self, backend: Backend, poly: &mut [T]) {
        self.transform(backend, &self.forward, poly);
    }

    /// The inverse of [`forward`](Self::forward) on a·b/R, entry by entry, where `b` is below p
    /// in size. So is the result.
    pub(crate) fn product(&self, backend: Backend, a: &[T], b: &[T]) -> Wiped<T> {
        let mut poly = Wiped::new(N);
        poly.copy_from_slice(a);
        self.multiply(backend, &mut poly, b);
        self.transform(backend, &self.backward, &mut poly);
        self.multiply(backend, &mut poly, &self.untwist);
        poly
    }

    /// a ← a·b/R, entry by entry.
    pub(crate) fn multiply(&self, backend: Backend, a: &mut [T], b: &[T]) {
        let prime = self.prime;
        dispatch!(backend, |_| for (a, &b) in a.iter_mut().zip(b) {
            *a = prime.mul(*a, b);
        });
    }

    /// Transforms a polynomial into the second factor of a product: scaled by R, and below p.
    pub(crate) fn forward_scaled(&self, backend: Backend, poly: &mut [T]) {
        self.forward(backend, poly);
        let prime = self.prime;
        dispatch!(backend, |_| for x in poly.iter_mut() {
            *x = prime.scale(*x);
        });
    }

    /// Each layer joins transforms of m points, numbers k and k + N/2m, into one of 2m points.
    fn transform(&self, backend: Backend, twiddles: &[T; TWIDDLES], poly: &mut [T]) {
        let mut scratch = Wiped::new(N);
        let (mut x, mut y) = (poly, &mut *scratch);
        let mut twiddles = twiddles.as_chunks().0;
        for layer in 0..N.ilog2() {
            let (m, these) = (1 << layer, twiddles.split_off(..(1usize << layer).div_ceil(BATCH)));
            let (prime, these) = (self.prime, these.expect("one table for each layer"));
            // With p = 12289, sizes go from under 0.75p to 1.3p, 1.9p and 2.6p < 2¹⁵.
            let reduce = self.tight && layer % 3 == 0;
            // Short runs are left in two halves, and then riffled. The last layer ends in `poly`.
            let halves = m < 2 * BATCH;
            dispatch!(backend, |_| match reduce {
                true => butterflies::<T, true>(prime, these, halves, x, y),
                false => butterflies::<T, false>(prime, these, halves, x, y),
            });
            if !halves {
                (x, y) = (y, x);
                continue;
            }
            let (from, to) = (cast_slice(y), cast_slice_mut(x));
            dispatch!(backend, |_| match m * size_of::<T>() {
                2 => riffle::<u16>(from, to),
                4 => riffle::<u32>(from, to),
                8 => riffle::<u64>(from, to),
                16 => riffle::<[u64; 2]>(from, to),
                32 => riffle::<[u64; 4]>(from, to),
                64 => riffle::<[u64; 8]>(from, to),
                _ => riffle::<[u64; 16]>(from, to),
            });
        }
    }
}

#[inline(always)]
fn butterflies<T: Word, const REDUCE: bool>(
    prime: Prime<T>,
    twiddles: &[[T; BATCH]],
    halves: bool,
    input: &[T],
    output: &mut [T],
) {
    let (input, output) = (input[..N].as_chunks::<BATCH>().0, output[..N].as_chunks_mut().0);
    const HALF: usize = N / BATCH / 2;
    for batch in 0..HALF {
        let j = batch & (twiddles.len() - 1);
        let (mut sums, mut differences, w) = (input[batch], input[batch + HALF], twiddles[j]);
        for i in 0..BATCH {
            let a = if REDUCE { prime.reduce(sums[i]) } else { sums[i] };
            let t = prime.mul(differences[i], w[i]);
            (sums[i], differences[i]) = (a.add(t), a.sub(t));
        }
        let (at, gap) = if halves { (batch, HALF) } else { (2 * batch - j, twiddles.len()) };
        (output[at], output[at + gap]) = (sums, differences);
    }
}

/// Riffles the two halves of `input` together, a `Run` at a time.
#[inline(always)]
fn riffle<Run: Pod>(input: &[u8], output: &mut [u8]) {
    let (low, high) = input.split_at(input.len() / 2);
    let runs = cast_slice::<_, Run>(low).iter().zip(cast_slice::<_, Run>(high));
    for (pair, (&low, &high)) in cast_slice_mut::<_, [Run; 2]>(output).iter_mut().zip(runs) {
        *pair = [low, high];
    }
}

pub(crate) const fn power(mut base: i64, mut exponent: i64, p: i64) -> i64 {
    let mut result = 1;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result * base % p;
        }
        (base, exponent) = (base * base % p, exponent / 2);
    }
    result
}

macro_rules! word {
    ($word:ty, $double:ty) => {
        impl Word for $word {
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self + other
            }
            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                self - other
            }
            #[inline(always)]
            fn mul_low(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn mul_high(self, other: Self) -> Self {
                ((<$double>::from(self) * <$double>::from(other)) >> Self::BITS) as Self
            }
        }

        impl Ring<$word> {
            /// The tables for a prime p, in which `psi` has order 2N.
            pub(crate) const fn new(p: i64, psi: i64) -> Self {
                const TURN: i64 = 2 * N as i64;
                assert!(power(psi, N as i64, p) == p - 1);
                let mut inverse = p as $word;
                while inverse.wrapping_mul(p as $word) != 1 {
                    inverse = inverse
                        .wrapping_mul((2 as $word).wrapping_sub(inverse.wrapping_mul(p as $word)));
                }
                let one = Self::constant(1, p);
                let r_squared = Self::constant(one as i64 + p, p);
                let mut ring = Self {
                    prime: Prime { p: p as $word, inverse, one, r_squared },
                    tight: 8 * p > <$word>::MAX as i64,
                    forward: [0; TWIDDLES],
                    backward: [0; TWIDDLES],
                    untwist: [0; N],
                };
                let (mut m, mut j, mut at) = (1, 0, 0);
                while at < TWIDDLES {
                    let step = TURN / (4 * m);
                    ring.forward[at] = Self::constant(power(psi, (2 * (j % m) + 1) * step, p), p);
                    ring.backward[at] = Self::constant(power(psi, TURN - 2 * (j % m) * step, p), p);
                    (j, at) = (j + 1, at + 1);
                    if j >= m && j >= BATCH as i64 {
                        (m, j) = (2 * m, 0);
                    }
                }
                let (mut factor, mut j) = (power(N as i64, p - 2, p), 0);
                let psi_inverse = power(psi, TURN - 1, p);
                while j < N {
                    ring.untwist[j] = Self::constant(factor, p);
                    (factor, j) = (factor * psi_inverse % p, j + 1);
                }
                ring
            }

            /// x·R mod p, centred, so that [`Prime::mul`] by it multiplies by x.
            pub(crate) const fn constant(x: i64, p: i64) -> $word {
                (((x << <$word>::BITS) + p / 2) % p - p / 2) as $word
            }
        }
    };
}

word!(i16, i32);
word!(i32, i64);
