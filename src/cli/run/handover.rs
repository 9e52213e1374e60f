//! Answers wakes from what is saved while that lasts, and then asks the run's author.

use super::recorder::{Outlets, Recorder};
use crate::author::{Conversation, JournalEntry, WakeHandler};
use crate::live::{Recollection, Thinker, Waiting};
use crate::market::Timestamp;
use crate::session::{Blotter, Decision, SessionCore, Woken};
use crate::store::{Replay, SavedRun};

pub struct Handover {
    pub replay: Replay,
    pub author: Option<Asked>,
    pub recorder: Recorder,
}

pub enum Asked {
    /// The market waits for each answer.
    InTurn(Conversation),
    Aside(Thinker, Waiting),
}

impl Outlets {
    /// A wake that the saved run lacks dooms the resumption, and is not worth an author's time.
    fn may_ask(&self) -> bool {
        self.failure.is_none() && !self.saved.as_ref().is_some_and(SavedRun::is_catching_up)
    }

    /// An answer that cannot be journalled is not acted on.
    fn journalled(&mut self, place: (u32, Timestamp, bool), decision: Decision, notes: Vec<JournalEntry>) -> Decision {
        let written = self.journal.as_ref().map(|journal| Recollection::add_answer(journal, place, &decision, notes));
        self.failure = written.and_then(Result::err).map(Into::into);
        if self.failure.is_none() { decision } else { Decision::default() }
    }
}

impl WakeHandler for Handover {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision {
        let mut outlets = self.recorder.outlets();
        outlets.add(&core.take_lines());
        let recalled = self.replay.recall(woken).filter(|_| outlets.retakes_from.is_none_or(|time| woken.time < time));
        match (recalled, self.author.as_mut().filter(|_| outlets.may_ask())) {
            (Some(decision), _) => decision,
            (None, Some(Asked::InTurn(author))) => {
                let known = author.journal().len();
                let decision = author.handle(core, woken);
                outlets.journalled((core.ordinal(), woken.time, false), decision, author.journal()[known..].to_vec())
            }
            (None, Some(Asked::Aside(thinker, waiting))) => {
                waiting.handle(core, woken);
                if !outlets.is_replaying {
                    thinker.ask(waiting, core);
                }
                Decision::default()
            }
            (None, None) => Decision::default(),
        }
    }

    fn late_answer(&mut self, core: &mut SessionCore) -> Option<Decision> {
        let recalled = self.replay.late_answer(core);
        let Some(Asked::Aside(thinker, waiting)) = &mut self.author else { return recalled };
        let mut outlets = self.recorder.outlets();
        if recalled.is_some() {
            waiting.take();
        } else if outlets.may_ask() && !outlets.is_replaying {
            let Some((decision, notes)) = thinker.answer() else { return thinker.ask(waiting, core).and(None) };
            return Some(outlets.journalled((core.ordinal(), core.now(), true), decision, notes));
        }
        recalled
    }

    fn conclude(&mut self, sessions: &[Blotter]) {
        match self.author.take() {
            Some(Asked::InTurn(mut author)) => author.conclude(sessions),
            Some(Asked::Aside(thinker, _)) => thinker.conclude(sessions),
            None => {}
        }
    }

    fn journal(&self) -> &[JournalEntry] {
        match &self.author {
            Some(Asked::InTurn(author)) => author.journal(),
            Some(Asked::Aside(thinker, _)) => thinker.notes(),
            None => &[],
        }
    }
}
