//! One symbol's prices, as bars, quotes or trades.

use super::dice::Dice;
use super::tape::{Event, Row};
use crate::simulation::amount::{Amount, ONE};
use crate::simulation::calendar::{DAY, HOUR, Hours, MINUTE, SECOND, Time};

#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Bars,
    Quotes,
    Trades,
    QuotesAndTrades,
    BarsAndQuotes,
}

/// A size that caps no order.
pub const DEEP: Amount = 1_000_000 * ONE;

/// One symbol's price, which moves in whole steps so that it often touches a limit exactly.
pub struct Walk {
    pub symbol: &'static str,
    pub feed: Feed,
    pub bar: Time,
    pub is_crypto: bool,
    /// One event in so many has each flaw.
    pub calm: i64,
    pub step: Amount,
    pub steps: i64,
    /// The least that a thin tape's events show, apart from the few that show nothing.
    pub size: Option<Amount>,
}

impl Walk {
    /// A day's prices, on a grid that meets the edges of windows.
    pub fn path(&mut self, dice: &mut Dice, hours: Hours) -> Vec<(Time, Amount)> {
        let (pace, swing) = match self.bar {
            DAY => (HOUR, 30),
            MINUTE => (30 * SECOND, 4),
            bar => (bar / 5, 7),
        };
        let halt = hours.open + dice.between(1, (hours.close - hours.open) / pace) * pace;
        let halt = halt..halt + dice.pick(&[0, 0, 0, 20 * MINUTE, 2 * HOUR, DAY]);
        let first =
            if dice.one_in(4) { (hours.open + pace * dice.between(1, 9)).min(halt.start - pace) } else { hours.open };
        let last = if self.is_crypto || dice.one_in(2) { hours.close - pace } else { hours.close };
        let mut path = Vec::new();
        for time in (first.min(last)..=last).step_by(pace as usize) {
            if path.is_empty() || time == halt.end || dice.one_in(self.calm * 4) {
                self.steps += dice.between(-120, 120);
            }
            if !path.is_empty() && (halt.contains(&time) || dice.one_in(self.calm)) {
                continue;
            }
            let delay = if time < last && dice.one_in(self.calm) { dice.between(1, pace - 1) } else { 0 };
            for _ in 0..if dice.one_in(self.calm) { 2 } else { 1 } {
                self.steps = (self.steps + dice.between(-swing, swing)).max(1_000);
                path.push((time + delay, self.step * Amount::from(self.steps)));
            }
        }
        let lunch = hours.lunch.filter(|_| self.bar != DAY);
        path.retain(|(time, _)| lunch.is_none_or(|[start, end]| !(start..end).contains(time)));
        path
    }

    pub fn rows(&self, dice: &mut Dice, hours: Hours, path: &[(Time, Amount)]) -> Vec<Row> {
        let mut path = path.to_vec();
        if self.bar != DAY && !self.is_crypto && dice.one_in(3) {
            // Prices so wild that any use of them shows.
            path.insert(0, (hours.open - SECOND, path[0].1 / 2));
            path.push((hours.close + SECOND, path[0].1 * 4));
        }
        if let Some([start, _]) = hours.lunch.filter(|_| self.bar != DAY && dice.one_in(2)) {
            path.insert(path.partition_point(|(time, _)| *time < start), (start + 40 * MINUTE, path[0].1 * 3));
        }
        let mut events =
            if matches!(self.feed, Feed::Bars | Feed::BarsAndQuotes) { self.bars(hours, &path) } else { vec![] };
        for (index, &(time, price)) in path.iter().enumerate() {
            let (quotes, trades) = match self.feed {
                Feed::Bars => (false, false),
                Feed::Quotes => (true, false),
                Feed::Trades => (false, true),
                Feed::QuotesAndTrades => dice.pick(&[(true, false), (false, true), (true, true)]),
                Feed::BarsAndQuotes => (dice.one_in(3), false),
            };
            if quotes {
                let (bid, ask) = (price - self.step * dice.pick(&[0, 1, 1]), price + self.step * dice.pick(&[0, 1, 3]));
                // A day's first quotes are sound, so that it has a Session.
                let sound = Event::Quote { bid: Some(bid), ask: Some(ask) };
                events.push((time, if index < 2 { sound } else { flawed_quote(dice, self.calm, bid, ask) }));
            }
            if trades {
                events.push((time, Event::Trade { price }));
            }
        }
        let rows = events.into_iter().map(|(time, event)| {
            let mut sizes =
                [(); 2].map(|()| self.size.map_or(DEEP, |size| size * dice.pick(&[0, 1, 1, 1, 2, 2, 3, 3, 8, 30])));
            if event.kind() != "quote" {
                sizes[1] = sizes[0];
            }
            Row { time, symbol: self.symbol.to_owned(), event, sizes }
        });
        rows.collect()
    }

    fn bars(&self, hours: Hours, path: &[(Time, Amount)]) -> Vec<(Time, Event)> {
        let span = |time: Time| match self.bar {
            DAY => (hours.open, hours.close),
            length => (time - time % length, time - time % length + length),
        };
        let bars = path.chunk_by(|a, b| span(a.0) == span(b.0)).map(|bar| {
            let ((start, end), prices) = (span(bar[0].0), || bar.iter().map(|(_, price)| *price));
            let (high, low) = (prices().max().unwrap(), prices().min().unwrap());
            (end, Event::Bar { start, open: bar[0].1, high, low, close: bar[bar.len() - 1].1 })
        });
        bars.collect()
    }
}

/// One quote in `calm` is crossed or lacks a side. A crossed one would be a bargain on both.
pub fn flawed_quote(dice: &mut Dice, calm: i64, bid: Amount, ask: Amount) -> Event {
    let sound = (Some(bid).filter(|bid| *bid > 0), Some(ask));
    let flaws = [(None, sound.1), (sound.0, None), (None, None), (Some(ask + ask / 50), Some(ask - ask / 50))];
    let (bid, ask) = if dice.one_in(calm) { dice.pick(&flaws) } else { sound };
    Event::Quote { bid, ask }
}
