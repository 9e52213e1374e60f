//! What the generator's rows allow, by the design's rules: marks, and the prices on offer to an order.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::amount::{self, Amount, ONE};
use super::calendar::{Hours, Time};
use super::generate::{Action, Contract, Day, Event, Scenario};

pub struct Market<'a> {
    pub scenario: &'a Scenario<'a>,
    pub sessions: Vec<Session<'a>>,
    /// Each symbol's updates of `spot`; for an option, the middles of its quotes.
    prints: BTreeMap<&'a str, Vec<Print>>,
}

pub struct Session<'a> {
    pub hours: Hours,
    /// The events that count, by symbol and in the order in which they do.
    pub events: BTreeMap<&'a str, Vec<(Time, Event)>>,
    /// The sizes of each of those.
    pub sizes: BTreeMap<&'a str, Vec<[Amount; 2]>>,
    /// For shares and coins, by symbol and by 1 to buy or -1 to sell.
    offers: BTreeMap<(&'a str, Amount), Vec<Offer>>,
}

#[derive(Clone, Copy)]
pub struct Print {
    pub session: usize,
    pub time: Time,
    pub open: Amount,
    pub close: Amount,
    /// Whether it is only what a split or a dividend made of the one before.
    is_restated: bool,
}

/// A ticket's legs, each with the shares that it buys for each share of the ticket. A sale's are negative.
pub type Ratios<'a> = [(&'a str, Amount)];

/// Prices are what a ticket would pay, so a sale's are negative and lower is always better.
#[derive(Clone, Copy)]
pub struct Offer {
    pub place: Place,
    /// When its bar starts; otherwise the same as `tick`.
    pub since: Time,
    pub tick: Time,
    /// What a market order pays, before slippage and after. The inside of a bar takes none.
    pub price: Amount,
    pub slipped: Amount,
    pub best: Amount,
    pub worst: Amount,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    BarOpen,
    InsideBar,
    QuoteOrTrade,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    Close,
    Roll,
}

impl Offer {
    /// The time that a fill on it bears.
    pub fn stamp(&self) -> Time {
        if self.place == Place::BarOpen { self.since } else { self.tick }
    }

    /// Whether a position that was flat at `closed` was still held after this.
    pub fn came_before(&self, closed: Option<Time>) -> bool {
        closed.is_none_or(|closed| self.tick < closed || (self.tick == closed && self.place == Place::BarOpen))
    }
}

impl<'a> Market<'a> {
    /// `is_held` tells whether a Session ended with a position in a symbol.
    pub fn new(scenario: &'a Scenario, is_held: &dyn Fn(usize, &str) -> bool) -> Self {
        let sessions = scenario.tape.days.iter().map(Session::new).collect();
        let mut market = Self { scenario, sessions, prints: BTreeMap::new() };
        market.note_prints(is_held);
        for session in 0..market.sessions.len() {
            for ticket in scenario.tape.symbols.iter().flat_map(|symbol| [(*symbol, 1), (*symbol, -1)]) {
                let offers = market.share_offers(session, ticket);
                market.sessions[session].offers.insert(ticket, offers);
            }
        }
        market
    }

    fn note_prints(&mut self, is_held: &dyn Fn(usize, &str) -> bool) {
        let mut traded = Vec::new();
        for session in 0..self.sessions.len() {
            self.scenario.tape.days[session].actions.iter().for_each(|action| self.restate(session, *action, is_held));
            let events = &self.sessions[session].events;
            for (&symbol, &(time, event)) in
                events.iter().flat_map(|(name, all)| all.iter().map(move |one| (name, one)))
            {
                let (open, close) = match event {
                    Event::Bar { open, close, .. } => (open, close),
                    Event::Trade { price } => (price, price),
                    Event::Quote { bid: Some(bid), ask: Some(ask) } if !traded.contains(&symbol) => {
                        (amount::divide(bid + ask, 2), amount::divide(bid + ask, 2))
                    }
                    Event::Quote { .. } => continue,
                };
                if !matches!(event, Event::Quote { .. }) && !traded.contains(&symbol) {
                    traded.push(symbol);
                }
                self.prints.entry(symbol).or_default().push(Print { session, time, open, close, is_restated: false });
            }
        }
    }

