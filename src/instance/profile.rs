//! What a run would find on a tape, gathered without a document.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::day::missing_days;
use crate::market::{
    Action, Batch, Calendar, Contract, Date, Duration, Event, EventKind, Interval, Number, Placing, Price,
    SessionHours, Symbol, Timestamp,
};
use crate::series::Value;
use crate::session::SUSPECT_GAP;

/// How many examples of a finding, and how many lengths of bars, are kept.
const MAX_KEPT: usize = 100;

#[derive(Default, Serialize)]
pub struct Profile {
    pub events: Counts,
    /// From the start of the first bar, or else the first event.
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub bar_lengths: Vec<String>,
    pub sessions: u64,
    pub first_session: Option<String>,
    pub last_session: Option<String>,
    pub symbols: BTreeMap<Symbol, Holding>,
    pub actions: Vec<DatedAction>,
    pub outside_session: Finding,
    pub missing_session: Finding,
    pub straddles_open: Finding,
    pub crossed_quote: Finding,
    pub suspected_split: Finding,
    /// Prices on a Saturday that the calendar has no session for.
    pub skips_weekends: bool,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub bars: u64,
    pub quotes: u64,
    pub trades: u64,
    pub regimes: u64,
    pub clocks: u64,
}

#[derive(Serialize)]
pub struct DatedAction {
    pub date: String,
    pub symbol: Symbol,
    pub kind: &'static str,
    /// A split's ratio, or a dividend's amount.
    pub value: Number,
}

/// The events of a symbol, and of the options on it.
#[derive(Default, Serialize)]
pub struct Holding {
    pub events: u64,
    pub option_events: u64,
    pub contracts: u64,
    pub expiries: BTreeSet<String>,
}

#[derive(Default, Serialize)]
pub struct Finding {
    pub count: u64,
    /// The earliest of them.
    pub examples: Vec<String>,
}

pub struct Profiler {
    profile: Profile,
    calendar: Calendar,
    tracks: Vec<Track>,
    /// The session that holds the latest event, or else the next one.
    hours: Option<SessionHours>,
    latest_session: Option<SessionHours>,
    lengths: BTreeSet<Duration>,
}

/// One symbol's prices, as far as they show a gap overnight.
struct Track {
    name: Symbol,
    contract: Option<Contract>,
    events: u64,
    prior_close: Option<Price>,
    today: Option<Today>,
    /// Once it has, quotes no longer set its price.
    has_traded: bool,
}

struct Today {
    date: Date,
    open: Price,
    close: Price,
    /// When it opened, unless that was with a bar, which goes first in its tick.
    opened_at: Option<Timestamp>,
}

impl Profiler {
    pub fn new(calendar: Calendar) -> Self {
        let (profile, tracks, lengths) = Default::default();
        Self { profile, calendar, tracks, hours: None, latest_session: None, lengths }
    }

    pub fn push(&mut self, batch: &Batch) {
        self.tracks.extend(batch.new_symbols.iter().map(|name| Track {
            name: name.clone(),
            contract: Contract::parse(name),
            events: 0,
            prior_close: None,
            today: None,
            has_traded: false,
        }));
        for event in &batch.events {
            self.count(event);
            if let Some(date) = self.admit(event) {
                self.tracks[event.symbol.index()].see(event, date, &mut self.profile.suspected_split);
            }
        }
    }

    pub fn finish(self) -> Profile {
        let mut profile = self.profile;
        for mut track in self.tracks.into_iter().filter(|track| track.events > 0) {
            track.end_day(&mut profile.suspected_split);
            let holding = profile.symbols.entry(track.contract.as_ref().map_or(track.name, Contract::underlier));
            let holding = holding.or_default();
            match track.contract {
                Some(contract) => {
                    holding.option_events += track.events;
                    holding.contracts += 1;
                    holding.expiries.insert(contract.expiry.to_string());
                }
                None => holding.events += track.events,
            }
        }
        profile.suspected_split.examples.sort();
        profile.bar_lengths = self.lengths.into_iter().map(Interval::name).collect();
        profile.last_session = self.latest_session.map(|hours| hours.date.to_string());
        profile
    }

