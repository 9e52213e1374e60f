//! Decodes a tape sequence once for all the runs that read it alike.
//!
//! The runs go in waves. A wave takes the tape a span at a time, each run in turn while the span is in the
//! processor's cache. Its first run keeps a span ahead, and hashes the events for the others.

use std::sync::Arc;

use rayon::prelude::*;

use super::grid::{Axes, Cell};
use super::run::{Run, Runner};
use crate::instance::{Digests, Hashing};
use crate::market::{Batch, Date, Event};
use crate::series::BatchIndex;
use crate::tape::{Tape, TapeError, TapeOptions};

/// The most that one tape's decoded events may take. Each wave reads a longer tape for itself.
const MAX_KEPT_BYTES: usize = 2 << 30;
const WAVE_RUNS_PER_THREAD: usize = 64;
const SPAN_BATCHES: usize = 8;

/// Hears of so many more runs' worth of work done; of fewer, if a wave has to start again.
type Advance<'a> = &'a (dyn Fn(i64) + Sync);

/// One value of `--tape`.
pub struct Sequence {
    pub name: Arc<str>,
    pub parts: Vec<String>,
}

/// The runs that read one sequence alike.
pub struct Waves<'a> {
    pub sequence: &'a Sequence,
    pub options: TapeOptions,
    /// Each with its run's place in the grid.
    pub cells: Vec<(usize, &'a Cell)>,
}

#[derive(Default)]
struct Span {
    batches: Vec<(Batch, BatchIndex)>,
    /// The share of the tape that has been read by its end.
    progress: f64,
    /// How the tape ended, in the last span.
    end: Option<Result<(), String>>,
}

/// Gives a tape's spans, to one wave after another.
struct Spans<'a> {
    waves: &'a Waves<'a>,
    tape: Option<Tape>,
    /// Those from the start on, if there is a later wave and they fit.
    kept: Option<Vec<Arc<Span>>>,
    kept_bytes: usize,
    index: usize,
}

/// The digests of the Sessions from a first day on.
type Known = (Option<Date>, Digests);

impl Waves<'_> {
    pub fn run(&self, axes: &Axes, advance: Advance) -> Vec<(usize, Run)> {
        let size = WAVE_RUNS_PER_THREAD * rayon::current_num_threads();
        let kept = (self.cells.len() > size).then(Vec::new);
        let mut spans = Spans { waves: self, tape: None, kept, kept_bytes: 0, index: 0 };
        let (mut runs, mut known, mut may_lead) = (Vec::new(), None, true);
        while let [(_, first), ..] = self.cells[runs.len()..] {
            let cells = &self.cells[runs.len()..self.cells.len().min(runs.len() + size)];
            let leads = (may_lead && known.is_none()).then(|| (first.subject.period.from, Digests::default()));
            let wave = self.run_wave(cells, &mut spans, leads.as_ref(), known.as_ref(), axes, advance);
            may_lead = wave.len() == cells.len();
            known = known.or(leads.filter(|_| wave[0].outcome.is_ok()));
            runs.extend(cells.iter().map(|(index, _)| *index).zip(wave));
        }
        runs
    }

    /// Gives only the first run if that fails while it leads, since the others then lack their digests.
    fn run_wave<'a>(
        &self,
        cells: &[(usize, &'a Cell)],
        spans: &mut Spans,
        leads: Option<&Known>,
        known: Option<&Known>,
        axes: &Axes,
        advance: Advance,
    ) -> Vec<Run> {
        let follower = |(_, cell): &(usize, &'a Cell)| {
            let digests = leads.or(known).filter(|(from, _)| *from == cell.subject.period.from);
            Runner::new(cell, axes, digests.map_or(Hashing::Own, |(_, digests)| Hashing::Follows(digests.clone())))
        };
        let leader = |(_, digests): &Known| Runner::new(cells[0].1, axes, Hashing::Leads(digests.clone()));
        let mut first = leads.map_or_else(|| follower(&cells[0]), leader);
        let mut others: Vec<_> = cells[1..].par_iter().map(follower).collect();
        let (mut span, mut spent, mut shown) = (Arc::<Span>::default(), None, 0);
        spans.rewind();
        let end = loop {
            let ahead = || span.end.is_none().then(|| spans.next(spent.take())).inspect(|next| next.feed(&mut first));
            let (next, ()) =
                rayon::join(ahead, || others.par_iter_mut().with_max_len(1).for_each(|runner| span.feed(runner)));
            let done = (span.progress * (cells.len() - 1) as f64) as i64;
            advance((done - shown).max(0));
            shown = shown.max(done);
            let is_over = first.has_failed() && (leads.is_some() || others.iter().all(Runner::has_failed));
            match next.filter(|_| !is_over) {
                Some(next) => spent = Arc::into_inner(std::mem::replace(&mut span, next)),
                None => break span.end.clone().unwrap_or(Ok(())),
            }
        };
        let finish = |runner: Runner| runner.finish(axes, self.sequence.name.clone(), end.clone());
        let mut runs = vec![finish(first)];
        if leads.is_none() || runs[0].outcome.is_ok() {
            runs.par_extend(others.into_par_iter().map(finish));
        }
        advance(runs.len() as i64 - shown);
        runs
    }
}

impl Span {
    fn feed(&self, runner: &mut Runner) {
        self.batches.iter().for_each(|(batch, batch_index)| runner.push(batch, batch_index));
    }
}

impl Spans<'_> {
    fn rewind(&mut self) {
        self.index = 0;
        self.tape.take_if(|_| self.kept.is_none());
    }

    /// `spent` lends its memory.
    fn next(&mut self, spent: Option<Span>) -> Arc<Span> {
        self.index += 1;
        if let Err(error) = self.waves.options.given.check() {
            return Arc::new(Span { end: Some(Err(error.to_string())), ..Span::default() });
        }
        if let Some(span) = self.kept.as_ref().and_then(|kept| kept.get(self.index - 1)) {
            return span.clone();
        }
        let mut span = spent.unwrap_or_default();
        span.end =
            self.read(&mut span).map_or_else(|error| Some(Err(error.to_string())), |more| (!more).then_some(Ok(())));
        self.kept_bytes += span
            .batches
            .iter()
            .map(|(batch, _)| (batch.events.len() + batch.bars.len()) * size_of::<Event>())
            .sum::<usize>();
        self.kept.take_if(|_| self.kept_bytes > MAX_KEPT_BYTES);
        let span = Arc::new(span);
        self.kept.iter_mut().for_each(|kept| kept.push(span.clone()));
        span
    }

    /// Gives whether more may follow. The events before a fault stay in the span.
    fn read(&mut self, span: &mut Span) -> Result<bool, TapeError> {
        let mut spare = std::mem::take(&mut span.batches);
        let tape = match &mut self.tape {
            Some(tape) => tape,
            none => none.insert(Tape::open(&self.waves.sequence.parts, &self.waves.options)?),
        };
        while span.batches.len() < SPAN_BATCHES {
            let (mut batch, mut batch_index) = spare.pop().unwrap_or_default();
            if !tape.next_batch(&mut batch)? {
                return Ok(false);
            }
            batch_index.build(&batch.events);
            span.batches.push((batch, batch_index));
        }
        let (read, total) = tape.progress();
        span.progress = (read as f64 / total as f64).min(1.0);
        Ok(true)
    }
}
