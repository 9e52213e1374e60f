//! Answers the machine's questions about a Session.

use super::Plans;
use crate::bytecode::{Context, Fact, Machine, Routine};
use crate::check::typed::{Anchor, PlanFlag, TradeSeries};
use crate::market::{Leg, Legs, Price, Side, Timestamp};
use crate::series::{Market, Value};
use crate::session::PlanId;
use crate::session::account::Account;
use crate::session::state::State;
use crate::session::windows::Windows;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(super) plans: &'a Plans,
    pub(super) market: &'a Market,
    pub(super) account: &'a Account,
    pub(super) windows: &'a Windows,
    pub(super) now: Timestamp,
    pub(super) subject: Subject<'a>,
}

/// What an expression is being read for.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Nothing,
    /// The levels of a position that may not be on the book yet: its basis and its last fill.
    Levels {
        basis: Price,
        last_fill: Price,
    },
    /// The price of an order for these legs.
    Order(&'a Legs, Side),
    /// A strike, after a leg with this one.
    Strike(Option<Price>),
}

impl Plans {
    /// The machine, and all that it may read.
    #[inline(always)]
    pub fn reader<'a>(&'a self, state: &'a mut State) -> (&'a mut Machine, Reader<'a>) {
        let State { machine, market, account, windows, now, .. } = state;
        (machine, Reader { plans: self, market, account, windows, now: *now, subject: Subject::Nothing })
    }

    /// For a copy of the machine.
    pub fn onlooker<'a>(&'a self, state: &'a State) -> Reader<'a> {
        let State { market, account, windows, now, .. } = state;
        Reader { plans: self, market, account, windows, now: *now, subject: Subject::Nothing }
    }

    #[inline(always)]
    pub fn read(&self, routine: &Routine, subject: Subject, state: &mut State) -> Value {
        let (machine, reader) = self.reader(state);
        machine.read(routine, &Reader { subject, ..reader })
    }

    pub(super) fn is_flat(&self, id: PlanId, account: &Account) -> bool {
        self[id].entries.is_empty() && account.position(id).is_none()
    }

    pub(super) fn is_free_to_enter(&self, id: PlanId, account: &Account) -> bool {
        self[id].is_armed() && self[id].entries_left() > 0 && self.is_flat(id, account)
    }

    /// Flat, with no right to enter again this Session.
    pub(super) fn is_done(&self, id: PlanId, account: &Account) -> bool {
        self.is_flat(id, account) && self[id].entries_left() == 0
    }
}

impl Context for Reader<'_> {
    fn market(&self) -> &Market {
        self.market
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn fact(&self, fact: Fact, now: Timestamp) -> Value {
        let (plans, hours) = (self.plans, &self.market.hours);
        let id = |index: u32| plans.ids[index as usize];
        match fact {
            Fact::SinceOpen | Fact::SinceArming(None) => (now - hours.open).into(),
            Fact::UntilClose => (hours.close - now).into(),
            Fact::TimeLeft => (self.windows.end_of_trading(hours.close).max(now) - now).into(),
            Fact::Weekday(days) => days.contains(self.market.order_date.weekday()).into(),
            Fact::SinceArming(Some(plan)) => plans[id(plan)].armed(hours.open).map(|armed| now - armed).into(),
            Fact::Equity => self.account.equity().into(),
            Fact::Cash => plans.free_cash(self.account, self.market).ok().into(),
            Fact::OneR => Some(plans.one_r()).filter(|one_r| one_r.0 > 0).into(),
            Fact::BookPnl => self.account.pnl().into(),
            Fact::Volatility(symbol, days) => self.market.volatility(symbol, days).map(Value::from_f64).into(),
            Fact::Input(symbol, input) => {
                self.market.inputs.get(&input).copied().filter(|_| !self.market.is_stale(symbol)).into()
            }
            Fact::Trade(plan, series) => self.trade(id(plan), series),
            Fact::Plan(index, flag) => {
                let (plan, is_done) = (&plans[id(index)], plans.is_done(id(index), self.account));
                Value::from(match flag {
                    PlanFlag::Armed => plan.is_armed() && !is_done,
                    PlanFlag::Fired => plan.today.has_fired,
                    PlanFlag::Filled => plan.today.has_filled,
                    PlanFlag::Done => is_done,
                })
            }
            Fact::Anchor(anchor) => match self.subject {
                Subject::Order(legs, side) => self.anchor(anchor, legs, side).into(),
                _ => Value::UNKNOWN,
            },
            Fact::PreviousStrike => match self.subject {
                Subject::Strike(previous) => previous.into(),
                _ => Value::UNKNOWN,
            },
        }
    }
}

