//! Decodes a tape sequence once for all the runs that read it alike.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::grade::{Axes, Cell, Run, Runner};
use crate::market::{Batch, Event};
use crate::series::Outline;
use crate::tape::{Tape, TapeOptions};

/// The most that one tape's decoded events may take. Each group of runs reads a longer tape for itself.
const MOST_SHARED_BYTES: usize = 2 << 30;
/// More runs than this would crowd their batch out of the cache.
const LARGEST_GROUP: usize = 12;

pub struct Sequence {
    pub name: Arc<str>,
    pub parts: Vec<String>,
}

pub struct Reading<'a> {
    pub sequence: &'a Sequence,
    pub options: TapeOptions,
    /// Each with its run's place in the grid.
    pub cells: Vec<(usize, &'a Cell)>,
}

impl<'a> Reading<'a> {
    /// The first runs go with the decoding, and hash the events for the rest.
    pub fn run(&self, axes: &Axes, bar: &ProgressBar) -> Vec<(usize, Run)> {
        let digests: IndexMap<_, _> =
            self.cells.iter().map(|(_, cell)| (cell.subject.period.from, OnceLock::new())).collect();
        let start = |cells: &[(usize, &'a Cell)]| {
            let runner = |(place, cell): &(usize, &'a Cell)| {
                (*place, Runner::new(cell, axes, &digests[&cell.subject.period.from]))
            };
            Group { runners: cells.iter().map(runner).collect(), outline: Outline::default() }
        };
        let finish = |Group { runners, .. }, end: &Result<(), String>| -> Vec<_> {
            let finish = |runner: Runner| runner.finish(axes, self.sequence.name.clone(), end.clone());
            runners.into_iter().map(|(place, runner)| (place, finish(runner))).inspect(|_| bar.inc(1)).collect()
        };

        let (first, rest) = self.cells.split_at((self.cells.len() / 32).clamp(1, 3));
        let (mut group, mut kept, mut bytes) = (start(first), (!rest.is_empty()).then(Vec::new), 0);
        let end = self.read(|batch| {
            let flow = group.push(batch);
            bytes += batch.events.len() * size_of::<Event>();
            kept.take_if(|_| bytes > MOST_SHARED_BYTES);
            let Some(kept) = &mut kept else { return flow };
            kept.push(std::mem::take(batch));
            ControlFlow::Continue(())
        });
        let mut runs = finish(group, &end);
        runs.par_extend(groups(rest).par_bridge().flat_map_iter(|cells| {
            let mut group = start(cells);
            let end = match &kept {
                Some(kept) => {
                    let _ = kept.iter().try_for_each(|batch| group.push(batch));
                    end.clone()
                }
                None => self.read(|batch| group.push(batch)),
            };
            finish(group, &end)
        }));
        runs
    }

    fn read(&self, mut take: impl FnMut(&mut Batch) -> ControlFlow<()>) -> Result<(), String> {
        let mut tape = Tape::open(&self.sequence.parts, &self.options).map_err(|error| error.to_string())?;
        let mut batch = Batch::default();
        while tape.next_batch(&mut batch).map_err(|error| error.to_string())? {
            if take(&mut batch).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Runs that take each batch in turns, while it is in the processor's cache.
struct Group<'a> {
    runners: Vec<(usize, Runner<'a>)>,
    outline: Outline,
}

impl Group<'_> {
    /// Breaks once every run has failed.
    fn push(&mut self, batch: &Batch) -> ControlFlow<()> {
        self.outline.draw(&batch.events);
        self.runners.iter_mut().for_each(|(_, runner)| runner.push(batch, &self.outline));
        let is_over = self.runners.iter().all(|(_, runner)| runner.has_failed());
        if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The groups shrink towards the end, so that the threads finish together.
fn groups<T>(mut cells: &[T]) -> impl Iterator<Item = &[T]> {
    let shares = rayon::current_num_threads() + 1;
    std::iter::from_fn(move || cells.split_off(..(cells.len() / shares).clamp(1, LARGEST_GROUP)))
}
