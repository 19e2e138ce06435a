//! What an operation leaves in the vector registers.

#![allow(unsafe_code)] // It looks beneath the language.

/// An XSAVE area for SSE, AVX and AVX-512.
#[repr(align(64))]
pub struct Registers(pub [u8; 4096]);

impl Registers {
    pub fn new() -> Box<Self> {
        let mut registers = Box::new(Self([0; 4096]));
        registers.0[24..26].copy_from_slice(&0x1f80u16.to_le_bytes()); // MXCSR's default.
        registers
    }

    /// Clears the registers, runs the operation, and saves them.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn after<T>(&mut self, operation: impl FnOnce() -> T) -> T {
        use std::arch::asm;
        assert!(is_x86_feature_detected!("xsave"));
        let area = self.0.as_mut_ptr();
        // SAFETY: the area is aligned and large enough, and its empty header asks for zeros.
        unsafe { asm!("xrstor [{}]", in(reg) area, in("eax") 0xe6, in("edx") 0, clobber_abi("C")) };
        let result = operation();
        // SAFETY: as above.
        unsafe { asm!("xsave [{}]", in(reg) area, in("eax") 0xe6, in("edx") 0) };
        result
    }

    /// Only x86-64's registers are searched.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn after<T>(&mut self, operation: impl FnOnce() -> T) -> T {
        operation()
    }
}
