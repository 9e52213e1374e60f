//! Ctrl-C and SIGTERM ask a live run to stop in good order. A second one ends it at once, which its journal allows.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::failure::Failure;

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// `wake` is called at the first.
    pub fn listen(wake: impl Fn() + Send + 'static) -> Result<Self, Failure> {
        let interrupt = Self::default();
        let has_come = interrupt.0.clone();
        let listening =
            ctrlc::set_handler(move || if has_come.swap(true, SeqCst) { std::process::exit(130) } else { wake() });
        listening.map(|()| interrupt).map_err(|error| Failure::Refused(format!("cannot listen for Ctrl-C: {error}")))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(SeqCst)
    }
}
