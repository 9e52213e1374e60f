//! Takes a run's Bus records to where they are wanted: the folder of `--out`, and standard output for `--follow`.
//!
//! An author may think for minutes, so the records are passed on before each question, not only after each batch.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::author::{JournalEntry, WakeHandler};
use crate::cli::failure::Failure;
use crate::instance::{Instance, InstanceBlotter, Listener};
use crate::market::Timestamp;
use crate::session::{Blotter, Decision, SessionCore, Woken};
use crate::store::{Replay, SavedRun, Start};
use crate::tape::Tape;
use crate::wording::with_message;

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Outlets>>);

struct Outlets {
    saved: Option<SavedRun>,
    follows: bool,
    /// What went wrong inside the Instance's calls, which cannot pass it on. Nothing is recorded afterwards.
    failure: Option<Failure>,
}

/// Answers from the saved Buses while they last, and then asks the live author.
struct Handover {
    replay: Replay,
    live: Option<Box<dyn WakeHandler>>,
    recorder: Recorder,
}

impl Recorder {
    pub fn attach(
        instance: &mut Instance,
        saved: Option<SavedRun>,
        follows: bool,
        replay: Replay,
        live: Option<Box<dyn WakeHandler>>,
    ) -> Self {
        let recorder = Self(Arc::new(Mutex::new(Outlets { saved, follows, failure: None })));
        if live.is_some() || replay.has_answers() {
            instance.attach(Box::new(Handover { replay, live, recorder: recorder.clone() }));
        }
        recorder
    }

    /// Finds where a resumed run starts, and listens from there.
    pub fn start(&self, tape: &mut Tape, instance: &mut Instance) -> Result<Start, Failure> {
        let saved = &mut self.outlets().saved;
        let start = saved.as_mut().map(|saved| saved.start(tape, instance)).transpose()?;
        instance.listen(Box::new(self.clone()), saved.as_ref().and_then(SavedRun::cut));
        Ok(start.unwrap_or_default())
    }

    fn outlets(&self) -> MutexGuard<'_, Outlets> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn collect(&self, instance: &mut Instance) -> Result<(), Failure> {
        let mut outlets = self.outlets();
        instance.take_lines().iter().for_each(|lines| outlets.add(&lines.bytes));
        outlets.failure.take().map_or(Ok(()), Err)
    }

    /// Saves the result. If the run was stopped from here, says why.
    pub fn finish(
        self,
        played: Result<InstanceBlotter, Failure>,
        instance: &Instance,
    ) -> Result<InstanceBlotter, Failure> {
        let mut outlets = self.outlets();
        let result = outlets.failure.take().map_or(played, Err)?;
        outlets.saved.iter_mut().try_for_each(|saved| saved.finish(&result, instance))?;
        Ok(result)
    }
}

impl Listener for Recorder {
    fn closed(&mut self, lines: &[u8], journal: &[JournalEntry]) -> ControlFlow<()> {
        let mut outlets = self.outlets();
        if outlets.failure.is_none() {
            outlets.failure = outlets.close_session(lines, journal).err();
        }
        if outlets.failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn reached_cut(&mut self, lines: &[u8], time: Timestamp) {
        let mut outlets = self.outlets();
        outlets.add(lines);
        outlets.saved.iter_mut().for_each(|saved| saved.pass_cut(time));
    }
}

impl Outlets {
    fn add(&mut self, lines: &[u8]) {
        if self.failure.is_none() {
            let news = self.saved.as_mut().map_or(lines, |saved| saved.add(lines));
            self.failure = self.print(news).err();
        }
    }

    /// Whoever reads a Session's last record finds its Bus saved.
    fn close_session(&mut self, lines: &[u8], journal: &[JournalEntry]) -> Result<(), Failure> {
        let news = self.saved.as_mut().map_or(lines, |saved| saved.add(lines));
        self.saved.iter_mut().try_for_each(|saved| saved.close_session(journal))?;
        self.print(news)
    }

    fn print(&self, lines: &[u8]) -> Result<(), Failure> {
        if self.follows {
            let mut stdout = io::stdout().lock();
            for line in lines.split_inclusive(|byte| *byte == b'\n') {
                stdout.write_all(with_message(line).as_deref().unwrap_or(line))?;
            }
            stdout.flush()?;
        }
        Ok(())
    }
}

impl WakeHandler for Handover {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision {
        let mut outlets = self.recorder.outlets();
        outlets.add(&core.take_lines());
        // A wake that the saved run lacks dooms the resumption, and is not worth an author's time.
        let is_live = outlets.failure.is_none() && !outlets.saved.as_ref().is_some_and(SavedRun::is_catching_up);
        let live = self.live.as_mut().filter(|_| is_live);
        self.replay.recall(woken).or_else(|| live.map(|live| live.handle(core, woken))).unwrap_or_default()
    }

    fn conclude(&mut self, sessions: &[Blotter]) {
        self.live.iter_mut().for_each(|live| live.conclude(sessions));
    }

    fn journal(&self) -> &[JournalEntry] {
        self.live.as_ref().map_or(&[], |live| live.journal())
    }
}
