//! Takes a run's Bus records to where they are wanted: the folder of `--out`, and standard output for `--follow`.
//!
//! An author may think for minutes, so the records are passed on before each question, not only after each batch.

use std::cmp::Ordering;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::author::JournalEntry;
use crate::cli::agent::Loss;
use crate::cli::failure::Failure;
use crate::instance::{Instance, InstanceBlotter, Listener};
use crate::live::Recollection;
use crate::market::Timestamp;
use crate::store::{Batches, Journal, SavedRun, Start};
use crate::tape::Stopper;
use crate::wording::with_message;

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Outlets>>);

#[derive(Default)]
pub struct Outlets {
    pub saved: Option<SavedRun>,
    pub journal: Option<Journal>,
    /// Under `--follow`, what ends the tape if nobody reads the records any more.
    pub follows: Option<Stopper>,
    /// A Session, and how much of its Bus has been printed.
    pub printed: (usize, usize),
    /// Whether the events are a journal's, of which an author that thinks aside has heard already.
    pub is_replaying: bool,
    pub is_stdout_closed: bool,
    pub has_agent: bool,
    /// The wake at which the saved run lost its agent, if this one is asked again from there.
    pub retakes_from: Option<Timestamp>,
    /// What went wrong inside the Instance's calls, which cannot pass it on. Nothing is recorded afterwards.
    pub failure: Option<Failure>,
}

impl Recorder {
    pub fn new(outlets: Outlets) -> Self {
        Self(Arc::new(Mutex::new(outlets)))
    }

    /// Finds where a resumed run starts, and listens from there.
    pub fn start(&self, tape: &mut dyn Batches, instance: &mut Instance) -> Result<Start, Failure> {
        let Outlets { saved, journal, has_agent, retakes_from, .. } = &mut *self.outlets();
        let start = saved.as_mut().map(|saved| saved.start(tape, instance)).transpose();
        journal.iter().filter(|_| start.is_err()).try_for_each(Journal::roll_back)?;
        // What a live run has done cannot be taken back.
        if *has_agent && journal.is_none() && matches!(start, Ok(Some(Start { is_from_checkpoint: false, .. }))) {
            *retakes_from = saved.as_mut().map(|saved| saved.go_back_to(Loss::is_cause)).transpose()?.flatten();
        }
        instance.listen(Box::new(self.clone()), saved.as_ref().and_then(SavedRun::cut));
        Ok(start?.unwrap_or_default())
    }

    pub fn outlets(&self) -> MutexGuard<'_, Outlets> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn collect(&self, instance: &mut Instance, is_new: bool) -> Result<(), Failure> {
        let mut outlets = self.outlets();
        outlets.is_replaying = !is_new;
        instance.take_lines().iter().for_each(|lines| outlets.add(&lines.bytes));
        outlets.failure.take().map_or(Ok(()), Err)?;
        let place = outlets.saved.as_ref().map(SavedRun::place).filter(|place| *place > outlets.printed);
        if let Some((journal, place)) =
            outlets.journal.as_ref().zip(place).filter(|_| is_new && !outlets.is_stdout_closed)
        {
            Recollection::add_printed(journal, place)?;
            outlets.printed = place;
        }
        Ok(())
    }

    /// Saves the result. If the run was stopped from here, says why.
    pub fn finish(
        &self,
        played: Result<InstanceBlotter, Failure>,
        instance: &Instance,
    ) -> Result<InstanceBlotter, Failure> {
        let Outlets { saved, journal, failure, .. } = &mut *self.outlets();
        let result = failure.take().map_or(played, Err).and_then(|result| {
            saved.iter_mut().try_for_each(|saved| saved.finish(&result, instance))?;
            Ok(result)
        });
        // Events that do not go on from the saved run are not its own.
        let is_of_another = result.is_err() && saved.as_ref().is_some_and(SavedRun::is_catching_up);
        journal.iter().filter(|_| is_of_another).try_for_each(Journal::roll_back)?;
        result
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

    fn reached_resume_point(&mut self, lines: &[u8], time: Timestamp) {
        let mut outlets = self.outlets();
        outlets.add(lines);
        outlets.saved.iter_mut().for_each(|saved| saved.pass_resume_point(time));
    }
}

impl Outlets {
    pub fn add(&mut self, lines: &[u8]) {
        if self.failure.is_none() {
            let news = self.news(lines);
            self.failure = self.print(news).err();
        }
    }

    /// Whoever reads a Session's last record finds its Bus saved.
    fn close_session(&mut self, lines: &[u8], journal: &[JournalEntry]) -> Result<(), Failure> {
        let news = self.news(lines);
        self.saved.iter_mut().try_for_each(|saved| saved.close_session(journal))?;
        self.print(news)
    }

    /// Saves lines, and gives those that no earlier process has printed.
    fn news<'a>(&mut self, lines: &'a [u8]) -> &'a [u8] {
        let Some(saved) = &mut self.saved else { return lines };
        let (news, (session, length)) = (saved.add(lines), saved.place());
        match session.cmp(&self.printed.0) {
            Ordering::Less => &[],
            Ordering::Equal => &news[news.len().saturating_sub(length.saturating_sub(self.printed.1))..],
            Ordering::Greater => news,
        }
    }

    fn print(&mut self, lines: &[u8]) -> Result<(), Failure> {
        let Some(stopper) = self.follows.as_ref().filter(|_| !self.is_stdout_closed) else { return Ok(()) };
        let (mut stdout, mut lines) = (io::stdout().lock(), lines.split_inclusive(|byte| *byte == b'\n'));
        let printed = lines.try_for_each(|line| stdout.write_all(with_message(line).as_deref().unwrap_or(line)));
        match printed.and_then(|()| stdout.flush()).map_err(Failure::from) {
            Err(Failure::ClosedPipe) => {
                stopper.stop();
                self.is_stdout_closed = true;
                Ok(())
            }
            printed => printed,
        }
    }
}
