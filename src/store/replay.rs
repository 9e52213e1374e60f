//! Answers wakes as a saved run's Buses say they were answered.

use std::collections::VecDeque;

use super::bus::{Answer, Numbered};
use super::{Folder, SavedBus, StoreError, bus_name};
use crate::author::WakeHandler;
use crate::market::Timestamp;
use crate::session::{Decision, SessionCore, Woken};

#[derive(Default)]
pub struct Replay {
    wakes: VecDeque<RecordedWake>,
    /// Those that came while the market went on, each with the Session and the tick after which it did.
    late: VecDeque<((u32, Timestamp), Decision)>,
}

struct RecordedWake {
    time: Timestamp,
    /// Empty if the answer changed nothing.
    answer: Option<Decision>,
}

impl Replay {
    pub fn new(folder: &Folder, buses: &[SavedBus]) -> Result<Self, StoreError> {
        let mut replay = Self::default();
        for (ordinal, bus) in buses.iter().enumerate() {
            let decision =
                |(line, answer): &Numbered<Answer>| answer.decision(folder, &format!("{}:{line}", bus_name(ordinal)));
            for (time, answer) in &bus.wakes {
                replay
                    .wakes
                    .push_back(RecordedWake { time: *time, answer: answer.as_ref().map(decision).transpose()? });
            }
            for answer in &bus.late_answers {
                replay.late.push_back(((ordinal as u32, answer.1.time), decision(answer)?));
            }
        }
        Ok(replay)
    }

    /// Adds an answer of that Session, unless it comes no later than those that it has.
    pub fn add(&mut self, session: u32, answer: &Answer, decision: Decision) {
        let time = answer.time;
        if answer.late && self.late.back().is_none_or(|(last, _)| *last < (session, time)) {
            self.late.push_back(((session, time), decision));
        } else if !answer.late && self.wakes.back().is_none_or(|last| last.time < time) {
            self.wakes.push_back(RecordedWake { time, answer: Some(decision) });
        }
    }

    /// Without any, a replay needs no `WakeHandler`, and so keeps no market history.
    pub fn has_answers(&self) -> bool {
        !self.late.is_empty() || self.wakes.iter().any(|wake| wake.answer.is_some())
    }

    /// What this wake came to, if the saved run had it.
    pub fn recall(&mut self, woken: &Woken) -> Option<Decision> {
        while self.wakes.pop_front_if(|wake| wake.time < woken.time).is_some() {}
        self.wakes.pop_front_if(|wake| wake.time == woken.time).map(|wake| wake.answer.unwrap_or_default())
    }
}

impl WakeHandler for Replay {
    fn handle(&mut self, _: &mut SessionCore, woken: &Woken) -> Decision {
        self.recall(woken).unwrap_or_default()
    }

    fn late_answer(&mut self, core: &mut SessionCore) -> Option<Decision> {
        Some(self.late.pop_front_if(|(place, _)| *place <= (core.ordinal(), core.now()))?.1)
    }
}

impl Answer {
    pub fn of(decision: &Decision, time: Timestamp, late: bool) -> Self {
        let Decision { document, flatten, stand_down } = decision.clone();
        let (document, imports) = document.map(|it| (it.canonical.clone(), it.imports.clone())).unzip();
        Self { time, document, imports: imports.unwrap_or_default(), flatten, stand_down, late }
    }

    /// `place` is where it is saved.
    pub fn decision(&self, folder: &Folder, place: &str) -> Result<Decision, StoreError> {
        let document = self.document.as_deref().map(|text| folder.document(place, text, &self.imports)).transpose()?;
        Ok(Decision { document, flatten: self.flatten, stand_down: self.stand_down.clone() })
    }
}
