//! Takes a tape from start to end, with a progress bar on standard error if that lasts long enough to want one.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::failure::Failure;
use crate::instance::{Digests, Hashing, Instance, InstanceBlotter, Period};
use crate::live::Followed;
use crate::market::{Batch, Calendar, Receipt};
use crate::series::BatchIndex;
use crate::session::Backlog;
use crate::store::Batches;
use crate::tape::{Chore, Tape, TapeError};

const QUIET_START: Duration = Duration::from_millis(400);

/// Pushes a tape through an Instance, and calls `collect` whenever there may be news.
pub fn play(
    tape: &mut Tape,
    instance: &mut Instance,
    with_bar: bool,
    mut collect: impl FnMut(&mut Instance) -> Result<(), Failure>,
) -> Result<InstanceBlotter, Failure> {
    each_batch(tape, with_bar, |batch| {
        instance.push(batch)?;
        collect(instance)
    })?;
    finish(tape.receipts(), instance, collect)
}

/// The same, while the events and the Buses are hashed on whichever thread has time. That closes each Session first,
/// and leaves the ids and fills to the end, so this is only for a run that starts with its tape and that nobody watches.
pub fn play_unwatched(
    tape: &mut Tape,
    instance: &mut Instance,
    (calendar, period): (Calendar, Period),
    is_for_summary: bool,
) -> Result<InstanceBlotter, Failure> {
    let digests = Digests::default();
    instance.hashing = Hashing::Follows(digests.clone());
    // A chart takes each fill as it comes.
    let backlog = instance.trace.is_none().then(|| Backlog::new(is_for_summary));
    instance.backlog.clone_from(&backlog);
    let hasher = Arc::new(Mutex::new(digests.hasher(calendar, period)));
    let ((deliver, indices), (spend, spent)) = (mpsc::channel(), mpsc::channel::<BatchIndex>());
    let shared = hasher.clone();
    let see = Box::new(move |batch: &Batch| {
        let mut index = spent.try_recv().unwrap_or_default();
        index.build(&batch.events);
        // The run meets whatever stops the hasher, and words it for its own document.
        let _ = shared.lock().map(|mut hasher| hasher.push_indexed(batch, &index));
        let _ = deliver.send(index);
    });
    tape.share(Chore { see, catch_up: Box::new(move || backlog.iter().for_each(Backlog::work_off)) });
    each_batch::<Failure>(tape, true, |batch| {
        let index = indices.try_recv().expect("the chore has seen the batch");
        instance.push_indexed(batch, &index)?;
        let _ = spend.send(index);
        Ok(())
    })?;
    let _ = hasher.lock().map(|mut hasher| hasher.finish());
    finish(tape.receipts(), instance, |_| Ok(()))
}

/// The same for a tape behind its journal. `collect` is told whether the next events may be new ones.
pub fn play_live(
    tape: &mut Followed,
    instance: &mut Instance,
    mut collect: impl FnMut(&mut Instance, bool) -> Result<(), Failure>,
) -> Result<InstanceBlotter, Failure> {
    let mut batch = Batch::default();
    while tape.next_batch(&mut batch)? {
        collect(instance, !tape.is_replaying())?;
        instance.push(&batch)?;
        collect(instance, !tape.is_replaying())?;
    }
    collect(instance, false)?;
    finish(tape.tape().map(Tape::receipts).unwrap_or_default(), instance, |instance| collect(instance, false))
}

fn finish(
    receipts: Vec<Receipt>,
    instance: &mut Instance,
    mut collect: impl FnMut(&mut Instance) -> Result<(), Failure>,
) -> Result<InstanceBlotter, Failure> {
    let mut result = instance.finish()?;
    collect(instance)?;
    // A run that goes on from a checkpoint has the receipts of its earlier tapes, which may be these again.
    let new: Vec<_> = receipts.into_iter().filter(|receipt| !result.receipts.contains(receipt)).collect();
    result.receipts.extend(new);
    Ok(result)
}

/// A command that prints to the terminal as it goes wants no bar, which would break its lines.
pub fn each_batch<E: From<TapeError>>(
    tape: &mut Tape,
    with_bar: bool,
    mut take: impl FnMut(&mut Batch) -> Result<(), E>,
) -> Result<(), E> {
    let bar = ProgressBar::hidden().with_finish(ProgressFinish::AndClear);
    let (mut batch, mut is_drawn) = (Batch::default(), false);
    while tape.next_batch(&mut batch)? {
        take(&mut batch)?;
        let (read, total) = tape.progress();
        if is_drawn {
            bar.set_position(read);
        } else if with_bar && !tape.is_live() && bar.elapsed() > QUIET_START {
            bar.set_style(style("{wide_bar} {percent:>3}%  {bytes_per_sec}  {eta} left"));
            bar.set_length(total);
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.set_position(read);
            is_drawn = true;
        }
    }
    Ok(())
}

pub fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is fixed")
}
