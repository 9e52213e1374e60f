//! Which ticks are evaluated: all, or with `barsInterval` the first at or after each bar's end.

use crate::market::{Event, EventKind, Timeframe, Timestamp};
use crate::series::{Market, bar_end};

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    interval: Option<Timeframe>,
    /// The end of the bar that is forming.
    due: Timestamp,
}

impl Schedule {
    /// `is_owed` if the last Session's last bar ended without an evaluation.
    pub fn new(interval: Option<Timeframe>, is_owed: bool) -> Self {
        Self { interval, due: if is_owed { Timestamp::EARLIEST } else { Timestamp::NEVER } }
    }

    #[inline]
    pub fn is_due(&mut self, time: Timestamp, events: &[Event], market: &Market) -> bool {
        let Some(interval) = self.interval else { return true };
        let grain =
            |event: &Event| if let EventKind::Bar(bar) = event.kind { Some(bar.interval.length()) } else { None };
        let grain = events.iter().filter_map(grain).min().unwrap_or_default();
        let end = bar_end(interval, &market.hours, market.session, time, grain);
        let is_due = self.due.min(end) <= time;
        self.due = if end > time { end } else { Timestamp::NEVER };
        is_due
    }

    pub fn is_every_tick(&self) -> bool {
        self.interval.is_none()
    }

    pub fn set_interval(&mut self, interval: Option<Timeframe>) {
        if interval != self.interval {
            *self = Self::new(interval, false);
        }
    }

    pub fn is_owed_at(&self, close: Timestamp) -> bool {
        self.due == close
    }
}
