//! Bars as traded, and splits and dividends, page by page.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::hosts::Host;
use super::names::Names;
use super::rest::{Failed, Figure, Rest};
use crate::live::broker::Events;
use crate::market::{
    Calendar, Date, Duration, Interval, NamedEvent, Number, Price, Quantity, Symbol, Timestamp, as_text,
};

pub const MINUTE: Duration = Duration::minutes(1);
const HOUR: Duration = Duration::minutes(60);
/// So that no URL grows too long.
const SYMBOLS_AT_ONCE: usize = 100;
/// Actions are listed by the day on which Alpaca books them. For a dividend that is when it is paid.
const BOOKED_EARLY: Duration = Duration::minutes(30 * 24 * 60);
const BOOKED_LATE: Duration = Duration::minutes(120 * 24 * 60);

/// Which bars, and whose.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub names: &'a Names,
    pub calendar: Calendar,
    pub bar: Duration,
    /// Whether those of shares are from every exchange. Without a subscription, only IEX's can be had as they come.
    pub is_consolidated: bool,
}

#[derive(Deserialize)]
pub struct Bar {
    /// Its start. That of a share's daily bar is midnight in New York.
    pub t: Timestamp,
    o: Figure<Price>,
    h: Figure<Price>,
    l: Figure<Price>,
    c: Figure<Price>,
    v: Figure<Quantity>,
}

#[derive(Deserialize)]
struct Page<T> {
    #[serde(alias = "bars", alias = "corporate_actions")]
    rows: Option<IndexMap<String, Vec<T>>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Action {
    id: String,
    symbol: String,
    #[serde(with = "as_text")]
    ex_date: Date,
    rate: Option<Figure<Number>>,
    new_rate: Option<Figure<Number>>,
    old_rate: Option<Figure<Number>>,
}

impl Bar {
    pub fn event(&self, symbol: &Symbol, length: Duration) -> NamedEvent {
        NamedEvent::bar(symbol.as_str(), length, [self.o.0, self.h.0, self.l.0, self.c.0], self.v.0)
    }

    fn absorb(&mut self, later: &Self) {
        (self.h.0, self.l.0) = (self.h.0.max(later.h.0), self.l.0.min(later.l.0));
        (self.c, self.v.0) = (later.c, self.v.0 + later.v.0);
    }
}

/// Other lengths would run past the close, or past midnight.
pub fn check_length(bar: Duration) -> Result<(), String> {
    let is_sound = bar == Duration::DAY || (bar.is_multiple_of(MINUTE) && HOUR.is_multiple_of(bar));
    let fault = || {
        format!(
            "Alpaca's bars of {} cannot be used; give --bar 1d, or whole minutes that divide 1h",
            Interval::name(bar)
        )
    };
    is_sound.then_some(()).ok_or_else(fault)
}

impl<'a> Series<'a> {
    /// A run's finer bars must be like those of its stream.
    pub fn live(names: &'a Names, calendar: Calendar, bar: Duration) -> Self {
        Self { names, calendar, bar, is_consolidated: bar == Duration::DAY }
    }

    /// How long after its end a bar can be had. A quarter of an hour of consolidated prices is withheld.
    pub fn delay(&self) -> Duration {
        match self.calendar {
            Calendar::Nyse if self.is_consolidated => Duration::minutes(16),
            _ if self.bar == Duration::DAY => MINUTE,
            _ => Duration::ZERO,
        }
    }

    /// Those in market hours that end after `from` and no later than `to`, in order.
    pub fn bars(&self, rest: &mut Rest, from: Timestamp, to: Timestamp) -> Result<Events, Failed> {
        let (to, is_coin) = (to.min(rest.clock.now() - self.delay()), self.calendar.is_continuous());
        let timeframe = match self.bar {
            // Nothing says where Alpaca starts a coin's day, so ours is summed from hours.
            Duration::DAY if !is_coin => "1Day".into(),
            Duration::DAY | HOUR => "1Hour".into(),
            bar => format!("{}Min", bar.0 / MINUTE.0),
        };
        let [start, end] =
            [from - self.bar, to].map(|time| Timestamp(time.0 - time.0.rem_euclid(MINUTE.0)).to_string());
        let mut query = vec![("timeframe", &*timeframe), ("start", &start), ("end", &end), ("limit", "10000")];
        if !is_coin {
            query.extend([("adjustment", "raw"), ("feed", if self.is_consolidated { "sip" } else { "iex" })]);
        }
        let path = if is_coin { "/v1beta3/crypto/us/bars" } else { "/v2/stocks/bars" };
        let mut bars = BTreeMap::<_, Bar>::new();
        if from < to {
            self.each_row(rest, path, &query, |name, bar: Bar| {
                let place = self.end_of(bar.t).filter(|end| from < *end && *end <= to).zip(self.names.ours(name));
                match place.map(|place| (place, bars.get_mut(&place))) {
                    Some((_, Some(day))) if bar.t > day.t => {
                        day.absorb(&bar);
                        day.t = bar.t;
                    }
                    Some((place, None)) => _ = bars.insert(place, bar),
                    _ => {}
                }
            })?;
        }
        Ok(bars.into_iter().map(|((end, symbol), bar)| (end, bar.event(symbol, self.bar))).collect())
    }

