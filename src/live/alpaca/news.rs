//! Listens to both streams, mends them when they drop, and asks for what they do not bring.

use super::Alpaca;
use super::clock::{Backoff, real_time};
use super::history::{MINUTE, Series};
use super::rest::Failed;
use super::streams::{Stream, prices_in, report_in};
use super::terms::Report;
use crate::live::broker::{Events, Fault, News, Wanted};
use crate::market::{Calendar, Duration, SessionHours, Timestamp};

/// Only one stream can be slept on, so this is how late the other may be heard.
const NAP: std::time::Duration = std::time::Duration::from_millis(50);
const LONGEST_WAIT: std::time::Duration = std::time::Duration::from_secs(1);
/// How long before an open its splits and dividends are asked for.
const ACTIONS_LEAD: Duration = Duration::minutes(30);
/// How long after the close a symbol's missing daily bar is asked for again.
const LAST_DAILY_BARS: Duration = Duration::minutes(25);

pub struct Feed {
    pub calendar: Calendar,
    bar: Duration,
    orders: Stream,
    prices: Option<Stream>,
    /// The times up to which bars, and splits and dividends, have been given.
    bars_until: Timestamp,
    actions_until: Timestamp,
    /// From when bars may have been missed.
    gap: Option<Timestamp>,
    backoff: Backoff,
    /// A failure that came beside news, and is told at the next call.
    fault: Option<Fault>,
}

impl Feed {
    pub fn new(wanted: &Wanted, orders: Stream, prices: Option<Stream>, now: Timestamp) -> Self {
        Self {
            calendar: if wanted.crypto { Calendar::Crypto } else { Calendar::Nyse },
            bar: wanted.bar,
            orders,
            prices,
            // A daily bar that has ended may be too fresh for the run's history.
            bars_until: if wanted.bar == Duration::DAY { now - LAST_DAILY_BARS } else { now },
            actions_until: now,
            gap: None,
            backoff: Backoff::default(),
            fault: None,
        }
    }

    fn sessions_from(&self, time: Timestamp) -> impl Iterator<Item = SessionHours> {
        let calendar = self.calendar;
        calendar
            .days_after(calendar.zone().date(time - Duration::DAY - Duration::DAY))
            .map(move |day| calendar.hours(day))
    }
}

impl Alpaca {
    /// It reads the clock once at most, after listening, and then returns.
    pub(super) fn gather(&mut self, feed: &mut Feed, until: Timestamp) -> Result<News, Fault> {
        feed.fault.take().map_or(Ok(()), Err)?;
        let (began, mut events, mut reports) = (real_time(), Events::new(), Vec::new());
        loop {
            self.rejoin(feed);
            self.listen(feed, &mut events, &mut reports);
            let left = u64::try_from((until - self.rest.clock.now()).0)
                .map(std::time::Duration::from_nanos)
                .unwrap_or_default();
            let nap = NAP.min(left).min(LONGEST_WAIT.saturating_sub(began.elapsed()));
            if nap.is_zero()
                || !events.is_empty()
                || !reports.is_empty()
                || feed.fault.is_some()
                || self.rest.clock.is_due()
            {
                break;
            }
            match feed.prices.iter().chain([&feed.orders]).find_map(|stream| stream.socket.as_ref()) {
                Some(socket) => socket.wait(nap),
                None => std::thread::sleep(nap),
            }
        }
        // The clock goes on without a reading.
        if self.rest.clock.is_due()
            && let Err(broken @ Fault::Broken(_)) = self.rest.read_clock().map_err(Fault::from)
        {
            feed.fault = Some(broken);
        }
        if feed.backoff.is_over(self.rest.clock.now())
            && let Err(failed) = self.ask_for_the_rest(feed, &mut events)
        {
            feed.backoff.note(true, self.rest.clock.now());
            feed.fault.get_or_insert(failed.into());
        }
        // Those requests took time, and the run must not be told of that time without its bars.
        self.listen(feed, &mut events, &mut reports);
        let now = self.rest.clock.now();
        Ok(News { now, events, orders: self.states_of(reports) })
    }

    /// Reports that were missed are left to the run's polls.
    fn rejoin(&mut self, feed: &mut Feed) {
        if feed.bar == MINUTE && feed.prices.as_ref().is_some_and(|stream| stream.socket.is_none()) {
            // The last minute's bars may not all have come.
            feed.gap.get_or_insert(feed.bars_until - MINUTE);
        }
        for stream in feed.prices.iter_mut().chain([&mut feed.orders]) {
            if stream.is_due(self.rest.clock.now()) {
                match stream.join(&self.rest) {
                    Ok(()) => self.rest.clock.doubt(),
                    Err(fault) => feed.fault = Some(fault),
                }
            }
        }
    }

    /// Orders are heard second, so that no bar is given before a fill that was reported ahead of it.
    fn listen(&mut self, feed: &mut Feed, events: &mut Events, reports: &mut Vec<Report>) {
        let messages = feed.prices.as_mut().map(|stream| stream.take(&mut self.rest)).unwrap_or_default();
        for priced in messages.iter().flat_map(|message| prices_in(message, &self.names)) {
            self.rest.clock.raise(priced.time);
            if priced.is_bar && priced.time <= self.rest.clock.now() {
                feed.bars_until = feed.bars_until.max(priced.time);
            }
            events.push((priced.time, priced.event));
        }
        for (report, time) in feed.orders.take(&mut self.rest).iter().filter_map(|message| report_in(message)) {
            time.into_iter().for_each(|time| self.rest.clock.raise(time));
            reports.push(report);
        }
    }

    /// Asks for the actions that are due, the bars of a gap, and the daily bars of a close.
    fn ask_for_the_rest(&mut self, feed: &mut Feed, events: &mut Events) -> Result<(), Failed> {
        let (now, rest) = (self.rest.clock.now(), &mut self.rest);
        let series = Series::live(&self.names, feed.calendar, feed.bar);

        let opens = feed
            .sessions_from(feed.actions_until)
            .map(|hours| hours.open)
            .take_while(|open| *open - ACTIONS_LEAD <= now);
        if let Some(open) = opens.last().filter(|open| *open > feed.actions_until) {
            events.extend(series.actions(rest, feed.actions_until, open)?);
            feed.actions_until = open;
        }
        if let Some(from) = feed.gap.filter(|_| feed.prices.as_ref().is_some_and(|stream| stream.socket.is_some())) {
            events.extend(series.bars(rest, from, now)?);
            feed.gap = None;
        }
        let closes = feed
            .sessions_from(feed.bars_until)
            .map(|hours| hours.close)
            .take_while(|close| *close + series.delay() <= now);
        if let Some(close) = closes.last().filter(|close| feed.bar == Duration::DAY && *close > feed.bars_until) {
            let bars = series.bars(rest, feed.bars_until, close)?;
            if bars.iter().filter(|(end, _)| *end == close).count() < self.names.iter().len()
                && now < close + LAST_DAILY_BARS
            {
                feed.backoff.note(true, now);
                return Ok(());
            }
            events.extend(bars);
            feed.bars_until = close;
        }
        feed.backoff = Backoff::default();
        Ok(())
    }
}
