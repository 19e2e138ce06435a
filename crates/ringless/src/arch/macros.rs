//! The macros that back ends and kernels are written with.

/// Repeats a block with a constant index, so that arrays can live in registers.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] $body:block) => {$({
        const $index: usize = $value;
        $body
    })*};
}
pub(crate) use unroll;

/// Defines methods of a token whose bodies are intrinsics on values.
#[allow(unused_macros)] // Where there is only the portable back end.
macro_rules! intrinsics {
    ($(fn $name:ident($cpu:ident $(, $argument:ident: $type:ty)*) -> $output:ty $body:block)*) => {$(
        #[cfg_attr(not(unoptimised), inline(always))]
        fn $name($cpu $(, $argument: $type)*) -> $output {
            // SAFETY: the token proves that the CPU has the instructions, and none takes a pointer.
            unsafe { $body }
        }
    )*};
}

/// Defines a function that is one instruction, which updates its first operand. The compiler can
/// neither move it nor give the result another register. Left alone, it undoes the interleaving of
/// AES with products, splits `vpdpwssd` in two, turns chains of additions into trees, and spills.
#[allow(unused_macros)]
macro_rules! in_place {
    ($name:ident, $features:literal, $class:ident, $vector:ty, $instruction:literal $(, $input:ident)*) => {
        #[inline]
        #[target_feature(enable = $features)]
        fn $name(mut state: $vector $(, $input: $vector)*) -> $vector {
            // SAFETY: the instruction is enabled, and touches only its operands.
            unsafe {
                core::arch::asm!(
                    $instruction,
                    inout($class) state,
                    $(in($class) $input,)*
                    options(nomem, nostack, preserves_flags),
                );
            }
            state
        }
    };
}

/// Calls `$kernel($cpu)` in a function that enables `$features`, which the token `$cpu` must prove.
#[allow(unused_macros)]
macro_rules! enter {
    ($features:literal, $cpu:ident, $kernel:ident) => {{
        #[target_feature(enable = $features)]
        fn enter<C: super::simd::Simd, T>(cpu: C, kernel: impl FnOnce(C) -> T) -> T {
            // A vector in memory makes the compiler align the frame. Otherwise its spills straddle
            // cache lines in some processes, which then run a fifth slower.
            core::hint::black_box(&mut core::mem::MaybeUninit::<C::Words>::uninit());
            kernel(cpu)
        }
        // SAFETY: only `detect` makes a token, after checking for these features.
        unsafe { enter($cpu, $kernel) }
    }};
}

#[allow(unused_imports)]
pub(super) use {enter, in_place, intrinsics};
