//! Works out the length of bars from the steps between their stamps.

use crate::market::{Duration, SymbolId, Timestamp};

/// How many bars are looked at.
const SAMPLE: usize = 1000;
/// A day can be short: clocks change, and a half day closes early.
const SHORTEST_DAY: Duration = Duration::minutes(20 * 60);
/// From a Thursday to the Monday after a holiday.
const LONG_WEEKEND: Duration = Duration::minutes((4 * 24 + 1) * 60);
/// Fewer dates than this may be daily bars with gaps, however far apart they are.
const TELLING_DATES: usize = 12;

/// The stamps of a file's first bars that state no length.
#[derive(Default)]
pub struct BarSteps {
    stamps: Vec<(SymbolId, Timestamp)>,
    /// Some stamp is more than a date.
    pub timed: bool,
    complete: bool,
}

impl BarSteps {
    pub fn see(&mut self, symbol: SymbolId, stamp: Timestamp, timed: bool) {
        self.timed |= timed;
        if self.complete {
            return;
        }
        self.stamps.push((symbol, stamp));
        // With very many symbols, the first step may come only after the sample.
        let count = self.stamps.len();
        self.complete = count.is_multiple_of(SAMPLE) && (count / SAMPLE).is_power_of_two() && self.smallest().is_some();
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The smallest step between two bars of one symbol.
    pub fn smallest(&mut self) -> Option<Duration> {
        self.stamps.sort_unstable();
        let steps = self.stamps.array_windows().filter(|[a, b]| a.0 == b.0).map(|[a, b]| b.1 - a.1);
        steps.filter(|step| *step > Duration::ZERO).min()
    }

    /// The length of the bars that are stamped with a time, if it can be told.
    pub fn length(&mut self) -> Result<Option<Duration>, String> {
        match self.smallest() {
            Some(step) if step > LONG_WEEKEND && (self.timed || self.stamps.len() >= TELLING_DATES) => Err(format!(
                "its bars are at least {step} apart, and bars longer than a day cannot be traded on; \
                 if they are shorter bars with gaps between them, give their length, as in --bar 1d"
            )),
            Some(step) if self.timed => Ok(Some(if step >= SHORTEST_DAY { Duration::DAY } else { step })),
            _ => Ok(None),
        }
    }
}
