//! The number-theoretic transform on Z_p\[X\]/(X¹⁰²⁴ + 1), for NewHope's prime and BCNS's two.
//!
//! It is in Stockham's form, with natural order in and out. The coefficients are a square of 32×32, and
//! every layer joins whole rows in a plain loop, which the compiler vectorises. Halfway the square is
//! transposed. Coefficients are signed and only loosely reduced.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::arch::{Backend, dispatch};
use crate::primitives::transpose::transpose;
use crate::secret::Wiped;

pub(crate) const N: usize = 1024;
const SIDE: usize = 32;

type Row<T> = [T; SIDE];

/// A signed word of R = 2¹⁶ or 2³² values. Sums never overflow, but they are written as wrapping:
/// a build with overflow checks would branch on them, and they are secret.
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
        self.mul_by(a, [b, b.mul_low(self.inverse)])
    }

    /// The same, given b and b/p mod R.
    #[inline(always)]
    fn mul_by(self, a: T, [b, quotient]: [T; 2]) -> T {
        a.mul_high(b).sub(a.mul_low(quotient).mul_high(self.p))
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

/// Twiddle factors in Montgomery's form: `[0][m..2m]` serves the layer that joins transforms of m
/// points. `[1]` holds each times p⁻¹ mod R, which saves a multiplication in the butterfly.
type Twiddles<T> = Aligned<[[T; N]; 2]>;

/// So that no vector straddles two cache lines.
#[repr(align(64))]
struct Aligned<T>(T);

pub(crate) struct Ring<T> {
    pub(crate) prime: Prime<T>,
    /// Whether coefficients must be reduced between layers, lest they overflow. Three layers can
    /// fill a 16-bit word, but all ten never fill a 32-bit one.
    tight: bool,
    forward: Twiddles<T>,
    backward: Twiddles<T>,
    /// ψ⁻ʲ/N, which turns the cyclic backward transform into the negacyclic inverse.
    untwist: [T; N],
}

impl<T: Word> Ring<T> {
    /// Entry i becomes the value at ψ²ⁱ⁺¹. Input must be below p in size; the output is any word.
    pub(crate) fn forward(&self, backend: Backend, poly: &mut Wiped<T>) {
        self.transform(backend, &self.forward, poly);
    }

    /// a ← the inverse of [`forward`](Self::forward) on a·b/R, entry by entry, where `b` is below p
    /// in size. So is the result.
    pub(crate) fn product(&self, backend: Backend, a: &mut Wiped<T>, b: &[T]) {
        self.multiply(backend, a, b);
        self.transform(backend, &self.backward, a);
        self.multiply(backend, a, &self.untwist);
    }

    /// a ← a·b/R, entry by entry.
    fn multiply(&self, backend: Backend, a: &mut [T], b: &[T]) {
        let prime = self.prime;
        dispatch!(backend, |_| for (a, &b) in a.iter_mut().zip(b) {
            *a = prime.mul(*a, b);
        });
    }

    /// Transforms a polynomial into the second factor of a product: scaled by R, and below p.
    pub(crate) fn forward_scaled(&self, backend: Backend, poly: &mut Wiped<T>) {
        self.forward(backend, poly);
        let prime = self.prime;
        dispatch!(backend, |_| for x in poly.iter_mut() {
            *x = prime.scale(*x);
        });
    }

    /// Each layer joins transforms of m points, numbers k and k + N/2m, into one of 2m points. Along a
    /// row, k varies in the first five layers, and the point in the last five.
    fn transform(&self, backend: Backend, Aligned(twiddles): &Twiddles<T>, poly: &mut Wiped<T>) {
        let mut scratch = Aligned([T::zeroed(); N]); // Each operation wipes its stack.
        let (mut x, mut y) = (&mut poly[..N], &mut scratch.0[..]);
        for layer in 0..N.ilog2() {
            if 1 << layer == SIDE {
                transpose_square(backend, x, y);
                (x, y) = (y, x);
            }
            // With p = 12289, a product of x and a twiddle is at most p/2 + 0.094x. So sizes go from p
            // to 1.6p and 2.3p, then to 1.5p and 2.1p by turns, and 2¹⁵ is 2.66p.
            let (prime, reduce) = (self.prime, self.tight && layer > 0 && layer % 2 == 0);
            dispatch!(backend, |_| match reduce {
                true => join::<T, true>(prime, twiddles, 1 << layer, x, y),
                false => join::<T, false>(prime, twiddles, 1 << layer, x, y),
            });
            (x, y) = (y, x);
        }
        y.copy_from_slice(x); // Eleven passes end in `scratch`.
    }
}

fn transpose_square<T: Word>(backend: Backend, input: &[T], output: &mut [T]) {
    if size_of::<T>() == 2 {
        let (input, output) = (cast_slice(input), cast_slice_mut(output));
        return dispatch!(backend, |cpu| transpose(cpu, input, [SIDE, SIDE], output, SIDE));
    }
    // Not dispatched: for AVX-512 the compiler would gather, which the traces cannot follow.
    let (input, output) = (&input[..N], &mut output[..N]);
    for i in 0..SIDE {
        for j in 0..SIDE {
            output[SIDE * i + j] = input[SIDE * j + i];
        }
    }
}

/// One layer of butterflies, which joins transforms of `m` points. Before the transposition a row
/// shares one twiddle factor; after it, each column has its own.
#[inline(always)]
fn join<T: Word, const REDUCE: bool>(
    prime: Prime<T>,
    twiddles: &[[T; N]; 2],
    m: usize,
    input: &[T],
    output: &mut [T],
) {
    const HALF: usize = SIDE / 2;
    let (input, output) = (input[..N].as_chunks().0, output[..N].as_chunks_mut().0);
    // No index wraps, but taking remainders spares the bounds checks.
    if m < SIDE {
        let gap = HALF >> m.ilog2();
        for row in 0..HALF {
            let (at, j) = (2 * row - (row & (gap - 1)), (m + (row >> gap.ilog2())) % SIDE);
            let (pair, w) = (
                [input[at % SIDE], input[(at + gap) % SIDE]],
                [&[twiddles[0][j]; SIDE], &[twiddles[1][j]; SIDE]],
            );
            [output[row], output[row + HALF]] = butterflies::<T, REDUCE>(prime, pair, w);
        }
    } else {
        let gap = m / SIDE;
        for row in 0..HALF {
            let (at, j) = (2 * row - (row & (gap - 1)), (gap + (row & (gap - 1))) % SIDE);
            let (pair, w) = (
                [input[row], input[row + HALF]],
                [&twiddles[0].as_chunks().0[j], &twiddles[1].as_chunks().0[j]],
            );
            [output[at % SIDE], output[(at + gap) % SIDE]] =
                butterflies::<T, REDUCE>(prime, pair, w);
        }
    }
}

#[inline(always)]
fn butterflies<T: Word, const REDUCE: bool>(
    prime: Prime<T>,
    [mut x, mut y]: [Row<T>; 2],
    w: [&Row<T>; 2],
) -> [Row<T>; 2] {
    for i in 0..SIDE {
        let a = if REDUCE { prime.reduce(x[i]) } else { x[i] };
        let t = prime.mul_by(y[i], [w[0][i], w[1][i]]);
        (x[i], y[i]) = (a.add(t), a.sub(t));
    }
    [x, y]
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
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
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
                    forward: Aligned([[0; N]; 2]),
                    backward: Aligned([[0; N]; 2]),
                    untwist: [0; N],
                };
                let mut at = 1;
                while at < N {
                    let m = 1 << at.ilog2();
                    let (j, step) = (at as i64 - m, TURN / (4 * m));
                    let forward = Self::constant(power(psi, (2 * j + 1) * step, p), p);
                    let backward = Self::constant(power(psi, TURN - 2 * j * step, p), p);
                    (ring.forward.0[0][at], ring.forward.0[1][at]) =
                        (forward, forward.wrapping_mul(inverse));
                    (ring.backward.0[0][at], ring.backward.0[1][at]) =
                        (backward, backward.wrapping_mul(inverse));
                    at += 1;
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
