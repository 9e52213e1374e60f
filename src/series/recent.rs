//! A symbol's latest prints, for the views that are finer than a minute.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Print, bar_end};
use crate::market::{Duration, Event, SessionHours, Timeframe, Timestamp};

const MAX_PRINTS: usize = 512;
const MAX_SECONDS: usize = 3_600;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recent {
    /// The length of the tape's bars; zero while its prices come singly.
    pub grain: Duration,
    pub prints: Ring,
    /// The same, gathered into seconds, so that a busy tape still reaches back.
    pub seconds: Ring,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ring {
    /// Oldest first, each with its time or end.
    pub items: VecDeque<(Timestamp, Print)>,
    pub has_forgotten: bool,
}

impl Recent {
    pub fn add(&mut self, event: &Event, print: &Print, hours: &SessionHours) {
        self.grain = print.length;
        if self.grain >= Duration::minutes(1) {
            return;
        }
        self.prints.push(event.time, *print, MAX_PRINTS);
        let end = bar_end(Timeframe::Intraday(Duration::seconds(1)), hours, 0, event.time, print.length);
        match self.seconds.items.back_mut() {
            Some((latest, second)) if *latest == end => second.extend(print),
            _ => self.seconds.push(end, Print { length: Duration::seconds(1), ..*print }, MAX_SECONDS),
        }
    }
}

impl Ring {
    fn push(&mut self, time: Timestamp, print: Print, most: usize) {
        if self.items.len() == most {
            self.has_forgotten = self.items.pop_front().is_some();
        }
        self.items.push_back((time, print));
    }
}
