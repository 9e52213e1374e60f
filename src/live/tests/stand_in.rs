//! A broker with state and a clock of its own, over synthetic bars. It fills at the simulator's prices, keeps the rules
//! of a strict broker, and from a seed misbehaves and kills its client.

use std::collections::VecDeque;

use indexmap::IndexMap;

use crate::live::broker::*;
use crate::market::{Calendar, Duration, Money, NamedEvent, Number, Price, Quantity, Symbol, Timestamp};

#[derive(Clone, Debug)]
pub struct Candle {
    pub start: Timestamp,
    pub end: Timestamp,
    /// Each symbol's open, high, low and close.
    pub prices: Vec<(Symbol, [Price; 4])>,
    /// The new shares for each old, of every symbol, before it.
    pub split: Option<i32>,
}

#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// In a hundred: each kind of fault, and a death of the client at any request.
    pub faults: u64,
    pub deaths: u64,
    /// Whether the client dies before each order or cancel, and again after it.
    pub dies_at_every_order: bool,
    /// The most minutes that a death lasts.
    pub down_for: u64,
    pub lacks_pairs: bool,
}

pub struct Taken {
    pub order: Order,
    pub state: OrderState,
    is_cancelling: bool,
    /// Whether it came after the bar had begun to move.
    is_late: bool,
}

pub struct StandIn {
    pub now: Timestamp,
    pub bar: Duration,
    pub candles: Vec<Candle>,
    pub habits: Habits,
    pub orders: IndexMap<String, Taken>,
    pub held: IndexMap<Symbol, Quantity>,
    /// Each fill's symbol, signed quantity and price.
    pub fills: Vec<(Symbol, Quantity, Price)>,
    /// The rules that the client has broken.
    pub breaches: Vec<String>,
    /// Whether every position must have its stop here whenever the client is at rest.
    pub expects_stops: bool,
    pub silence: std::ops::Range<Timestamp>,
    pub blocked: Option<String>,
    pub calendar: Calendar,
    next: usize,
    is_inside: bool,
    has_split: bool,
    last_ids: Vec<String>,
    reports: VecDeque<OrderState>,
    late_reports: Vec<OrderState>,
    in_the_post: Vec<Order>,
    unsent: Events,
    random: u64,
}

impl StandIn {
    /// Its clock starts ten minutes before that candle.
    pub fn new(
        calendar: Calendar,
        candles: Vec<Candle>,
        bar: Duration,
        first: usize,
        habits: Habits,
        seed: u64,
    ) -> Self {
        let (orders, held, fills, breaches, last_ids, reports, late_reports, in_the_post, unsent) = Default::default();
        let now = candles[first].start - if calendar.is_continuous() { Duration::ZERO } else { Duration::minutes(10) };
        Self {
            now,
            bar,
            candles,
            habits,
            orders,
            held,
            fills,
            breaches,
            expects_stops: false,
            silence: Timestamp::NEVER..Timestamp::NEVER,
            blocked: None,
            calendar,
            next: first,
            is_inside: false,
            has_split: false,
            last_ids,
            reports,
            late_reports,
            in_the_post,
            unsent,
            random: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1,
        }
    }