    /// Nothing, if the market is shut all that time.
    fn end_of(&self, start: Timestamp) -> Option<Timestamp> {
        let day = Some(self.calendar.zone().date(start))
            .filter(|day| start.is_in_range() && self.calendar.trades_on(*day))?;
        let hours = self.calendar.hours(day);
        match self.bar {
            Duration::DAY => Some(hours.close),
            bar => (start + bar > hours.open && start < hours.close).then_some(start + bar),
        }
    }

    /// The splits and dividends whose open is after `from` and no later than `to`, in order, with one of each at most
    /// for a symbol's day.
    pub fn actions(&self, rest: &mut Rest, from: Timestamp, to: Timestamp) -> Result<Events, Failed> {
        if self.calendar.is_continuous() || from >= to {
            return Ok(Events::new());
        }
        let [start, end] =
            [from - BOOKED_EARLY, to + BOOKED_LATE].map(|time| self.calendar.zone().date(time).to_string());
        let types = "forward_split,reverse_split,stock_dividend,cash_dividend";
        let query = [("types", types), ("start", &start), ("end", &end), ("limit", "1000")];
        let mut listed = IndexMap::new();
        self.each_row(rest, "/v1/corporate-actions", &query, |kind, it: Action| {
            _ = listed.insert(it.id.clone(), (kind.to_owned(), it))
        })?;

        let one = Number::whole(1);
        let mut days = BTreeMap::new();
        for (kind, Action { symbol, ex_date, rate, new_rate, old_rate, .. }) in listed.into_values() {
            let day = ex_date.yesterday().ok().and_then(|eve| self.calendar.days_after(eve).next());
            let open = day.map(|day| self.calendar.hours(day).open).filter(|open| from < *open && *open <= to);
            let Some(place) = open.zip(self.names.ours(&symbol)) else { continue };
            let (ratio, cash) = days.entry(place).or_insert((one, Number::ZERO));
            let [rate, new, old] = [rate, new_rate, old_rate].map(|figure| figure.unwrap_or_default().0);
            // A ratio that cannot be worked out is zero, which whoever takes the event refuses by name.
            match &*kind {
                "forward_splits" | "reverse_splits" => {
                    *ratio = ratio.times(new).and_then(|it| it.over(old)).unwrap_or_default()
                }
                "stock_dividends" => *ratio = ratio.times(one + rate).unwrap_or_default(),
                "cash_dividends" => *cash += rate,
                _ => {}
            }
        }
        let events = days.into_iter().flat_map(|((open, symbol), (ratio, cash))| {
            let split = (ratio != one).then(|| NamedEvent::split(symbol.as_str(), ratio));
            let amount = Price::from_billionths(cash.0).ok().filter(|amount| *amount > Price::ZERO);
            split
                .into_iter()
                .chain(amount.map(|amount| NamedEvent::dividend(symbol.as_str(), amount)))
                .map(move |event| (open, event))
        });
        Ok(events.collect())
    }

    /// Gives each row with the name that it is listed under. A short page need not be the last.
    fn each_row<T: DeserializeOwned>(
        &self,
        rest: &mut Rest,
        path: &str,
        query: &[(&str, &str)],
        mut take: impl FnMut(&str, T),
    ) -> Result<(), Failed> {
        for symbols in self.names.theirs().chunks(SYMBOLS_AT_ONCE).map(|names| names.join(",")) {
            let mut token = None;
            loop {
                let more =
                    [("symbols", &*symbols)].into_iter().chain(token.as_deref().map(|token| ("page_token", token)));
                let page: Page<T> = rest.get(Host::Data, path, &Vec::from_iter(query.iter().copied().chain(more)))?;
                for (name, rows) in page.rows.unwrap_or_default() {
                    rows.into_iter().for_each(|row| take(&name, row));
                }
                match page.next_page_token.filter(|next| !next.is_empty()) {
                    None => break,
                    next if next == token => return Err(rest.unanswered("Alpaca gave the same page twice")),
                    next => token = next,
                }
            }
        }
        Ok(())
    }
}
