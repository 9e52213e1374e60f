//! The venue of a Session at a broker. It keeps the Session's orders in the book, and reports what the book has heard.

use indexmap::IndexMap;

use super::book::{Book, SharedBook, Working};
use super::broker::Holding;
use crate::market::{Event, EventKind, Legs, Money, Overflow, Price, Quantity, Side, SymbolId, Timestamp};
use crate::series::Market;
use crate::venue::{
    Change, Client, Command, DisplayedSize, Execution, Filled, Kind, OrderId, Owner, Report, Reserved, Role, Simulator,
    Stage, Venue,
};

/// After so many refusals of a stop, its position is closed.
const STOP_TRIES: usize = 3;

pub struct Relay {
    pub book: SharedBook,
    /// It follows peaks, chains and levels that are only touched, none of which is an order at a broker.
    pub watcher: Simulator,
}

/// The Session as the watcher sees it, without the commands that are the book's.
struct Sifted<'a> {
    session: &'a mut dyn Client,
    book: &'a mut Book,
}

impl Venue for Relay {
    fn take_commands(&mut self, session: &mut dyn Client) -> Result<(), Overflow> {
        let mut sifted = Sifted { session, book: &mut self.book.lock() };
        loop {
            self.watcher.take_commands(&mut sifted)?;
            if !(sifted.book_a_fill()? || sifted.end_an_order()? || sifted.admit_entries()?) {
                return Ok(());
            }
        }
    }

    fn work(&mut self, stage: Stage, tick: &[Event], session: &mut dyn Client) -> Result<(), Overflow> {
        self.take_commands(session)?;
        let mut book = self.book.lock();
        let Book { shadow, working, .. } = &mut *book;
        shadow
            .iter_mut()
            .try_for_each(|shadow| shadow.work(stage, tick, session, |number| working.contains_key(&number)))?;
        let mut sifted = Sifted { session, book: &mut book };
        self.watcher.work(stage, tick, &mut sifted)?;
        for number in Vec::from_iter(sifted.book.working.keys().copied().filter(|_| stage == Stage::BeforeSeries)) {
            sifted.look_at(number, tick)?;
            self.watcher.take_commands(&mut sifted)?;
        }
        drop(book);
        self.take_commands(session)
    }

    fn open_session(&mut self) {
        self.watcher.open_session();
        let mut book = self.book.lock();
        book.working.values_mut().for_each(|working| working.refusals.clear());
        book.shadow.iter_mut().for_each(|shadow| shadow.open_session());
    }
}

