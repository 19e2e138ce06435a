//! Working while other Python threads run.
//!
//! A thread that asks for the GIL while another holds it is put to sleep, and waking it takes longer
//! than a whole NewHope operation. Yet a thread that calls this package in a loop holds the GIL for
//! only a microsecond or two at a time. So a thread whose work is done first waits for that, awake.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::error::raise;

/// About what going to sleep and waking up would cost.
const LONGEST_WAIT: Duration = Duration::from_micros(10);

/// Whether a thread has gone back to Python since the last one left it. This is a hint and no lock:
/// a wrong value, after a fork say, costs one short wait.
static GIL_SEEMS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Does the work of a call without the GIL.
pub(crate) fn compute<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, ringless::Error> + Send,
) -> PyResult<T> {
    let result = py.detach(|| {
        GIL_SEEMS_TAKEN.store(false, Relaxed);
        let result = work();
        wait_for_turn();
        result
    });
    result.map_err(raise)
}

fn wait_for_turn() {
    let mut start = None;
    while GIL_SEEMS_TAKEN.swap(true, Relaxed)
        && start.get_or_insert_with(Instant::now).elapsed() < LONGEST_WAIT
    {
        spin_loop();
    }
}
