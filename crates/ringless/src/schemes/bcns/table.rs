//! The sampler's table, computed from its formula while compiling.
//!
//! With ρ(x) = exp(−πx²/64), and S the sum of ρ over the integers,
//! T\[i\] = ⌊2¹⁹²·(1 + 2ρ(1) + … + 2ρ(i))/S⌋.

/// The 16-bit limbs in a threshold.
pub(crate) const LIMBS: usize = 12;

/// T\[0\] to T\[50\], least significant limb first.
pub(crate) const THRESHOLDS: [[u16; LIMBS]; 51] = {
    // Machin's formula, and Taylor's series.
    let pi = arctan_of_inverse(5).times(16).minus(arctan_of_inverse(239).times(4));
    let (mut rho_1, mut term, mut k) = (ONE, ONE, 1);
    while k < 40 {
        term = term.product(pi).over(64 * k);
        rho_1 = if k % 2 == 1 { rho_1.minus(term) } else { rho_1.plus(term) };
        k += 1;
    }

    let mut table = [[0; LIMBS]; 51];
    // ρ(i + 1) = ρ(i)·ρ(1)²ⁱ⁺¹
    let (mut sum, mut rho, mut ratio, mut i) = (ONE, ONE, rho_1, 0);
    while i < table.len() {
        // S is 8 + 2⁻²⁸⁶, so the quotient is a hair under an eighth of the sum.
        let threshold = sum.over(8).minus(SMALLEST);
        let mut limb = 0;
        while limb < LIMBS {
            table[i][limb] = threshold.0[FRACTION - LIMBS + limb] as u16;
            limb += 1;
        }
        rho = rho.product(ratio);
        ratio = ratio.product(rho_1).product(rho_1);
        (sum, i) = (sum.plus(rho.times(2)), i + 1);
    }
    table
};

/// Limbs after the point: 64 bits more than the table keeps.
const FRACTION: usize = 16;

/// A non-negative number in 16-bit limbs, least significant first. The last is the whole part.
#[derive(Clone, Copy)]
struct Fixed([i64; FRACTION + 1]);

const SMALLEST: Fixed = Fixed::unit(0);
const ONE: Fixed = Fixed::unit(FRACTION);

impl Fixed {
    const fn unit(limb: usize) -> Self {
        let mut limbs = [0; FRACTION + 1];
        limbs[limb] = 1;
        Self(limbs)
    }

    /// self + factor·other
    const fn add_multiple(mut self, factor: i64, other: Self) -> Self {
        let (mut carry, mut i) = (0, 0);
        while i <= FRACTION {
            carry += self.0[i] + factor * other.0[i];
            (self.0[i], carry, i) =
                (if i < FRACTION { carry & 0xffff } else { carry }, carry >> 16, i + 1);
        }
        self
    }

    const fn plus(self, other: Self) -> Self {
        self.add_multiple(1, other)
    }

    const fn minus(self, other: Self) -> Self {
        self.add_multiple(-1, other)
    }

    const fn times(self, factor: i64) -> Self {
        self.add_multiple(factor - 1, self)
    }

    const fn over(mut self, divisor: i64) -> Self {
        let (mut remainder, mut i) = (0, FRACTION + 1);
        while i > 0 {
            i -= 1;
            let value = (remainder << 16) + self.0[i];
            (self.0[i], remainder) = (value / divisor, value % divisor);
        }
        self
    }

    const fn product(self, other: Self) -> Self {
        let (mut product, mut i) = (self.times(other.0[0]), 1);
        while i <= FRACTION {
            (product, i) = (product.over(1 << 16).add_multiple(other.0[i], self), i + 1);
        }
        product
    }
}

/// arctan(1/x) = 1/x − 1/3x³ + 1/5x⁵ − …
const fn arctan_of_inverse(x: i64) -> Fixed {
    let (mut sum, mut power, mut k) = (ONE.over(x), ONE.over(x), 1);
    while k < 60 {
        power = power.over(x * x);
        (sum, k) = (sum.add_multiple(1 - 2 * (k % 2), power.over(2 * k + 1)), k + 1);
    }
    sum
}