    /// Gives a symbol, and the held options that follow its split, new last prices just before the open.
    fn restate(&mut self, session: usize, (symbol, action): (&'a str, Action), is_held: &dyn Fn(usize, &str) -> bool) {
        let (contracts, time) = (&self.scenario.tape.contracts, self.sessions[session].hours.open - 1);
        let following = contracts
            .iter()
            .filter(|(old, _)| matches!(action, Action::Split { .. }) && session > 0 && is_held(session - 1, old));
        let heirs =
            following.filter_map(|(old, it)| Some((&**old, &**contracts.get_key_value(&it.after(action).symbol())?.0)));
        for (old, new) in Vec::from_iter(heirs).into_iter().chain([(symbol, symbol)]) {
            if let Some(close) = self.last_print(session, old, time).map(|last| action.price(last.close)) {
                self.prints.entry(new).or_default().push(Print {
                    session,
                    time,
                    open: close,
                    close,
                    is_restated: true,
                });
            }
        }
    }

    /// What a leg is after an action on its shares, if it is still held: its symbol, and its size with any fraction.
    pub fn leg_after(&self, action: Action, symbol: &str, qty: Amount) -> Option<(String, Amount)> {
        match (self.contract(symbol), action) {
            (Some(_), _) if action.closes_options() => None,
            (Some(contract), Action::Split { .. }) => Some((contract.after(action).symbol(), action.qty(qty))),
            _ => Some((symbol.to_owned(), action.qty(qty))),
        }
    }

    pub fn underlier<'s>(&self, symbol: &'s str) -> &'s str {
        if self.contract(symbol).is_some() { Contract::UNDERLIER } else { symbol }
    }

    pub fn contract(&self, symbol: &str) -> Option<&'a Contract> {
        self.scenario.tape.contracts.get(symbol)
    }

    /// A quantity in shares.
    pub fn shares(&self, symbol: &str, qty: Amount) -> Amount {
        if self.contract(symbol).is_some() { qty * 100 } else { qty }
    }

    pub fn worth(&self, symbol: &str, qty: Amount, price: Amount) -> Amount {
        amount::times(price, self.shares(symbol, qty))
    }

    pub fn first_print(&self, session: usize, symbol: &str) -> Option<Print> {
        self.prints.get(symbol)?.iter().find(|print| print.session == session && !print.is_restated).copied()
    }

    pub fn last_print(&self, session: usize, symbol: &str, time: Time) -> Option<Print> {
        let prints = self.prints.get(symbol)?;
        prints[..prints.partition_point(|print| (print.session, print.time) <= (session, time))].last().copied()
    }

    pub fn intrinsic(&self, session: usize, contract: &Contract, time: Time) -> Amount {
        self.last_print(session, Contract::UNDERLIER, time).map_or(0, |spot| contract.intrinsic(spot.close))
    }

    /// None for what has never had a trade, a bar or a two-sided quote.
    pub fn mark(&self, session: usize, symbol: &str, time: Time) -> Option<Amount> {
        let least = self.contract(symbol).map_or(0, |contract| self.intrinsic(session, contract, time));
        Some(self.last_print(session, symbol, time)?.close.max(least))
    }

    /// The lowest and the highest mark of shares or coins in a Session, from the one that was carried on.
    pub fn marks(&self, session: usize, symbol: &str) -> [Amount; 2] {
        let today = self.prints.get(symbol).into_iter().flatten().filter(|print| print.session == session);
        let carried = self.last_print(session, symbol, self.sessions[session].hours.open - 1);
        let marks = today.chain(&carried).map(|print| print.close);
        [marks.clone().min(), marks.max()].map(Option::unwrap_or_default)
    }

    /// The bid and the ask of a symbol's last quote, if that is at most so old.
    pub fn quote(&self, session: usize, symbol: &str, time: Time, age: Time) -> Option<[Option<Amount>; 2]> {
        let events = self.sessions[session].events.get(symbol)?;
        let past = events[..events.partition_point(|(at, _)| *at <= time)].iter().rev();
        past.take_while(|(at, _)| time - at <= age).find_map(|(_, event)| match *event {
            Event::Quote { bid, ask } => Some([bid, ask]),
            _ => None,
        })
    }

    /// The side of a live quote that a leg trades against. The inner value is empty if that side is.
    fn far_side(&self, session: usize, (symbol, ratio): (&str, Amount), time: Time) -> Option<Option<Amount>> {
        let settings = &self.scenario.settings;
        let quote = self.quote(session, symbol, time, settings.stale_after)?;
        let far = quote[usize::from(ratio > 0)];
        let middle =
            quote[0].zip(quote[1]).filter(|_| self.contract(symbol).is_some()).map(|(bid, ask)| (bid + ask) / 2);
        Some(far.map(|far| middle.map_or(far, |middle| middle + amount::times(far - middle, settings.spread_paid))))
    }

    /// What a ticket is offered in a Session, in order.
    pub fn offers(&self, session: usize, legs: &Ratios, purpose: Purpose) -> Cow<'_, [Offer]> {
        let Session { events, offers, .. } = &self.sessions[session];
        if let Some((_, offers)) = offers.iter().find(|(ticket, _)| [**ticket] == *legs) {
            return offers.into();
        }
        let rows = legs.iter().filter_map(|(symbol, _)| events.get(*symbol)).flatten();
        let mut ticks: Vec<_> =
            rows.filter(|(_, event)| matches!(event, Event::Quote { .. })).map(|row| row.0).collect();
        ticks.sort_unstable();
        ticks.dedup();
        ticks.into_iter().filter_map(|tick| self.standing_offer(session, legs, purpose, tick)).collect()
    }

    /// The sum of the legs' far sides, if all are live. Shares without one stand at a `spot` that is as fresh.
    pub fn standing_offer(&self, session: usize, legs: &Ratios, purpose: Purpose, time: Time) -> Option<Offer> {
        let is_spread_exit = purpose != Purpose::Open && legs.len() > 1;
        let (mut price, mut slipped) = (0, 0);
        for &(symbol, ratio) in legs {
            let far = match self.far_side(session, (symbol, ratio), time) {
                Some(Some(far)) => far,
                _ if self.contract(symbol).is_none() => {
                    let spot = self.last_print(session, symbol, time)?;
                    (spot.session == session
                        && !spot.is_restated
                        && time - spot.time <= self.scenario.settings.stale_after)
                        .then_some(spot.close)?
                }
                Some(None) if is_spread_exit && ratio < 0 => 0,
                _ => return None,
            };
            price += far * ratio;
            slipped += self.slipped(far * ratio.signum()) * ratio.abs();
        }
        let held: Vec<_> = legs.iter().map(|&(symbol, ratio)| (symbol, -ratio * ONE)).collect();
        // `worst_payoff` is exact only for options that expire together.
        let expiries = Vec::from_iter(legs.iter().filter_map(|leg| Some(self.contract(leg.0)?.expiry)));
        let expire_together = expiries.windows(2).all(|pair| pair[0] == pair[1]);
        let waits = is_spread_exit
            && purpose == Purpose::Close
            && expire_together
            && self.worst_payoff(&held).is_some_and(|worst| price > -worst);
        let place = Place::QuoteOrTrade;
        (!waits).then_some(Offer { place, since: time, tick: time, price, slipped, best: price, worst: price })
    }

    fn share_offers(&self, session: usize, (symbol, sign): (&str, Amount)) -> Vec<Offer> {
        let mut offers = Vec::new();
        let events = self.sessions[session].events.get(symbol).map_or(&[][..], Vec::as_slice);
        for events in events.chunk_by(|a, b| a.0 == b.0) {
            let tick = events[0].0;
            let mut offer = |place, since, price: Amount, best: Amount, worst: Amount| {
                let [price, best, worst] = [price, best, worst].map(|price| price * sign);
                offers.push(Offer { place, since, tick, price, slipped: self.slipped(price), best, worst });
            };
            // Where a tick has a bar, orders meet only that.
            if let Event::Bar { start, open, high, low, .. } = events[0].1 {
                let (best, worst) = if sign > 0 { (low, high) } else { (high, low) };
                offer(Place::BarOpen, start, open, open, open);
                offer(Place::InsideBar, start, worst, best, worst);
                continue;
            }
            let far = self.far_side(session, (symbol, sign), tick).flatten();
            for (_, event) in events {
                let traded = if let Event::Trade { price } = event { Some(*price) } else { None };
                if let Some(price) = far.or(traded) {
                    let best = traded.filter(|traded| traded * sign < price * sign).unwrap_or(price);
                    offer(Place::QuoteOrTrade, tick, price, best, price);
                }
            }
        }
        offers
    }

    pub fn slipped(&self, price: Amount) -> Amount {
        price + amount::basis_points(price, self.scenario.settings.slippage_bps)
    }

    /// The least that legs, counted in shares, pay at any one price of the underlier. Where they expire on different
    /// days the true worst may be lower. None if a short call has no cover that lasts as long.
    pub fn worst_payoff(&self, legs: &[(&str, Amount)]) -> Option<Amount> {
        let share = Contract { is_call: true, strike: 0, expiry: i64::MAX };
        let legs: Vec<_> =
            legs.iter().map(|&(symbol, shares)| (*self.contract(symbol).unwrap_or(&share), shares)).collect();
        let calls_from = |day| legs.iter().filter(move |(leg, _)| leg.is_call && leg.expiry >= day).map(|leg| leg.1);
        let is_covered = legs.iter().all(|(leg, _)| calls_from(leg.expiry).sum::<Amount>() >= 0);
        let payoff = |spot| legs.iter().map(|(leg, shares)| amount::times(leg.intrinsic(spot), *shares)).sum();
        legs.iter().map(|(leg, _)| leg.strike).chain([0]).map(payoff).min().filter(|_| is_covered)
    }
}

