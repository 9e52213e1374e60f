//! What listing the symbols of a `USING *` has found of each file, so that the run need not survey it again.

use std::fmt;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::Findings;
use crate::tape::ledger::Ledger;
use crate::tape::source::Source;

/// By a file's place among the tapes, and its name.
#[derive(Clone, Default)]
pub struct Surveys(Arc<Mutex<IndexMap<(u32, String), Findings>>>);

impl Surveys {
    pub(super) fn keep(&self, source: &Source, findings: &Findings) {
        if let Ok(mut kept) = self.0.lock() {
            kept.insert((source.index, source.name.clone()), findings.clone());
        }
    }

    /// Only if the file's one symbol is the document's, since otherwise the document may change how it is named.
    pub(super) fn take(&self, source: &Source, ledger: &Ledger) -> Option<Findings> {
        let findings = self.0.lock().ok()?.swap_remove(&(source.index, source.name.clone()))?;
        let (symbol, _) = findings.only_symbol.as_ref()?;
        (ledger.needed(symbol.as_str()) == Some(symbol)).then_some(findings)
    }
}

impl fmt::Debug for Surveys {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("surveys")
    }
}
