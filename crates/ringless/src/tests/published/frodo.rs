//! Outputs of the Frodo authors' library: github.com/lwe-frodo/lwe-frodo, at commit 6f9adea.

use super::digest::sha256;
use crate::schemes::frodo::source::Source;
use crate::tests::backends;
use crate::{Algorithm, Expansion, FrodoParameters, Scheme};

struct Published {
    algorithm: Algorithm,
    /// SHA-256 of A mod q for the seed 00 01 … 0f, row by row, in little-endian words.
    matrix: &'static str,
    /// SHA-256 of the bytes ⌊x⌉, ⟨x⟩, rec(x, 0) and rec(x, 1), for each x below q.
    rounding: &'static str,
    /// How many of the sampler's inputs give 0, ±1, and so on.
    noise_counts: &'static [u32],
}

const SETS: [Published; 4] = [
    Published {
        algorithm: Algorithm::INSECURE_FRODO_CHALLENGE,
        matrix: "040f8f3320639a8383d198bf022f839cf9e3d6e15afb5fcdd9fb8010327fbffe",
        rounding: "1174968b7149f972af88bc3617354fb671434ebd039f8bf9cd1b4b946b864046",
        noise_counts: &[88, 61, 20, 3],
    },
    Published {
        algorithm: Algorithm::FRODO_CLASSICAL,
        matrix: "d8dec111691595c41e27ed3ff73df1811bd3eeb6886ca4692e70ae974b7b22cd",
        rounding: "00f84fdb3f14f4290977805cc2085aaeb2d0443870996f1ce776e49603fd5d37",
        noise_counts: &[1570, 990, 248, 24, 1],
    },
    Published {
        algorithm: Algorithm::FRODO_RECOMMENDED,
        matrix: "9950bf712564237cbb337a75abbe4b7fef559d815f0935f9864771942aea41f8",
        rounding: "9fab4d6961bebb80df3895ad98859f2b6ea058570bfdd3e15b1bace72f7e79a2",
        noise_counts: &[1206, 919, 406, 104, 15, 1],
    },
    Published {
        algorithm: Algorithm::FRODO_PARANOID,
        matrix: "285001e01697c49232673efcdfcf9df7965102336f15bdfe068551548c2209d6",
        rounding: "9fab4d6961bebb80df3895ad98859f2b6ea058570bfdd3e15b1bace72f7e79a2",
        noise_counts: &[19304, 14700, 6490, 1659, 245, 21, 1],
    },
];

impl Published {
    /// Our parameters, and q − 1.
    fn ours(&self) -> (&FrodoParameters, u16) {
        let Scheme::Frodo(set) = self.algorithm.scheme() else { panic!("{}", self.algorithm) };
        (set, u16::MAX >> (16 - set.log_q))
    }
}

#[test]
fn every_set_has_the_authors_matrix() {
    let seed = core::array::from_fn(|i| i as u8);
    for (backend, published) in backends().flat_map(|b| SETS.map(|set| (b, set))) {
        let (set, mask) = published.ours();
        let a = Source::generated(backend, Expansion::Aes, &seed, set.n).expand(backend);
        let entries = (0..set.n).flat_map(|i| a.row(i)).flat_map(|x| (x & mask).to_le_bytes());
        assert_eq!(sha256(entries), published.matrix, "{} on {backend:?}", published.algorithm);
    }
}

#[test]
fn every_set_has_the_authors_rounding_and_noise() {
    for published in SETS {
        let (set, mask) = published.ours();
        let results = |x| [set.round(x), set.cross(x), set.reconcile(x, 0), set.reconcile(x, 1)];
        let results = (0..=mask).flat_map(results).map(|result| result as u8);
        assert_eq!(sha256(results), published.rounding, "{}", published.algorithm);
        let counts = published.noise_counts.iter().copied();
        assert!(set.noise.counts().eq(counts), "{}", published.algorithm);
    }
}