impl Sifted<'_> {
    /// This and the next two give whether the Session was told anything.
    fn book_a_fill(&mut self) -> Result<bool, Overflow> {
        let Some((order, trade, time)) = self.book.fills.pop_front() else { return Ok(false) };
        if let Some(working) = self.book.working.get_mut(&order.number) {
            let left = working.order.legs.units() - trade.legs.units();
            if left <= Quantity::ZERO {
                self.book.working.shift_remove(&order.number);
            } else {
                working.resize(working.order.legs.with_units(left)?, self.session.market());
                if matches!(working.order.kind, Kind::Stop(_)) {
                    working.order.trigger();
                    self.session.report(Report::Triggered(order))?;
                }
            }
        }
        let hours = self.session.market().hours;
        let time = time.unwrap_or(self.session.now()).clamp(hours.open, hours.close);
        let fill =
            Filled { order, trade, time, shown: DisplayedSize::Unknown, is_ambiguous: false, is_at_last_price: false };
        self.session.report(Report::Filled(fill)).map(|()| true)
    }

    /// An exit that is refused is sent again, and a target is watched here.
    fn end_an_order(&mut self) -> Result<bool, Overflow> {
        let tries = |working: &Working| match (working.order.role, working.order.kind) {
            (Role::Entry | Role::Roll, Kind::OnClose) => 2,
            (Role::Entry | Role::Roll, _) => 1,
            (Role::Stop, _) => STOP_TRIES,
            (Role::Exit | Role::Target, _) => usize::MAX,
        };
        let is_over = |it: &&Working| {
            (it.is_ending || it.refusals.len() >= tries(it)) && !self.book.has_ticket(it.order.id.number)
        };
        let over = self.book.working.values().find(is_over).map(|working| working.order.id);
        let Some((id, mut working)) = over.and_then(|id| Some((id, self.book.working.shift_remove(&id.number)?)))
        else {
            return Ok(false);
        };
        let refusal = working.refusals.pop().filter(|_| !working.is_ending);
        self.session
            .report(refusal.map_or(Report::Cancelled(id), |why| Report::BrokerRefused(id, why.into())))
            .map(|()| true)
    }

    /// A broker fills whatever it has, so entries go there only while they fit the limits all together. Those that are
    /// on their way to the market come first, and one of them that does not fit by itself is cut or refused.
    fn admit_entries(&mut self) -> Result<bool, Overflow> {
        let entries = self.book.working.values().filter(|working| working.order.role.may_open());
        let place = |it: &Working| (!it.is_urgent(), !self.book.has_ticket(it.order.id.number), it.order.id.number);
        let mut entries: Vec<_> = entries.map(place).collect();
        entries.sort_unstable();
        let (mut reserved, mut by_symbol) = (Reserved::default(), IndexMap::<SymbolId, Money>::new());
        for (rests, is_unsent, number) in entries {
            let (order, market) = (&self.book.working[&number].order, self.session.market());
            let (id, legs) = (order.id, order.legs.clone());
            let price = match order.kind {
                Kind::Limit(price) | Kind::Stop(price) => Some(price),
                _ => legs.net(|leg| market.far_side(leg, false, self.session.now())),
            };
            let in_symbol = by_symbol.entry(legs[0].symbol).or_default();
            let beside = Reserved { in_symbol: *in_symbol, ..reserved };
            let is_gone = !is_unsent && (!rests || self.book.working[&number].is_ending);
            let fits = is_gone || price.is_some_and(|price| self.session.would_admit(id, price, beside));
            let working = &mut self.book.working[&number];
            let is_first = !rests && reserved.cash == Money::ZERO && !working.is_ending;
            working.is_admitted = fits;
            if let Some(price) = price.filter(|_| !fits && is_first)
                && self.cut_to_fit(number, price)?
            {
                return Ok(true);
            } else if let Some(price) = price.filter(|_| fits || !is_unsent) {
                let value = price.times(legs.scale())?;
                (reserved.cash, *in_symbol) = (reserved.cash + value.abs(), *in_symbol + value.abs());
                reserved.shorts += if legs.has_options() { Money::ZERO } else { (-value).max(Money::ZERO) };
            }
        }
        Ok(false)
    }

    /// Tests an entry as the simulator does at its fill. Gives whether that has cut it or refused it.
    fn cut_to_fit(&mut self, number: u32, price: Price) -> Result<bool, Overflow> {
        let working = &mut self.book.working[&number];
        let units = self.session.most_units(working.order.id, Execution { price, slips: false })?;
        let is_cut = units < working.order.legs.units();
        match units {
            Quantity::ZERO => working.is_ending = true,
            _ => working.resize(working.order.legs.with_units(units)?, self.session.market()),
        }
        working.is_admitted = !working.is_ending;
        Ok(is_cut)
    }

    /// Backs up an order that may not be at the broker, or that the broker has let the market pass. Only the latest price
    /// counts, since no earlier one can be had.
    fn look_at(&mut self, number: u32, tick: &[Event]) -> Result<(), Overflow> {
        let has_ticket = self.book.has_ticket(number);
        let Some(working) = self.book.working.get_mut(&number).filter(|it| !it.is_ending) else { return Ok(()) };
        let (id, Some(leg)) = (working.order.id, working.order.legs.shares()) else { return Ok(()) };
        let offered = |event: &Event| match event.kind {
            EventKind::Quote(quote) if leg.side() == Side::Buy => quote.ask(),
            EventKind::Quote(quote) => quote.bid(),
            _ => event.price(),
        };
        let events =
            tick.iter().rev().filter(|event| event.symbol == leg.symbol && working.order.arrival.time() <= event.time);
        let Some(price) = events.filter_map(offered).next().map(|price| leg.side().signed(price)) else {
            return Ok(());
        };
        let is_tested = working.order.role.may_open() && !has_ticket;
        match working.order.kind {
            Kind::Stop(stop) if price >= stop => {
                working.order.trigger();
                self.session.report(Report::Triggered(id))
            }
            Kind::Limit(limit) if price <= limit => {
                working.reached = Some(self.session.now());
                if is_tested { self.cut_to_fit(number, limit).map(drop) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// Gives back a command that is the watcher's.
    fn take(&mut self, command: Command) -> Option<Command> {
        let (market, book) = (self.session.market(), &mut *self.book);
        book.shadow.iter_mut().for_each(|shadow| shadow.take(&command));
        match command {
            Command::Submit(order) if !matches!(order.kind, Kind::Touch(_)) => {
                let (legs, is_admitted) = (named(&order.legs, market), !order.role.may_open());
                let working =
                    Working { order, legs, reached: None, is_admitted, refusals: Vec::new(), is_ending: false };
                book.working.insert(working.order.id.number, working);
            }
            Command::Amend(id, change) if let Some(working) = book.working.get_mut(&id.number) => match change {
                Change::Price(Kind::LastPrice(_), _) => {}
                // What stands at the broker stays there until the new price is sent.
                Change::Price(kind, _) => (working.order.kind, working.reached) = (kind, None),
                Change::Size(legs) => working.resize(legs, market),
                Change::Arrival(arrival) => working.order.arrival = arrival,
                Change::Until(until) => working.order.until = until,
            },
            Command::Cancel(id) if let Some(working) = book.working.get_mut(&id.number) => working.is_ending = true,
            other => return Some(other),
        }
        None
    }
}

impl Working {
    fn resize(&mut self, legs: Legs, market: &Market) {
        (self.legs, self.order.legs) = (named(&legs, market), legs);
    }
}

fn named(legs: &Legs, market: &Market) -> Vec<Holding> {
    legs.iter().map(|leg| Holding { symbol: market.name(leg.symbol).clone(), qty: leg.qty }).collect()
}

impl Client for Sifted<'_> {
    fn market(&self) -> &Market {
        self.session.market()
    }

    fn now(&self) -> Timestamp {
        self.session.now()
    }

    fn next_command(&mut self) -> Option<Command> {
        loop {
            let command = self.session.next_command()?;
            if let Some(command) = self.take(command) {
                return Some(command);
            }
        }
    }

    fn report(&mut self, report: Report) -> Result<(), Overflow> {
        self.session.report(report)
    }

    fn place_in_line(&self, owner: Owner, is_entry: bool) -> (i64, u32) {
        self.session.place_in_line(owner, is_entry)
    }

    fn most_units(&mut self, order: OrderId, execution: Execution) -> Result<Quantity, Overflow> {
        self.session.most_units(order, execution)
    }
}
