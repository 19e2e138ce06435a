//! Many connections at once, within the process's limit on open files.

use std::io;
use std::iter;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// How much is under way at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concurrency {
    /// The servers being worked on.
    pub servers: usize,
    /// The connections to each, while a scan repeats a hello. At other times there is one.
    pub per_server: usize,
}

impl Concurrency {
    /// Few enough for a server's usual limits on one client.
    const PER_SERVER: usize = 4;

    /// At most `limit` of each, and less if the process could not open that many sockets.
    pub fn within(limit: usize, servers: usize) -> Self {
        // A server's share also covers the resolver's files, which are open before any socket.
        let spare = spare_descriptors(limit.min(servers) * Self::PER_SERVER);
        Self {
            servers: (spare / Self::PER_SERVER).max(1),
            per_server: Self::PER_SERVER.min(limit).min(spare).max(1),
        }
    }
}

/// How many more files the process can open, up to `wanted`. Trying is portable, and unlike the
/// stated limit it allows for those already open.
fn spare_descriptors(wanted: usize) -> usize {
    let Ok((pipe, _writer)) = io::pipe() else { return 0 };
    let copies: Vec<_> = iter::from_fn(|| pipe.try_clone().ok()).take(wanted).collect();
    wanted.min(copies.len() + 2)
}

/// The result of `work` for each item, in the items' order, with at most `limit` under way at once.
pub(crate) fn in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    limit: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results[index].get_or_init(|| work(item));
        }
    };
    thread::scope(|scope| {
        // This thread works too, so all is done even if the system allows no other.
        for _ in 1..limit.min(items.len()) {
            _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
