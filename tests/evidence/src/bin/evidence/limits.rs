//! The stack and heap that an operation may take.

use ringless_evidence::Outcome;

use crate::script::{Probe, Subject};
use crate::{heap, stack};

const STACK_LIMIT: usize = 24 << 10;
const HEAP_LIMIT: usize = 192 << 10;
/// musl's default.
const SMALL_THREAD: usize = 128 << 10;

/// The largest use of each, and by which operation.
#[derive(Default)]
struct Peaks {
    stack: (usize, &'static str),
    heap: (usize, &'static str),
}

impl Probe for Peaks {
    const FAILURES: bool = true;

    fn run<T>(&mut self, name: &'static str, operation: impl FnOnce() -> T) -> T {
        let ((result, heap), stack) = stack::used(|| heap::peak(operation));
        self.stack = self.stack.max((stack.len(), name));
        self.heap = self.heap.max((heap, name));
        result
    }
}

pub fn check(subject: Subject) -> Outcome {
    let mut peaks = Peaks::default();
    subject.play(0, &mut peaks);
    let Peaks { stack, heap } = peaks;
    let seen = format!("{} bytes of stack ({}), {} of heap ({})", stack.0, stack.1, heap.0, heap.1);
    match stack.0 <= STACK_LIMIT && heap.0 <= HEAP_LIMIT {
        true => Ok(seen),
        false => Err(format!("over the limit: {seen}")),
    }
}

/// An overflow ends the process.
pub fn on_small_thread(subject: Subject) -> Outcome {
    struct Plain;
    impl Probe for Plain {
        fn run<T>(&mut self, _: &'static str, operation: impl FnOnce() -> T) -> T {
            operation()
        }
    }
    let thread = std::thread::Builder::new().stack_size(SMALL_THREAD);
    thread.spawn(move || subject.play(0, &mut Plain)).unwrap().join().map_err(|_| "it panicked")?;
    Ok(format!("runs on a thread of {SMALL_THREAD} bytes"))
}