    pub fn roll(&mut self, sides: u64) -> u64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) % sides
    }

    fn errs(&mut self) -> bool {
        self.roll(100) < self.habits.faults
    }

    pub fn events_of(&self, candle: &Candle) -> Events {
        let splits = candle.prices.iter().zip(candle.split.iter().cycle());
        let splits = splits
            .map(|((symbol, _), ratio)| (candle.start, NamedEvent::split(symbol.as_str(), Number::whole(*ratio))));
        let bar = |(symbol, prices): &(Symbol, _)| {
            NamedEvent::bar(symbol.as_str(), self.bar, *prices, Quantity::whole(1_000_000))
        };
        splits.chain(candle.prices.iter().map(|prices| (candle.end, bar(prices)))).collect()
    }

    pub fn open_orders(&self) -> impl Iterator<Item = &Taken> {
        self.orders.values().filter(|taken| taken.state.status == Status::Open)
    }

    /// The symbols of which more or less is behind a stop than is held.
    pub fn unguarded(&self) -> Vec<Symbol> {
        let guarded = |symbol: &Symbol| -> Quantity {
            self.open_orders()
                .filter(|it| it.order.stop.is_some() && it.order.standing && it.order.legs[0].symbol == *symbol)
                .map(Taken::left)
                .sum()
        };
        self.held.iter().filter(|(symbol, held)| **held != -guarded(symbol)).map(|(symbol, _)| symbol.clone()).collect()
    }

    /// Lets time pass with no client.
    pub fn go_on_until(&mut self, until: Timestamp) {
        while self.now < until {
            self.advance(until);
        }
        (self.reports, self.unsent) = Default::default();
    }

    /// A request may be lost on its way there or back, and so may the client.
    fn serve<T>(&mut self, name: Option<String>, act: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let tries = name
            .as_ref()
            .filter(|_| self.habits.dies_at_every_order)
            .map(|name| self.last_ids.iter().filter(|id| *id == name).count());
        self.last_ids.extend(name);
        let mut outcome = Err(Fault::Unsure("429".into()));
        let mut dies = tries == Some(0) || self.roll(200) < self.habits.deaths;
        if !dies && !self.errs() {
            outcome = act(self);
            dies = tries == Some(1) || self.roll(200) < self.habits.deaths;
            outcome = if self.errs() { Err(Fault::Unsure("timed out".into())) } else { outcome };
        }
        if dies { Err(Fault::Broken("killed".into())) } else { outcome }
    }

    fn take(&mut self, order: &Order) -> Result<OrderState, Fault> {
        let Holding { symbol, qty } = &order.legs[0];
        let others = || self.open_orders().filter(|it| it.order.legs[0].symbol == *symbol);
        let held = self.held.get(symbol).copied().unwrap_or_default();
        let after = held + others().map(Taken::left).sum::<Quantity>() + *qty;
        let breach = match () {
            _ if self.orders.contains_key(&order.id) => {
                return Err(Fault::Refused("client_order_id must be unique".into()));
            }
            _ if others().any(|it| it.left().0.signum() != qty.0.signum()) => "a wash trade",
            _ if held.0.signum() == -qty.0.signum() && after.0.signum() == qty.0.signum() => "more than is held",
            _ if order.stop.is_some() && order.standing && held.0.signum() != -qty.0.signum() => {
                "a stop with no position"
            }
            _ if order.limit.is_some() && order.stop.is_some() && self.habits.lacks_pairs => "a pair",
            _ if self.errs() => return Err(Fault::Refused("not today".into())),
            _ => "",
        };
        if !breach.is_empty() {
            self.breaches.push(format!("{}: {breach}: {order:?}", self.now));
            return Err(Fault::Refused(breach.into()));
        }
        let state = OrderState { id: order.id.clone(), ..OrderState::default() };
        self.orders.insert(
            order.id.clone(),
            Taken { order: order.clone(), state: state.clone(), is_cancelling: false, is_late: self.is_inside },
        );
        Ok(state)
    }

    fn report(&mut self, place: usize) {
        let state = self.orders[place].state.clone();
        if self.errs() {
            self.late_reports.push(state.clone());
        }
        if !self.errs() && !self.errs() {
            self.reports.push_back(state);
        }
    }

    fn end_where(&mut self, ends: impl Fn(&Taken) -> bool) {
        for place in 0..self.orders.len() {
            if self.orders[place].state.status == Status::Open && ends(&self.orders[place]) {
                self.orders[place].state.status = Status::Cancelled;
                self.report(place);
            }
        }
    }

    /// Fills all that the present moment of the candle offers, and gives whether there was any.
    fn fill(&mut self, candle: &Candle, is_auction: bool) -> bool {
        let before = self.fills.len();
        for place in 0..self.orders.len() {
            let taken = &self.orders[place];
            let symbol = taken.order.legs[0].symbol.clone();
            let prices = candle.prices.iter().find(|(name, _)| *name == symbol).expect("a known symbol").1;
            let Some((price, is_stop)) = taken.price(prices, self.is_inside, is_auction) else { continue };
            let left = taken.left();
            let qty = if self.errs() && left.abs() > Quantity::whole(1) {
                Quantity::whole((left.0 / 2_000_000_000) as i32)
            } else {
                left
            };
            let (time, taken) = (if self.is_inside { candle.end } else { self.now }, &mut self.orders[place]);
            let total =
                if is_stop && taken.order.limit.is_some() { &mut taken.state.stopped } else { &mut taken.state.filled };
            let paid = total.prices.first().map_or(Money::ZERO, |old| old.times(total.qty).unwrap())
                + price.times(qty.abs()).unwrap();
            total.qty += qty.abs();
            total.prices = vec![paid.per(total.qty).unwrap()];
            (taken.state.time, taken.state.status) =
                (Some(time), if qty == left { Status::Filled } else { Status::Open });
            *self.held.entry(symbol.clone()).or_default() += qty;
            self.fills.push((symbol, qty, price));
            self.report(place);
        }
        self.fills.len() > before
    }

    /// One step: a fill, some time, or the end of a candle.
    fn advance(&mut self, until: Timestamp) {
        for order in std::mem::take(&mut self.in_the_post) {
            let _ = self.take(&order);
        }
        let Some(candle) = self.candles.get(self.next).cloned() else { return self.now = until };
        let night_ends = candle.start - Duration::minutes(8);
        if let Some(ratio) =
            candle.split.filter(|_| self.now >= night_ends && !std::mem::replace(&mut self.has_split, true))
        {
            self.held.values_mut().for_each(|held| held.0 *= i128::from(ratio));
            self.unsent.extend(self.events_of(&candle).into_iter().filter(|(time, _)| *time == candle.start));
        } else if self.now < candle.start {
            self.now = until.min(if self.now < night_ends { night_ends } else { candle.start });
        } else if self.fill(&candle, false) {
        } else if !self.is_inside && until < candle.end {
            self.now = until;
        } else if !self.is_inside {
            self.is_inside = true;
        } else {
            let hours = self.calendar.hours(self.calendar.zone().date(candle.start));
            if candle.end == hours.close && !self.calendar.is_continuous() {
                self.fill(&candle, true);
                self.end_where(|taken| !taken.order.standing);
            }
            self.orders.values_mut().for_each(|taken| taken.is_late = false);
            if !self.silence.contains(&candle.end) {
                self.unsent.extend(self.events_of(&candle).into_iter().filter(|(time, _)| *time == candle.end));
            }
            (self.now, self.next, self.is_inside, self.has_split) = (candle.end, self.next + 1, false, false);
        }
        self.end_where(|taken| taken.is_cancelling);
    }
}