impl Reader<'_> {
    fn trade(&self, id: PlanId, series: TradeSeries) -> Value {
        use TradeSeries::*;
        let (market, now) = (self.market, self.now);
        let position = match (series, self.subject, self.account.position(id)) {
            (Basis | AverageFillPrice, Subject::Levels { basis, .. }, _) => return basis.abs().into(),
            (LastFillPrice, Subject::Levels { last_fill, .. }, _) => return last_fill.into(),
            (Position | FillCount, _, None) => return Value::ZERO,
            (_, _, None) => return Value::UNKNOWN,
            (_, _, Some(position)) => position,
        };
        let (legs, (opened, session)) = (position.legs(), position.opened());
        let net = |price_of: &dyn Fn(&Leg) -> Option<Price>| legs.net(price_of).map(|net| position.side().signed(net));
        let options = || legs.iter().filter_map(|leg| market[leg.symbol].option.as_deref());
        match series {
            Pnl => position.pnl().into(),
            Position => legs.single().map_or(legs.units(), |leg| leg.qty).into(),
            Basis | AverageFillPrice => position.basis().abs().into(),
            LastFillPrice => position.last_fill().into(),
            StopDistance => self.plans[id].exits.first_stop.map(|stop| (position.basis() - stop).abs()).into(),
            FillCount => position.fill_count().into(),
            TimeHeld => (now - opened).into(),
            DaysHeld => (market.session - session).into(),
            Mark => net(&|leg| Some(market.mark(leg))).into(),
            Fair => net(&|leg| market.fair(leg, now)).into(),
            Intrinsic => net(&|leg| market.intrinsic(leg)).into(),
            Delta => market.delta(legs, now),
            ImpliedVolatility => options().next().and_then(|option| option.volatility()).map(Value::from_f64).into(),
            DaysToExpiry => options().map(|option| option.days_to_expiry(market.hours.date)).min().into(),
        }
    }

    /// In the author's terms, in which a credit is positive.
    fn anchor(&self, anchor: Anchor, legs: &Legs, side: Side) -> Option<Price> {
        let (market, now) = (self.market, self.now);
        let net = |price_of: &dyn Fn(&Leg) -> Option<Price>| legs.net(price_of).map(|net| side.signed(net));
        // Within a spread, a leg that is quoted with no bid counts for nothing.
        let book = |leg: &Leg, wants_ask: bool| {
            let is_spread = legs.single().is_none();
            market.book_side(leg, wants_ask, now, is_spread).or(market[leg.symbol].spot.filter(|_| is_spread))
        };
        let far = || net(&|leg| book(leg, leg.is_long()));
        let near = || net(&|leg| book(leg, !leg.is_long()));
        match (anchor, side) {
            (Anchor::Ask, Side::Buy) | (Anchor::Bid, Side::Sell) => far(),
            (Anchor::Ask | Anchor::Bid | Anchor::Join, _) => near(),
            (Anchor::Improve, _) => near().map(|join| join + side.signed(market.tick_size(legs[0].symbol, join))),
            (Anchor::Mid, _) => Some(near()?.middle(far()?)),
            (Anchor::Spread, _) => Some((far()? - near()?).abs()),
            (Anchor::Last, _) => net(&|leg| market[leg.symbol].last),
            (Anchor::Fair, _) => net(&|leg| market.fair(leg, now)),
            (Anchor::Intrinsic, _) => net(&|leg| market.intrinsic(leg)),
        }
    }
}
