//! The digest of each Session's events is the same for every run of one tape and period, so one run can hash for many.

use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Default)]
pub struct Digests(Arc<Mutex<Vec<String>>>);

/// Who hashes an Instance's events.
#[derive(Clone, Default)]
pub enum Hashing {
    #[default]
    Own,
    /// It does, for others too.
    Leads(Digests),
    /// Another, which must close each Session first.
    Follows(Digests),
}

impl Digests {
    pub(super) fn push(&self, digest: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(digest);
    }

    pub(super) fn get(&self, ordinal: usize) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(ordinal).cloned()
    }
}
