//! The latest prices of one symbol, and its session so far.

use serde::{Deserialize, Serialize};

use super::option_quotes::OptionQuotes;
use super::{Print, Restatement, TickBatch, Value};
use crate::market::{Event, EventKind, Price, Quote, Timestamp, Volume, prefetch_start};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
// What a bar touches comes first, in as few cache lines as it can.
#[repr(C, align(64))]
pub struct Instrument {
    pub spot: Option<Price>,
    pub spot_time: Timestamp,
    /// The latest trade or bar close.
    pub last: Option<Price>,
    pub option: Option<Box<OptionQuotes>>,
    /// What all its splits and dividends have multiplied its first prices by, if it has had any.
    restated_by: Option<f64>,
    pub today: Option<Day>,
    /// Whether a bar of it has had a volume above zero. Until then a zero only says that the tape has none.
    pub has_volume: bool,
    pub prior: Option<Print>,
    /// This morning's prices from before the open.
    pub pre_market: Option<Box<Print>>,
    pub quote_time: Timestamp,
    /// The number of the tick that last quoted it.
    pub quote_tick: u64,
    /// Empty on both sides until this session has quoted it.
    pub quote: Quote,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Day {
    pub bar: Print,
    latest_tick: u64,
    /// The high and low before the latest tick.
    earlier: Option<(Price, Price)>,
    /// Volume times three times the distance from the open, so that a flat day's VWAP is exact.
    weighted_moves: f64,
}

impl Instrument {
    pub(super) fn with_option(option: Option<Box<OptionQuotes>>) -> Self {
        Self { option, ..Self::default() }
    }

    /// Fetches what a bar touches.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_start(self, std::mem::offset_of!(Self, pre_market));
    }

    /// Takes in an event of shares or coins, and gives the update of `spot` if it makes one.
    #[inline(always)]
    pub fn apply(&mut self, event: &Event, tick: u64) -> Option<Print> {
        let print = match &event.kind {
            EventKind::Bar(bar) => {
                self.has_volume |= bar.volume.0 > 0;
                Print::from(bar)
            }
            EventKind::Trade(trade) => Print::at(trade.price, trade.volume()),
            EventKind::Quote(quote) => {
                (self.quote, self.quote_time, self.quote_tick) = (*quote, event.time, tick);
                Print::at(quote.middle().filter(|_| self.last.is_none())?, Volume::NONE)
            }
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => return None,
        };
        (self.spot, self.spot_time) = (Some(print.close), event.time);
        if !matches!(event.kind, EventKind::Quote(_)) {
            self.last = Some(print.close);
        }
        match &mut self.today {
            Some(day) => {
                if day.latest_tick != tick {
                    (day.earlier, day.latest_tick) = (Some((day.bar.high, day.bar.low)), tick);
                }
                day.bar.extend(&print);
                day.weigh(&print);
            }
            today => {
                today.insert(Day { bar: print, latest_tick: tick, earlier: None, weighted_moves: 0.0 }).weigh(&print)
            }
        }
        Some(print)
    }

    /// Takes in the close of a bar, and nothing else of it.
    #[inline(always)]
    pub(super) fn close_at(&mut self, close: Price, time: Timestamp) {
        (self.spot, self.last, self.spot_time) = (Some(close), Some(close), time);
        self.today.iter_mut().for_each(|day| day.bar.close = close);
    }

    /// `tick` is the number of the last.
    #[inline(never)]
    pub(super) fn apply_batch(&mut self, ticks: TickBatch, is_day_read: bool, tick: u64) {
        let Some(last) = ticks.last() else { return };
        self.has_volume = self.has_volume || (ticks.is_of_bars && ticks.has_volume());
        if is_day_read {
            self.extend_day(ticks.take(ticks.len() - 1));
        }
        self.apply(&last, tick);
    }

    /// All that ticks leave behind once another has followed them.
    fn extend_day(&mut self, ticks: TickBatch) {
        let Some(today) = &mut self.today else { return };
        let mut day = *today;
        ticks.each_print(
            #[inline(always)]
            |_, _, print| {
                day.bar.extend(&print);
                day.weigh(&print);
            },
        );
        (today.bar, today.weighted_moves) = (day.bar, day.weighted_moves);
    }

    pub(super) fn restate(&mut self, by: Restatement) {
        [&mut self.spot, &mut self.last].into_iter().flatten().for_each(|price| *price = by.price(*price));
        self.prior.iter_mut().for_each(|day| by.print(day));
        if let Some(day) = &mut self.today {
            let volume = Value::from(day.bar.volume).0;
            by.print(&mut day.bar);
            day.earlier = day.earlier.map(|(high, low)| (by.price(high), by.price(low)));
            if by.step.is_none() {
                day.weighted_moves *= by.factor() * Value::from(day.bar.volume).0 / volume;
            }
        }
        *self.restated_by.get_or_insert(1.0) *= by.factor();
    }

    /// Today's first and latest price of one of its first shares, with all that share's dividends put back in.
    pub fn held_from_the_start(&self) -> Option<(Price, Price)> {
        let day = &self.today.as_ref()?.bar;
        let Some(factor) = self.restated_by else { return Some((day.open, day.close)) };
        let grown = |price: Price| Value(Value::from(price).0 / factor).to_price();
        grown(day.open).zip(grown(day.close))
    }

    pub(super) fn end_day(&mut self) {
        if let Some(day) = self.today.take() {
            self.prior = Some(day.bar);
        }
    }

    /// The session's high and low before the tick of that number.
    pub fn range_before(&self, tick: u64) -> Option<(Price, Price)> {
        let day = self.today.as_ref()?;
        if day.latest_tick == tick { day.earlier } else { Some((day.bar.high, day.bar.low)) }
    }

    pub fn vwap(&self) -> Value {
        self.today.as_ref().map_or(Value::UNKNOWN, |day| {
            Value(Value::from(day.bar.open).0 + day.weighted_moves / (3.0 * Value::from(day.bar.volume).0)).snapped()
        })
    }

    /// Whether its open was over a quarter away from its prior close.
    #[inline(always)]
    pub(super) fn has_jumped(&self) -> bool {
        let days = self.today.as_ref().zip(self.prior.as_ref());
        days.is_some_and(|(today, prior)| (today.bar.open - prior.close).abs().0 > prior.close.0 / 4)
    }

    /// The change from the prior close to the open.
    pub fn gap(&self) -> Value {
        match (&self.today, &self.prior) {
            (Some(day), Some(prior)) => Value::from(day.bar.open - prior.close).over(prior.close.into()),
            _ => Value::UNKNOWN,
        }
    }
}

impl Day {
    #[inline(always)]
    fn weigh(&mut self, print: &Print) {
        if print.volume.0 > 0 {
            let moves = (print.high.0 + print.low.0 + print.close.0 - 3 * self.bar.open.0) as f64;
            self.weighted_moves += moves * Value::from(print.volume).0;
        }
    }
}
