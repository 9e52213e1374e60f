//! Finds the days and hours for which a symbol has no prices.

use std::rc::Rc;

use indexmap::IndexSet;

use super::closed_days::ClosedDays;
use crate::market::{
    Calendar, Contract, Date, Duration, Event, EventKind, Placing, Price, SessionHours, Symbol, SymbolId, Timestamp,
};
use crate::tape::error::listed;
use crate::tape::ledger::{Ledger, Remark};

/// A shorter silence is only a quiet market.
const SHORTEST_HOLE: Duration = Duration::minutes(60);

pub struct Holes {
    ledger: Rc<Ledger>,
    calendar: Calendar,
    needed: IndexSet<Symbol>,
    /// The day that holds the latest event, or else the next one.
    hours: SessionHours,
    /// The days that have had prices.
    days: Vec<SessionHours>,
    /// By symbol; nothing for one that has had no price.
    tracks: Vec<Option<Track>>,
    closed_days: ClosedDays,
}

struct Track {
    /// Options, and symbols that the document does not read, may have what holes they like.
    is_watched: bool,
    /// How many of `Holes::days` there were at its last price.
    days: usize,
    time: Timestamp,
    price: Price,
    /// Whether that price told of less than its whole day.
    is_intraday: bool,
    /// How many days it lacks, and the first of them.
    missed: Option<(u64, Date)>,
}

impl Holes {
    pub fn new(ledger: Rc<Ledger>) -> Self {
        let needs = &ledger.options.needs;
        Self {
            calendar: needs.calendar,
            needed: needs.symbols.iter().cloned().collect(),
            hours: SessionHours { date: Date::MIN, open: Timestamp::EARLIEST, close: Timestamp::EARLIEST },
            days: Vec::new(),
            tracks: Vec::new(),
            closed_days: ClosedDays::new(ledger.clone()),
            ledger,
        }
    }

    #[inline(always)]
    pub fn see(&mut self, event: &Event) -> Result<(), String> {
        if let Some(Some(track)) = self.tracks.get_mut(event.symbol.index()) {
            if track.days == self.days.len() && event.time < track.quiet_until(&self.hours) {
                (track.time, track.price) = (event.time, event.price().unwrap_or(track.price));
                return Ok(());
            }
            // A day's bar after that of the day before leaves no hole.
            if let Some(bar) = event.bar().filter(|bar| bar.is_daily() && !track.is_intraday)
                && track.days + 1 == self.days.len()
                && self.days[track.days].close == event.time
                && self.hours.close == event.time
            {
                (track.days, track.time, track.price) = (self.days.len(), event.time, bar.close);
                return Ok(());
            }
        }
        if event.has_prices() { self.see_any(event) } else { Ok(()) }
    }

    /// Before this time, a symbol's next price matters only for being its last.
    #[inline(always)]
    pub fn quiet_until(&self, symbol: SymbolId) -> Timestamp {
        match self.tracks.get(symbol.index()) {
            Some(Some(track)) if track.days == self.days.len() => track.quiet_until(&self.hours),
            _ => Timestamp::EARLIEST,
        }
    }

