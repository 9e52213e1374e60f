//! Answers wakes as a saved run's Buses say they were answered.

use std::collections::VecDeque;

use crate::author::WakeHandler;
use crate::market::Timestamp;
use crate::session::{Decision, SessionCore, Woken};

#[derive(Default)]
pub struct Replay {
    pub wakes: VecDeque<RecordedWake>,
}

pub struct RecordedWake {
    pub time: Timestamp,
    /// Empty if the answer changed nothing.
    pub answer: Option<Decision>,
}

impl Replay {
    /// Without any, a replay needs no `WakeHandler`, and so keeps no market history.
    pub fn has_answers(&self) -> bool {
        self.wakes.iter().any(|wake| wake.answer.is_some())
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
}
