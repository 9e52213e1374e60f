//! Alpaca's clock between readings, and the limits on how often things are asked by it.

use std::collections::VecDeque;
use std::time::Instant;

use crate::market::{Duration, Timestamp};

/// How long a reading lasts, in real time.
const READING_LASTS: std::time::Duration = std::time::Duration::from_secs(60);
/// A message that is further ahead is not believed until the clock has been read.
const MOST_AHEAD: Duration = Duration::minutes(2);
const LONGEST_WAIT: Duration = Duration::seconds(30);

/// The last reading plus the time since. It stands still rather than go back.
pub struct Clock {
    reading: (Timestamp, Instant),
    floor: Timestamp,
    /// When it was last asked for, unless something has put it in doubt since.
    asked: Option<Instant>,
}

/// The times of the last minute's requests to one host, which allows 200.
#[derive(Default)]
pub struct Budget(VecDeque<Timestamp>);

/// How many requests a minute may hold before one of this kind must wait.
#[derive(Clone, Copy)]
pub enum Urgency {
    Poll = 150,
    Order = 190,
}

/// The waits between tries, which double.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
    until: Timestamp,
}

#[expect(clippy::disallowed_methods, reason = "a live run waits in real time")]
pub fn real_time() -> Instant {
    Instant::now()
}

impl Clock {
    pub fn new() -> Self {
        Self { reading: (Timestamp::default(), real_time()), floor: Timestamp::default(), asked: None }
    }

    pub fn now(&self) -> Timestamp {
        self.floor.max(self.reading.0 + Duration(self.reading.1.elapsed().as_nanos() as i64))
    }

    pub fn set(&mut self, time: Timestamp) {
        (self.floor, self.reading) = (self.now(), (time, real_time()));
    }

    /// Takes in the time of a message.
    pub fn raise(&mut self, time: Timestamp) {
        match time - self.now() {
            ahead if ahead > MOST_AHEAD => self.doubt(),
            ahead if ahead > Duration::ZERO => self.set(time),
            _ => {}
        }
    }

    pub fn doubt(&mut self) {
        self.asked = None;
    }

    pub fn note_asking(&mut self) {
        self.asked = Some(real_time());
    }

    pub fn is_due(&self) -> bool {
        self.asked.is_none_or(|asked| asked.elapsed() >= READING_LASTS)
    }
}

impl Budget {
    /// Counts a request, if there is room for it.
    pub fn admits(&mut self, urgency: Urgency, now: Timestamp) -> bool {
        self.0.retain(|time| *time > now - Duration::minutes(1));
        let has_room = self.0.len() < urgency as usize;
        self.0.extend(has_room.then_some(now));
        has_room
    }
}

impl Backoff {
    pub fn is_over(&self, now: Timestamp) -> bool {
        now >= self.until
    }

    /// A success has the shortest wait too, so that a server which takes a connection and drops it is not hammered.
    pub fn note(&mut self, has_failed: bool, now: Timestamp) {
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        self.until = now + Duration::seconds(1 << self.failures.saturating_sub(1).min(5)).min(LONGEST_WAIT);
    }
}
