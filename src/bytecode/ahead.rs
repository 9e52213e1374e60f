//! Has the machine work out a stretch's series together, and then show them a tick at a time.

use super::agenda::note_triggers;
use super::columns::MOST_TICKS;
use super::machine::{Context, Machine};
use crate::series::Stretch;

impl Machine {
    pub fn can_read_ahead(&self) -> bool {
        self.columns.is_some()
    }

    /// Whether any code reads the range, volume or VWAP of a day.
    pub fn reads_the_day(&self) -> bool {
        self.columns.as_ref().is_none_or(|columns| columns.reads_the_day)
    }

    /// Gives the part that it has read, all of which must then be shown. No opening range may end within it.
    pub fn read_ahead<'a>(&mut self, stretch: Stretch<'a>, context: &impl Context) -> Stretch<'a> {
        let is_of_it = |symbol| stretch.events().first().is_some_and(|first| first.symbol == symbol);
        let Some(columns) = self.columns.as_mut().filter(|columns| columns.symbol.is_none_or(is_of_it)) else {
            return stretch.take(0);
        };
        let stretch = stretch.take(MOST_TICKS);
        columns.fill(stretch, &mut self.registers, &self.agenda.triggers, context);
        stretch.warm(columns.changed_rows(stretch.len()));
        (self.ahead, self.next_bar_end) = (0..stretch.len(), self.registers.next_bar_end());
        self.agenda.stir_all();
        stretch
    }

    /// How many of the ticks that have been read change no trigger, before one does.
    pub fn unchanged_ticks(&self) -> usize {
        self.columns.as_ref().map_or(0, |columns| columns.unchanged_from(self.ahead.start))
    }

    /// Whether the next tick has been read, and changes a trigger.
    #[inline]
    pub fn changes_next(&self) -> bool {
        !self.ahead.is_empty() && self.unchanged_ticks() == 0
    }

    /// Passes so many ticks, the last being the one of that number. Gives whether a trigger has changed.
    pub fn pass_ticks(&mut self, count: usize, tick: u64) -> bool {
        self.ahead.start += count - 1;
        self.show_bars(tick);
        self.show_evaluation()
    }

    /// Stands for `print` and `complete_bars` at the next tick, which has that number.
    #[inline]
    pub fn show_bars(&mut self, tick: u64) {
        if let Some(columns) = &self.columns {
            columns.show_bars(self.ahead.start, tick, &mut self.registers);
        }
    }

    /// Stands for `evaluate`.
    #[inline]
    pub fn show_evaluation(&mut self) -> bool {
        let Some((columns, row)) = self.columns.as_ref().zip(self.ahead.next()) else { return false };
        columns.show_evaluation(row, &mut self.registers);
        note_triggers(&columns.triggers, &self.registers, &mut self.agenda.triggers)
    }
}
