//! One underlier's options, valued from its walk with a volatility that is higher at lower strikes.

use std::collections::BTreeMap;

use jiff::civil::Weekday;

use crate::market::black_scholes::Terms;
use crate::market::{
    BILLION, Batch, Calendar, Contract, Date, Duration, Event, EventKind, Price, Quantity, Quote, Right, SessionHours,
    Symbol, SymbolId, Timestamp,
};

/// For a year of sessions, and near what the walk realises.
const VOLATILITY: f64 = 0.17;
const SESSIONS_A_YEAR: f64 = 252.0;
/// How much of a day's variance comes between the open and the close.
const DAYTIME_SHARE: f64 = 0.8;
/// The share by which volatility is higher at the lowest strikes, and lower at the highest.
const SKEW: f64 = 0.3;
const PENNY: i64 = BILLION / 100;
const NYSE: Calendar = Calendar::Nyse;

/// Which contracts are listed, and how often they are quoted.
#[derive(Clone, Copy)]
pub struct Listing {
    /// On each side of the money.
    pub strikes: u16,
    pub strike_step: Price,
    pub expiries: Expiries,
    /// Expiries are listed up to the first that is this many days away.
    pub days_out: u16,
    /// A day means at the close alone.
    pub every: Duration,
}

#[derive(Clone, Copy)]
pub enum Expiries {
    Daily,
    Weekly,
    Monthly,
}

pub struct Chain {
    listing: Listing,
    root: Symbol,
    today: Option<SessionHours>,
    due: Timestamp,
    expiries: BTreeMap<Date, Expiry>,
}

#[derive(Default)]
struct Expiry {
    sessions_after_today: usize,
    contracts: BTreeMap<(Price, Right), SymbolId>,
}

impl Chain {
    pub fn new(listing: Listing, underlier: &Symbol) -> Option<Self> {
        let root = Contract::root_on(underlier)?;
        Some(Self { listing, root, today: None, due: Timestamp::NEVER, expiries: BTreeMap::new() })
    }

    /// Adds the quotes that are due at an event of the underlier. `named` counts the tape's symbols so far.
    pub fn follow(&mut self, event: &Event, batch: &mut Batch, named: &mut u32) {
        let spot = match event.kind {
            EventKind::Bar(bar) => bar.close,
            EventKind::Quote(quote) => quote.bid.middle(quote.ask),
            EventKind::Trade(trade) => trade.price,
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => return,
        };
        let time = event.time;
        let today = self.today.filter(|today| time <= today.close).unwrap_or_else(|| self.open(NYSE.zone().date(time)));
        if time < self.due {
            return;
        }
        let every = self.listing.every.0;
        self.due = today.close.min(today.open + Duration(((time - today.open).0 / every + 1) * every));
        self.list_strikes(spot, batch, named);
        let left_today = DAYTIME_SHARE * (today.close - time).0 as f64 / NYSE.session_length().0 as f64;
        for expiry in self.expiries.values() {
            let years = (expiry.sessions_after_today as f64 + left_today) / SESSIONS_A_YEAR;
            batch.events.extend(expiry.contracts.iter().map(|(&(strike, right), &symbol)| {
                let terms = Terms { right, spot: spot.to_f64(), strike: strike.to_f64(), years };
                Event { time, symbol, kind: EventKind::Quote(quote(&terms)) }
            }));
        }
    }

    fn open(&mut self, date: Date) -> SessionHours {
        let today = *self.today.insert(NYSE.hours(date));
        self.due = if self.listing.every < Duration::DAY { today.open } else { today.close };
        self.expiries.retain(|expiry, _| *expiry >= date);
        for (sessions, day) in [date].into_iter().chain(NYSE.days_after(date)).enumerate() {
            if self.listing.expiries.include(day) {
                self.expiries.entry(day).or_default().sessions_after_today = sessions;
                if (day - date).get_days() >= self.listing.days_out.into() {
                    break;
                }
            }
        }
        today
    }

    /// Strikes are added as the price moves and never taken away, so a held contract keeps its quotes.
    fn list_strikes(&mut self, spot: Price, batch: &mut Batch, named: &mut u32) {
        let (step, each_side) = (self.listing.strike_step.0, i64::from(self.listing.strikes));
        let nearest = (spot.0 + step / 2) / step;
        let strikes = ((nearest - each_side).max(1)..=nearest + each_side).map(|steps| Price(steps * step));
        for strike in strikes.filter(|strike| *strike < Contract::STRIKE_LIMIT) {
            for (&expiry, listed) in &mut self.expiries {
                for right in [Right::Call, Right::Put] {
                    listed.contracts.entry((strike, right)).or_insert_with(|| {
                        batch.new_symbols.push(Contract { root: self.root.clone(), expiry, right, strike }.symbol());
                        *named += 1;
                        SymbolId(*named - 1)
                    });
                }
            }
        }
    }
}

impl Expiries {
    /// An expiry on a closed Friday moves to the session before.
    fn include(self, session: Date) -> bool {
        let friday = match self {
            Self::Daily => return true,
            Self::Weekly => session.yesterday().and_then(|eve| eve.nth_weekday(1, Weekday::Friday)),
            Self::Monthly => session.nth_weekday_of_month(3, Weekday::Friday),
        };
        friday.is_ok_and(|friday| NYSE.expiry_session(friday).date == session)
    }
}

/// About 2% wide, in pennies under $3 and nickels above. What is worth less than a penny has no bid.
fn quote(terms: &Terms) -> Quote {
    let deviation = (VOLATILITY * libm::sqrt(terms.years)).max(f64::MIN_POSITIVE);
    let lean = libm::tanh(libm::log(terms.strike / terms.spot) / deviation / 3.0);
    let value = terms.value(VOLATILITY * (1.0 - SKEW * lean));
    let half_spread = 0.004 + 0.01 * value;
    let on_grid = |price: f64, round: fn(f64) -> f64| {
        let pennies = if price < 3.0 { 1 } else { 5 };
        Price(round(price.max(0.0) * 100.0 / pennies as f64) as i64 * pennies * PENNY)
    };
    let (bid, ask) = (on_grid(value - half_spread, libm::floor), on_grid(value + half_spread, libm::ceil));
    let size = Quantity::whole(100);
    Quote { bid, ask, bid_size: if bid > Price::ZERO { size } else { Quantity::ZERO }, ask_size: size }
}