    fn count(&mut self, event: &Event) {
        let (profile, mut start) = (&mut self.profile, event.time);
        match event.kind {
            EventKind::Bar(bar) => {
                start = bar.start;
                profile.events.bars += 1;
                if self.lengths.len() < MAX_KEPT {
                    self.lengths.insert(bar.interval.length());
                }
            }
            EventKind::Quote(_) => profile.events.quotes += 1,
            EventKind::Trade(_) => profile.events.trades += 1,
            EventKind::Action(action) => profile.actions.push(DatedAction {
                date: self.calendar.zone().date(event.time).to_string(),
                symbol: self.tracks[event.symbol.index()].name.clone(),
                kind: action.name(),
                value: action.figure(),
            }),
            EventKind::Input(_) => {}
            EventKind::Regime(_) => profile.events.regimes += 1,
            EventKind::Clock => profile.events.clocks += 1,
        }
        profile.first = Some(profile.first.map_or(start, |first| first.min(start)));
        profile.last = Some(event.time);
        self.tracks[event.symbol.index()].events += u64::from(event.has_prices());
    }

    /// The date of the Session that takes an event, if one does.
    fn admit(&mut self, event: &Event) -> Option<Date> {
        if event.kind == EventKind::Clock {
            return None;
        }
        let (calendar, profile) = (self.calendar, &mut self.profile);
        let is_over = |hours: &SessionHours| calendar.placing(event, hours) == Placing::After;
        // A long bar may still overlap the session before the one that shorter events have moved on to.
        let may_straddle = |hours: &SessionHours| match event.kind {
            EventKind::Bar(bar) => bar.start < hours.open && event.time - bar.start > Duration::minutes(30),
            _ => false,
        };
        if self.hours.is_none_or(|hours| is_over(&hours) || may_straddle(&hours)) {
            self.hours = calendar.session_from(event);
        }
        let hours = self.hours?;
        let name = &self.tracks[event.symbol.index()].name;
        if calendar.placing(event, &hours) == Placing::Before {
            profile.outside_session.add(|| event.time.to_string());
            profile.skips_weekends = profile.skips_weekends
                || event.has_prices() && calendar.zone().date(event.time).weekday() == jiff::civil::Weekday::Saturday;
            return None;
        }
        if matches!(event.kind, EventKind::Quote(quote) if quote.is_crossed()) {
            profile.crossed_quote.add(|| format!("{} {name}", event.time));
            return None;
        }
        if event.start() < hours.open && !calendar.is_continuous() {
            profile.straddles_open.add(|| format!("{} {name}", event.time));
        }
        if self.latest_session.is_none_or(|latest| latest.date < hours.date) {
            for day in missing_days(self.latest_session.replace(hours), hours, calendar) {
                profile.missing_session.add(|| day.to_string());
            }
            profile.sessions += 1;
            profile.first_session.get_or_insert_with(|| hours.date.to_string());
        }
        Some(hours.date)
    }
}

impl Track {
    fn see(&mut self, event: &Event, date: Date, splits: &mut Finding) {
        let (open, close) = match event.kind {
            _ if self.contract.is_some() => return,
            EventKind::Action(action) => return self.restate(action, splits),
            EventKind::Bar(bar) => (bar.open, bar.close),
            EventKind::Trade(trade) => (trade.price, trade.price),
            EventKind::Quote(quote) if let Some(middle) = quote.middle().filter(|_| !self.has_traded) => {
                (middle, middle)
            }
            _ => return,
        };
        if self.today.as_ref().is_some_and(|today| today.date < date) {
            self.end_day(splits);
        }
        let today = self.today.get_or_insert(Today { date, open, close, opened_at: Some(event.time) });
        if matches!(event.kind, EventKind::Bar(_)) && today.opened_at == Some(event.time) {
            (today.open, today.opened_at) = (open, None);
        }
        (today.close, self.has_traded) = (close, !matches!(event.kind, EventKind::Quote(_)));
    }

    fn restate(&mut self, action: Action, splits: &mut Finding) {
        self.end_day(splits);
        self.prior_close = self.prior_close.and_then(|close| action.restate(close).ok());
    }

    fn end_day(&mut self, splits: &mut Finding) {
        let Some(Today { date, open, close, .. }) = self.today.take() else { return };
        let Some(prior) = self.prior_close.replace(close) else { return };
        if let Some(gap) = Value::from(open - prior).over(prior.into()).to_f64().filter(|gap| gap.abs() > SUSPECT_GAP) {
            splits.add(|| format!("{date} {} {:+.0}%", self.name, gap * 100.0));
        }
    }
}

impl Finding {
    fn add(&mut self, example: impl FnOnce() -> String) {
        self.count += 1;
        if self.examples.len() < MAX_KEPT {
            self.examples.push(example());
        }
    }
}
