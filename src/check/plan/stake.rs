//! What a ticket costs and risks in dollars, as far as the constants of its plan tell.

use super::shape::{Wing, count, is_in_the_money, net_side, wings};
use crate::check::typed::{
    Arithmetic, Comparison, ExprId, ExprKind, Exprs, LevelKind, MarketSeries, Plan, Side, Size, Stop, Strike, Ticket,
    TradeSeries,
};
use crate::market::{Money, Number};

/// A ticket of shares or coins alone.
#[derive(Clone, Copy)]
pub struct Shares {
    /// Times the multiplier.
    pub quantity: Option<Number>,
    pub cost: Option<Number>,
    pub risk: Option<Number>,
    /// The price that those were worked out at, if the plan names one.
    pub price: Option<Number>,
}

/// How far a stop lies from the entry.
#[derive(Clone, Copy)]
pub enum Room {
    Share(Number),
    Dollars(Number),
    UpTo(Number),
    Unknown,
}

/// What a ticket with options may lose. `shares` is how many its contracts are for.
pub enum Options {
    /// What it costs.
    Debit { shares: Number },
    /// Its width or its strike, less the credit.
    Credit { shares: Number, most: Option<Number>, is_spread: bool, is_in_the_money: bool },
}

pub fn room(exprs: &Exprs, stop: &Stop) -> Room {
    use Arithmetic::{Add, ScaleDown, ScaleUp, Subtract};
    let is_entry = |id: ExprId| {
        matches!(exprs[id].kind, ExprKind::Trade(TradeSeries::Basis) | ExprKind::Market(MarketSeries::Spot))
    };
    let step = |id| exprs.constant(id).map(Number::abs);
    let room = match (stop.level.kind, &exprs[stop.level.amount].kind) {
        (LevelKind::Percent, _) => step(stop.level.amount).map(Room::Share),
        (LevelKind::Distance, _) => step(stop.level.amount).map(Room::Dollars),
        (LevelKind::Multiple, &ExprKind::Const(times)) => Some(Room::Share((times - Number::whole(1)).abs())),
        (LevelKind::Price, &ExprKind::Const(price)) => Some(Room::UpTo(price)),
        (_, &ExprKind::Arithmetic(Add | Subtract, from, by)) if is_entry(from) => step(by).map(Room::Dollars),
        (_, &ExprKind::Arithmetic(ScaleUp | ScaleDown, from, by)) if is_entry(from) => step(by).map(Room::Share),
        _ => None,
    };
    room.unwrap_or(Room::Unknown)
}

/// The stops that stand from the entry on.
pub fn first_stops(plan: &Plan) -> impl Iterator<Item = &Stop> {
    plan.stops.iter().filter(|stop| stop.when.is_none())
}

/// The ticket's limit or stop price, if that is one constant.
pub fn fixed_price(exprs: &Exprs, ticket: &Ticket) -> Option<Number> {
    let pricing = &ticket.pricing;
    let has_others = !pricing.escalations.is_empty() || pricing.cap.or(pricing.floor).is_some();
    exprs.constant(pricing.limit?).filter(|_| !has_others)
}

/// `when` is the trigger that sends the ticket, and `rooms` are those of the plan's first stops.
pub fn shares(
    exprs: &Exprs,
    plan: &Plan,
    rooms: &[Room],
    ticket: &Ticket,
    when: Option<ExprId>,
    cash: Money,
    point: Option<Number>,
) -> Shares {
    let (leg, mut price) = (&ticket.legs[0], fixed_price(exprs, ticket));
    let size = largest(exprs, leg.size.amount());
    let (quantity, cost) = match leg.size {
        Size::Quantity(_) => {
            if ticket.pricing.is_market()
                && leg.side == Side::Buy
                && plan.using.pairs.first().is_some_and(|it| it.signal == it.exec)
            {
                price = when.and_then(|when| least_spot(exprs, when));
            }
            let size = size.zip(point).and_then(|(size, point)| size.times(point).ok());
            (size, size.zip(price).and_then(|(size, price)| size.times(price).ok()))
        }
        Size::Notional(_) => (None, size),
        Size::OfEquity(_) => (None, size.and_then(|share| share.times(Number(cash.0)).ok())),
        Size::Risk(_) => (None, None),
    };
    let quantity = quantity.or_else(|| cost?.over(point.and(price)?).ok());
    let loss = |room: &Room| match *room {
        Room::Share(share) => cost?.times(share).ok(),
        Room::Dollars(distance) => quantity?.times(distance).ok(),
        Room::UpTo(stop) => {
            let distance = if leg.side == Side::Buy { price? - stop } else { stop - price? };
            quantity?.times(distance).ok().filter(|loss| *loss > Number::ZERO)
        }
        Room::Unknown => None,
    };
    let losses: Option<Vec<_>> = rooms.iter().map(loss).collect();
    let risk = losses.and_then(|losses| losses.into_iter().min().or(cost));
    // A run counts a thousandth of the cost at the least.
    Shares { quantity, cost, price, risk: risk.map(|risk| risk.max(Number(cost.unwrap_or_default().0 / 1000))) }
}