impl<'a> Session<'a> {
    fn new(Day { hours, rows, .. }: &'a Day) -> Self {
        let mut kept = BTreeMap::<_, Vec<_>>::new();
        for row in rows {
            let is_bar = matches!(row.event, Event::Bar { .. });
            let counts = match row.event {
                Event::Bar { start, .. } => start >= hours.open && row.time <= hours.close,
                Event::Quote { bid: Some(bid), ask: Some(ask) } if bid > ask => false,
                _ => (hours.open..=hours.close).contains(&row.time),
            };
            if counts && hours.lunch.is_none_or(|[start, end]| row.time <= start || row.time >= end + i64::from(is_bar))
            {
                kept.entry(row.symbol.as_str()).or_default().push(row);
            }
        }
        let rank = |event: Event| [matches!(event, Event::Trade { .. }), matches!(event, Event::Quote { .. })];
        let (mut events, mut sizes) = (BTreeMap::new(), BTreeMap::new());
        for (symbol, mut rows) in kept {
            // In a tick, the bar comes first, then the last quote alone, then trades.
            rows.sort_by_key(|row| (row.time, rank(row.event)));
            rows.reverse();
            rows.dedup_by(|a, b| a.time == b.time && [a.event.kind(), b.event.kind()] == ["quote"; 2]);
            events.insert(symbol, rows.iter().rev().map(|row| (row.time, row.event)).collect());
            sizes.insert(symbol, rows.iter().rev().map(|row| row.sizes).collect());
        }
        Self { hours: *hours, events, sizes, offers: BTreeMap::new() }
    }

    /// The first tick of the symbols chosen.
    pub fn first_tick(&self, is_chosen: impl Fn(&str) -> bool) -> Option<Time> {
        self.events.iter().filter(|(symbol, _)| is_chosen(symbol)).map(|(_, events)| events[0].0).min()
    }

    pub fn has_closing_tick(&self) -> bool {
        self.events.values().any(|events| events[events.len() - 1].0 == self.hours.close)
    }
}
