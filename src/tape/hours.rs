//! The hours of market days, worked out once for all the files of a tape.

use std::cell::RefCell;

use super::stamp::DAY;
use crate::market::{Calendar, SessionHours, Timestamp, Zone};

/// Days that are this far apart, about 90 years, share a slot.
const SLOTS: i64 = 1 << 15;

#[derive(Default)]
pub struct KnownHours(RefCell<Vec<Option<(i64, SessionHours)>>>);

impl KnownHours {
    /// The day is counted from 1970, and the calendar is always the same.
    #[inline(always)]
    pub fn of(&self, day: i64, calendar: Calendar) -> SessionHours {
        let slot = day.rem_euclid(SLOTS) as usize;
        let known = self.0.borrow().get(slot).copied().flatten().filter(|(known, _)| *known == day);
        known.map_or_else(|| self.work_out(slot, day, calendar), |(_, hours)| hours)
    }

    #[cold]
    fn work_out(&self, slot: usize, day: i64, calendar: Calendar) -> SessionHours {
        let mut slots = self.0.borrow_mut();
        if slots.len() <= slot {
            slots.resize(slot + 1, None);
        }
        slots[slot].insert((day, calendar.hours(Zone::UTC.date(Timestamp(day * DAY))))).1
    }
}
