//! The inner steps one at a time, on fixed data, for `bench/`. Not a stable interface.

use alloc::{boxed::Box, vec, vec::Vec};
use core::hint::black_box;

use bytemuck::Zeroable;

use crate::arch::{AesRounds, Simd, dispatch, unroll};
use crate::primitives::chain::Background;
use crate::primitives::coins::Coins;
use crate::primitives::keccak::{self, Sliced};
use crate::primitives::ntt::N;
use crate::primitives::sponge::{Reservoir, SHAKE256};
use crate::schemes::bcns::{self, Bcns, gaussian};
use crate::schemes::frodo::exchange::{Draws, Frodo};
use crate::schemes::frodo::matrix::{BAND, Matrix};
use crate::schemes::frodo::product::{self, merged::MERGED};
use crate::schemes::frodo::source::Source;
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
            let (a, s, mut noise) = (
                expand(),
                Matrix::for_noise(set.n_bar, set.n, set.noise.largest()),
                vec![0; set.n_bar * set.n],
            );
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

/// A product's loop with a chain in it, and how many entries it does for each permutation.
pub type WithChain = (Part, usize);

/// Peak rates, each of a loop that does nothing else: a Keccak permutation alone; a pair; one state's
/// permutation among as many as the back end runs at once; the multiplications for one entry of A;
/// those together with its share of eight AES rounds; and, where the back end can, the same with a
/// chain inside the loop.
///
/// # Errors
///
/// As for [`Backend::selected`].
pub fn rates() -> Result<([Part; 5], Option<WithChain>), Error> {
    fn widths<S: Simd>(cpu: S) -> (usize, usize) {
        (if cpu.bit_slices().is_some() { 8 * S::STATES } else { S::STATES }, S::WORDS)
    }
    let backend = Backend::selected()?;
    let (states, words) = dispatch!(backend, |cpu| widths(cpu));
    let sponges = move |known: usize| {
        let (len, message) = (BLOCKS * SHAKE256.rate, vec![0; known * SHAKE256.rate]);
        move || {
            let mut hash = SHAKE256.start(backend);
            black_box(Reservoir::new(backend, SHAKE256, &[], len).read(len, &mut hash, &message));
            hash.finish(&message, &[])
        }
    };
    let entries = LOOPS * VECTORS * words;
    let with_chain = part("entry from AES, with a chain", entries, move || {
        let mut output = Reservoir::new(backend, SHAKE256, &[], LOOPS * SHAKE256.rate / 24);
        let chain = output.squeezing(LOOPS * SHAKE256.rate / 24).expect("nothing is squeezed yet");
        dispatch!(backend, |cpu| if let Some(planes) = cpu.planes() {
            let mut running = chain.resume(planes);
            products_with_aes(cpu, &mut running);
            running.suspend();
        })
    });
    let plain = [
        part("permutation", BLOCKS, sponges(0)),
        part("pair of permutations", BLOCKS, sponges(BLOCKS)),
        part("permutation among many", BLOCKS * states, move || {
            dispatch!(backend, |cpu| permutations(cpu))
        }),
        part("entry", entries, move || dispatch!(backend, |cpu| products(cpu))),
        part("entry from AES", entries, move || {
            dispatch!(backend, |cpu| products_with_aes(cpu, &mut ()))
        }),
    ];
    Ok((plain, backend.has_planes().then_some((with_chain, 24 * VECTORS * words))))
}

const BLOCKS: usize = 100;
const LOOPS: usize = 1000;
/// The vectors of A that one turn of a loop stands for.
const VECTORS: usize = 7;

#[inline(always)]
fn permutations<S: Simd>(cpu: S) {
    let mut memory = black_box([cpu.splat(0); 480]);
    if let Some(slices) = cpu.bit_slices() {
        let mut states = Sliced::new(cpu, slices, &mut memory);
        for _ in 0..BLOCKS {
            states.permute();
        }
    } else {
        let mut state = memory.as_chunks().0[0];
        for _ in 0..BLOCKS {
            keccak::permute(cpu, &mut state);
        }
        memory.as_chunks_mut().0[0] = state;
    }
    black_box(&memory);
}

/// The multiplications for each vector of A: fewer where noise is merged.
const fn weights<S: Simd>() -> usize {
    if S::WIDE_SUMS { MERGED } else { BAND }
}

/// Twelve independent sums, in registers.
#[inline(always)]
fn products<S: Simd>(cpu: S) {
    let (mut sums, factor) = black_box(([S::Words::zeroed(); 12], S::Words::zeroed()));
    for _ in 0..LOOPS * VECTORS * weights::<S>() / 12 {
        for sum in &mut sums {
            *sum = cpu.mul_add(*sum, *sum, factor);
        }
    }
    black_box(sums);
}

/// Multiplications spread evenly among AES rounds, all in registers. Without AES instructions, the
/// multiplications alone.
#[inline(always)]
fn products_with_aes<S: Simd>(cpu: S, background: &mut impl Background) {
    let Some(aes) = cpu.aes() else { return products(cpu) };
    let zero = S::Words::zeroed();
    let (mut states, mut sums, key) = black_box(([zero; VECTORS], [zero; BAND], zero));
    for _ in 0..LOOPS {
        unroll!(STEP in [0 1 2 3 4 5 6] {
            unroll!(SLOT in [0 1 2 3 4 5 6 7] {
                let state = &mut states[(8 * STEP + SLOT) % VECTORS];
                if SLOT < weights::<S>() {
                    sums[SLOT] = cpu.mul_add(sums[SLOT], *state, key);
                }
                *state = aes.round(*state, key);
            });
        });
        background.step();
    }
    black_box((states, sums));
}