impl Taken {
    /// Signed.
    fn left(&self) -> Quantity {
        let qty = self.order.legs[0].qty;
        Quantity(qty.0 - qty.0.signum() * (self.state.filled.qty + self.state.stopped.qty).0)
    }

    /// With whether its stop makes it.
    fn price(&self, [open, high, low, close]: [Price; 4], is_inside: bool, is_auction: bool) -> Option<(Price, bool)> {
        let order =
            Some(&self.order).filter(|order| self.state.status == Status::Open && order.on_close == is_auction)?;
        let (sign, has_begun) =
            (self.left().0.signum() as i64, self.state.filled.qty > Quantity::ZERO && order.limit.is_none());
        let (best, worst) = if sign > 0 { (low, high) } else { (high, low) };
        // The open came before an order that followed a fill inside the bar.
        let worst = if self.is_late && worst == open { close } else { worst };
        let stop = order
            .stop
            .filter(|_| !has_begun)
            .map(|stop| (stop, (sign * (if is_inside { worst } else { open } - stop).0) >= 0));
        match (stop, order.limit) {
            _ if is_auction => Some((close, false)),
            (Some((stop, true)), _) => Some((if is_inside { stop } else { open }, true)),
            (_, Some(limit)) if is_inside => (!self.is_late && sign * (best - limit).0 < 0).then_some((limit, false)),
            (_, Some(limit)) => {
                (sign * (open - limit).0 <= 0 && (open != limit || !order.standing)).then_some((open, false))
            }
            (None, None) if !is_inside => Some((open, false)),
            _ => None,
        }
    }
}

