//! The one table of algorithms. A test in `ringless-analysis` recomputes every figure in it.

use crate::{
    Algorithm, Expansion, FrodoKemParameters, FrodoParameters, NewHopeRevision, NoiseTable, Scheme,
    Security,
};

const fn security(classical_bits: u16, quantum_bits: u16, failure_log2: f64) -> Option<Security> {
    Some(Security { classical_bits, quantum_bits, failure_log2 })
}

type Size = (FrodoParameters, Option<Security>);
const SIZE_640: Size =
    (FrodoParameters::new(640, 15, 2, NoiseTable::FRODOKEM_640), security(145, 132, -138.7));
const SIZE_976: Size =
    (FrodoParameters::new(976, 16, 3, NoiseTable::FRODOKEM_976), security(210, 191, -199.6));
const SIZE_1344: Size =
    (FrodoParameters::new(1344, 16, 4, NoiseTable::FRODOKEM_1344), security(275, 250, -252.5));

const fn kem(
    (lattice, security): Size,
    expansion: Expansion,
    salted: bool,
) -> (Scheme, Option<Security>) {
    (Scheme::FrodoKem(FrodoKemParameters { lattice, expansion, salted }), security)
}

const fn frodo(n: usize, log_q: u32, bits_per_entry: u32, noise: NoiseTable) -> Scheme {
    Scheme::Frodo(FrodoParameters::new(n, log_q, bits_per_entry, noise))
}

macro_rules! algorithms {
    ($($constant:ident, $name:literal, $group:literal, $row:expr;)*) => {
        impl Algorithm {
            $(
                #[doc = concat!("`", $name, "`")]
                pub const $constant: Self = Self { name: $name, group_name: Some($group), scheme: $row.0, security: $row.1 };
            )*

            /// Every named algorithm but [`INSECURE_FRODO_CHALLENGE`](Self::INSECURE_FRODO_CHALLENGE).
            pub const ALL: &'static [Self] = &[$(Self::$constant),*];
        }
    };
}

use Expansion::{Aes, Shake};

algorithms! {
    FRODOKEM_640_AES,     "FrodoKEM-640-AES",     "frodo640aes",     kem(SIZE_640, Aes, true);
    FRODOKEM_640_SHAKE,   "FrodoKEM-640-SHAKE",   "frodo640shake",   kem(SIZE_640, Shake, true);
    FRODOKEM_976_AES,     "FrodoKEM-976-AES",     "frodo976aes",     kem(SIZE_976, Aes, true);
    FRODOKEM_976_SHAKE,   "FrodoKEM-976-SHAKE",   "frodo976shake",   kem(SIZE_976, Shake, true);
    FRODOKEM_1344_AES,    "FrodoKEM-1344-AES",    "frodo1344aes",    kem(SIZE_1344, Aes, true);
    FRODOKEM_1344_SHAKE,  "FrodoKEM-1344-SHAKE",  "frodo1344shake",  kem(SIZE_1344, Shake, true);
    EFRODOKEM_640_AES,    "eFrodoKEM-640-AES",    "efrodo640aes",    kem(SIZE_640, Aes, false);
    EFRODOKEM_640_SHAKE,  "eFrodoKEM-640-SHAKE",  "efrodo640shake",  kem(SIZE_640, Shake, false);
    EFRODOKEM_976_AES,    "eFrodoKEM-976-AES",    "efrodo976aes",    kem(SIZE_976, Aes, false);
    EFRODOKEM_976_SHAKE,  "eFrodoKEM-976-SHAKE",  "efrodo976shake",  kem(SIZE_976, Shake, false);
    EFRODOKEM_1344_AES,   "eFrodoKEM-1344-AES",   "efrodo1344aes",   kem(SIZE_1344, Aes, false);
    EFRODOKEM_1344_SHAKE, "eFrodoKEM-1344-SHAKE", "efrodo1344shake", kem(SIZE_1344, Shake, false);

    FRODO_CLASSICAL,   "Frodo-Classical",   "frodo2016classical",
        (frodo(592, 12, 2, NoiseTable::D2), security(128, 117, -37.2));
    FRODO_RECOMMENDED, "Frodo-Recommended", "frodo2016recommended",
        (frodo(752, 15, 4, NoiseTable::D3), security(139, 126, -40.9));
    FRODO_PARANOID,    "Frodo-Paranoid",    "frodo2016paranoid",
        (frodo(864, 15, 4, NoiseTable::D4), security(176, 161, -35.8));
    NEWHOPE,           "NewHope",           "newhope",
        (Scheme::NewHope(NewHopeRevision::Final), security(281, 255, -61.4));
    NEWHOPE_2015,      "NewHope-2015",      "newhope2015",
        (Scheme::NewHope(NewHopeRevision::November2015), security(271, 246, -110.9));
    BCNS,              "BCNS",              "bcns",
        (Scheme::Bcns, security(86, 78, f64::NEG_INFINITY));
}

impl Algorithm {
    /// `Frodo-Challenge`, which its authors made to be broken.
    pub const INSECURE_FRODO_CHALLENGE: Self = Self {
        name: "Frodo-Challenge",
        group_name: None,
        scheme: frodo(352, 11, 1, NoiseTable::D1),
        security: security(48, 42, -41.8),
    };
}
