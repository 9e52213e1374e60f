//! Helpers for the thread that reads. They cannot be Rayon's, which may all be waiting for this tape.

use std::sync::LazyLock;
use std::{panic, thread};

pub static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Runs `work` on up to `most` threads at once, this one among them and at most one a core. Gives each one's result.
pub fn side_by_side<T: Send>(most: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let others =
            Vec::from_iter((1..most.min(*CORES)).flat_map(|_| thread::Builder::new().spawn_scoped(scope, &work)));
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        [work()].into_iter().chain(others).collect()
    })
}
