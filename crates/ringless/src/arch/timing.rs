//! Keeps the compiler and the processor from making time depend on secrets.

/// Returns `value`, about which the compiler may then assume nothing.
///
/// On x86-64 and AArch64 this costs no instruction, and the compiler may move it out of a loop. So
/// a loop that hides a constant with it still becomes vector code.
#[inline(always)]
pub(crate) fn opaque(value: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    {
        let mut value = value;
        // SAFETY: there is no instruction.
        unsafe {
            core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
        }
        value
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    core::hint::black_box(value)
}

/// While this lives, the thread runs with Arm's DIT bit set, if the CPU has one. Only then does Arm
/// promise that arithmetic takes the same time for all values, and Apple's cores stop prefetching
/// data that looks like a pointer. x86 has no such bit that a program can set.
pub(super) struct DataIndependentTiming {
    /// The register's earlier value, to be put back.
    #[cfg(target_arch = "aarch64")]
    before: Option<u64>,
}

#[cfg(not(target_arch = "aarch64"))]
impl DataIndependentTiming {
    pub(super) fn enter() -> Self {
        Self {}
    }
}

// The register is named by its number, as assemblers know `dit` only for Armv8.4 and later.
#[cfg(target_arch = "aarch64")]
impl DataIndependentTiming {
    const ON: u64 = 1 << 24;

    pub(super) fn enter() -> Self {
        cpufeatures::new!(has_dit, "dit");
        let before = has_dit::get().then(|| {
            let before;
            // SAFETY: the CPU has the register, which changes only timing. The two barriers keep
            // later instructions from starting in the old mode.
            unsafe {
                core::arch::asm!(
                    "mrs {}, s3_3_c4_c2_5",
                    "msr s3_3_c4_c2_5, {}",
                    "dsb nsh",
                    "isb",
                    out(reg) before,
                    in(reg) Self::ON,
                    options(nostack, preserves_flags),
                );
            }
            before
        });
        Self { before }
    }
}

#[cfg(target_arch = "aarch64")]
impl Drop for DataIndependentTiming {
    fn drop(&mut self) {
        if let Some(before) = self.before {
            // SAFETY: `enter` read the value from this register.
            unsafe {
                core::arch::asm!("msr s3_3_c4_c2_5, {}", in(reg) before, options(nostack, preserves_flags));
            }
        }
    }
}

#[cfg(all(test, target_arch = "aarch64"))]
mod tests {
    use super::DataIndependentTiming;

    #[test]
    fn dit_is_set_inside_and_put_back_after_exactly_where_the_cpu_has_it() {
        let current = || DataIndependentTiming::enter().before;
        let off = std::arch::is_aarch64_feature_detected!("dit").then_some(0);
        assert_eq!(current(), off);
        assert_eq!(crate::wiping(current), off.map(|_| DataIndependentTiming::ON));
        assert_eq!(current(), off);
    }
}
