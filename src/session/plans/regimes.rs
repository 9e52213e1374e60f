//! A plan's regime gates, and the tags under which its entries were sent.

use std::sync::Arc;

use super::Plans;
use crate::bytecode::{Machine, PlanCode, RegimeGate};
use crate::session::state::State;

/// It is kept beside the Bus, and only for watched regimes.
#[derive(Clone, Debug)]
pub struct RegimeNote {
    pub ordinal: u32,
    /// How many fills the Session had by then.
    pub fills_before: usize,
    pub plan: Arc<str>,
    /// One for each watched regime.
    pub tags: Vec<Option<String>>,
}

impl Plans {
    pub(super) fn passes(&self, gate: &RegimeGate, machine: &Machine) -> bool {
        let line = gate.lines.iter().find(|(when, _)| machine.is_true(*when));
        line.map_or_else(|| self.tape_tags.contains(&(gate.regime, gate.tag)), |(_, names_the_tag)| *names_the_tag)
    }

    pub(super) fn note_regimes(&mut self, code: &PlanCode, state: &State) {
        if code.watched.is_empty() {
            return;
        }
        let tags = code.watched.iter().map(|(regime, lines)| {
            let written = lines.iter().find(|(when, _)| state.machine.is_true(*when)).map(|(_, tag)| tag.clone());
            let taped = self.tape_tags.iter().find(|(name, _)| name == regime);
            written.or_else(|| Some(state.market.name(taped?.1).to_string().to_lowercase()))
        });
        let (ordinal, fills_before) = (state.log.ordinal(), state.dealings.fills);
        self.regime_notes.push(RegimeNote { ordinal, fills_before, plan: code.name.clone(), tags: tags.collect() });
    }
}
