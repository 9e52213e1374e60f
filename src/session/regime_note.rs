//! The tags under which entries were sent. They are kept beside the Bus, and only for watched regimes.

use std::sync::Arc;

use super::core::SessionCore;
use crate::bytecode::PlanCode;

pub struct RegimeNote {
    pub ordinal: u32,
    /// How many fills the Session had by then.
    pub fills_before: usize,
    pub plan: Arc<str>,
    /// One for each watched regime.
    pub tags: Vec<Option<String>>,
}

impl SessionCore {
    pub(super) fn note_regimes(&mut self, code: &PlanCode) {
        if code.watched.is_empty() {
            return;
        }
        let tags = code.watched.iter().map(|(regime, lines)| {
            let written = lines.iter().find(|(when, _)| self.machine.is_true(*when)).map(|(_, tag)| tag.clone());
            let taped = self.tape_tags.iter().find(|(name, _)| name == regime);
            written.or_else(|| Some(self.desk.market.name(taped?.1).to_string().to_lowercase()))
        });
        let (tags, plan) = (tags.collect(), code.name.clone());
        self.regime_notes.push(RegimeNote { ordinal: self.ordinal, fills_before: self.fills().len(), plan, tags });
    }
}
