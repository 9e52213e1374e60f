//! Has the machine work out a batch's series together, and then show them a tick at a time.
//!
//! Most ticks read only the triggers, so the other registers take their values when a routine is read, and at the
//! batch's end.

use std::ops::Range;

use super::columns::MAX_TICKS;
use super::machine::{Context, Machine};
use crate::series::TickBatch;

/// How far a batch has been shown.
#[derive(Clone, Debug, Default)]
pub struct Ahead {
    /// Those whose ticks have yet to be evaluated.
    rows: Range<usize>,
    /// The latest row whose bars count, and the number of its tick.
    latest: (usize, u64),
    /// Whether the registers lag behind those.
    pub are_registers_behind: bool,
}

impl Machine {
    pub fn can_read_ahead(&self) -> bool {
        self.columns.is_some()
    }

    /// Whether any code reads the range, volume or VWAP of a day.
    pub fn reads_the_day(&self) -> bool {
        self.columns.as_ref().is_none_or(|columns| columns.reads_the_day)
    }

    /// Gives the part that it has read, all of which must then be shown. No opening range may end within it.
    pub fn read_ahead<'a>(&mut self, ticks: TickBatch<'a>, context: &impl Context) -> TickBatch<'a> {
        let is_of_it = |symbol| symbol == ticks.symbol;
        let Some(columns) = self.columns.as_mut().filter(|columns| columns.symbol.is_none_or(is_of_it)) else {
            return ticks.take(0);
        };
        let ticks = ticks.take(MAX_TICKS);
        columns.fill(ticks, &mut self.registers, &self.dirty.triggers, context);
        ticks.prefetch_events(columns.changed_rows(ticks.len()));
        (self.ahead.rows, self.next_bar_end) = (0..ticks.len(), self.registers.next_bar_end());
        self.dirty.mark_all();
        ticks
    }

    /// How many of the ticks that have been read change no trigger, before one does.
    pub fn unchanged_ticks(&self) -> usize {
        self.columns.as_ref().map_or(0, |columns| columns.unchanged_from(self.ahead.rows.start))
    }

    /// Passes so many ticks that change no trigger, and shows the bars of the next, which has that number.
    #[inline]
    pub fn pass_to(&mut self, count: usize, tick: u64) {
        self.ahead.rows.start += count;
        self.show_bars(tick);
    }

    /// Stands for an `evaluate` that changes no trigger.
    #[inline]
    pub fn pass_evaluation(&mut self) {
        self.dirty.changed.clear();
        self.end_row();
    }

    /// Stands for `print` and `complete_bars` at the next tick, which has that number.
    #[inline]
    pub fn show_bars(&mut self, tick: u64) {
        (self.ahead.latest, self.ahead.are_registers_behind) = ((self.ahead.rows.start, tick), true);
    }

    /// Stands for `evaluate`.
    #[inline]
    pub fn show_evaluation(&mut self) {
        let (Some(columns), row) = (&self.columns, self.ahead.rows.start) else { return };
        self.dirty.changed.clear();
        for &trigger in &self.program.on_evaluation.triggers {
            self.dirty.note_trigger(trigger, columns.value(trigger, row));
        }
        self.end_row();
    }

    #[inline(always)]
    fn end_row(&mut self) {
        (self.ahead.rows.start, self.ahead.are_registers_behind) = (self.ahead.rows.start + 1, true);
        if self.ahead.rows.is_empty() {
            self.catch_up();
        }
    }

    #[inline(never)]
    pub(super) fn catch_up(&mut self) {
        let (Some(columns), (row, tick)) = (&self.columns, self.ahead.latest) else { return };
        columns.show_bars(row, tick, &mut self.registers);
        if let Some(evaluated) = self.ahead.rows.start.checked_sub(1) {
            columns.show_evaluation(evaluated, &mut self.registers);
        }
        self.ahead.are_registers_behind = false;
    }
}
