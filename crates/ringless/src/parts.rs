//! The inner steps one at a time, on fixed data, for `bench/`. Not a stable interface.

use alloc::{boxed::Box, vec, vec::Vec};
use core::hint::black_box;

use bytemuck::Zeroable;

use crate::arch::{AesRounds, Lanes, Simd, dispatch};
use crate::primitives::coins::Coins;
use crate::primitives::keccak;
use crate::primitives::ntt::N;
use crate::primitives::sponge::SHAKE256;
use crate::schemes::bcns::{self, Bcns, gaussian};
use crate::schemes::frodo::exchange::{Draws, Frodo};
use crate::schemes::frodo::{matrix::Matrix, product, source::Source};
use crate::schemes::newhope::{NewHope, Poly, RING, reconcile};
use crate::{Algorithm, Backend, Error, Expansion, Scheme};

/// Something to time.
pub struct Part {
    /// What it does.
    pub name: &'static str,
    /// How many of that one call does.
    pub units: usize,
    /// The call.
    pub run: Box<dyn FnMut()>,
}

fn part<T>(name: &'static str, units: usize, mut run: impl FnMut() -> T + 'static) -> Part {
    Part { name, units, run: Box::new(move || drop(black_box(run()))) }
}

/// Making the public parameter, one secret's noise, one product with the parameter, and Bob's
/// reconciliation. FrodoKEM has no such parts.
///
/// # Errors
///
/// As for [`Backend::selected`].
pub fn of(algorithm: Algorithm) -> Result<Vec<Part>, Error> {
    let backend = Backend::selected()?;
    let mut coins = Coins::new(backend, &[0; Coins::KEY_LEN]);
    Ok(match algorithm.scheme {
        Scheme::FrodoKem(_) => vec![],
        Scheme::Frodo(set) => {
            let expand =
                move || Source::generated(backend, Expansion::Aes, &[0; 16], set.n).expand(backend);
            let (a, s, mut noise) =
                (expand(), Matrix::zero(set.n_bar, set.n), vec![0; set.n_bar * set.n]);
            vec![
                part("parameter", 1, expand),
                part("noise", 1, move || coins.add_noise(Frodo(backend, &set), &mut noise)),
                part("product", 1, move || product::right(backend, &Source::stored(&a), &s)),
                part("reconciliation", 1, move || {
                    black_box([0; 64]).map(|v| (set.round(v), set.cross(v)))
                }),
            ]
        }
        Scheme::NewHope(revision) => {
            let (newhope, mut a, v) = (NewHope(backend, revision), Poly::new(N), Poly::new(N));
            vec![
                part("parameter", 1, move || newhope.parameter([0; 32])),
                part("noise", 1, move || newhope.noise(&mut coins)),
                part("product", 1, move || {
                    let mut s = Poly::new(N);
                    RING.forward_scaled(backend, &mut s);
                    RING.product(backend, &mut a, &s);
                }),
                part("reconciliation", 1, move || {
                    reconcile::reconcile(backend, &v, &reconcile::help(backend, &v, &[0; 32]))
                }),
            ]
        }
        Scheme::Bcns => {
            let (bcns, a) = (Bcns(backend), Bcns(backend).parameter());
            vec![
                part("parameter", 1, move || bcns.parameter()),
                part("noise", 1, move || gaussian::noise(backend, &mut coins)),
                part("product", 1, move || bcns.generate(&a, [Poly::new(N), Poly::new(N)])),
                part("reconciliation", 1, move || {
                    bcns.key_and_hints(&[0; N], &[0; bcns::DITHER_LEN])
                }),
            ]
        }
    })
}

/// Peak rates: of a Keccak permutation alone, of a pair, and of one state among as many as a vector
/// holds; of an AES round on one block; and of one multiplication with its addition.
///
/// # Errors
///
/// As for [`Backend::selected`].
pub fn rates() -> Result<[Part; 5], Error> {
    const BLOCKS: usize = 100;
    const LOOPS: usize = 4000;

    #[inline(always)]
    fn widths<S: Simd>(_: S) -> (usize, usize) {
        (S::STATES, S::WORDS)
    }
    #[inline(always)]
    fn permutations<L: Lanes>(cpu: L) {
        let mut state = black_box([cpu.splat(0); 25]);
        for _ in 0..BLOCKS {
            keccak::permute(cpu, &mut state);
        }
        black_box(state);
    }
    /// Twelve independent chains, in registers.
    #[inline(always)]
    fn chains<S: Simd>(_: S, step: impl Fn(S::Words, S::Words) -> S::Words) {
        let (mut states, other) = black_box(([S::Words::zeroed(); 12], S::Words::zeroed()));
        for _ in 0..LOOPS {
            for state in &mut states {
                *state = step(*state, other);
            }
        }
        black_box(states);
    }

    let backend = Backend::selected()?;
    let (states, words) = dispatch!(backend, |cpu| widths(cpu));
    let sponges = move |known: usize| {
        let (mut out, message) = (vec![0; BLOCKS * SHAKE256.rate], vec![0; known * SHAKE256.rate]);
        move || {
            let mut hash = SHAKE256.start(backend);
            SHAKE256.stream(backend, &[]).read_beside(&mut out, &mut hash, &message);
            hash.finish(&message, &[])
        }
    };
    Ok([
        part("permutation", BLOCKS, sponges(0)),
        part("pair of permutations", BLOCKS, sponges(BLOCKS)),
        part("permutation in a lane", BLOCKS * states, move || {
            dispatch!(backend, |cpu| permutations(cpu))
        }),
        part("AES round", 12 * LOOPS * words / 8, move || {
            dispatch!(backend, |cpu| if let Some(aes) = cpu.aes() {
                chains(
                    cpu,
                    #[inline(always)]
                    |state, key| aes.round(state, key),
                );
            })
        }),
        part("multiplication", 12 * LOOPS * words, move || {
            dispatch!(backend, |cpu| chains(
                cpu,
                #[inline(always)]
                |sums, b| cpu.mul_add(sums, sums, b)
            ))
        }),
    ])
}
