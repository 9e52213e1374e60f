//! Ctrl-C and SIGTERM ask a live run to stop in good order. A second one ends it at once, which its journal allows.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::failure::Failure;

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// `wake` is called at the first.
    #[cfg(unix)]
    pub fn listen(wake: impl Fn() + Send + 'static) -> Result<Self, Failure> {
        use signal_hook::consts::{SIGINT, SIGTERM};

        let signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]);
        let mut signals = signals.map_err(|error| Failure::Refused(format!("cannot listen for Ctrl-C: {error}")))?;
        let has_come = Arc::<AtomicBool>::default();
        let interrupt = Self(has_come.clone());
        std::thread::spawn(move || {
            for signal in signals.forever() {
                if has_come.swap(true, SeqCst) { std::process::exit(128 + signal) } else { wake() }
            }
        });
        Ok(interrupt)
    }

    /// Elsewhere the first ends it.
    #[cfg(not(unix))]
    pub fn listen(_wake: impl Fn() + Send + 'static) -> Result<Self, Failure> {
        Ok(Self::default())
    }

    pub fn has_come(&self) -> bool {
        self.0.load(SeqCst)
    }
}
