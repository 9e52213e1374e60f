//! Takes an author's answer: a new standing document, an order to flatten, or a stand-down.

use std::sync::Arc;

use super::SessionCore;
use crate::bytecode::{Machine, lower};
use crate::check::typed::Checked;
use crate::market::Timestamp;
use crate::session::SessionError;
use crate::session::log::{AnswerRecord, Note, Reason, Record};
use crate::session::wakes::Decision;

impl SessionCore {
    /// Answers the wake of that time.
    pub fn decide(&mut self, time: Timestamp, decision: Decision) -> Result<(), SessionError> {
        self.take_answer(time, decision, false)
    }

    /// Takes the answer to an earlier wake, as of now.
    pub fn decide_late(&mut self, decision: Decision) -> Result<(), SessionError> {
        self.take_answer(self.state.now, decision, true)
    }

    fn take_answer(&mut self, time: Timestamp, mut decision: Decision, late: bool) -> Result<(), SessionError> {
        decision.document.take_if(|new| !self.is_stood_down() && self.documents.is_repeat(new, self.program()));
        if decision.document.is_none() && !decision.flatten && decision.stand_down.is_none() {
            return Ok(());
        }
        self.state.log.write(Record::Answer(AnswerRecord { late, ..decision.record(time) }));
        if let Some(cause) = decision.stand_down.take() {
            self.stand_down(cause);
        }
        self.documents.delay(decision, time + self.state.settings.agent_latency);
        self.apply_answers()?;
        self.send_commands()
    }

    /// Bars all entries until a good document arrives. Exits go on working.
    pub fn stand_down(&mut self, cause: String) {
        self.documents.drop_delayed();
        self.plans.stand_down(&mut self.state);
        self.state.note(Note::StandDown { cause });
    }

    pub fn is_stood_down(&self) -> bool {
        self.plans.is_stood_down()
    }

    pub fn starting_document(&self) -> &Arc<Checked> {
        &self.documents.starting().document
    }

    /// Whether an author has replaced the starting document.
    pub fn is_revised(&self) -> bool {
        self.documents.is_revision(self.program())
    }

    #[inline(never)]
    pub(super) fn apply_answers(&mut self) -> Result<(), SessionError> {
        while let Some((due, decision)) = self.documents.take_due(self.state.now) {
            if let Some(document) = decision.document {
                self.install(document, due.max(self.state.market.hours.open))?;
            }
            if decision.flatten {
                self.plans.flatten(Reason::Flatten, &mut self.state)?;
            }
        }
        Ok(())
    }

    fn install(&mut self, document: Arc<Checked>, authored: Timestamp) -> Result<(), SessionError> {
        let (r_usd, old) =
            (self.state.settings.fixed_r(self.starting_document(), Some(&document)), self.program().clone());
        let mut program = lower(document.clone(), &[], r_usd, &mut self.state.market);
        let (succession, retired) = self.plans.make_way(&program, &mut self.state);
        if !retired.is_empty() {
            program = lower(document.clone(), &retired, r_usd, &mut self.state.market);
        }
        let counterparts = program.counterparts(&old);
        let mut machine = Machine::new(Arc::new(program));
        if machine.needs_warming(&counterparts) {
            machine = self.warmed(machine)?;
        }
        let state = &mut self.state;
        machine.adopt(&state.machine, &counterparts);
        state.machine = machine;
        state.windows.narrow(&document.windows, state.now, state.market.hours.close);
        self.documents.name_in_header(&document, &state.settings);
        self.schedule.set_interval(document.bars_interval);
        self.wakes.succeed(&old, &counterparts, authored, state);
        self.wakes.band_limit(&state.machine.program).into_iter().for_each(|note| state.note(note));
        Ok(self.plans.succeed(succession, &self.documents.starting().document, authored, state)?)
    }

    /// The tape was checked for the starting document's symbols. To check it for a later one's would look ahead.
    pub(super) fn note_unpriced_symbols(&mut self) {
        if self.is_revised() {
            let (checked, mut unpriced) =
                (self.documents.starting().document.symbols(), self.program().document.symbols());
            unpriced.retain(|symbol| !self.state.market.has_priced(symbol) && !checked.contains(symbol));
            unpriced.into_iter().for_each(|symbol| self.state.note(Note::NoPrice { symbol }));
        }
    }
}
