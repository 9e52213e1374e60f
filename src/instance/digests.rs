//! The digest of each Session's events is the same for every run of one tape and period, so one run can hash for many.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Instance, Period};
use crate::check::{Options, check};
use crate::market::Calendar;
use crate::session::{Mode, Settings};

#[derive(Clone, Default)]
pub struct Digests(Arc<Mutex<Vec<String>>>);

/// Who hashes an Instance's events.
#[derive(Clone, Default)]
pub enum Hashing {
    #[default]
    Own,
    /// This Instance hashes them, and shares the digests.
    Leads(Digests),
    /// It takes the digests of another Instance, which must close each Session first.
    Follows(Digests),
}

impl Digests {
    /// A run with no plans that fills these in, since only a run knows which events each Session takes.
    pub fn hasher(&self, calendar: Calendar, period: Period) -> Instance {
        // A document needs a symbol, which `forget_symbols` then drops.
        let idle = format!("USING EURUSD{}", calendar.as_written());
        let idle = check("", &idle, &Options::default()).checked.expect("the document is fixed");
        let mut hasher = Instance::new(Arc::new(idle), Settings::default(), period, Mode::Hash);
        hasher.forget_symbols();
        hasher.hashing = Hashing::Leads(self.clone());
        hasher
    }

    pub(super) fn push(&self, digest: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(digest);
    }

    pub(super) fn get(&self, ordinal: usize) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(ordinal).cloned()
    }
}
