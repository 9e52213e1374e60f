//! Every instrument's latest prices, by index.

use std::collections::BTreeMap;
use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::option_quotes::OptionQuotes;
use super::{Instrument, Print, Restatement, TickBatch};
use crate::market::{
    Calendar, Contract, Date, Duration, EVENTS_AHEAD, Event, EventKind, Leg, Legs, Margin, Money, Number, Price,
    Quantity, Quote, SessionHours, Settlement, Symbol, SymbolId, SymbolTable, Terms, Timeframe, Timestamp,
    WeekAndMonth, prefetch, rarely,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Market {
    pub calendar: Calendar,
    pub hours: SessionHours,
    /// The day on which an order would be sent now, of which the words of the calendar tell.
    #[serde(with = "crate::market::as_text")]
    pub order_date: Date,
    /// Those of the session's last day, and of the trading day after it.
    pub(super) week_and_month: [WeekAndMonth; 2],
    /// How many sessions came before this one, warm-up included.
    pub session: u32,
    /// The number of the current tick, from 1. Two ticks can share midnight, so times will not do.
    pub tick: u64,
    /// The symbols that this session has had events of, in the order of their first.
    pub active: Vec<SymbolId>,
    /// After so many without a price, a symbol's series are unknown.
    pub sessions_until_stale: u32,
    pub(super) stale_after: Duration,
    /// Replaces every instrument's own.
    tick_size: Option<Price>,
    /// Replaces that of shares and coins.
    lot: Option<Quantity>,
    /// That of a root of futures which is not listed.
    multiplier: Option<u32>,
    /// Only futures take it.
    pub margin: Option<Margin>,
    /// By symbol, in a market whose symbols differ in them.
    own_terms: Vec<Terms>,
    symbols: SymbolTable,
    instruments: Vec<Instrument>,
    /// These two are by symbol, and apart from the instruments so that an open need not walk through those. The first
    /// is whether this session has had an event of it, and the second the number of the last that had one.
    is_active: Vec<bool>,
    last_sessions: Vec<u32>,
    /// Whether this session's events have all been daily bars of shares or coins, which leave nothing to forget.
    is_daily: bool,
    with_pre_market: Vec<SymbolId>,
    /// Whether a symbol `has_jumped` this session.
    #[serde(skip)]
    has_jumps: bool,
    /// The latest value of each column that the tape has.
    pub inputs: BTreeMap<SymbolId, Number>,
}

impl Market {
    const DAYS_UNTIL_STALE: u32 = 5;

    pub fn new(calendar: Calendar, stale_after: Duration, tick_size: Option<Price>) -> Self {
        let hours = SessionHours { date: Date::MIN, open: Timestamp::EARLIEST, close: Timestamp::EARLIEST };
        let (symbols, instruments, is_active, last_sessions) = Default::default();
        Self {
            calendar,
            hours,
            order_date: hours.date,
            week_and_month: Default::default(),
            session: 0,
            tick: 0,
            active: Vec::new(),
            sessions_until_stale: Self::DAYS_UNTIL_STALE,
            stale_after,
            tick_size,
            lot: None,
            multiplier: None,
            margin: None,
            own_terms: Vec::new(),
            symbols,
            instruments,
            is_active,
            last_sessions,
            is_daily: true,
            with_pre_market: Vec::new(),
            has_jumps: false,
            inputs: BTreeMap::new(),
        }
    }

    /// The same symbols with no prices, about to open the session of that number. Its ticks are
    /// numbered apart from these.
    pub fn blank(&self, session: u32) -> Self {
        let count = self.instruments.len();
        Self {
            session,
            tick: u64::MAX / 2,
            symbols: self.symbols.clone(),
            own_terms: self.own_terms.clone(),
            instruments: vec![Instrument::default(); count],
            is_active: vec![false; count],
            last_sessions: vec![0; count],
            ..Self::new(self.calendar, self.stale_after, self.tick_size)
        }
    }

    pub fn intern(&mut self, symbol: &Symbol) -> SymbolId {
        if let Some(id) = self.symbols.find(symbol) {
            return id;
        }
        let option = Contract::parse(symbol).map(|contract| {
            let (underlier, expiry) =
                (self.intern(&contract.underlier()), self.calendar.expiry_session(contract.expiry));
            Box::new(OptionQuotes::new(contract, underlier, expiry))
        });
        if self.calendar.row().terms.settlement != Settlement::Outright {
            self.own_terms.push(Terms::of(symbol, self.calendar, self.multiplier));
        }
        self.instruments.push(Instrument::with_option(option));
        self.is_active.push(false);
        self.last_sessions.push(0);
        self.symbols.intern(symbol)
    }

    pub fn find(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.symbols.find(symbol)
    }

    pub fn terms(&self, id: SymbolId) -> &Terms {
        if self[id].option.is_some() {
            &Terms::US_OPTION
        } else {
            self.own_terms.get(id.index()).unwrap_or(&self.calendar.row().terms)
        }
    }

    /// So much of an instrument, at no cost yet.
    pub fn leg(&self, symbol: SymbolId, qty: Quantity) -> Leg {
        let Terms { multiplier, settlement, .. } = *self.terms(symbol);
        Leg { symbol, multiplier, settlement, qty, cost: Money::ZERO }
    }

    /// It must come before the first symbol.
    pub fn with_terms(self, lot: Option<Quantity>, multiplier: Option<u32>, margin: Margin) -> Self {
        let margin = Some(margin).filter(|_| self.calendar.row().terms.settlement == Settlement::OnMargin);
        Self { lot, multiplier, margin, ..self }
    }

    /// Whether it is a futures contract that may be held no later than the close of `day`.
    pub fn ends_by(&self, id: SymbolId, day: Date) -> bool {
        let last_day = || crate::market::Future::named(self.name(id))?.last_day_held();
        self.margin.is_some() && last_day().is_some_and(|last| last <= day)
    }

    /// They last until the next open.
    pub fn set_pre_market(&mut self, id: SymbolId, prices: Print) {
        self.instruments[id.index()].pre_market = Some(Box::new(prices));
        self.with_pre_market.push(id);
    }

    #[inline(always)]
    pub fn lot_of(&self, id: SymbolId) -> Quantity {
        self.lot.filter(|_| self[id].option.is_none()).unwrap_or(self.terms(id).lot)
    }

    /// The step between the sizes of a ticket.
    #[inline(always)]
    pub fn lot(&self, legs: &Legs) -> Quantity {
        let of_all = || legs.iter().map(|leg| self.lot_of(leg.symbol)).max().unwrap_or(Quantity::whole(1));
        legs.single().map_or_else(|| rarely(of_all), |leg| self.lot_of(leg.symbol))
    }

    pub fn tick_size(&self, id: SymbolId, price: Price) -> Price {
        self.tick_size.unwrap_or_else(|| self.terms(id).tick_at(price))
    }

    /// Whether the tape has given the symbol a price.
    pub fn has_priced(&self, symbol: &Symbol) -> bool {
        self.find(symbol).is_some_and(|id| self[id].spot.is_some() || self[id].quote_tick > 0)
    }

    pub fn instruments(&self) -> impl Iterator<Item = (&Symbol, &Instrument)> {
        (0..).zip(&self.instruments).map(|(id, instrument)| (self.name(SymbolId(id)), instrument))
    }

    pub fn symbols(&self) -> &SymbolTable {
        &self.symbols
    }

    pub fn name(&self, id: SymbolId) -> &Symbol {
        self.symbols.name(id)
    }

    /// The order of two symbols' names, which is their order in a tick.
    #[inline(always)]
    pub fn order(&self, a: SymbolId, b: SymbolId) -> std::cmp::Ordering {
        self.symbols.order(a, b)
    }

    /// A symbol as an author sees it: an option reads `520C 2dte`, and so names no date.
    pub fn label(&self, id: SymbolId) -> String {
        let Some(option) = &self[id].option else { return self.name(id).to_string() };
        let (contract, days) = (&option.contract, option.days_to_expiry(self.hours.date));
        format!("{}{} {days}dte", contract.strike, contract.right.letter())
    }

    /// Forgets the quotes and the day that the last session left. A daily bar stays until `end_days`,
    /// for the evaluation of the closing tick.
    pub fn open_session(&mut self, hours: SessionHours) {
        self.session += u32::from(self.hours.date != Date::MIN);
        (self.hours, self.order_date, self.has_jumps) = (hours, hours.date, false);
        let last_day = hours.last_day(self.calendar);
        self.week_and_month = [last_day, self.calendar.next_last_day(&hours).unwrap_or(last_day)].map(WeekAndMonth::of);
        self.sessions_until_stale = hours.sessions_in(Self::DAYS_UNTIL_STALE);
        self.with_pre_market.drain(..).for_each(|id| self.instruments[id.index()].pre_market = None);
        self.active.iter().for_each(|id| self.is_active[id.index()] = false);
        if std::mem::replace(&mut self.is_daily, true) {
            return;
        }
        self.active.retain(|id| {
            let instrument = &mut self.instruments[id.index()];
            instrument.quote = Quote::default();
            let stays = instrument.today.as_ref().is_some_and(|day| day.bar.is_daily());
            if !stays {
                instrument.end_day();
            }
            stays
        });
    }

    /// The number of this session's week or month, in a timeframe of those, if the next session is in it too.
    #[inline(always)]
    pub fn unfinished_cycle(&self, timeframe: Timeframe) -> Option<i32> {
        let Timeframe::Calendar(cycle) = timeframe else { return None };
        let [today, next] = self.week_and_month.map(|day| cycle.number(day));
        (today == next).then_some(today)
    }

    /// How many whole sessions have passed since the symbol's last event, not counting the one that is open.
    #[inline(always)]
    pub fn sessions_missed(&self, id: SymbolId) -> u32 {
        (self.session - self.last_session(id)).saturating_sub(1)
    }

    pub fn last_session(&self, id: SymbolId) -> u32 {
        self.last_sessions[id.index()]
    }

    /// The symbols that have had a price, and whose series are unknown from this session on.
    pub fn newly_stale(&self) -> impl Iterator<Item = SymbolId> {
        let last = self.session.checked_sub(self.sessions_until_stale + 1);
        // Mostly there is none, which vector instructions find sooner.
        let sessions =
            if last.is_some_and(|last| self.last_sessions.contains(&last)) { &self.last_sessions[..] } else { &[] };
        let symbols = (0..).zip(sessions).filter(move |(_, own)| Some(**own) == last).map(|(id, _)| SymbolId(id));
        symbols.filter(|id| self[*id].spot.is_some())
    }

    /// Whether its series are unknown, for want of a price.
    #[inline(always)]
    pub fn is_stale(&self, id: SymbolId) -> bool {
        self.sessions_missed(id) >= self.sessions_until_stale
    }

    pub fn restate(&mut self, id: SymbolId, by: Restatement) {
        self.instruments[id.index()].restate(by);
    }

    /// After a split, the old contracts' names stand for others. Gives what each of those `held` has become.
    pub fn split_chain(&mut self, underlier: SymbolId, held: &[SymbolId], by: Restatement) -> Vec<SymbolId> {
        let old: Vec<_> = held.iter().filter_map(|id| self[*id].option.clone()).collect();
        let options = self.instruments.iter_mut().filter_map(|instrument| instrument.option.as_mut());
        options.filter(|option| option.underlier == underlier).for_each(|option| option.forget());
        let successor = |old: Box<OptionQuotes>| {
            // Adjusted strikes are rounded to the cent.
            let cent = Price(Price::whole(1).0 / 100);
            let strike = (by.price(old.contract.strike) + Price(cent.0 / 2)).round_down(cent).max(cent);
            let id = self.intern(&Contract { strike, ..old.contract.clone() }.symbol());
            self.instruments[id.index()].option.iter_mut().for_each(|new| new.inherit(&old, by));
            id
        };
        old.into_iter().map(successor).collect()
    }

    pub fn end_days(&mut self) {
        // The first symbols are then still in the cache when the day's prices come.
        self.active.reverse();
        for (index, id) in self.active.iter().enumerate() {
            if let Some(later) = self.active.get(index + EVENTS_AHEAD).map(|id| &self.instruments[id.index()]) {
                prefetch(&later.today);
                prefetch(&later.prior);
            }
            self.instruments[id.index()].end_day();
        }
        self.active.clear();
    }

    /// Takes in an event, and gives the update of `spot` if it makes one.
    #[inline(always)]
    pub fn apply(&mut self, event: &Event) -> Option<Print> {
        if matches!(event.kind, EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock) {
            return None;
        }
        let instrument = &mut self.instruments[event.symbol.index()];
        if !std::mem::replace(&mut self.is_active[event.symbol.index()], true) {
            self.last_sessions[event.symbol.index()] = self.session;
            self.active.push(event.symbol);
        }
        self.is_daily &= instrument.option.is_none() && event.bar().is_some_and(|bar| bar.is_daily());
        if instrument.option.is_some() {
            self.apply_to_option(event);
            return None;
        }
        let (is_first, print) = (instrument.today.is_none(), instrument.apply(event, self.tick));
        self.has_jumps |= is_first && instrument.has_jumped();
        print
    }

    /// The symbols whose open was over a quarter away from their prior close.
    pub fn jumped(&self) -> impl Iterator<Item = SymbolId> {
        self.active.iter().copied().take_while(|_| self.has_jumps).filter(|id| self[*id].has_jumped())
    }

    /// Takes in the ticks that have just been counted, of a symbol that has printed this session. Its day's range,
    /// volume and VWAP take them in only if they are read.
    #[inline(always)]
    pub fn apply_batch(&mut self, ticks: TickBatch, is_day_read: bool) {
        let (Some(&time), Some(&spot)) = (ticks.times().last(), ticks.spots().last()) else { return };
        let instrument = &mut self.instruments[ticks.symbol.index()];
        self.is_daily = false;
        if ticks.is_of_bars && !is_day_read && (instrument.has_volume || !ticks.has_volume()) {
            instrument.close_at(spot, time);
        } else {
            instrument.apply_batch(ticks, is_day_read, self.tick);
        }
    }

    #[inline(never)]
    fn apply_to_option(&mut self, event: &Event) {
        let spot = self.underlier_spot(event.symbol);
        let instrument = &mut self.instruments[event.symbol.index()];
        match (&event.kind, &mut instrument.option) {
            (EventKind::Quote(quote), Some(option)) => {
                (instrument.quote, instrument.quote_time, instrument.quote_tick) = (*quote, event.time, self.tick);
                if let Some(middle) = quote.middle() {
                    option.add(event.time, middle, spot);
                }
            }
            (EventKind::Trade(trade), _) => instrument.last = Some(trade.price),
            (EventKind::Bar(bar), _) => instrument.last = Some(bar.close),
            _ => {}
        }
    }

    pub fn underlier_spot(&self, contract: SymbolId) -> Option<Price> {
        self[self[contract].option.as_ref()?.underlier].spot
    }

    /// The symbol's quote, or an empty one if it has gone stale.
    pub fn live_quote(&self, id: SymbolId, now: Timestamp) -> Quote {
        self.live_quote_of(&self[id], now)
    }

    pub fn quote_live_until(&self, id: SymbolId) -> Timestamp {
        self[id].quote_time + self.stale_after
    }

    pub fn live_quote_of(&self, instrument: &Instrument, now: Timestamp) -> Quote {
        if now - instrument.quote_time <= self.stale_after { instrument.quote } else { Quote::default() }
    }

    /// Whether the symbol has a live quote, even one with no side.
    pub fn is_quoted(&self, id: SymbolId, now: Timestamp) -> bool {
        self.is_quoted_today(id) && now - self[id].quote_time <= self.stale_after
    }

    fn is_quoted_today(&self, id: SymbolId) -> bool {
        self.is_active[id.index()] && self[id].quote_tick > 0 && self[id].quote_time >= self.hours.open
    }

    /// The contracts on an underlier that have had a two-sided quote since that time.
    pub fn chain_since(
        &self,
        underlier: SymbolId,
        since: Timestamp,
    ) -> impl Iterator<Item = (SymbolId, &OptionQuotes)> {
        (0..).zip(&self.instruments).filter_map(move |(id, instrument)| {
            let option = instrument.option.as_deref()?;
            (option.underlier == underlier && option.last_middle()?.1 >= since).then_some((SymbolId(id), option))
        })
    }

    /// The contracts on an underlier that this session or the last has had events of.
    pub(super) fn recent_chain(&self, underlier: SymbolId) -> impl Iterator<Item = &OptionQuotes> {
        let recent = self.last_sessions.iter().zip(&self.instruments).filter(|(last, _)| **last + 1 >= self.session);
        recent.filter_map(move |(_, it)| it.option.as_deref().filter(|option| option.underlier == underlier))
    }

    /// The contracts on an underlier that have been quoted this session.
    pub fn chain(&self, underlier: SymbolId) -> impl Iterator<Item = (SymbolId, &OptionQuotes)> + Clone {
        self.active.iter().filter_map(move |&id| {
            let option = self[id].option.as_deref()?;
            (option.underlier == underlier && self.is_quoted_today(id)).then_some((id, option))
        })
    }
}

impl Index<SymbolId> for Market {
    type Output = Instrument;
    fn index(&self, id: SymbolId) -> &Instrument {
        &self.instruments[id.index()]
    }
}
