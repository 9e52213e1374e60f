//! One symbol's price: gaps overnight, days that trend and days that range, and a busy open and close.

use super::actions::Company;
use super::random::Random;
use super::{Synth, SynthKind};
use crate::market::{
    Action, BILLION, Bar, Calendar, Duration, Event, EventKind, Future, Interval, Price, Quantity, Quote, SessionHours,
    Symbol, SymbolId, Terms, Timestamp, Trade,
};

const DOLLARS_A_DAY: f64 = 4e8;
const TRENDING_SHARE: f64 = 0.35;
/// How far the logarithm of the price may stray from its start, which keeps it within a `Price`.
const MAX_STRAY: f64 = 4.0;
const MILLISECOND: i64 = 1_000_000;

pub struct Walk {
    random: Random,
    symbol: SymbolId,
    calendar: Calendar,
    kind: SynthKind,
    start: f64,
    tick: Price,
    /// The logarithm of the price over `start`.
    level: f64,
    /// The logarithm of today's volatility over the usual one. It fades slowly, so wild days come together.
    unrest: f64,
    /// Nothing until the first session.
    day: Option<Day>,
}

/// Rates are for one whole session.
#[derive(Clone, Copy)]
struct Day {
    hours: SessionHours,
    volatility: f64,
    drift: f64,
    /// How strongly the price is drawn back to `anchor`.
    pull: f64,
    anchor: f64,
}

impl Walk {
    pub fn new(synth: &Synth, symbol: SymbolId) -> Self {
        let (name, calendar, kind) = (&synth.symbols[symbol.index()], synth.calendar, synth.kind);
        // A root's contracts move together, and each month further off adds a little to the price.
        let contract = Future::traded_in(name, synth.from.year()).filter(|_| calendar == Calendar::Futures);
        let random = Random::new(synth.seed, contract.as_ref().map_or(name, |contract| &contract.root).as_str());
        let days_off = contract.map_or(0, |contract| synth.from.duration_until(contract.month).as_hours() / 24);
        let start = synth.price.to_f64() * (1.0 + days_off.clamp(-3650, 3650) as f64 / 10_000.0);
        Self { random, symbol, calendar, kind, start, tick: tick(synth, name), level: 0.0, unrest: 0.0, day: None }
    }

    /// Moves the price by the company's actions before the session of this number, and gives them.
    pub fn overnight(&mut self, company: &mut Company, session: usize) -> Vec<Action> {
        let actions = company.actions(session, self.price(), self.tick);
        for action in &actions {
            match action {
                Action::Split(ratio) => self.start /= ratio.to_f64(),
                Action::Roll(_) => {}
                Action::Dividend(amount) => self.level += libm::log(1.0 - amount.to_f64() / self.price().to_f64()),
            }
        }
        actions
    }

    pub fn session(&mut self, hours: SessionHours) -> Vec<Event> {
        let day = self.open(hours);
        let (mut events, mut now) = (Vec::new(), hours.open);
        let lunch = self.calendar.lunch(&hours).filter(|_| self.kind != SynthKind::Bars(Duration::DAY));
        while now < hours.close {
            if let Some((_, end)) = lunch.filter(|(start, end)| (*start..*end).contains(&now)) {
                now = end;
            }
            let (next, time, kind) = match self.kind {
                SynthKind::Bars(length) => {
                    let end = if length == Duration::DAY { hours.close } else { now + length };
                    (end, end, EventKind::Bar(self.bar(&day, now, end.min(hours.close), Interval::of(length))))
                }
                SynthKind::Quotes | SynthKind::Trades => {
                    let kind = if self.kind == SynthKind::Quotes { self.quote() } else { self.trade() };
                    let wait = 1.0 + 3000.0 * self.random.exponential() / self.activity(&day, now);
                    let next = now + Duration(wait as i64 * MILLISECOND);
                    self.step(&day, now, next - now);
                    (next, now, kind)
                }
            };
            events.push(Event { time, symbol: self.symbol, kind });
            now = next;
        }
        events
    }

