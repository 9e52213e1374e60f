//! An author behind the fence: shown a frame at each wake, and held to documents that check.

use std::sync::Arc;

use super::tokens::Counter;
use super::{Answer, Author, Frame, JournalEntry, NoAnswer, WakeHandler, fence, frame, rejection, review, summary};
use crate::check::typed::Checked;
use crate::session::{Blotter, Decision, SessionCore, Woken};

const TRIES: u32 = 3;
/// In characters.
pub(super) const LONGEST_NOTE: usize = 500;

pub struct Conversation {
    author: Box<dyn Author>,
    journal: Vec<JournalEntry>,
    counter: Counter,
}

impl WakeHandler for Conversation {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision {
        let frame = frame::render(core, woken, &self.journal, &mut self.counter);
        self.answer(frame, core.starting_document())
    }

    fn conclude(&mut self, sessions: &[Blotter]) {
        self.author.end(&summary(sessions));
    }

    fn journal(&self) -> &[JournalEntry] {
        &self.journal
    }
}

impl Conversation {
    pub fn new(author: Box<dyn Author>) -> Self {
        Self { author, journal: Vec::new(), counter: Counter::default() }
    }

    /// Starts from the notes of a run that is resumed.
    pub fn with_journal(self, journal: Vec<JournalEntry>) -> Self {
        Self { journal, ..self }
    }

    /// What the author makes of a frame. There is none if the fence has refused it.
    pub fn answer(&mut self, frame: Option<Frame>, starting: &Checked) -> Decision {
        let mut decision = Decision::default();
        let outcome = match frame {
            Some(frame) => self.ask(&frame, starting, &mut decision),
            None => Err(NoAnswer::new("a frame could not be shown without the risk of naming a date")),
        };
        Decision { stand_down: outcome.err().map(|why| why.to_string()), ..decision }
    }

    /// A note or an order to flatten counts even where the document beside it is rejected.
    fn ask(&mut self, frame: &Frame, starting: &Checked, decision: &mut Decision) -> Result<(), NoAnswer> {
        let mut answer = self.author.wake(frame)?;
        for tries in 1..=TRIES {
            decision.flatten |= answer.flatten;
            self.note(frame, &answer);
            let Some(text) = answer.document else { return Ok(()) };
            let mut analysis = review(&text, starting);
            decision.document = analysis.checked.take().map(Arc::new);
            if decision.document.is_some() {
                return Ok(());
            }
            if tries == TRIES {
                break;
            }
            answer = self.author.rejected(&rejection(&analysis))?;
        }
        Err(NoAnswer::new("the author's document still had errors at the third try"))
    }

    fn note(&mut self, frame: &Frame, answer: &Answer) {
        let text = fence::clipped(answer.journal.as_deref().unwrap_or_default(), LONGEST_NOTE);
        let entry = JournalEntry { day: frame.day, since_open_ms: frame.since_open_ms, text };
        if !entry.text.is_empty() && self.journal.last() != Some(&entry) {
            self.journal.push(entry);
        }
    }
}
