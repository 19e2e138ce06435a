//! Single-steps each operation under two sets of secrets, and compares the instructions and addresses.
//!
//! This runs on the real CPU, so it reaches the back ends that Valgrind cannot. The two runs are
//! forks of one process, which gives them the same addresses.

#![allow(unsafe_code)] // It looks beneath the language.

use std::arch::asm;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use iced_x86::{Decoder, Mnemonic, OpKind, Register};
use libc::{c_int, siginfo_t, ucontext_t};

use crate::script::{Probe, Subject};
use crate::{Outcome, process};

static STEPS: AtomicU64 = AtomicU64::new(0);
static HASH: AtomicU64 = AtomicU64::new(0);

/// The steps and hash of each operation.
struct Tracer(Vec<(&'static str, u64, u64)>);

impl Probe for Tracer {
    fn run<T>(&mut self, name: &'static str, operation: impl FnOnce() -> T) -> T {
        // SAFETY: this sets the trap flag, and `on_step` handles the traps.
        unsafe { asm!("pushfq", "or qword ptr [rsp], 0x100", "popfq") };
        let result = std::hint::black_box(operation());
        // SAFETY: this clears it.
        unsafe { asm!("pushfq", "and qword ptr [rsp], ~0x100", "popfq") };
        self.0.push((name, STEPS.swap(0, Relaxed), HASH.swap(0, Relaxed)));
        result
    }
}

pub fn check(subject: Subject) -> Outcome {
    // Both runs get the same public seed for NewHope, and the same verdict on an imported key.
    ringless::DECLASSIFY_HOOK.get_or_init(|| |bytes| bytes.fill(1));
    // The decoder allocates its tables on first use, which must not be in the handler.
    let _ = Decoder::new(64, &[0x90], 0).decode();
    // SAFETY: zeros are a valid sigaction, and the handler has the type that SA_SIGINFO asks for.
    unsafe {
        let handler = on_step as *const () as usize;
        let action = libc::sigaction {
            sa_sigaction: handler,
            sa_flags: libc::SA_SIGINFO,
            ..std::mem::zeroed()
        };
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()), 0);
    }
    let [first, second] = process::in_forks(|case| {
        let mut tracer = Tracer(Vec::new());
        subject.play(case, &mut tracer);
        let line = |(name, steps, hash)| format!("{steps} steps of {name}, hash {hash:x}\n");
        tracer.0.into_iter().map(line).collect()
    });
    if let Some((a, b)) = first.lines().zip(second.lines()).find(|(a, b)| a != b) {
        return Err(format!("the traces differ: {a}, against {b}"));
    }
    match first.lines().filter_map(|line| line.split(' ').next()?.parse::<u64>().ok()).sum() {
        0u64 => Err("nothing was traced".into()),
        steps => Ok(format!("the same {steps} instructions and their addresses")),
    }
}

extern "C" fn on_step(_: c_int, _: *mut siginfo_t, context: &ucontext_t) {
    use libc::*;
    /// In the order of their encodings.
    const GENERAL: [c_int; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    let value = |register: c_int| context.uc_mcontext.gregs[register as usize] as u64;
    let mut hash = HASH.load(Relaxed);
    let mut record = |register| {
        hash = (hash ^ value(register)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    };
    record(REG_RIP);
    record(REG_RSP);

    // SAFETY: the CPU is about to run these bytes, and the decoder reads only one instruction's.
    let code = unsafe { std::slice::from_raw_parts(value(REG_RIP) as *const u8, 15) };
    let instruction = Decoder::new(64, code, 0).decode();
    assert!(!instruction.is_invalid());
    for kind in instruction.op_kinds() {
        match kind {
            OpKind::Memory if !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) => {
                for register in [instruction.memory_base(), instruction.memory_index()] {
                    if !matches!(register, Register::None | Register::RIP) {
                        let number = (register as usize).wrapping_sub(Register::RAX as usize);
                        record(*GENERAL.get(number).expect("no gather or scatter"));
                    }
                }
            }
            OpKind::MemorySegRSI => record(REG_RSI),
            OpKind::MemoryESRDI => record(REG_RDI),
            _ => {}
        }
    }
    HASH.store(hash, Relaxed);
    STEPS.fetch_add(1, Relaxed);
}
