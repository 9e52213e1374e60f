//! Surveys many files side by side, since nothing else can start until all are done.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Findings;
use crate::tape::actions::MAX_ACTIONS;
use crate::tape::ledger::Ledger;
use crate::tape::source::Source;
use crate::tape::threads::side_by_side;
use crate::tape::{TapeError, TapeOptions};

/// Each holds a file or two open.
const MAX_THREADS: usize = 4;

/// Those of the first files, in order: of all, unless there are few, one is at fault or they list too many actions.
pub fn findings(sources: &[Source], options: &TapeOptions) -> Vec<Result<Option<Findings>, TapeError>> {
    if !sources.iter().all(Source::is_one_of_many_on_disk) {
        return Vec::new();
    }
    let (next, actions) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let (ledger, mut done) = (Ledger::new(options.clone()), Vec::new());
        while let Some(source) = sources.get(next.fetch_add(1, Relaxed)) {
            let found = super::findings(source, &ledger);
            let count = found.iter().flatten().map(|found| found.book.count()).sum();
            if found.is_err() || actions.fetch_add(count, Relaxed) + count > MAX_ACTIONS {
                next.store(sources.len(), Relaxed);
            }
            done.push((source.index, found));
        }
        done
    };
    let mut done = Vec::from_iter(side_by_side(MAX_THREADS, work).into_iter().flatten());
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, found)| found).collect()
}
