//! Chooses a back end at run time.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::neon::Neon;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};
use crate::Error;

/// The instruction set that does the arithmetic. All give the same bytes.
///
/// The fastest one that the CPU has is used, unless the environment variable `RINGLESS_BACKEND`
/// names another.
#[derive(Clone, Copy, derive_more::Debug)]
#[debug("{}", self.name())]
pub struct Backend(pub(crate) Cpu);

impl Backend {
    pub(crate) const PORTABLE: Self = Self(Cpu::Portable(Portable));

    /// The back end that operations use.
    ///
    /// # Errors
    ///
    /// `RINGLESS_BACKEND` names one that this CPU cannot run. Every operation then fails too.
    pub fn selected() -> Result<Self, Error> {
        #[cfg(feature = "std")]
        {
            use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

            // Not a `OnceLock`: a child forked while another thread held it would wait for ever.
            // Threads that race here all store the same position among the available back ends.
            static POSITION: AtomicUsize = AtomicUsize::new(usize::MAX);
            if let Some(backend) = Self::available().nth(POSITION.load(Relaxed)) {
                return Ok(backend);
            }
            let name = std::env::var_os("RINGLESS_BACKEND").unwrap_or_default();
            let backend = Self::named(&name.to_string_lossy())?;
            let faster = Self::available().take_while(|other| other.name() != backend.name());
            POSITION.store(faster.count(), Relaxed);
            Ok(backend)
        }
        #[cfg(not(feature = "std"))]
        Self::named("")
    }

    /// The fastest back end of a family such as `avx2`, or of all if `name` is empty.
    fn named(name: &str) -> Result<Self, Error> {
        let matches = |backend: &Self| {
            let family = backend.name().split('-').next().unwrap_or_default();
            ["", family, backend.name()].iter().any(|known| known.eq_ignore_ascii_case(name.trim()))
        };
        Self::available().find(matches).ok_or_else(|| Error::UnavailableBackend {
            name: crate::names::excerpt(name),
            available: Self::available().map(Self::name).collect(),
        })
    }
}

/// Declares this target's back ends, fastest first. `$d` is a dollar sign, for the inner macro.
macro_rules! backends {
    ($d:tt $($name:literal => $variant:ident($token:ty),)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Cpu {
            $($variant($token),)*
        }

        impl Backend {
            /// Every back end that this CPU can run, fastest first.
            pub fn available() -> impl Iterator<Item = Self> {
                [$(<$token>::detect().map(Cpu::$variant)),*].into_iter().flatten().map(Self)
            }

            /// Its name, as `RINGLESS_BACKEND` takes it.
            pub fn name(self) -> &'static str {
                match self.0 {
                    $(Cpu::$variant(_) => $name,)*
                }
            }
        }

        /// Compiles a kernel once for each back end, and runs the one given.
        macro_rules! dispatch_to_backend {
            ($d backend:expr, |$d cpu:pat_param| $d kernel:expr) => {
                match $d backend.0 {
                    $($crate::arch::Cpu::$variant(token) => {
                        $crate::arch::Simd::run(token, #[inline(always)] |$d cpu| $d kernel)
                    })*
                }
            };
        }
        pub(crate) use dispatch_to_backend as dispatch;
    };
}

#[cfg(target_arch = "x86_64")]
backends! { $
    "avx512" => Avx512(Avx512),
    "avx2" => Avx2(Avx2<true>),
    "avx2-aesni" => Avx2AesNi(Avx2<false>),
    "portable" => Portable(Portable),
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
backends! { $
    "neon" => Neon(Neon<true, true>),
    "neon-aes" => NeonAes(Neon<true, false>),
    "neon-sha3" => NeonSha3(Neon<false, true>),
    "neon-basic" => NeonBasic(Neon<false, false>),
    "portable" => Portable(Portable),
}

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
backends! { $
    "portable" => Portable(Portable),
}
