//! Ticks as columns, which vector instructions work on and which cross between threads in few bytes.

use super::{Bar, Duration, Event, EventKind, Interval, Price, SymbolId, Timestamp, Volume};

/// What loops over many ticks read of each.
#[derive(Clone, Debug, Default)]
pub struct TickColumns {
    pub times: Vec<Timestamp>,
    /// The `spot` that each stands for.
    pub spots: Vec<Price>,
    /// Of bars alone.
    pub lows: Vec<Price>,
    pub highs: Vec<Price>,
    /// The sum of the spots up to each, which may wrap.
    pub sums: Vec<i64>,
}

/// Bars of one symbol, length and grid, shorter than a day. Each is a whole tick, and has its open and close in its range.
#[derive(Clone, Debug)]
pub struct BarColumns {
    pub symbol: SymbolId,
    pub length: Duration,
    pub interval: Interval,
    /// With their ends as the times, and their closes as the spots.
    pub ticks: TickColumns,
    pub opens: Vec<Price>,
    /// Each holds a `Volume`.
    pub volumes: Vec<i64>,
}

impl Default for BarColumns {
    fn default() -> Self {
        let (ticks, opens, volumes) = Default::default();
        Self { symbol: SymbolId(0), length: Duration::ZERO, interval: Interval::Millis(0), ticks, opens, volumes }
    }
}

impl BarColumns {
    pub fn len(&self) -> usize {
        self.opens.len()
    }

    pub fn is_empty(&self) -> bool {
        self.opens.is_empty()
    }

    pub fn truncate(&mut self, count: usize) {
        let TickColumns { times, spots, lows, highs, sums } = &mut self.ticks;
        [spots, lows, highs, &mut self.opens].into_iter().for_each(|prices| prices.truncate(count));
        [sums, &mut self.volumes].into_iter().for_each(|amounts| amounts.truncate(count));
        times.truncate(count);
    }

    /// Copies into the memory that its columns have, which a derived `clone_from` would throw away.
    pub fn copy_from(&mut self, other: &Self) {
        (self.symbol, self.length, self.interval) = (other.symbol, other.length, other.interval);
        let TickColumns { times, spots, lows, highs, sums } = &other.ticks;
        self.ticks.times.clone_from(times);
        self.ticks.spots.clone_from(spots);
        self.ticks.lows.clone_from(lows);
        self.ticks.highs.clone_from(highs);
        self.ticks.sums.clone_from(sums);
        self.opens.clone_from(&other.opens);
        self.volumes.clone_from(&other.volumes);
    }

    #[inline(always)]
    pub fn event(&self, row: usize) -> Event {
        let Self { symbol, length, interval, ref ticks, .. } = *self;
        let (time, open, volume) = (ticks.times[row], self.opens[row], Volume(self.volumes[row].into()));
        let (high, low, close) = (ticks.highs[row], ticks.lows[row], ticks.spots[row]);
        let bar = Bar { start: time - length, open, high, low, close, volume, interval };
        Event { time, symbol, kind: EventKind::Bar(bar) }
    }
}
