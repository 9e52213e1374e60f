//! Decoders of binary formats may panic on damaged bytes. Here that becomes an error like any other.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// What `decode` returns, or why it failed. Nothing that it touched may be used after a failure.
pub fn contained<T, E: ToString>(decode: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !CONTAINED.get() {
                report(panic);
            }
        }));
    });
    let was_contained = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    CONTAINED.set(was_contained);
    outcome.map_err(|_| "its parts do not fit together")?.map_err(|error| error.to_string())
}
