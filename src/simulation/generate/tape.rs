//! A synthetic tape, with the gaps, halts, bad quotes, splits and dividends of a real one.

use std::collections::BTreeMap;

use super::action::{self, Action};
use super::chain::{Chain, Contract};
use super::dice::Dice;
use super::walk::{Feed, Walk};
use crate::simulation::amount::{Amount, CENT, ONE};
use crate::simulation::calendar::{self, DAY, Date, Exchange, Hours, MINUTE, Time, date};

#[derive(Clone)]
pub struct Tape {
    pub exchange: Exchange,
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
    /// Whether times are written in the exchange's, without a zone.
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

/// Tapes start a few days before a change of the clocks, a holiday or a half day.
const LANDMARKS: [Date; 7] =
    [date(3, 10), date(3, 31), date(7, 3), date(10, 27), date(11, 3), date(11, 29), date(12, 24)];

impl Tape {
    pub fn new(dice: &mut Dice) -> Self {
        let (is_crypto, has_options) =
            dice.pick(&[(false, false), (false, false), (true, false), (false, true), (false, true)]);
        Self::on(dice, if is_crypto { Exchange::Crypto } else { Exchange::Nyse }, has_options)
    }

    pub fn is_crypto(&self) -> bool {
        self.exchange == Exchange::Crypto
    }

    pub fn on(dice: &mut Dice, exchange: Exchange, has_options: bool) -> Self {
        let (is_crypto, is_future) = (exchange == Exchange::Crypto, exchange == Exchange::Futures);
        let bar = match is_crypto || has_options {
            // A half day ends at a quarter past.
            _ if is_future => dice.pick(&[15 * MINUTE, 15 * MINUTE, 15 * MINUTE, DAY]),
            true => dice.pick(&[15 * MINUTE, 15 * MINUTE, 30 * MINUTE, 30 * MINUTE, DAY]),
            false => dice.pick(&[MINUTE, 5 * MINUTE, 5 * MINUTE, 5 * MINUTE, 30 * MINUTE, DAY, DAY]),
        };
        let (step, steps) = match (is_crypto, has_options) {
            (true, _) => dice.pick(&[(137_731, 5_000), (713 * CENT, 8_000)]),
            _ if has_options || exchange != Exchange::Nyse => (CENT, 10_000),
            _ => dice.pick(&[(CENT, 5_000), (CENT, 5_000), (ONE / 10_000, 9_950)]),
        };
        let symbols = if !has_options && !is_future && dice.one_in(if bar == DAY { 1 } else { 3 }) {
            vec!["AAA", "BBB"]
        } else {
            vec!["AAA"]
        };
        // The prices of one of two symbols stop for some Sessions, or for good.
        let silent = (bar == DAY && !has_options && !is_future && !dice.one_in(3))
            .then(|| (dice.pick(&symbols), 4..dice.pick(&[11, 99, 99])));
        let mut days = Self::days(dice, bar, exchange, has_options, silent.is_some());
        let mut chain = if has_options { Chain::new(dice, &days) } else { Chain::default() };
        // A calm tape has the long runs of like ticks that the engine's shortcuts need.
        let (calm, is_thin) = (dice.pick(&[8, 25, 200]), dice.one_in(3));
        // A thin tape shows some hundreds of dollars at a time, or a few hundred shares beside options.
        let size = if has_options { 100 } else { (300 * ONE / step / Amount::from(steps)).max(1) } * ONE;
        for &symbol in &symbols {
            let feeds =
                [Feed::Bars, Feed::Bars, Feed::Quotes, Feed::Trades, Feed::QuotesAndTrades, Feed::BarsAndQuotes];
            let feed = if bar == DAY { Feed::Bars } else { dice.pick(&feeds) };
            let mut walk = Walk { symbol, feed, bar, is_crypto, calm, step, steps, size: is_thin.then_some(size) };
            let is_priced =
                |index: &usize| silent.as_ref().is_none_or(|(of, days)| *of != symbol || !days.contains(index));
            let mut days =
                Vec::from_iter((0..).zip(&mut days).filter(|(index, _)| is_priced(index)).map(|(_, day)| day));
            if !is_crypto && !is_future && !dice.one_in(3) {
                action::scatter(dice, symbol, step, has_options, &mut days);
            }
            for day in days {
                for &(_, action) in day.actions.iter().filter(|(of, _)| *of == symbol) {
                    walk.steps = (action.price(step * Amount::from(walk.steps)) / step) as i64;
                    chain.follow(action);
                }
                let path = walk.path(dice, day.hours);
                day.rows.extend(walk.rows(dice, day.hours, &path));
                day.rows.extend(chain.quote(dice, day.hours, &path, bar == DAY, calm, is_thin));
                day.rows.sort_by_key(|row| row.time);
            }
        }
        let contracts = chain.all;
        let (is_csv, is_local) = (dice.one_in(2), !is_crypto && !is_future && dice.one_in(3));
        Self { exchange, bar, symbols, price: step * Amount::from(steps), contracts, days, is_thin, is_csv, is_local }
    }

    fn days(dice: &mut Dice, bar: Time, exchange: Exchange, has_options: bool, is_long: bool) -> Vec<Day> {
        let count = if is_long {
            27
        } else if bar == DAY {
            dice.between(6, 16)
        } else {
            dice.between(2, 4)
        };
        let (first, last) = match exchange {
            Exchange::Nyse | Exchange::Crypto => {
                (dice.pick(&LANDMARKS) - dice.between(0, count) - if is_long { 40 } else { 0 }, date(12, 27))
            }
            _ => ((dice.pick(&[date(11, 3), date(11, 29)]) - dice.between(0, count)).max(date(10, 28)), date(12, 20)),
        };
        let all = calendar::days_from(first, exchange).take_while(|hours| hours.date <= last);
        let mut days: Vec<_> =
            all.take(count as usize).map(|hours| Day { hours, actions: Vec::new(), rows: Vec::new() }).collect();
        // A run stops if the day on which a held option expires is missing.
        if days.len() > 2 && !has_options && dice.one_in(3) {
            days.remove(1);
        }
        days
    }
}
