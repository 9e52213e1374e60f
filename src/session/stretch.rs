//! Takes a stretch of like ticks at once: its series are worked out together, and its lulls passed in one step each.

use super::core::SessionCore;
use crate::market::{EventKind, Timestamp};
use crate::series::Stretch;

/// Fewer ticks than this are quicker one by one.
const SHORTEST: usize = 12;

impl SessionCore {
    /// No stretch reaches this time, at which what code reads may change without an event.
    pub fn horizon(&self) -> Timestamp {
        let (desk, ranges) = (&self.desk, self.machine.next_end_of_range(self.desk.now));
        desk.market.hours.close.min(desk.windows.next_end()).min(ranges)
    }

    /// Gives whether it has read the stretch, all of whose ticks must then follow, each through `tick` or
    /// `pass_lull`, with no author's answer between them.
    pub fn read_ahead(&mut self, stretch: Stretch) -> bool {
        let Some(first) = stretch.events().first().filter(|_| stretch.len() >= SHORTEST) else { return false };
        let instrument = &self.desk.market[first.symbol];
        let prints = instrument.last.is_none() || !matches!(first.kind, EventKind::Quote(_));
        let suits = (prints && instrument.today.is_some())
            && (self.is_trading() && self.cadence.is_every_tick())
            && (self.why.is_none() && self.history.is_none() && self.pending.is_empty());
        if !(suits && self.machine.read_ahead(stretch, &self.desk.reader())) {
            return false;
        }
        if self.known_digest.is_none() {
            self.digest.get_or_insert_default().add_stretch(stretch, &self.desk.market);
        }
        true
    }

    /// Passes the first ticks of what is left of a stretch that has been read, as far as the lull lasts.
    /// Gives how many.
    pub fn pass_lull(&mut self, rest: Stretch) -> usize {
        if !self.lull.is_on() {
            return 0;
        }
        let unchanged = rest.split_at(self.machine.unchanged_ticks()).0;
        let (passed, _) = rest.split_at(self.lull.pass(unchanged.before(self.next_briefing())));
        let Some(last) = passed.events().last() else { return 0 };
        // With no author to read the market, a wake needs only its time.
        let mut unseen = passed;
        while last.time >= self.wakes.next_look && unseen.len() > 0 {
            let place = unseen.before(self.wakes.next_look).len();
            (self.desk.now, unseen) = (unseen.events()[place].time, unseen.split_at(place + 1).1);
            self.look_at_wakes(true);
        }
        self.desk.now = last.time;
        self.events += passed.len() as u64;
        self.desk.market.apply_stretch(passed);
        self.machine.pass_ticks(passed.len(), self.desk.market.tick);
        passed.len()
    }
}
