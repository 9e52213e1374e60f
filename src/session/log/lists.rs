//! The long lists of a Blotter, which are made from its records on whichever thread writes those.

use std::mem::take;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Blotter, Fill, Record, RoundTrip, Wake};
use crate::market::{List, Timestamp};

/// How many of a run's fills a summary shows.
pub const LAST_FILLS: usize = 6;

/// Those of one Session.
pub struct Lists {
    fills: Box<[Fill]>,
    trades: Box<[RoundTrip]>,
    wakes: Box<[Wake]>,
    fill_count: usize,
}

/// Gathers the lists of the Session that is open. It lasts for the run, so that each wake's names are kept only once.
#[derive(Default)]
pub struct Lister {
    /// Whether fills and wakes are left out.
    has_only_trades: bool,
    pub fills: Vec<Fill>,
    trades: Vec<RoundTrip>,
    wakes: Vec<Wake>,
    fill_count: usize,
    wake_names: IndexMap<Box<str>, Arc<[Arc<str>]>, RandomState>,
}

impl Lister {
    pub fn of_trades() -> Self {
        Self { has_only_trades: true, ..Self::default() }
    }

    #[inline(always)]
    pub fn absorb(&mut self, record: &Record) {
        self.fill_count += usize::from(matches!(record, Record::Fill(_)));
        match *record {
            Record::Trade { time, plan, pnl, best, worst } => {
                let (fills_before, plan) = (self.fill_count, plan.text.clone());
                self.trades.push_new(|| RoundTrip { fills_before, time, plan, pnl, best, worst });
            }
            _ if self.has_only_trades => {}
            Record::Fill(ref fill) => self.fills.push_new(|| fill.into()),
            Record::Wake { time, names } => self.add_wake(time, names),
            _ => {}
        }
    }

    fn add_wake(&mut self, time: Timestamp, lines: &str) {
        let names = match self.wake_names.get(lines) {
            Some(known) => known,
            None => self.wake_names.entry(lines.into()).or_insert(lines.lines().map(Arc::from).collect()),
        };
        self.wakes.push(Wake { time, names: names.clone() });
    }

    pub fn close(&mut self) -> Lists {
        let (fills, trades, wakes) = (moved(&mut self.fills), moved(&mut self.trades), moved(&mut self.wakes));
        Lists { fills, trades, wakes, fill_count: take(&mut self.fill_count) }
    }
}

/// A long run keeps every Session's lists, so each is no larger than it must be.
fn moved<T>(list: &mut Vec<T>) -> Box<[T]> {
    let mut exact = Vec::with_capacity(list.len());
    exact.append(list);
    exact.into()
}

impl Lists {
    pub fn give_to(self, blotter: &mut Blotter) {
        blotter.thinned = self.fill_count - self.fills.len();
        (blotter.fills, blotter.trades, blotter.wakes) = (self.fills, self.trades, self.wakes);
    }
}

/// Has a run's Sessions forget what a summary only counts: all fills and round trips but the last, and all of a
/// Session's wakes but the first that its document asked for.
#[derive(Default)]
pub struct Thinner {
    /// The first Session that is whole, and how many fills there are from it on.
    first: usize,
    fills: usize,
}

impl Thinner {
    /// It must follow each new Session.
    pub fn thin(&mut self, sessions: &mut [Lists]) {
        self.fills += sessions.last().map_or(0, |last| last.fill_count);
        while let Some(old) = sessions.get_mut(self.first).filter(|old| self.fills >= old.fill_count + LAST_FILLS) {
            (old.fills, old.trades) = Default::default();
            old.wakes = old.wakes.iter().find(|wake| wake.is_authored()).cloned().into_iter().collect();
            (self.first, self.fills) = (self.first + 1, self.fills - old.fill_count);
        }
    }
}