/// The most that a size can come to, where constants tell.
fn largest(exprs: &Exprs, id: ExprId) -> Option<Number> {
    match exprs[id].kind {
        ExprKind::If(_, a, b) => Some(largest(exprs, a)?.max(largest(exprs, b)?)),
        ExprKind::Arithmetic(Arithmetic::Min, a, b) => largest(exprs, a).into_iter().chain(largest(exprs, b)).min(),
        _ => exprs.constant(id),
    }
}

/// The price that `spot` must have reached for the trigger to be true.
fn least_spot(exprs: &Exprs, when: ExprId) -> Option<Number> {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let (high, low) = match exprs[when].kind {
        ExprKind::And(a, b) => return least_spot(exprs, a).max(least_spot(exprs, b)),
        ExprKind::Held(a, _) => return least_spot(exprs, a),
        ExprKind::Compare(Greater | GreaterOrEqual, a, b) | ExprKind::CrossesAbove(a, b) => (a, b),
        ExprKind::Compare(Less | LessOrEqual, a, b) => (b, a),
        _ => return None,
    };
    exprs.constant(low).filter(|_| exprs[high].kind == ExprKind::Market(MarketSeries::Spot))
}

/// For options alone, all of one constant count, in one of the usual shapes.
pub fn options(exprs: &Exprs, ticket: &Ticket) -> Option<Options> {
    let first = &ticket.legs[0];
    let contracts = count(exprs, first).filter(|_| matches!(first.size, Size::Quantity(_)))?;
    let is_even = ticket.legs.iter().all(|leg| leg.option.is_some() && count(exprs, leg) == Some(contracts));
    let shares = contracts.times(Number::whole(100)).ok().filter(|_| is_even)?;
    let (wings, side) = (wings(exprs, ticket), net_side(exprs, ticket).filter(|side| *side == first.side)?);
    if side == Side::Buy {
        return Some(Options::Debit { shares });
    }
    if let ([_], Some(put)) = (&ticket.legs[..], first.option) {
        let strike = if let Strike::Near(strike) = put.strike { exprs.constant(strike) } else { None };
        let most = strike.and_then(|strike| strike.times(shares).ok());
        return Some(Options::Credit { shares, most, is_spread: false, is_in_the_money: false });
    }
    let pairs = wings.iter().filter(|wing| !matches!(wing, Wing::Empty)).map(|wing| match wing {
        Wing::Pair(pair) if pair.is_vertical() => Some(pair),
        _ => None,
    });
    let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
    let widths: Option<Vec<_>> = pairs.iter().map(|pair| pair.width).collect();
    let most = widths.and_then(|widths| widths.into_iter().max()?.times(shares).ok());
    let is_in_the_money = pairs.iter().any(|pair| is_in_the_money(exprs, pair.short));
    Some(Options::Credit { shares, most, is_spread: true, is_in_the_money })
}

impl Options {
    /// At the ticket's limit, if it has one.
    pub fn risk(&self, limit: Option<Number>) -> Option<Number> {
        match *self {
            Self::Debit { shares } => limit?.times(shares).ok(),
            Self::Credit { shares, most, .. } => Some(most? - limit?.times(shares).ok()?),
        }
    }
}
