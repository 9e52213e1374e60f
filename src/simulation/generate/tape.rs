//! A synthetic tape, with the gaps, halts and bad quotes of a real one.

use std::collections::BTreeMap;

use super::action::Action;
use super::chain::{self, Contract};
use super::dice::Dice;
use crate::simulation::amount::{Amount, CENT, ONE};
use crate::simulation::calendar::{self, DAY, Date, HOUR, Hours, MINUTE, SECOND, Time, date};

#[derive(Clone)]
pub struct Tape {
    pub is_crypto: bool,
    /// The length of bars; a day for daily ones, beside which there are only end-of-day chains.
    pub bar: Time,
    pub symbols: Vec<&'static str>,
    /// About where their prices start.
    pub price: Amount,
    pub contracts: BTreeMap<String, Contract>,
    pub days: Vec<Day>,
    /// Whether its sizes are small enough to cap orders.
    pub is_thin: bool,
    pub is_csv: bool,
    /// Whether times are written in New York's, without a zone.
    pub is_local: bool,
}

#[derive(Clone)]
pub struct Day {
    pub hours: Hours,
    /// Those of the night before, with a split first. Each symbol has a price that day.
    pub actions: Vec<(&'static str, Action)>,
    /// In time order. Some lie outside the hours.
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    /// For a bar, its end.
    pub time: Time,
    pub symbol: String,
    pub event: Event,
    /// The volume or the size shown, to a buyer and to a seller. Only a quote's differ.
    pub sizes: [Amount; 2],
}

#[derive(Clone, Copy)]
pub enum Event {
    Bar { start: Time, open: Amount, high: Amount, low: Amount, close: Amount },
    Quote { bid: Option<Amount>, ask: Option<Amount> },
    Trade { price: Amount },
}

#[derive(Clone, Copy, PartialEq)]
enum Feed {
    Bars,
    Quotes,
    Trades,
    QuotesAndTrades,
    BarsAndQuotes,
}

/// Tapes start a few days before a change of the clocks, a holiday or a half day.
const LANDMARKS: [Date; 7] =
    [date(3, 10), date(3, 31), date(7, 3), date(10, 27), date(11, 3), date(11, 29), date(12, 24)];

impl Tape {
    pub fn new(dice: &mut Dice) -> Self {
        let (is_crypto, has_options) =
            dice.pick(&[(false, false), (false, false), (true, false), (false, true), (false, true)]);
        let bar = match is_crypto || has_options {
            true => dice.pick(&[15 * MINUTE, 15 * MINUTE, 30 * MINUTE, 30 * MINUTE, DAY]),
            false => dice.pick(&[MINUTE, 5 * MINUTE, 5 * MINUTE, 5 * MINUTE, 30 * MINUTE, DAY]),
        };
        let (step, steps) = match (is_crypto, has_options) {
            (true, _) => dice.pick(&[(137_731, 5_000), (713 * CENT, 8_000)]),
            (_, true) => (CENT, 10_000),
            _ => dice.pick(&[(CENT, 5_000), (CENT, 5_000), (ONE / 10_000, 9_950)]),
        };
        let mut days = Self::days(dice, bar, is_crypto, has_options);
        let symbols = if !has_options && dice.one_in(3) { vec!["AAA", "BBB"] } else { vec!["AAA"] };
        let contracts = if has_options { chain::list(dice, &days) } else { BTreeMap::new() };
        // A calm tape has the long runs of like ticks that the engine's shortcuts need.
        let calm = dice.pick(&[8, 25, 200]);
        for &symbol in &symbols {
            let feeds =
                [Feed::Bars, Feed::Bars, Feed::Quotes, Feed::Trades, Feed::QuotesAndTrades, Feed::BarsAndQuotes];
            let feed = if bar == DAY { Feed::Bars } else { dice.pick(&feeds) };
            let mut walk = Walk { symbol, feed, bar, is_crypto, calm, step, steps };
            for day in &mut days {
                let path = walk.path(dice, day.hours);
                day.rows.extend(walk.rows(dice, day.hours, &path));
                day.rows.extend(chain::quote(dice, &contracts, day.hours, &path, bar == DAY, calm));
                day.rows.sort_by_key(|row| row.time);
            }
        }
        let (is_csv, is_local) = (dice.one_in(2), !is_crypto && dice.one_in(3));
        Self {
            is_crypto,
            bar,
            symbols,
            price: step * Amount::from(steps),
            contracts,
            days,
            is_thin: true,
            is_csv,
            is_local,
        }
    }

    fn days(dice: &mut Dice, bar: Time, is_crypto: bool, has_options: bool) -> Vec<Day> {
        let count = if bar == DAY { dice.between(6, 16) } else { dice.between(2, 4) };
        let first = dice.pick(&LANDMARKS) - dice.between(0, count);
        let all = calendar::days_from(first, is_crypto).take_while(|hours| hours.date <= date(12, 27));
        let mut days: Vec<_> =
            all.take(count as usize).map(|hours| Day { hours, actions: Vec::new(), rows: Vec::new() }).collect();
        // A run stops if the day on which a held option expires is missing.
        if days.len() > 2 && !has_options && dice.one_in(3) {
            days.remove(1);
        }
        days
    }
}

/// One symbol's price, which moves in whole steps so that it often touches a limit exactly.
struct Walk {
    symbol: &'static str,
    feed: Feed,
    bar: Time,
    is_crypto: bool,
    /// One event in so many has each flaw.
    calm: i64,
    step: Amount,
    steps: i64,
}

impl Walk {
    /// A day's prices, on a grid that meets the edges of windows.
    fn path(&mut self, dice: &mut Dice, hours: Hours) -> Vec<(Time, Amount)> {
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
        path
    }

    fn rows(&self, dice: &mut Dice, hours: Hours, path: &[(Time, Amount)]) -> Vec<Row> {
        let mut path = path.to_vec();
        if self.bar != DAY && !self.is_crypto && dice.one_in(3) {
            // Prices so wild that any use of them shows.
            path.insert(0, (hours.open - SECOND, path[0].1 / 2));
            path.push((hours.close + SECOND, path[0].1 * 4));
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
        events
            .into_iter()
            .map(|(time, event)| Row { time, symbol: self.symbol.to_owned(), event, sizes: [200 * ONE; 2] })
            .collect()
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
