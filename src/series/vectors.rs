//! The one way to the processor's wider instructions.

/// Runs a loop as compiled for the widest vectors that this processor has. Only what is inlined into `work` gains,
/// and no result changes, since Rust neither fuses nor reorders float operations.
#[inline(always)]
pub fn with_vectors<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
