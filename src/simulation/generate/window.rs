//! A document's `activeWindow`s, and the instants that they cover.

use std::fmt;

use super::dice::Dice;
use super::tape::Tape;
use crate::simulation::calendar::Zone::{self, HongKong, London, NewYork, Utc};
use crate::simulation::calendar::{self, DAY, Exchange, Hours, Time, clock};

pub struct Window {
    /// As written, and counted from Monday.
    days: (&'static str, &'static [i64]),
    start: Time,
    end: Time,
    pub zone: Zone,
    flattens: bool,
}

/// One day's occurrence of a window.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Time,
    pub end: Time,
    pub flattens: bool,
}

/// A zone, and the starts and ends of windows in it as `HHMM`.
type Choice = (Zone, &'static [(i64, i64)]);

const WHOLE_DAY: Choice = (NewYork, &[(930, 1600)]);
const NYSE: [Choice; 9] = [
    WHOLE_DAY,
    (NewYork, &[(1000, 1200), (1300, 1500)]),
    (NewYork, &[(1000, 1200), (1200, 1400)]),
    (NewYork, &[(900, 1230)]),
    (NewYork, &[(1100, 1700)]),
    (NewYork, &[(1430, 1030)]),
    (Utc, &[(1400, 1700)]),
    (Utc, &[(1500, 2030)]),
    (London, &[(1430, 1930)]),
];
const CRYPTO: [Choice; 7] = [
    WHOLE_DAY,
    (Utc, &[(2200, 400)]),
    (Utc, &[(0, 800), (1200, 0)]),
    (NewYork, &[(1800, 600)]),
    (NewYork, &[(30, 500)]),
    (London, &[(800, 1630)]),
    (London, &[(2300, 700)]),
];
const FUTURES: [Choice; 5] = [
    WHOLE_DAY,
    (NewYork, &[(1800, 600)]),
    (NewYork, &[(2200, 400), (1000, 1200)]),
    (NewYork, &[(1500, 1900)]),
    (London, &[(800, 1630)]),
];
const HONG_KONG: [Choice; 4] = [
    (HongKong, &[(930, 1600)]),
    (HongKong, &[(1000, 1200), (1300, 1500)]),
    (HongKong, &[(1100, 1230)]),
    (Utc, &[(300, 600)]),
];

impl Window {
    pub(super) fn some(dice: &mut Dice, tape: &Tape) -> Vec<Self> {
        // No edge may fall inside a bar.
        let (zone, hours) = match (tape.exchange, tape.bar) {
            _ if dice.one_in(2) => return Vec::new(),
            (Exchange::Nyse, DAY) => WHOLE_DAY,
            (_, DAY) => return Vec::new(),
            (Exchange::Nyse, _) => dice.pick(&NYSE),
            (Exchange::Crypto, _) => dice.pick(&CRYPTO),
            (Exchange::Futures, _) => dice.pick(&FUTURES),
            (Exchange::HongKong, _) => dice.pick(&HONG_KONG),
        };
        let daily = ("daily", &[0, 1, 2, 3, 4, 5, 6][..]);
        let days = dice.pick(&[daily, daily, ("mon-fri", &[0, 1, 2, 3, 4]), ("mon,wed,fri-sat", &[0, 2, 4, 5])]);
        let windows = hours.iter().map(|&(start, end)| {
            let [start, end] = [start, end].map(|time| clock(time / 100, time % 100));
            Self { days, start, end, zone, flattens: dice.one_in(2) }
        });
        windows.collect()
    }

    /// The occurrences that overlap a Session. One that wraps belongs to the day on which it starts.
    pub fn spans(&self, hours: Hours) -> impl Iterator<Item = Span> {
        let dates = (hours.date - 2..=hours.date + 1).filter(|date| self.days.1.contains(&(date % 7)));
        let spans = dates.map(|date| Span {
            start: self.zone.instant(date, self.start),
            end: self.zone.instant(date + i64::from(self.end <= self.start), self.end),
            flattens: self.flattens,
        });
        spans.filter(move |span| span.start < hours.close && span.end > hours.open)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [start, end] = [self.start, self.end].map(calendar::write_clock);
        let ending = if self.flattens { "flatten" } else { "hold" };
        write!(f, "activeWindow {} {start}-{end} {} onClose {ending}", self.days.0, self.zone.name())
    }
}
