//! FrodoKEM and eFrodoKEM (ISO/IEC 18033-2 Amd 2; draft-longa-cfrg-frodokem).

use alloc::{vec, vec::Vec};

use ctutils::{Choice, CtAssign, CtEq};

use super::matrix::Matrix;
use super::parameters::{FrodoKemParameters, FrodoParameters};
use super::product;
use super::source::Source;
use crate::arch::{Backend, dispatch};
use crate::primitives::pack::{pack, unpack};
use crate::primitives::sponge::{Function, Hash, SHAKE128, SHAKE256, Stream};
use crate::secret::{SecretBytes, SharedSecret, Wiped, equal};

const SEED_A_LEN: usize = 16;
const MAX_KEY_LEN: usize = 32;
/// Entries sampled and packed at a time. The hash runs one such piece behind the noise.
const PIECE: usize = 512;

/// The private key, less the public key.
pub(crate) struct Secret {
    /// s, which stands in for k when a ciphertext is rejected.
    rejection: SecretBytes,
    s_transposed: Matrix,
    pub(crate) public_hash: PublicHash,
}

/// pkh, padded with zeros.
pub(crate) type PublicHash = [u8; MAX_KEY_LEN];

/// A public key, with A if it has been kept.
#[derive(Clone, Copy)]
pub(crate) struct Public<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) a: Option<&'a Matrix>,
}

/// One set on one back end.
#[derive(Clone, Copy)]
pub(crate) struct FrodoKem<'a>(pub(crate) Backend, pub(crate) &'a FrodoKemParameters);

impl FrodoKemParameters {
    pub(crate) const fn public_key_len(&self) -> usize {
        SEED_A_LEN + self.lattice.alice_matrix_len()
    }

    pub(crate) const fn private_key_len(&self) -> usize {
        2 * self.key_len() + self.public_key_len() + 16 * self.lattice.n
    }

    pub(crate) const fn ciphertext_len(&self) -> usize {
        self.encrypted_len() + self.salt_len()
    }

    /// s ‖ seedSE ‖ z
    pub(crate) const fn seed_len(&self) -> usize {
        self.key_len() + self.noise_seed_len() + SEED_A_LEN
    }

    /// u ‖ salt
    pub(crate) const fn encapsulation_seed_len(&self) -> usize {
        self.key_len() + self.salt_len()
    }

    /// The length of s, u, k, pkh and the shared secret.
    const fn key_len(&self) -> usize {
        self.lattice.key_len()
    }

    /// c1 ‖ c2
    const fn encrypted_len(&self) -> usize {
        self.lattice.bob_matrix_len() + 8 * self.lattice.log_q as usize
    }

    const fn salt_len(&self) -> usize {
        if self.salted { 2 * self.key_len() } else { 0 }
    }

    const fn noise_seed_len(&self) -> usize {
        if self.salted { 2 * self.key_len() } else { self.key_len() }
    }

    const fn hash(&self) -> Function {
        if self.key_len() == 16 { SHAKE128 } else { SHAKE256 }
    }
}

impl<'a> FrodoKem<'a> {
    /// KeyGen: the secret, the public key and, if it is to be kept, A.
    pub(crate) fn generate(self, seed: &[u8], keep_a: bool) -> (Secret, Vec<u8>, Option<Matrix>) {
        let Self(backend, set) = self;
        let (rejection, seed) = seed.split_at(set.key_len());
        let (noise_seed, z) = seed.split_at(set.noise_seed_len());
        let mut bytes = vec![0; set.public_key_len()];
        set.hash().stream(backend, &[z]).read(&mut bytes[..SEED_A_LEN]);
        let a = keep_a.then(|| self.expand(&bytes));

        let mut hash = set.hash().start(backend);
        let mut noise = self.noise(0x5f, noise_seed, &mut hash);
        let s_transposed = noise.matrix(&[]);
        let mut b =
            product::right(backend, self.a(Public { bytes: &bytes, a: a.as_ref() }), &s_transposed);
        noise.add_and_pack(&mut b, &mut bytes, &mut { SEED_A_LEN }, None);

        let public_hash = self.finish_public_hash(hash, &bytes);
        (
            Secret { rejection: SecretBytes::concat(&[rejection]), s_transposed, public_hash },
            bytes,
            a,
        )
    }

    /// Encaps, on `seed` = u ‖ salt.
    pub(crate) fn encapsulate(
        self,
        public: Public<'_>,
        public_hash: &PublicHash,
        seed: &[u8],
    ) -> (SharedSecret, Vec<u8>) {
        let Self(backend, set) = self;
        let (u, salt) = seed.split_at(set.key_len());
        let mut ciphertext = vec![0; set.ciphertext_len()];
        let (encrypted, salt_field) = ciphertext.split_at_mut(set.encrypted_len());
        salt_field.copy_from_slice(salt);
        let mut hash = set.hash().start(backend);
        let k = self.encrypt(public, [public_hash, u, salt], encrypted, &mut hash, None);
        (self.shared_secret(hash, &ciphertext, &k), ciphertext)
    }

