//! Answers the VM's questions about a Session.

use super::desk::Desk;
use super::legs::{Leg, Legs};
use super::order::signed;
use super::position::Position;
use crate::bytecode::{Context, Fact};
use crate::check::typed::{Anchor, PlanFlag, Side, TradeSeries};
use crate::market::{Money, Price, Quantity, Timestamp};
use crate::series::{Market, Value};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub desk: &'a Desk,
    pub subject: Subject<'a>,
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

impl Desk {
    pub fn reader(&self) -> Reader<'_> {
        Reader { desk: self, subject: Subject::Nothing }
    }

    /// The P&L of an open trade, with what has been closed of it and its fees.
    pub fn trade_pnl(&self, position: &Position) -> Option<Money> {
        let value: Option<Money> = position.legs.iter().map(|leg| leg.value_at(self.mark(leg)).ok()).sum();
        Some(value? - position.legs.cost() + position.realized - position.open_fees)
    }
}

impl Context for Reader<'_> {
    fn market(&self) -> &Market {
        &self.desk.market
    }

    fn now(&self) -> Timestamp {
        self.desk.now
    }

    fn fact(&self, fact: Fact, now: Timestamp) -> Value {
        let (desk, hours) = (self.desk, &self.desk.market.hours);
        match fact {
            Fact::SinceOpen | Fact::SinceArming(None) => (now - hours.open).into(),
            Fact::UntilClose => (hours.close - now).into(),
            Fact::TimeLeft => (desk.windows.end_of_trading(hours.close).max(now) - now).into(),
            Fact::Weekday(days) => days.contains(hours.date.weekday()).into(),
            Fact::SinceArming(Some(plan)) => desk.plans[plan as usize].armed.map(|armed| now - armed).into(),
            Fact::BookPnl => desk.equity().ok().map(|equity| equity - desk.opening_equity).into(),
            Fact::Trade(plan, series) => self.trade(desk.plans[plan as usize].position.as_ref(), series),
            Fact::Plan(plan, flag) => {
                let plan = &desk.plans[plan as usize];
                Value::from(match flag {
                    PlanFlag::Armed => plan.armed.is_some() && !plan.is_done(),
                    PlanFlag::Fired => plan.has_fired,
                    PlanFlag::Filled => plan.has_filled,
                    PlanFlag::Done => plan.is_done(),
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
    fn trade(&self, position: Option<&Position>, series: TradeSeries) -> Value {
        use TradeSeries::*;
        let desk = self.desk;
        let position = match (series, self.subject, position) {
            (Basis | AverageFillPrice, Subject::Levels { basis, .. }, _) => return basis.abs().into(),
            (LastFillPrice, Subject::Levels { last_fill, .. }, _) => return last_fill.into(),
            (Position | FillCount, _, None) => return Value::ZERO,
            (_, _, None) => return Value::UNKNOWN,
            (_, _, Some(position)) => position,
        };
        let legs = &position.legs;
        let net = |price_of: &dyn Fn(&Leg) -> Option<Price>| legs.net(price_of).map(|net| signed(position.side(), net));
        let options = || legs.iter().filter_map(|leg| desk.market[leg.symbol].option.as_deref());
        match series {
            Pnl => desk.trade_pnl(position).into(),
            Position => legs.single().map_or(legs.units(), |leg| leg.qty).into(),
            Basis | AverageFillPrice => position.basis.abs().into(),
            LastFillPrice => position.last_fill.into(),
            FillCount => position.fill_count.into(),
            TimeHeld => (desk.now - position.opened).into(),
            DaysHeld => (desk.market.session - position.opened_session).into(),
            Mark => net(&|leg| Some(desk.mark(leg))).into(),
            Fair => net(&|leg| desk.fair(leg)).into(),
            Intrinsic => net(&|leg| desk.intrinsic(leg)).into(),
            Delta => desk.delta(legs),
            ImpliedVolatility => options().next().and_then(|option| option.volatility()).map(Value::from_f64).into(),
            DaysToExpiry => options().map(|option| option.days_to_expiry(desk.market.hours.date)).min().into(),
        }
    }

    /// In the author's terms, in which a credit is positive.
    fn anchor(&self, anchor: Anchor, legs: &Legs, side: Side) -> Option<Price> {
        let desk = self.desk;
        let net = |price_of: &dyn Fn(&Leg) -> Option<Price>| legs.net(price_of).map(|net| signed(side, net));
        // Within a spread, a leg that is quoted with no bid counts for nothing.
        let book = |leg: &Leg, wants_ask: bool| {
            let is_spread = legs.single().is_none();
            desk.book_side(leg, wants_ask, desk.now, is_spread).or(desk.market[leg.symbol].spot.filter(|_| is_spread))
        };
        let far = || net(&|leg| book(leg, leg.qty > Quantity::ZERO));
        let near = || net(&|leg| book(leg, leg.qty < Quantity::ZERO));
        match (anchor, side) {
            (Anchor::Ask, Side::Buy) | (Anchor::Bid, Side::Sell) => far(),
            (Anchor::Ask | Anchor::Bid | Anchor::Join, _) => near(),
            (Anchor::Improve, _) => near().map(|join| join + signed(side, desk.tick_size(join))),
            (Anchor::Mid, _) => Some(near()?.middle(far()?)),
            (Anchor::Spread, _) => Some((far()? - near()?).abs()),
            (Anchor::Last, _) => net(&|leg| desk.market[leg.symbol].last),
            (Anchor::Fair, _) => net(&|leg| desk.fair(leg)),
            (Anchor::Intrinsic, _) => net(&|leg| desk.intrinsic(leg)),
        }
    }
}
