//! A Bus has the same bytes however its Session is run.

use super::{Run, Verdict, ensure};

/// From its carry and its day's rows alone.
pub fn check_carries(run: &Run) -> Verdict {
    run.outcome.replayed.iter().try_for_each(|(session, bus)| compare(run, *session, bus))
}

/// Without idle ticks and batches.
pub fn check_shortcuts(run: &Run) -> Verdict {
    ensure!(run.outcome.plain.len() == run.buses.len(), "the runs have different numbers of Sessions");
    run.outcome.plain.iter().enumerate().try_for_each(|(session, bus)| compare(run, session, bus))
}

fn compare(run: &Run, session: usize, again: &str) -> Verdict {
    let first = &run.outcome.buses[session];
    let (line, other) = first.lines().zip(again.lines()).find(|(line, other)| line != other).unwrap_or_default();
    ensure!(first == again, "d{session}'s Bus differs when it is run again:\n  {line}\n  {other}");
    Ok(())
}
