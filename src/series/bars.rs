//! Bars of one symbol and timeframe, aligned to the session's open.

use serde::{Deserialize, Serialize};

use super::{Market, Restatement, TickBatch};
use crate::market::{Bar, Duration, EventKind, Price, SessionHours, Timeframe, Timestamp, Volume};

/// An update of `spot`: a tape's bar, or one price.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Print {
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    pub volume: Volume,
    /// The usual length of the tape's bars, which cover the time before their ticks. Zero for the instant itself.
    pub length: Duration,
}

impl Print {
    pub fn at(price: Price, volume: Volume) -> Self {
        Self { open: price, high: price, low: price, close: price, volume, length: Duration::ZERO }
    }

    #[inline(always)]
    pub fn is_bar(&self) -> bool {
        self.length > Duration::ZERO
    }

    #[inline(always)]
    pub fn is_daily(&self) -> bool {
        self.length >= Duration::DAY
    }

    #[inline(always)]
    pub fn extend(&mut self, later: &Self) {
        self.high = self.high.max(later.high);
        self.low = self.low.min(later.low);
        self.close = later.close;
        self.volume = self.volume.plus(later.volume);
    }
}

impl From<&Bar> for Print {
    fn from(bar: &Bar) -> Self {
        Self {
            open: bar.open,
            high: bar.high,
            low: bar.low,
            close: bar.close,
            volume: bar.volume,
            length: bar.interval.length(),
        }
    }
}

/// The end of the bar that holds a print of the `session`th session. A tape's bar, of the length `grain`, counts in the
/// one in which it ends, and completes it if the next could not end there too. Of weeks or months, the session is taken as
/// the last.
#[inline]
pub fn bar_end(
    timeframe: Timeframe,
    hours: &SessionHours,
    session: u32,
    time: Timestamp,
    grain: Duration,
) -> Timestamp {
    match timeframe {
        Timeframe::Tick => time,
        Timeframe::Intraday(length) => {
            let whole_bars = ((time - hours.open).0 - i64::from(grain > Duration::ZERO)) / length.0;
            let end = hours.open + Duration((whole_bars + 1) * length.0);
            if time + grain > end { time } else { end.min(hours.close) }
        }
        Timeframe::Sessions(count @ 2..) if !(session + 1).is_multiple_of(count) => Timestamp::NEVER,
        Timeframe::Sessions(_) | Timeframe::Calendar(_) if grain >= Duration::DAY => time,
        Timeframe::Sessions(_) | Timeframe::Calendar(_) => hours.close,
    }
}

/// Behind a `FeedState`'s tag, this order gives each bar a cache line, and all else another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct BarBuilder {
    pub timeframe: Timeframe,
    /// When the forming bar completes.
    pub end: Timestamp,
    last_tick: u64,
    /// The number of the last tick that the completed bar holds.
    pub completed_tick: u64,
    /// The number of the forming bar's week or month, in a timeframe of those.
    cycle: i32,
    is_forming: bool,
    is_swapped: bool,
    /// The completed bar and the forming one, which swap their parts so that neither is copied.
    bars: [Print; 2],
}

impl BarBuilder {
    pub fn new(timeframe: Timeframe) -> Self {
        let (last_tick, completed_tick, cycle, is_forming, is_swapped, bars) = Default::default();
        Self { timeframe, end: Timestamp::NEVER, last_tick, completed_tick, cycle, is_forming, is_swapped, bars }
    }

    #[inline(always)]
    pub fn completed(&self) -> &Print {
        &self.bars[usize::from(self.is_swapped)]
    }

    #[inline(always)]
    fn forming(&mut self) -> &mut Print {
        &mut self.bars[usize::from(!self.is_swapped)]
    }

    /// A bar of several sessions learns its end at the open of its last.
    pub fn open_session(&mut self, market: &Market) {
        self.end = match self.is_forming {
            false => self.end,
            // The tape had no session on its last day.
            true if self.cycle != self.cycle_of(market) => market.hours.open - Duration::NANOSECOND,
            true => self.end_after(market.hours.open, Duration::ZERO, market),
        };
    }

    #[inline(always)]
    fn cycle_of(&self, market: &Market) -> i32 {
        if let Timeframe::Calendar(cycle) = self.timeframe { cycle.number(market.week_and_month[0]) } else { 0 }
    }

    #[inline(always)]
    fn end_after(&self, time: Timestamp, grain: Duration, market: &Market) -> Timestamp {
        match market.unfinished_cycle(self.timeframe) {
            Some(_) => Timestamp::NEVER,
            None => bar_end(self.timeframe, &market.hours, market.session, time, grain),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, print: &Print, time: Timestamp, tick: u64, market: &Market) {
        self.last_tick = tick;
        match (self.is_forming, self.timeframe) {
            (true, _) => {
                self.forming().extend(print);
                if time < self.end && time + print.length > self.end {
                    self.end = self.end_after(time, print.length, market);
                }
                return;
            }
            // A timeframe as long as the tape's bars is those bars.
            (false, Timeframe::Intraday(length)) if print.length == length => self.end = time,
            (false, _) => (self.end, self.cycle) = (self.end_after(time, print.length, market), self.cycle_of(market)),
        }
        (*self.forming(), self.is_forming) = (*print, true);
    }

    /// Takes in a batch if each of its events is a whole bar, and gives whether it is so.
    pub fn take_one_each(&mut self, ticks: TickBatch) -> bool {
        let Some(first) = ticks.first() else { return false };
        let is_whole = match (self.timeframe, &first.kind) {
            (Timeframe::Tick, _) => true,
            (Timeframe::Intraday(length), EventKind::Bar(bar)) if !self.is_forming => bar.interval.length() == length,
            _ => false,
        };
        if is_whole {
            self.completed_tick = 0;
        }
        is_whole
    }

    /// Takes in a batch, and lists each bar that completes with the place of the tick at which it does, and
    /// whether it holds that tick's event.
    pub fn take_all(&mut self, ticks: TickBatch, market: &Market, bars: &mut Vec<(usize, Print, bool)>) {
        ticks.each_print(
            #[inline(always)]
            |index, time, print| {
                if self.end.0 <= time.0 - i64::from(print.is_bar()) {
                    self.complete();
                    bars.push((index, *self.completed(), false));
                }
                self.add(&print, time, market.tick + 1 + index as u64, market);
                if self.end <= time {
                    self.complete();
                    bars.push((index, *self.completed(), true));
                }
            },
        );
        self.completed_tick = 0;
    }

    pub fn restate(&mut self, by: Restatement) {
        self.bars.iter_mut().for_each(|bar| by.print(bar));
    }

    /// Makes a bar of one update of `spot`.
    #[inline(always)]
    pub fn complete_at_once(&mut self, print: &Print, tick: u64) {
        (self.bars[usize::from(self.is_swapped)], self.completed_tick) = (Print::at(print.close, print.volume), tick);
    }

    #[inline]
    pub fn complete(&mut self) {
        if std::mem::take(&mut self.is_forming) {
            (self.is_swapped, self.completed_tick, self.end) = (!self.is_swapped, self.last_tick, Timestamp::NEVER);
        }
    }
}