    #[inline(never)]
    fn see_any(&mut self, event: &Event) -> Result<(), String> {
        if self.calendar.placing(event, &self.hours) == Placing::After {
            self.hours = self.calendar.session_from(event).unwrap_or(self.hours);
        }
        if self.tracks.len() <= event.symbol.index() {
            self.tracks.resize_with(event.symbol.index() + 1, || None);
        }
        let track = self.tracks[event.symbol.index()].get_or_insert_with(|| {
            let name = self.ledger.name(event.symbol);
            let is_watched =
                if self.needed.is_empty() { Contract::parse(&name).is_none() } else { self.needed.contains(&name) };
            Track {
                is_watched,
                days: 0,
                time: Timestamp::EARLIEST,
                price: Price::ZERO,
                is_intraday: false,
                missed: None,
            }
        });
        let (hours, before) = (self.hours, track.price);
        track.price = event.price().unwrap_or(before);
        if self.calendar.placing(event, &hours) != Placing::Inside {
            return self.closed_days.see(event, before, &self.days);
        }
        if self.ledger.options.last_day.is_some_and(|last| hours.date > last) {
            return Ok(());
        }
        if self.days.last().is_none_or(|last| last.date != hours.date) {
            self.days.push(hours);
        }
        let is_intraday = match &event.kind {
            EventKind::Bar(bar) => !bar.is_daily(),
            _ => event.time < hours.close || track.days == self.days.len(),
        };
        let start = match &event.kind {
            EventKind::Bar(bar) => bar.start.min(event.time - bar.interval.length()),
            _ => event.time,
        };
        let holes = match track.days {
            days if days == self.days.len() => [track.is_intraday.then_some((track.time, start)), None],
            // A tape may start at any time of day.
            0 => [None, None],
            days => [
                track.is_intraday.then_some((track.time, self.days[days - 1].close)),
                is_intraday.then_some((hours.open, start)),
            ],
        };
        for (from, to) in holes.into_iter().flatten().filter(|(from, to)| {
            track.is_watched
                && *to - *from >= SHORTEST_HOLE
                && *to - *from - lunch_within(*from, *to, self.calendar) >= SHORTEST_HOLE
        }) {
            self.ledger.remark(Remark::MissingHours, 1, || {
                let (zone, symbol) = (self.calendar.zone(), self.ledger.name(event.symbol));
                let (date, [from, to]) = (zone.date(from), [from, to].map(|time| zone.time_of_day(time)));
                format!("Sessions lack an hour or more of prices, first those of {symbol} on {date} from {from} to {to} {zone}")
            });
        }
        track.miss(&self.days[..self.days.len() - 1]);
        (track.days, track.time, track.is_intraday) = (self.days.len(), event.time, is_intraday);
        Ok(())
    }

    pub fn priced(&self) -> impl Iterator<Item = SymbolId> {
        (0..).zip(&self.tracks).filter_map(|(id, track)| track.as_ref().map(|_| SymbolId(id)))
    }

    pub fn finish(&mut self) -> Result<(), String> {
        let mut lacking = Vec::new();
        for (id, track) in (0..).zip(&mut self.tracks).filter_map(|(id, track)| Some((SymbolId(id), track.as_mut()?))) {
            track.miss(&self.days);
            lacking.extend(track.missed.filter(|_| track.is_watched).map(|missed| (self.ledger.name(id), missed)));
        }
        lacking.sort();
        self.ledger.remark(Remark::MissingDays, lacking.iter().map(|(_, (count, _))| count).sum(), || {
            let each = lacking.iter().map(|(symbol, (count, first))| format!("{symbol} ({count} from {first})"));
            format!("symbols lack days that others have: {}", listed(each))
        });
        self.closed_days.finish(&self.days)
    }
}

impl Track {
    #[inline(always)]
    fn quiet_until(&self, hours: &SessionHours) -> Timestamp {
        if hours.open <= self.time {
            hours.close.min(Timestamp(self.time.0 + SHORTEST_HOLE.0))
        } else {
            Timestamp::EARLIEST
        }
    }

    /// Counts those of the days that came after its last price.
    fn miss(&mut self, days: &[SessionHours]) {
        if let Some(missed @ [first, ..]) = days.get(self.days..) {
            self.missed.get_or_insert((0, first.date)).0 += missed.len() as u64;
        }
    }
}

fn lunch_within(from: Timestamp, to: Timestamp, calendar: Calendar) -> Duration {
    let lunch = calendar.lunch(&calendar.hours(calendar.date_at(from)));
    lunch.map(|(start, end)| end.min(to) - start.max(from)).unwrap_or_default().max(Duration::ZERO)
}