    /// Decaps. Whether the ciphertext is rejected is secret.
    pub(crate) fn decapsulate(
        self,
        secret: &Secret,
        public: Public<'_>,
        ciphertext: &[u8],
    ) -> SharedSecret {
        let Self(backend, set) = self;
        let (received, salt) = ciphertext.split_at(set.encrypted_len());
        let u = self.decrypt(secret, received);
        let mut expected = Wiped::new(received.len());
        let mut hash = set.hash().start(backend);
        let inputs = [&secret.public_hash, u.as_bytes(), salt];
        let mut k = self.encrypt(public, inputs, &mut expected, &mut hash, Some(ciphertext));
        let accepted = dispatch!(backend, |_| equal(&expected, received));
        k.ct_assign(secret.rejection.as_bytes(), !accepted);
        self.shared_secret(hash, ciphertext, &k)
    }

    pub(crate) fn public_hash(self, public: &[u8]) -> PublicHash {
        self.finish_public_hash(self.1.hash().start(self.0), public)
    }

    pub(crate) fn expand(self, public: &[u8]) -> Matrix {
        self.a(Public { bytes: public, a: None }).expand(self.0)
    }

    /// s ‖ pk ‖ Sᵀ ‖ pkh
    pub(crate) fn export(self, secret: &Secret, public: &[u8]) -> SecretBytes {
        let set = self.1;
        SecretBytes::with(set.private_key_len(), |bytes| {
            let (rejection, bytes) = bytes.split_at_mut(set.key_len());
            let (public_field, bytes) = bytes.split_at_mut(public.len());
            let (s, hash) = bytes.split_at_mut(16 * set.lattice.n);
            rejection.copy_from_slice(secret.rejection.as_bytes());
            public_field.copy_from_slice(public);
            for i in 0..8 {
                let row = &mut s.as_chunks_mut().0[i * set.lattice.n..];
                for (bytes, entry) in row.iter_mut().zip(secret.s_transposed.row(i)) {
                    *bytes = entry.to_le_bytes();
                }
            }
            hash.copy_from_slice(&secret.public_hash[..set.key_len()]);
        })
    }

    /// Reads what `export` wrote, and says whether KeyGen could have made it: the hash is right,
    /// and S and E = B − A·S are within the range of the noise.
    pub(crate) fn import(self, bytes: &[u8]) -> (Secret, Vec<u8>, Choice) {
        let Self(backend, set) = self;
        let FrodoParameters { n, log_q, noise, .. } = set.lattice;
        let (rejection, bytes) = bytes.split_at(set.key_len());
        let (public, bytes) = bytes.split_at(set.public_key_len());
        let (s, stored_hash) = bytes.split_at(16 * n);

        // Bit 31 ends up set if any x + largest, reduced, is past twice the largest.
        let mut excess = 0u32;
        let mut check = |x: u16, mask: u16| {
            let shifted = x.wrapping_add(noise.largest()) & mask;
            excess |= u32::from(2 * noise.largest()).wrapping_sub(shifted.into());
        };
        // Past that range the product is wrong, but the key is refused anyway.
        let mut s_transposed = Matrix::for_noise(8, n, noise.largest());
        for i in 0..8 {
            for (entry, bytes) in s_transposed.row_mut(i).iter_mut().zip(&s.as_chunks().0[i * n..])
            {
                *entry = u16::from_le_bytes(*bytes);
                check(*entry, u16::MAX);
            }
        }
        let product =
            product::right(backend, self.a(Public { bytes: public, a: None }), &s_transposed);
        for (b, product) in self.b(public).iter().zip(product.iter()) {
            check(b.wrapping_sub(*product), u16::MAX >> (16 - log_q));
        }

        let public_hash = self.public_hash(public);
        let valid = (excess >> 31).ct_eq(&0) & equal(&public_hash[..set.key_len()], stored_hash);
        let secret =
            Secret { rejection: SecretBytes::concat(&[rejection]), s_transposed, public_hash };
        (secret, public.into(), valid)
    }

    /// Writes c1 ‖ c2 to `out`, and returns k. Meanwhile `hash` advances over the ciphertext: the
    /// one `received`, or else this one as it appears.
    fn encrypt(
        self,
        public: Public<'_>,
        [public_hash, u, salt]: [&[u8]; 3],
        out: &mut [u8],
        hash: &mut Hash,
        received: Option<&[u8]>,
    ) -> Wiped<u8> {
        let Self(backend, set) = self;
        let (mut noise_seed, mut k) = (Wiped::new(set.noise_seed_len()), Wiped::new(set.key_len()));
        let mut derived = set.hash().stream(backend, &[&public_hash[..set.key_len()], u, salt]);
        derived.read(&mut noise_seed);
        derived.read(&mut k);

        let mut noise = self.noise(0x96, &noise_seed, hash);
        let s = noise.matrix(received.unwrap_or_default());
        let mut v = {
            let b_transposed =
                Matrix::transpose_of(backend, &self.b(public.bytes), 8, set.lattice.n);
            product::right(backend, Source::stored(&s), &b_transposed)
        };
        add_encoded(&set.lattice, u, &mut v);
        let mut b = product::left(backend, &s, self.a(public));
        let mut written = 0;
        for i in 0..8 {
            noise.add_and_pack(b.row_mut(i), out, &mut written, received);
        }
        noise.add_and_pack(&mut v, out, &mut written, received);
        k
    }

