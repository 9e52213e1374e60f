//! Chooses where a resumed run starts, by where its tape begins: at the first day, or at the checkpoint.

use super::{Folder, SavedBus, StoreError};
use crate::instance::{Checkpoint, Instance};
use crate::market::{Batch, Calendar, Date, Event, EventKind, Placing};
use crate::tape::Tape;

/// Events in order: a tape, or a journal and what follows it.
pub trait Batches {
    /// Replaces `batch` with the next events, or gives false at the end.
    fn next_batch(&mut self, batch: &mut Batch) -> Result<bool, StoreError>;
}

impl Batches for Tape {
    fn next_batch(&mut self, batch: &mut Batch) -> Result<bool, StoreError> {
        Ok(Tape::next_batch(self, batch)?)
    }
}

/// The batches that were read from a tape in order to choose, and which the run must take first.
#[derive(Default)]
pub struct Start {
    pub batches: Vec<Batch>,
    /// Whether the run goes on from the checkpoint, and so does not see the days before.
    pub is_from_checkpoint: bool,
}

impl Start {
    /// Brings `instance` to the checkpoint, unless the tape holds the whole run.
    pub(super) fn choose(
        folder: &Folder,
        buses: &[SavedBus],
        tape: &mut dyn Batches,
        instance: &mut Instance,
    ) -> Result<Self, StoreError> {
        let (mut start, calendar, checkpoint) = (Self::default(), instance.calendar(), folder.checkpoint());
        let day_of = |bus: &SavedBus| calendar.date_at(bus.header.open);
        let first_day = match &checkpoint {
            Ok(checkpoint) => Some(checkpoint.first_day(calendar)),
            Err(_) => buses.first().map(day_of),
        };
        let Some(first_day) = first_day else { return Ok(start) };
        if start.read_to_a_session(tape, calendar, |_| true)?.is_some_and(|day| day <= first_day) {
            return Ok(start);
        }
        let needs_whole_tape = |cause: String| StoreError::NeedsWholeTape { folder: folder.root.clone(), cause };
        let checkpoint = checkpoint.map_err(needs_whole_tape)?;
        let last = calendar.hours(checkpoint.last_day(calendar));
        if instance.period().to.is_some_and(|to| to < last.date) {
            let how = format!("it has reached {}, and this run ends sooner", last.date);
            return Err(StoreError::AnotherRun { folder: folder.root.clone(), resumes: true, how });
        }
        // The last day may have been cut short, so a tape that holds it plays it again.
        let is_wanted = |event: &Event| calendar.placing(event, &last) != Placing::Before;
        let next_day = start.read_to_a_session(tape, calendar, is_wanted)?;
        let repeats_last_day = next_day == Some(last.date);
        if !follows(&checkpoint, repeats_last_day, buses) {
            return Err(needs_whole_tape("its checkpoint does not follow its Buses".into()));
        }
        let later = buses.get(checkpoint.sessions(repeats_last_day).len());
        if let Some(day) = later.map(day_of).filter(|day| next_day.is_none_or(|next_day| next_day > *day)) {
            return Err(StoreError::NeedsTapeFrom { folder: folder.root.clone(), day });
        }
        instance.restore(checkpoint, repeats_last_day).map_err(|unfit| needs_whole_tape(unfit.to_string()))?;
        Ok(Self { is_from_checkpoint: true, ..start })
    }

    /// Reads on to the first event inside a Session, and gives its day. Unwanted events are dropped.
    fn read_to_a_session(
        &mut self,
        tape: &mut dyn Batches,
        calendar: Calendar,
        is_wanted: impl Fn(&Event) -> bool,
    ) -> Result<Option<Date>, StoreError> {
        let day_of = |event: &Event| {
            let hours = calendar.session_from(event).filter(|_| event.kind != EventKind::Clock && !event.is_input())?;
            (calendar.placing(event, &hours) == Placing::Inside).then_some(hours.date)
        };
        let (mut held, mut day) = (std::mem::take(&mut self.batches).into_iter(), None);
        while day.is_none() || held.len() > 0 {
            let mut batch = Batch::default();
            match held.next() {
                Some(earlier) => batch = earlier,
                None if tape.next_batch(&mut batch)? => {}
                None => break,
            }
            batch.events.retain(&is_wanted);
            batch.events.shrink_to_fit();
            day = day.or_else(|| batch.events.iter().find_map(day_of));
            self.batches.extend(Some(batch).filter(|batch| !batch.events.is_empty() || !batch.new_symbols.is_empty()));
        }
        Ok(day)
    }
}

/// A resumed run that was killed leaves further Buses, and may have replaced the checkpoint's last.
fn follows(checkpoint: &Checkpoint, repeats_last_day: bool, buses: &[SavedBus]) -> bool {
    let sessions = checkpoint.sessions(repeats_last_day);
    sessions.len() <= buses.len() && sessions.iter().zip(buses).all(|(session, bus)| *session.sim_run_id == bus.id)
}
