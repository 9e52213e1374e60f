//! An author that thinks on a thread of its own, while the market goes on.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::author::tokens::Counter;
use crate::author::{self, Conversation, Frame, JournalEntry, WakeHandler};
use crate::check::typed::Checked;
use crate::market::Duration;
use crate::session::{Blotter, Decision, SessionCore, Woken};

/// The wakes that the author has yet to be shown, as one.
#[derive(Clone, Default)]
pub struct Waiting(Arc<Mutex<Option<Woken>>>);

impl Waiting {
    pub fn take(&self) -> Option<Woken> {
        self.lock().take()
    }

    fn lock(&self) -> MutexGuard<'_, Option<Woken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl WakeHandler for Waiting {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision {
        core.inbox().into_iter().for_each(|inbox| inbox.put_back());
        let earlier = self.take();
        let others = earlier.iter().flat_map(|earlier| earlier.names.iter()).filter(|name| !woken.names.contains(name));
        let names = woken.names.iter().chain(others).cloned().collect();
        *self.lock() = Some(Woken { names, time: woken.time, view: woken.view.or(earlier.and_then(|it| it.view)) });
        Decision::default()
    }
}

pub struct Thinker {
    questions: Sender<(Option<Frame>, Arc<Checked>)>,
    /// Each with the notes that were written beside it.
    answers: Receiver<(Decision, Vec<JournalEntry>)>,
    thread: JoinHandle<Conversation>,
    notes: Vec<JournalEntry>,
    counter: Counter,
    is_thinking: bool,
}

impl Thinker {
    pub fn start(mut conversation: Conversation) -> Self {
        let ((questions, asked), (answer, answers)) = (mpsc::channel::<(_, Arc<Checked>)>(), mpsc::channel());
        let notes = conversation.journal().to_vec();
        let thread = thread::spawn(move || {
            for (frame, starting) in asked {
                let known = conversation.journal().len();
                let decision = conversation.answer(frame, &starting);
                let _ = answer.send((decision, conversation.journal()[known..].to_vec()));
            }
            conversation
        });
        Self { questions, answers, thread, notes, counter: Counter::default(), is_thinking: false }
    }

    /// Shows the author the market as it is now, if a wake waits and the author is free. Gives that wake.
    pub fn ask(&mut self, waiting: &Waiting, core: &mut SessionCore) -> Option<Woken> {
        let woken = waiting.lock().take_if(|_| !self.is_thinking)?;
        core.inbox().into_iter().for_each(|inbox| inbox.deliver());
        // A briefing comes before the open, at which the Session's clock starts.
        let is_briefing = core.event_count() == 0 && woken.time >= core.now() - Duration::minutes(5);
        let time = if is_briefing { woken.time } else { core.now() };
        let woken = Woken { time, ..woken };
        let frame = author::render(core, &woken, &self.notes, &mut self.counter);
        self.is_thinking = self.questions.send((frame, core.starting_document().clone())).is_ok();
        Some(woken)
    }

    /// An answer that has come, with its new notes.
    pub fn answer(&mut self) -> Option<(Decision, Vec<JournalEntry>)> {
        let (decision, notes) = self.answers.try_recv().ok()?;
        self.notes.extend(notes.iter().cloned());
        self.is_thinking = false;
        Some((decision, notes))
    }

    pub fn is_thinking(&self) -> bool {
        self.is_thinking
    }

    pub fn notes(&self) -> &[JournalEntry] {
        &self.notes
    }

    /// An author that is still thinking is not waited for.
    pub fn conclude(mut self, sessions: &[Blotter]) {
        self.answer();
        drop(self.questions);
        if !self.is_thinking {
            self.thread.join().iter_mut().for_each(|conversation| conversation.conclude(sessions));
        }
    }
}
