//! Series that are measured from a session's open: the opening range, velocity and percentiles.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Print, Value};
use crate::market::{Duration, Price, Timestamp};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpeningRange {
    length: Duration,
    pub end: Timestamp,
    range: Option<Print>,
}

impl OpeningRange {
    pub fn new(length: Duration) -> Self {
        Self { length, end: Timestamp::NEVER, range: None }
    }

    pub fn open_session(&mut self, open: Timestamp) {
        (self.end, self.range) = (open + self.length, None);
    }

    #[inline(always)]
    pub fn add(&mut self, print: &Print, time: Timestamp) {
        if time < self.end || (time == self.end && print.is_bar()) {
            self.range.get_or_insert(*print).extend(print);
        }
    }

    /// The range, once it is over.
    pub fn at(&self, now: Timestamp) -> Option<&Print> {
        self.range.as_ref().filter(|_| now >= self.end)
    }
}

/// The change of `spot` over a span of this session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Velocity {
    length: Duration,
    changes: VecDeque<(Timestamp, Price)>,
}

impl Velocity {
    pub fn new(length: Duration) -> Self {
        Self { length, changes: VecDeque::new() }
    }

    pub fn open_session(&mut self) {
        self.changes.clear();
    }

    pub fn add(&mut self, spot: Price, time: Timestamp) {
        self.forget_before(time - self.length);
        if self.changes.back().is_none_or(|(_, last)| *last != spot) {
            self.changes.push_back((time, spot));
        }
    }

    pub fn at(&mut self, now: Timestamp) -> Value {
        self.forget_before(now - self.length);
        match (self.changes.front(), self.changes.back()) {
            (Some(&(since, then)), Some(&(_, spot))) if since <= now - self.length => {
                Value::from(spot - then).over(then.into())
            }
            _ => Value::UNKNOWN,
        }
    }

    fn forget_before(&mut self, start: Timestamp) {
        while self.changes.get(1).is_some_and(|(time, _)| *time <= start) {
            self.changes.pop_front();
        }
    }
}

/// An expression's once-a-minute samples over this session and the five before.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    /// Each with the number of its session, in order of size.
    sorted: Vec<(f64, u32)>,
}

impl Samples {
    const SESSIONS_BEFORE: u32 = 5;
    const FEWEST: usize = 30;

    pub fn open_session(&mut self, session: u32) {
        self.sorted.retain(|(_, taken)| taken + Self::SESSIONS_BEFORE >= session);
    }

    pub fn add(&mut self, sample: Value, session: u32) {
        if sample.is_known() {
            let index = self.sorted.partition_point(|(other, _)| *other <= sample.0);
            self.sorted.insert(index, (sample.0, session));
        }
    }

    /// `restate` must keep their order.
    pub fn restate(&mut self, restate: impl Fn(f64) -> f64) {
        self.sorted.iter_mut().for_each(|(sample, _)| *sample = restate(*sample));
    }

    /// Interpolates between the two nearest samples.
    pub fn percentile(&self, percent: u8) -> Value {
        if self.sorted.len() < Self::FEWEST {
            return Value::UNKNOWN;
        }
        let hundredths = (self.sorted.len() - 1) * usize::from(percent);
        let (below, above) = (self.sorted[hundredths / 100].0, self.sorted[hundredths.div_ceil(100)].0);
        Value(below + (above - below) * (hundredths % 100) as f64 / 100.0)
    }
}