impl Broker for StandIn {
    fn start(&mut self, wanted: &Wanted) -> Result<Account, Fault> {
        let is_known = |symbol: &&Symbol| self.candles[0].prices.iter().any(|(name, _)| name == *symbol);
        let (pairs, on_close) = (!self.habits.lacks_pairs, !wanted.crypto);
        let listing = |symbol: &Symbol| Listing {
            symbol: symbol.clone(),
            shorts: symbol.as_str() == "A",
            options: false,
            pairs,
            on_close,
        };
        let listings = wanted.symbols.iter().filter(is_known).map(listing).collect();
        Ok(Account { now: self.now, cash: Money::whole(100_000), blocked: self.blocked.clone(), listings })
    }

    fn history(&mut self, symbols: &[Symbol], bar: Duration, from: Timestamp, to: Timestamp) -> Result<Events, Fault> {
        let known = self.candles.iter().take(self.next + usize::from(self.has_split)).filter(|_| bar == self.bar);
        let events = known.flat_map(|candle| {
            self.events_of(candle).into_iter().filter(|(time, _)| *time == candle.start || *time <= to)
        });
        Ok(events.filter(|(time, event)| *time > from && symbols.contains(&event.symbol)).collect())
    }

    fn news(&mut self, until: Timestamp) -> Result<News, Fault> {
        assert!(until > self.now, "the client spins at {until}");
        let is_at_rest =
            self.reports.is_empty() && self.open_orders().all(|it| it.order.standing && it.order.stop.is_some());
        if self.expects_stops && is_at_rest && !self.has_split && !self.unguarded().is_empty() {
            self.breaches.push(format!("{}: no stop for {:?}", self.now, self.unguarded()));
        }
        if self.reports.is_empty() {
            self.advance(until);
        }
        let late = if self.errs() { std::mem::take(&mut self.late_reports) } else { Vec::new() };
        let events = if self.errs() { Vec::new() } else { std::mem::take(&mut self.unsent) };
        let news = News { now: self.now, events, orders: self.reports.drain(..).chain(late).collect() };
        if self.roll(1_000) < self.habits.deaths { Err(Fault::Broken("killed".into())) } else { Ok(news) }
    }

    fn submit(&mut self, order: &Order) -> Result<OrderState, Fault> {
        self.serve(Some(order.id.clone()), |broker| {
            if broker.errs() {
                broker.in_the_post.push(order.clone());
                return Err(Fault::Unsure("503".into()));
            }
            broker.take(order)
        })
    }

    fn cancel(&mut self, id: &str) -> Result<(), Fault> {
        self.serve(Some(format!("cancel {id}")), |broker| {
            let taken = broker.orders.get_mut(id).filter(|taken| taken.state.status == Status::Open);
            taken.ok_or(Fault::Refused("it is not open".into()))?.is_cancelling = true;
            // Otherwise it may fill first.
            if !broker.errs() && !broker.errs() {
                broker.end_where(|taken| taken.is_cancelling);
            }
            Ok(())
        })
    }

    fn order(&mut self, id: &str) -> Result<Option<OrderState>, Fault> {
        self.serve(None, |broker| Ok(broker.orders.get(id).map(|taken| taken.state.clone())))
    }

    fn positions(&mut self) -> Result<Vec<Holding>, Fault> {
        let held = self.held.iter().filter(|(_, qty)| **qty != Quantity::ZERO);
        let held = held.map(|(symbol, qty)| Holding { symbol: symbol.clone(), qty: *qty }).collect();
        self.serve(None, |_| Ok(held))
    }
}