    fn open(&mut self, hours: SessionHours) -> Day {
        self.unrest = 0.9 * self.unrest + 0.12 * self.random.normal();
        let usual = match self.calendar {
            Calendar::Crypto => 0.025,
            Calendar::Forex => 0.005,
            _ => 0.009,
        };
        let volatility = usual * libm::exp(self.unrest);
        if self.day.is_some() && self.calendar.is_exchange() {
            self.level += 0.5 * volatility * self.random.normal();
        }
        let trends = self.random.uniform() < TRENDING_SHARE;
        let (trend, pull) = if trends { (1.3 * volatility * self.random.normal(), 0.0) } else { (0.0, 2.5) };
        // Over years the price finds its way back.
        let drift = trend - self.level / 1000.0;
        *self.day.insert(Day { hours, volatility, drift, pull, anchor: self.level })
    }

    /// How busy the market is, as a multiple of the day's average.
    fn activity(&self, day: &Day, time: Timestamp) -> f64 {
        let elapsed = (time - day.hours.open).0 as f64 / (day.hours.close - day.hours.open).0 as f64;
        match self.calendar.is_exchange() {
            true => 0.6 + 3.0 * libm::exp(-12.0 * elapsed) + 1.8 * libm::exp(-12.0 * (1.0 - elapsed)),
            false => 1.0 + 0.35 * libm::cos(std::f64::consts::TAU * (elapsed - 0.65)),
        }
    }

    /// Moves the price on, and returns the share of a day's trading that this took.
    fn step(&mut self, day: &Day, from: Timestamp, length: Duration) -> f64 {
        let elapsed = length.0 as f64 / self.calendar.session_length().0 as f64;
        let traded = elapsed * self.activity(day, from);
        let noise = day.volatility * libm::sqrt(traded) * self.random.normal();
        let level = self.level + (day.drift + day.pull * (day.anchor - self.level)) * elapsed + noise;
        self.level = level.clamp(-MAX_STRAY, MAX_STRAY);
        traded
    }

    fn bar(&mut self, day: &Day, start: Timestamp, end: Timestamp, interval: Interval) -> Bar {
        let steps = ((end - start).0 / Duration::minutes(5).0).clamp(8, 96);
        let length = Duration((end - start).0 / steps);
        let open = self.price();
        let (mut high, mut low, mut traded) = (open, open, 0.0);
        for index in 0..steps {
            traded += self.step(day, start + Duration(length.0 * index), length);
            (high, low) = (high.max(self.price()), low.min(self.price()));
        }
        let volume = self.size(DOLLARS_A_DAY * traded * libm::exp(self.unrest), 0.3);

        Bar { start, open, high, low, close: self.price(), volume: volume.into(), interval }
    }

    fn quote(&mut self) -> EventKind {
        let bid = self.price();
        let ask = bid + Price(self.tick.0 * (1 + (0.6 * self.random.exponential()) as i64));
        EventKind::Quote(Quote { bid, ask, bid_size: self.size(80_000.0, 0.7), ask_size: self.size(80_000.0, 0.7) })
    }

    fn trade(&mut self) -> EventKind {
        let lifts_the_ask = self.random.uniform() < 0.5;
        let price = if lifts_the_ask { self.price() + self.tick } else { self.price() };
        EventKind::Trade(Trade { price, size: self.size(40_000.0, 1.0) })
    }

    fn price(&self) -> Price {
        let ticks = libm::round(self.start * libm::exp(self.level) / self.tick.to_f64());
        Price(self.tick.0 * (ticks as i64).max(1))
    }

    /// About so many dollars' worth, in whole shares or in ten-thousandths of a coin.
    fn size(&mut self, dollars: f64, spread: f64) -> Quantity {
        let lot = if self.calendar == Calendar::Crypto { Quantity(100_000) } else { Quantity::whole(1) };
        let lots = dollars * self.random.factor(spread) / self.price().to_f64() / lot.to_f64();
        Quantity(lot.0 * (lots as i128).max(1))
    }
}

/// A cent, unless the price is too small for that: stocks go to a hundredth of one, and coins keep five digits.
fn tick(synth: &Synth, symbol: &Symbol) -> Price {
    let cent = BILLION / 100;
    Price(match synth.calendar {
        Calendar::Futures | Calendar::Forex => Terms::of(symbol, synth.calendar, None).tick_at(synth.price).0,
        calendar if calendar.is_exchange() && synth.price >= Price::whole(1) => cent,
        calendar if calendar.is_exchange() && synth.price.0 >= cent => cent / 100,
        _ => 10i64.pow(synth.price.0.ilog10().saturating_sub(4)).min(cent),
    })
}
