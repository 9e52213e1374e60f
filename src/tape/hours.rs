//! The hours of market days, worked out once for all the files of a tape.

use std::cell::RefCell;

use super::stamp::DAY;
use crate::market::{Calendar, Timestamp, Zone};

/// Days that are this far apart, about 90 years, share a slot.
const SLOTS: i64 = 1 << 15;

#[derive(Default)]
pub struct KnownHours(RefCell<Vec<Slot>>);

#[derive(Clone, Copy)]
struct Slot {
    day: i64,
    hours: (Timestamp, Timestamp),
}

impl KnownHours {
    /// The open and the close of a day counted from 1970. The calendar is always the same.
    #[inline(always)]
    pub fn of(&self, day: i64, calendar: Calendar) -> (Timestamp, Timestamp) {
        let place = day.rem_euclid(SLOTS) as usize;
        if let Some(known) = self.0.borrow().get(place).filter(|slot| slot.day == day) {
            return known.hours;
        }
        self.work_out(place, day, calendar)
    }

    #[cold]
    fn work_out(&self, place: usize, day: i64, calendar: Calendar) -> (Timestamp, Timestamp) {
        let (mut slots, hours) = (self.0.borrow_mut(), calendar.hours(Zone::UTC.date(Timestamp(day * DAY))));
        let slot = Slot { day, hours: (hours.open, hours.close) };
        // Its copies stand for empty slots, since its day is never looked for there.
        if slots.len() <= place {
            slots.resize(place + 1, slot);
        }
        slots[place] = slot;
        slot.hours
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_has_its_own_hours_whichever_was_asked_for_before() {
        let (known, calendar) = (KnownHours::default(), Calendar::Nyse);
        for day in [19_787, 19_786, 0, 19_787 + SLOTS, 19_787, -7, 19_786] {
            let own = calendar.hours(Zone::UTC.date(Timestamp(day * DAY)));
            assert_eq!(known.of(day, calendar), (own.open, own.close), "{day}");
        }
    }
}
