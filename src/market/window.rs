//! A weekly stretch of wall-clock time, and the instants that it covers.

use jiff::ToSpan;
use serde::{Deserialize, Serialize};

use super::{Duration, TimeOfDay, Timestamp, Weekdays, Zone};

/// What happens to positions when an active window ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnClose {
    Flatten,
    Hold,
}

/// Half-open. One that ends before it starts wraps past midnight, and belongs to its first day.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub days: Weekdays,
    pub start: TimeOfDay,
    pub end: TimeOfDay,
    pub zone: Zone,
    pub on_close: OnClose,
}

/// One day's occurrence of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WindowSpan {
    pub start: Timestamp,
    pub end: Timestamp,
    pub on_close: OnClose,
}

impl Window {
    /// The occurrences that overlap `from..to`, in order.
    pub fn spans(&self, from: Timestamp, to: Timestamp) -> impl Iterator<Item = WindowSpan> {
        let wrap = if self.end <= self.start { 86_400 } else { 0 };
        let end = TimeOfDay { seconds: self.end.seconds + wrap };
        let days = self.zone.date(from - Duration::DAY - Duration::DAY).series(1.day());
        days.map(move |day| {
            let (start, end) = (self.zone.instant(day, self.start), self.zone.instant(day, end));
            (day, WindowSpan { start, end, on_close: self.on_close })
        })
        .take_while(move |(_, span)| span.start < to)
        .filter(move |(day, span)| self.days.contains(day.weekday()) && span.end > from.max(span.start))
        .map(|(_, span)| span)
    }
}
