//! What may be told of a tape without telling its dates or its prices.

use std::collections::BTreeSet;
use std::fmt;

use jiff::civil::Weekday;

use crate::check::typed::Checked;
use crate::market::{
    Batch, Calendar, Contract, Date, Event, EventKind, Needs, SessionHours, Symbol, TimeOfDay, Timestamp,
};
use crate::tape::{Tape, TapeError, TapeOptions};

const MAX_SYMBOLS_SHOWN: usize = 12;
/// Stands for the symbol of a file that names none, which would otherwise be the file's name.
const UNNAMED: &str = "UNNAMED";

pub struct Survey {
    calendar: Calendar,
    symbols: BTreeSet<Symbol>,
    kinds: BTreeSet<String>,
    sessions: BTreeSet<Date>,
    /// Whether it has prices at a time when no stock trades.
    is_round_the_clock: bool,
}

impl Survey {
    /// Without a calendar, a tape is read as one of stocks if it can be.
    pub fn of(files: &[String], options: &TapeOptions, calendar: Option<Calendar>) -> Result<Self, TapeError> {
        let read = |calendar| Self::read(files, &TapeOptions { needs: Needs::from(calendar), ..options.clone() });
        match read(calendar.unwrap_or(Calendar::Nyse)) {
            Ok(survey) if calendar.is_some() || !survey.is_round_the_clock => Ok(survey),
            Err(error) if calendar.is_some() => Err(error),
            _ => read(Calendar::Crypto),
        }
    }

    pub fn has(&self, symbol: &Symbol) -> bool {
        symbol.as_str() != UNNAMED && self.symbols.contains(symbol)
    }

    /// What rows without a symbol are called in a run that starts from this document.
    pub fn unnamed_as(&self, starting: &Checked) -> Option<Symbol> {
        let [only] = starting.symbols().try_into().ok()?;
        self.symbols.contains(&Symbol::new(UNNAMED)).then_some(only)
    }

    /// The day of the Session that so many come before.
    pub fn day(&self, ordinal: usize) -> Option<Date> {
        self.sessions.iter().nth(ordinal).copied()
    }

    pub fn is_crypto(&self) -> bool {
        self.calendar == Calendar::Crypto
    }

    /// A document that watches the first symbol and trades nothing.
    pub fn blank_document(&self) -> String {
        let symbol = self.symbols.first().map_or(UNNAMED, Symbol::as_str);
        format!("USING {symbol}{}\n", self.calendar.as_written())
    }

    fn read(files: &[String], options: &TapeOptions) -> Result<Self, TapeError> {
        let mut tape = Tape::open(
            files,
            &TapeOptions { ignores_hours: true, unnamed: Some(Symbol::new(UNNAMED)), ..options.clone() },
        )?;
        let mut survey = Self {
            calendar: options.needs.calendar,
            symbols: BTreeSet::new(),
            kinds: BTreeSet::new(),
            sessions: BTreeSet::new(),
            is_round_the_clock: false,
        };
        let (mut batch, mut names, mut seen, mut day) = (Batch::default(), Vec::new(), BTreeSet::new(), None::<Day>);
        while tape.next_batch(&mut batch)? {
            names.append(&mut batch.new_symbols);
            for event in &batch.events {
                let (start, form) = match event.kind {
                    EventKind::Bar(bar) => (bar.start, bar.interval.length().0),
                    EventKind::Quote(_) => (event.time, -2),
                    EventKind::Trade(_) => (event.time, -3),
                    EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => continue,
                };
                if seen.insert((event.symbol.index(), form)) {
                    survey.note_kind(&names[event.symbol.index()], event);
                }
                day.take_if(|day| !day.whole.contains(&start));
                survey.note_time(day.get_or_insert_with(|| Day::at(start, options.needs.calendar)), start, event.time);
            }
        }
        Ok(survey)
    }

    fn note_kind(&mut self, symbol: &Symbol, event: &Event) {
        let kind = match (Contract::parse(symbol), event.kind) {
            (Some(contract), _) => {
                self.kinds.insert(format!("options on {}", contract.underlier()));
                return;
            }
            (_, EventKind::Bar(bar)) => format!("{} bars", bar.interval.adjective()),
            (_, EventKind::Quote(_)) => "quotes".into(),
            _ => "trades".into(),
        };
        self.kinds.insert(kind);
        self.symbols.insert(symbol.clone());
    }

    fn note_time(&mut self, day: &Day, start: Timestamp, end: Timestamp) {
        let SessionHours { date, open, close } = day.hours;
        self.is_round_the_clock |= !day.stock_hours.as_ref().is_some_and(|hours| hours.contains(&start));
        let is_inside = if start == end { (open..=close).contains(&start) } else { end > open && start < close };
        if is_inside && day.trades {
            self.sessions.insert(date);
        }
    }
}

/// A date's instants, worked out once for all its events.
struct Day {
    whole: std::ops::Range<Timestamp>,
    /// With the early and late trading; none at a weekend.
    stock_hours: Option<std::ops::RangeInclusive<Timestamp>>,
    hours: SessionHours,
    trades: bool,
}

impl Day {
    fn at(time: Timestamp, calendar: Calendar) -> Self {
        let zone = calendar.zone();
        let date = zone.date(time);
        let hour = |hour| zone.instant(date, TimeOfDay::at(hour, 0));
        let is_weekday = !matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
        Self {
            whole: hour(0)..hour(24),
            stock_hours: is_weekday.then(|| hour(4)..=hour(20)),
            hours: calendar.hours(date),
            trades: calendar.trades_on(date),
        }
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.symbols.iter().take(MAX_SYMBOLS_SHOWN).map(|symbol| match symbol.as_str() {
            UNNAMED => "an unnamed symbol (USING may call it anything)",
            name => name,
        });
        write!(f, "{}", shown.collect::<Vec<_>>().join(", "))?;
        if let more @ 1.. = self.symbols.len().saturating_sub(MAX_SYMBOLS_SHOWN) {
            write!(f, " and {more} more")?;
        }
        let market = self.calendar.as_written();
        let kinds = self.kinds.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        write!(f, "{market}; {kinds}; {}", crate::report::counted(self.sessions.len(), "session"))
    }
}