    /// u = Decode(C − B′·S)
    fn decrypt(self, secret: &Secret, encrypted: &[u8]) -> SecretBytes {
        let Self(backend, FrodoKemParameters { lattice, .. }) = self;
        let (c1, c2) = encrypted.split_at(lattice.bob_matrix_len());
        let b = Matrix::unpack(backend, c1, lattice.log_q, 8, lattice.n);
        let mut m = product::right(backend, Source::stored(&b), &secret.s_transposed);
        let mut c = [0; 64];
        unpack(backend, c2, lattice.log_q, &mut c);
        m.iter_mut().zip(c).for_each(|(m, c)| *m = c.wrapping_sub(*m));
        decode(lattice, &m)
    }

    fn a<'k>(self, public: Public<'k>) -> Source<'k> {
        let seed = public.bytes.first_chunk().expect("a public key starts with seedA");
        match public.a {
            Some(a) => Source::stored(a),
            None => Source::generated(self.0, self.1.expansion, seed, self.1.lattice.n),
        }
    }

    /// B, n×8.
    fn b(self, public: &[u8]) -> Wiped<u16> {
        let mut b = Wiped::public(8 * self.1.lattice.n);
        unpack(self.0, &public[SEED_A_LEN..], self.1.lattice.log_q, &mut b);
        b
    }

    fn noise(self, tag: u8, seed: &[u8], hash: &'a mut Hash) -> Noise<'a> {
        let Self(backend, set) = self;
        Noise {
            backend,
            lattice: &set.lattice,
            stream: set.hash().stream(backend, &[&[tag], seed]),
            hash,
            random: [0; 2 * PIECE],
        }
    }

    fn finish_public_hash(self, hash: Hash, public: &[u8]) -> PublicHash {
        let mut digest = [0; MAX_KEY_LEN];
        hash.finish(public, &[]).read(&mut digest[..self.1.key_len()]);
        digest
    }

    fn shared_secret(self, hash: Hash, ciphertext: &[u8], k: &[u8]) -> SharedSecret {
        SharedSecret::with(k.len(), |out| hash.finish(ciphertext, &[k]).read(out))
    }
}

/// The stream of noise, with a hash that advances in the spare lane.
struct Noise<'a> {
    backend: Backend,
    lattice: &'a FrodoParameters,
    stream: Stream,
    hash: &'a mut Hash,
    random: [u8; 2 * PIECE],
}

impl Noise<'_> {
    /// The next 8×n samples. `known` is as much of the hash's message as exists.
    fn matrix(&mut self, known: &[u8]) -> Matrix {
        let mut matrix = Matrix::for_noise(8, self.lattice.n, self.lattice.noise.largest());
        for i in 0..8 {
            matrix.row_mut(i).chunks_mut(PIECE).for_each(|piece| self.add(piece, known));
        }
        matrix
    }

    /// Adds noise to `entries`, and packs them at `out[*written..]`. The hash is of `received`, or
    /// else of `out`.
    fn add_and_pack(
        &mut self,
        entries: &mut [u16],
        out: &mut [u8],
        written: &mut usize,
        received: Option<&[u8]>,
    ) {
        for piece in entries.chunks_mut(PIECE) {
            self.add(piece, received.unwrap_or(&out[..*written]));
            let len = piece.len() / 8 * self.lattice.log_q as usize;
            pack(self.backend, piece, self.lattice.log_q, &mut out[*written..][..len]);
            *written += len;
        }
    }

    fn add(&mut self, piece: &mut [u16], known: &[u8]) {
        let random = &mut self.random[..2 * piece.len()];
        self.stream.read_beside(random, self.hash, known);
        self.lattice.noise.add_samples(self.backend, random, piece);
    }
}

/// Adds Encode(u) to 8×8 entries. u is read from its least significant bit.
pub(crate) fn add_encoded(lattice: &FrodoParameters, u: &[u8], entries: &mut [u16]) {
    let b = lattice.bits_per_entry as usize;
    for (p, entry) in entries.iter_mut().enumerate() {
        for bit in 0..b {
            let value = u16::from(u[(b * p + bit) / 8] >> ((b * p + bit) % 8) & 1);
            *entry = entry.wrapping_add(value << (lattice.log_q as usize - b + bit));
        }
    }
}

/// Decode: each entry gives its top bits, rounded with halves up.
pub(crate) fn decode(lattice: &FrodoParameters, entries: &[u16]) -> SecretBytes {
    let (b, shift) = (lattice.bits_per_entry as usize, lattice.log_q - lattice.bits_per_entry);
    SecretBytes::with(lattice.key_len(), |u| {
        for (p, entry) in entries.iter().enumerate() {
            let value = entry.wrapping_add(1 << (shift - 1)) >> shift;
            for bit in 0..b {
                u[(b * p + bit) / 8] |= ((value >> bit & 1) as u8) << ((b * p + bit) % 8);
            }
        }
    })
}
