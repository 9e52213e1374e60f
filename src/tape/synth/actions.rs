//! Made-up splits and dividends. They have random numbers of their own, and so change none of a walk's returns.

use std::num::NonZeroU16;

use super::random::Random;
use crate::market::{Action, Price, Ratio, Symbol};

/// How many sessions lie between the actions of a symbol, and after how many the last symbol stops.
#[derive(Clone, Copy, Default)]
pub struct Schedule {
    pub split_every: Option<NonZeroU16>,
    pub dividend_every: Option<NonZeroU16>,
    pub stop_after: Option<NonZeroU16>,
}

pub struct Company {
    random: Random,
    /// For splits and for dividends, how often they come and the first session with one.
    turns: [Option<(usize, usize)>; 2],
    /// How many shares each of the first day's has become.
    shares: f64,
}

impl Company {
    pub fn new(schedule: Schedule, seed: u64, symbol: &Symbol) -> Self {
        let mut random = Random::new(seed, &format!("actions of {symbol}"));
        let turns = [schedule.split_every, schedule.dividend_every].map(|every| {
            let share = random.uniform();
            every.map(|every| (every.get().into(), libm::ceil(share * f64::from(every.get())) as usize))
        });
        Self { random, turns, shares: 1.0 }
    }

    /// The actions of the session of this number, counted from 0, after a close of `close`.
    pub fn actions(&mut self, session: usize, close: Price, tick: Price) -> Vec<Action> {
        let [splits, pays] = self
            .turns
            .map(|turn| turn.is_some_and(|(every, first)| session >= first && (session - first).is_multiple_of(every)));
        let split = splits.then(|| self.split());
        let ticks = close.0 as f64 / split.map_or(1.0, Ratio::to_f64) / tick.0 as f64;
        // From 0.2% to 1% of the price.
        let dividend = (pays && ticks >= 10.0)
            .then(|| Price(tick.0 * libm::ceil(ticks * (0.002 + 0.008 * self.random.uniform())) as i64));
        split.map(Action::Split).into_iter().chain(dividend.map(Action::Dividend)).collect()
    }

    /// A reverse split follows when there are more shares than at first, which keeps the price near its start.
    fn split(&mut self) -> Ratio {
        let (more, fewer) = [(2, 1), (3, 1), (3, 2), (4, 1)][libm::ceil(4.0 * self.random.uniform()) as usize - 1];
        let ratio = if self.shares > 1.0 { Ratio { new: fewer, old: more } } else { Ratio { new: more, old: fewer } };
        self.shares *= ratio.to_f64();
        ratio
    }
}
