//! Stretches one operation's random key into all the coins that it needs.

use aes::Aes256Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
use bytemuck::{Zeroable, cast, cast_slice, cast_slice_mut};

use crate::arch::{AesRounds, Backend, Block, Simd, dispatch, unroll};
use crate::primitives::aes_key;
use crate::secret::Wiped;

/// The papers' exchanges leave the generator free: this is AES-256 in counter mode, keyed for one
/// operation. Public seeds come from it too, which keeps the system's own output off the wire.
///
/// Block i of request r is the encryption of le32(i) ‖ le32(r) ‖ zeros.
pub(crate) struct Coins {
    backend: Backend,
    cipher: Cipher,
    requests: u32,
}

#[allow(clippy::large_enum_variant)] // It stays on the stack, which is wiped.
enum Cipher {
    /// For the back end's instructions, which are three times as fast here as the library.
    RoundKeys([Block; 15]),
    Library(Aes256Enc),
}

impl Coins {
    pub(crate) const KEY_LEN: usize = 32;

    pub(crate) fn new(backend: Backend, key: &[u8]) -> Self {
        let library =
            || Cipher::Library(KeyInit::new_from_slice(key).expect("callers draw KEY_LEN bytes"));
        let round_keys = dispatch!(backend, |cpu| Some(aes_key::expand(cpu, cpu.aes()?, key)));
        Self { backend, cipher: round_keys.map_or_else(library, Cipher::RoundKeys), requests: 0 }
    }

    pub(crate) fn fill(&mut self, out: &mut [u8]) {
        assert!(out.len() <= 16 << 16, "vectors count blocks in 16 bits");
        let request = u128::from(self.requests) << 32;
        self.requests += 1;
        match &self.cipher {
            Cipher::RoundKeys(keys) => {
                dispatch!(self.backend, |cpu| encrypt_counters(cpu, keys, request, out))
            }
            Cipher::Library(cipher) => {
                let (blocks, rest) = out.as_chunks_mut();
                let mut last = [(request | blocks.len() as u128).to_le_bytes()];
                blocks.iter_mut().zip(request..).for_each(|(block, i)| *block = i.to_le_bytes());
                cipher.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
                if !rest.is_empty() {
                    cipher.encrypt_blocks(Array::cast_slice_from_core_mut(&mut last));
                    rest.copy_from_slice(&last[0][..rest.len()]);
                }
            }
        }
    }

    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Wiped<u8> {
        let mut bytes = Wiped::new(len);
        self.fill(&mut bytes);
        bytes
    }
}

#[inline(always)]
fn encrypt_counters<S: Simd>(cpu: S, keys: &[Block; 15], request: u128, out: &mut [u8]) {
    let aes = cpu.aes().expect("the round keys were made with it");
    let mut counters = [S::Words::zeroed()];
    for (block, i) in cast_slice_mut::<_, Block>(&mut counters).iter_mut().zip(request..) {
        *block = cast(i);
    }
    let ([mut counters], step) = (counters, aes.splat_block(&cast(S::WORDS as u128 / 8)));
    for piece in out.chunks_mut(8 * size_of::<S::Words>()) {
        let mut states = [counters; 8];
        for state in &mut states {
            *state = aes.add_key(counters, aes.splat_block(&keys[0]));
            counters = cpu.add(counters, step);
        }
        // Unrolled, so that on Arm each round's key moves into the next round's instruction.
        unroll!(ROUND in [1 2 3 4 5 6 7 8 9 10 11 12 13] {
            for state in &mut states {
                *state = aes.round(*state, aes.splat_block(&keys[ROUND]));
            }
        });
        for state in &mut states {
            *state = aes.last_round(*state, aes.splat_block(&keys[14]));
        }
        // Apart, so that the usual copy is of a constant length.
        if piece.len() == size_of_val(&states) {
            piece.copy_from_slice(cast_slice(&states));
        } else {
            piece.copy_from_slice(&cast_slice(&{ states })[..piece.len()]);
        }
    }
}
