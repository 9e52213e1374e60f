//! Answers wakes as a saved run's Buses say they were answered.

use std::collections::VecDeque;

use super::{Folder, SavedBus, StoreError, bus_name};
use crate::author::WakeHandler;
use crate::market::Timestamp;
use crate::session::{Decision, SessionCore, Woken};

#[derive(Default)]
pub struct Replay {
    wakes: VecDeque<RecordedWake>,
}

struct RecordedWake {
    time: Timestamp,
    /// Empty if the answer changed nothing.
    answer: Option<Decision>,
}

impl Replay {
    pub fn new(folder: &Folder, buses: &[SavedBus]) -> Result<Self, StoreError> {
        let mut wakes = VecDeque::new();
        for (ordinal, bus) in buses.iter().enumerate() {
            for (time, answer) in &bus.wakes {
                let answer = answer.as_ref().map(|(line, answer)| {
                    let check = |text| folder.document(&format!("{}:{line}", bus_name(ordinal)), text, &answer.imports);
                    let document = answer.document.as_deref().map(check).transpose();
                    let (flatten, stand_down) = (answer.flatten, answer.stand_down.clone());
                    document.map(|document| Decision { document, flatten, stand_down })
                });
                wakes.push_back(RecordedWake { time: *time, answer: answer.transpose()? });
            }
        }
        Ok(Self { wakes })
    }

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
