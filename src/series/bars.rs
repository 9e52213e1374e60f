//! Bars of one symbol and timeframe, aligned to the session's open.

use super::{Market, Stretch};
use crate::market::{Bar, Duration, EventKind, Price, Quantity, SessionHours, Timeframe, Timestamp};

/// An update of `spot`: a tape's bar, or one price.
#[derive(Clone, Copy, Debug, Default)]
pub struct Print {
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    pub volume: Quantity,
    /// Whether it covers the time before its tick, rather than the instant itself.
    pub is_bar: bool,
    pub is_daily: bool,
}

impl Print {
    pub fn at(price: Price, volume: Quantity) -> Self {
        Self { open: price, high: price, low: price, close: price, volume, is_bar: false, is_daily: false }
    }

    #[inline(always)]
    pub fn extend(&mut self, later: &Self) {
        self.high = self.high.max(later.high);
        self.low = self.low.min(later.low);
        self.close = later.close;
        // It takes 10^11 of the largest sizes to wrap.
        self.volume = Quantity(self.volume.0.wrapping_add(later.volume.0));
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
            is_bar: true,
            is_daily: bar.daily,
        }
    }
}

/// The end of the bar that holds an event of the `session`th session. A tape's bar counts in the one
/// in which it ends.
pub fn bar_end(timeframe: Timeframe, hours: &SessionHours, session: u32, time: Timestamp, is_bar: bool) -> Timestamp {
    match timeframe {
        Timeframe::Tick => time,
        Timeframe::Intraday(length) => {
            let whole_bars = ((time - hours.open).0 - i64::from(is_bar)) / length.0;
            (hours.open + Duration((whole_bars + 1) * length.0)).min(hours.close)
        }
        Timeframe::Sessions(count) if (session + 1).is_multiple_of(count) => hours.close,
        Timeframe::Sessions(_) => Timestamp::NEVER,
    }
}

#[derive(Clone, Debug)]
pub struct BarBuilder {
    pub timeframe: Timeframe,
    forming: Option<Print>,
    /// When the forming bar completes.
    pub end: Timestamp,
    last_end: Timestamp,
    last_tick: u64,
    pub completed: Print,
    /// The number of the last tick that the completed bar holds.
    pub completed_tick: u64,
}

impl BarBuilder {
    pub fn new(timeframe: Timeframe) -> Self {
        let completed = Print::default();
        Self {
            timeframe,
            forming: None,
            end: Timestamp::NEVER,
            last_end: Timestamp::EARLIEST,
            last_tick: 0,
            completed,
            completed_tick: 0,
        }
    }

    /// A bar of several sessions learns its end at the open of its last.
    pub fn open_session(&mut self, hours: &SessionHours, session: u32) {
        if self.forming.is_some() {
            self.end = bar_end(self.timeframe, hours, session, hours.open, false);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, print: &Print, time: Timestamp, tick: u64, market: &Market) {
        self.last_tick = tick;
        match (&mut self.forming, self.timeframe) {
            (Some(forming), _) => return forming.extend(print),
            // A tape's bar that follows straight on from the last one needs no division.
            (None, Timeframe::Intraday(length))
                if print.is_bar && time == self.last_end + length && self.last_end > market.hours.open =>
            {
                self.end = time
            }
            (None, _) => self.end = bar_end(self.timeframe, &market.hours, market.session, time, print.is_bar),
        }
        (self.forming, self.last_end) = (Some(*print), self.end);
    }

    /// Takes in a stretch if each of its events is a whole bar, and gives whether it is so.
    pub fn take_one_each(&mut self, stretch: Stretch, market: &Market) -> bool {
        let (Some(first), Some(last)) = (stretch.events().first(), stretch.times().last()) else { return false };
        let is_whole = match (self.timeframe, &first.kind) {
            (Timeframe::Tick, _) => true,
            (Timeframe::Intraday(length), EventKind::Bar(bar)) if self.forming.is_none() => {
                first.time - bar.start == length && (bar.start - market.hours.open).is_multiple_of(length)
            }
            _ => false,
        };
        if is_whole {
            (self.last_end, self.completed_tick) = (*last, 0);
        }
        is_whole
    }

    /// Takes in a stretch, and lists each bar that completes with the place of the tick at which it does, and
    /// whether it holds that tick's event.
    pub fn take_all(&mut self, stretch: Stretch, market: &Market, bars: &mut Vec<(usize, Print, bool)>) {
        stretch.each_print(
            #[inline(always)]
            |place, time, print| {
                if self.end.0 <= time.0 - i64::from(print.is_bar) {
                    self.complete();
                    bars.push((place, self.completed, false));
                }
                self.add(&print, time, market.tick + 1 + place as u64, market);
                if self.end <= time {
                    self.complete();
                    bars.push((place, self.completed, true));
                }
            },
        );
        self.completed_tick = 0;
    }

    /// Makes a bar of one update of `spot`.
    #[inline]
    pub fn complete_at_once(&mut self, print: &Print, tick: u64) {
        (self.completed, self.completed_tick) = (Print::at(print.close, print.volume), tick);
    }

    #[inline]
    pub fn complete(&mut self) {
        if let Some(bar) = self.forming.take() {
            (self.completed, self.completed_tick, self.end) = (bar, self.last_tick, Timestamp::NEVER);
        }
    }
}
