//! What the broker's clock makes due: opening a Session, its ticks, holding entries back, the last orders and the close.

use super::LiveError;
use super::entry::{Entry, Row, RowKind};
use super::trader::{Aim, Trader};
use super::wants::{CLOSING_ORDERS, LAST_ORDERS, LAST_REPORTS, MAKING_WAY};
use crate::market::{Duration, SessionHours, Symbol, Timestamp};
use crate::session::Closeout;

/// A Session opens this long before the bell, so that a split has moved the stops by then.
const LEAD: Duration = Duration::minutes(5);
/// How long before the close the options that expire are sold.
const BEFORE_EXPIRY: Duration = Duration::minutes(15);

impl Trader<'_> {
    /// Takes one step, and gives whether any was due.
    pub(super) fn keep_time(&mut self) -> Result<bool, LiveError> {
        let entry = match self.run.open_hours() {
            Some(hours) => self.due_in(hours),
            None => self.due_before(self.next_hours()),
        };
        entry.map_or(Ok(false), |entry| self.record(entry).map(|()| true))
    }

    /// Those of the Session that has yet to open.
    pub(super) fn next_hours(&self) -> SessionHours {
        let calendar = self.run.instance.calendar();
        let next = self.run.hours.and_then(|(hours, _)| calendar.session_after(&hours));
        next.unwrap_or_else(|| calendar.hours(self.run.beginning.from))
    }

    /// When the clock next makes something due.
    pub(super) fn clock_is_due(&self) -> Timestamp {
        let (grace, bar) = (self.feed.grace(), self.run.beginning.bar);
        let times = match self.run.open_hours() {
            None => vec![self.opening_of(self.next_hours())],
            Some(SessionHours { open, close, .. }) => {
                let before = [BEFORE_EXPIRY, CLOSING_ORDERS, LAST_ORDERS, Duration::ZERO].map(|lead| close - lead);
                let book = self.run.book.lock();
                let orders = book
                    .working
                    .values()
                    .flat_map(|it| [it.order.arrival.time(), it.order.until, it.reached.unwrap_or(open) + MAKING_WAY]);
                let ticks = [self.feed.next() + grace, self.run.last_tick.max(open) + bar + grace];
                before
                    .into_iter()
                    .chain([open, close + grace, close + LAST_REPORTS])
                    .chain(ticks)
                    .chain(orders)
                    .collect()
            }
        };
        times.into_iter().filter(|time| *time > self.now).min().unwrap_or(Timestamp::NEVER)
    }

    fn opening_of(&self, hours: SessionHours) -> Timestamp {
        if self.run.instance.calendar().is_continuous() { hours.open } else { hours.open - LEAD }
    }

    /// Before the first Session, ticks warm the series.
    fn due_before(&mut self, hours: SessionHours) -> Option<Entry> {
        let has_traded = self.run.hours.is_some();
        let until = self.feed.horizon(self.now, hours).min(self.opening_of(hours));
        let first_action = self.first_action().filter(|time| *time < hours.open && !has_traded);
        if let Some(time) = first_action.filter(|time| *time <= self.feed.next().min(until)) {
            return self.actions_until(time);
        }
        // Where days run on, a quote at midnight is the new day's.
        let rows = self.feed.take(until.min(first_action.unwrap_or(until)), |time| !has_traded || time < hours.open);
        if !rows.is_empty() {
            return Some(if has_traded {
                Entry::Skipped(format!("{} at {}: its Session had closed", rows[0].1, rows[0].0))
            } else {
                Entry::Events(rows)
            });
        }
        if self.now < self.opening_of(hours) || self.last_day.is_some_and(|last| hours.date > last) {
            return None;
        }
        let is_past = self.now >= hours.close || (self.run.beginning.bar < Duration::DAY && self.is_stale(hours.open));
        let pause = self.pause_entry(hours, is_past.then_some(CATCHING_UP));
        pause.or_else(|| self.actions_until(hours.close - Duration::NANOSECOND)).or(Some(Entry::Open(hours.date)))
    }

    fn due_in(&mut self, hours: SessionHours) -> Option<Entry> {
        let (now, bar, horizon) = (self.now, self.run.beginning.bar, self.feed.horizon(self.now, hours));
        if let Some(actions) = self.actions_until(hours.close - Duration::NANOSECOND) {
            return Some(actions);
        }
        let (next, until) = (self.feed.next(), horizon.min(hours.close));
        let is_closing = horizon >= hours.close && (now >= hours.close + LAST_REPORTS || !self.has_day_orders());
        if next <= until {
            let is_stale = self.is_stale(next);
            let stale_before = now - self.stale_after;
            let rows =
                |trader: &mut Self| Entry::Events(trader.feed.take(until, |time| (time < stale_before) == is_stale));
            let cause = (is_stale && bar < Duration::DAY && next < hours.close).then_some(CATCHING_UP);
            let pause = if next < hours.close { self.pause_entry(hours, cause) } else { None };
            return pause.or_else(|| Some(rows(self)));
        } else if is_closing {
            return Some(Entry::Close(String::new()));
        } else if now >= hours.close {
            return None;
        }
        let is_silent = bar < Duration::DAY && self.is_stale(self.run.last_price.max(hours.open) + bar);
        let is_behind = self.run.pause.as_deref() == Some(CATCHING_UP)
            && bar < Duration::DAY
            && self.is_stale(self.run.last_price.max(hours.open));
        let cause = if is_silent { Some(SILENT) } else { is_behind.then_some(CATCHING_UP) };
        let last_bar_end = hours.open + Duration((horizon - hours.open).0.div_euclid(bar.0) * bar.0);
        let is_quiet = bar < Duration::DAY && last_bar_end > self.run.last_tick.max(hours.open);
        let clock = || is_quiet.then(|| Entry::Events(vec![Row(last_bar_end, Symbol::new(""), RowKind::Clock)]));
        self.pause_entry(hours, cause).or_else(clock).or_else(|| self.close_out(hours))
    }

    /// Whether a price of that time is too old to enter on.
    fn is_stale(&self, time: Timestamp) -> bool {
        time < self.now - self.stale_after
    }

    fn has_day_orders(&self) -> bool {
        self.run.book.lock().open_tickets().any(|ticket| !ticket.sent.order.standing)
    }

    fn is_last_minute(&mut self, hours: SessionHours) -> bool {
        let is_today =
            self.run.open_hours() == Some(hours) && (hours.close - LAST_ORDERS..hours.close).contains(&self.now);
        is_today && self.run.instance.session().is_some_and(|core| core.flattens_at_close())
    }

    fn close_out(&mut self, hours: SessionHours) -> Option<Entry> {
        let which = match () {
            _ if self.aim == Aim::Flatten || self.is_last_minute(hours) => Closeout::All,
            _ if self.now >= hours.close - BEFORE_EXPIRY => Closeout::Expiring,
            _ => return None,
        };
        self.run.instance.session()?.has_to_close(which).then_some(Entry::CloseOut(which))
    }

    /// Holds entries back or lets them go, if that is a change. `of_feed` is the feed's own cause to.
    fn pause_entry(&mut self, hours: SessionHours, of_feed: Option<&str>) -> Option<Entry> {
        let difference = |(symbol, (held, booked)): (&Symbol, &(_, _))| {
            format!("the broker holds {held} {symbol} and the books {booked}")
        };
        let differences = Vec::from_iter(self.desk.differences().take(5).map(difference)).join(", ");
        let was_different =
            self.run.pause.clone().filter(|cause| !self.desk.has_counted() && cause.starts_with("the broker holds"));
        let cause = match () {
            _ if self.aim != Aim::Trade => Some("the run is stopping".into()),
            _ if !differences.is_empty() => Some(differences),
            _ if self.is_last_minute(hours) => Some("the window ends at the close".into()),
            _ => was_different.or(of_feed.map(String::from)),
        };
        (cause != self.run.pause).then_some(Entry::Pause(cause))
    }

    fn first_action(&mut self) -> Option<Timestamp> {
        let (zone, seen) = (self.run.instance.calendar().zone(), &self.run.actions);
        let from = self
            .run
            .hours
            .map_or(self.run.last_tick, |(hours, is_open)| if is_open { hours.open } else { hours.close });
        self.feed.actions.retain(|Row(time, symbol, kind)| {
            *time >= from && matches!(kind, RowKind::Action(action) if !seen.contains(&(zone.date(*time), symbol.clone(), action.name())))
        });
        self.feed.actions.iter().map(|row| row.0).min()
    }

    /// The first split or dividend, if it takes effect by then. One that comes after its symbol's first price cannot.
    fn actions_until(&mut self, until: Timestamp) -> Option<Entry> {
        let first = self.first_action().filter(|first| *first <= until)?;
        let is_dividend = |row: &Row| matches!(row.2, RowKind::Action(action) if action.name() == "dividend");
        let due = self.feed.actions.iter().enumerate().filter(|(_, row)| row.0 == first);
        let place = due.min_by_key(|(_, row)| (&row.1, is_dividend(row)))?.0;
        let Row(time, symbol, kind) = self.feed.actions.swap_remove(place);
        let has_traded = |core: &mut crate::session::SessionCore| {
            core.market().find(&symbol).is_some_and(|id| !core.takes_action_on(id))
        };
        Some(match self.run.instance.session().is_some_and(has_traded) {
            true => Entry::Skipped(format!(
                "{symbol} at {time}: its split or dividend came after its first price of the day"
            )),
            false => Entry::Events(vec![Row(time.max(self.run.last_tick), symbol, kind)]),
        })
    }
}

const CATCHING_UP: &str = "the run catches up with the market";
const SILENT: &str = "the feed is silent";
