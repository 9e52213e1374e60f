//! What the legs of a ticket tell before any is priced: whether they cost or pay, and which way they lean.

use std::cmp::Ordering;

use crate::check::typed::{
    Arithmetic, ExprId, ExprKind, Exprs, Leg, MarketSeries, OptionLeg, Plan, Side, Size, Strike, Ticket,
};
use crate::market::{BILLION, Number, Right};

/// A delta further than this from a half is clearly in or out of the money.
const NEAR_THE_MONEY: Number = Number(BILLION as i128 / 10);

/// The options of one right in a ticket.
pub enum Wing {
    Empty,
    OneSided(Side),
    Pair(Pair),
    Other,
}

/// One leg bought and one sold, of one size.
pub struct Pair {
    pub long: OptionLeg,
    pub short: OptionLeg,
    /// The long leg's strike against the short leg's.
    strikes: Option<Ordering>,
    pub width: Option<Number>,
}

pub fn wings(exprs: &Exprs, ticket: &Ticket) -> [Wing; 2] {
    [Right::Call, Right::Put].map(|right| {
        let legs = ticket.legs.iter().enumerate();
        let legs = legs.filter_map(|(at, leg)| Some((at, leg, leg.option.filter(|option| option.right == right)?)));
        match legs.collect::<Vec<_>>()[..] {
            [] => Wing::Empty,
            [(_, first, _), ref rest @ ..] if rest.iter().all(|(_, leg, _)| leg.side == first.side) => {
                Wing::OneSided(first.side)
            }
            [(at, first, a), (next, second, b)]
                if count(exprs, first).is_some_and(|n| count(exprs, second) == Some(n)) =>
            {
                // `prev` is the strike of the leg just before.
                let is_comparable = next == at + 1 || !reads_prev(exprs, b.strike);
                let rise = second_strike(exprs, a, b).filter(|_| is_comparable);
                let width = match b.strike {
                    Strike::Near(second) if is_comparable => dollars_apart(exprs, a.strike, second).map(Number::abs),
                    _ => None,
                };
                Wing::Pair(match first.side {
                    Side::Buy => Pair { long: a, short: b, strikes: rise.map(Ordering::reverse), width },
                    Side::Sell => Pair { long: b, short: a, strikes: rise, width },
                })
            }
            _ => Wing::Other,
        }
    })
}

impl Pair {
    pub fn is_vertical(&self) -> bool {
        self.long.days_to_expiry == self.short.days_to_expiry
    }

    /// The long leg's price against the short leg's.
    fn prices(&self) -> Option<Ordering> {
        let by_strike = if self.long.right == Right::Call { self.strikes?.reverse() } else { self.strikes? };
        let by_expiry = self.long.days_to_expiry.cmp(&self.short.days_to_expiry);
        (by_strike.is_eq() || by_expiry != by_strike.reverse()).then_some(by_strike.then(by_expiry))
    }
}

/// Whether the ticket costs a debit (`Buy`) or brings a credit (`Sell`) in any market.
pub fn net_side(exprs: &Exprs, ticket: &Ticket) -> Option<Side> {
    let [calls, puts] = wings(exprs, ticket);
    if let Some(shares) = ticket.legs.iter().find(|leg| leg.option.is_none()) {
        // A call is worth less than the shares that cover it.
        return matches!(puts, Wing::Empty | Wing::OneSided(Side::Buy)).then_some(shares.side);
    }
    agreed([calls, puts].into_iter().filter_map(|wing| match wing {
        Wing::Empty => None,
        Wing::OneSided(side) => Some(Some(side)),
        Wing::Pair(pair) => Some(pair.prices().and_then(side_of)),
        Wing::Other => Some(None),
    }))
}

/// Whether it buys and sells one contract, and nothing else.
pub fn cancels_out(exprs: &Exprs, ticket: &Ticket) -> bool {
    let is_void = |wing: &Wing| matches!(wing, Wing::Pair(pair) if pair.prices() == Some(Ordering::Equal));
    ticket.legs.len() == 2 && wings(exprs, ticket).iter().any(is_void)
}

/// Whether the delta of all that the plan may hold is positive (`Buy`) or negative (`Sell`).
pub fn delta_side(exprs: &Exprs, plan: &Plan) -> Option<Side> {
    let tickets: Vec<_> = plan.entries().flatten().chain(plan.rolls.iter().map(|roll| &roll.ticket)).collect();
    let legs = || tickets.iter().flat_map(|ticket| &ticket.legs);
    let buys_calls = legs().any(|leg| leg.side == Side::Buy && leg.option.is_some_and(|it| it.right == Right::Call));
    let has_shares = plan.write.is_some() || legs().any(|leg| leg.option.is_none());
    let leans = tickets.iter().flat_map(|ticket| wings(exprs, ticket).into_iter().zip([Right::Call, Right::Put]));
    let leans = leans.filter_map(|(wing, right)| match (wing, right) {
        (Wing::Empty, _) => None,
        // The shares that cover such calls outweigh them.
        (Wing::OneSided(Side::Sell), Right::Call) if has_shares && !buys_calls => None,
        (Wing::OneSided(side), Right::Call) => Some(Some(side)),
        (Wing::OneSided(side), Right::Put) => Some(Some(side.opposite())),
        (Wing::Pair(pair), _) if pair.is_vertical() => Some(pair.strikes.map(Ordering::reverse).and_then(side_of)),
        _ => Some(None),
    });
    agreed(leans.chain(has_shares.then_some(Some(Side::Buy))))
}

fn side_of(sign: Ordering) -> Option<Side> {
    sign.is_ne().then_some(if sign.is_gt() { Side::Buy } else { Side::Sell })
}

fn agreed(mut sides: impl Iterator<Item = Option<Side>>) -> Option<Side> {
    let first = sides.next()??;
    sides.all(|side| side == Some(first)).then_some(first)
}

/// A size in money stands for one.
pub fn count(exprs: &Exprs, leg: &Leg) -> Option<Number> {
    if let Size::Quantity(size) = leg.size { exprs.constant(size) } else { Some(Number::whole(1)) }
}

pub fn dollars_apart(exprs: &Exprs, first: Strike, second: ExprId) -> Option<Number> {
    match (first, &exprs[second].kind) {
        (_, &ExprKind::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, from, step))
            if exprs[from].kind == ExprKind::PreviousStrike =>
        {
            exprs.constant(step)
        }
        (Strike::Near(first), _) => Some(exprs.constant(first)? - exprs.constant(second)?),
        _ => None,
    }
}

pub fn is_in_the_money(exprs: &Exprs, leg: OptionLeg) -> bool {
    against_spot(exprs, leg) == Some(if leg.right == Right::Call { Ordering::Less } else { Ordering::Greater })
}

fn reads_prev(exprs: &Exprs, strike: Strike) -> bool {
    matches!(strike, Strike::Near(id) if exprs.nodes_of(id).any(|expr| expr.kind == ExprKind::PreviousStrike))
}

/// The strike of `second` against that of `first`, which is of the same right.
fn second_strike(exprs: &Exprs, first: OptionLeg, second: OptionLeg) -> Option<Ordering> {
    let told = match (first.strike, second.strike) {
        (Strike::Offset(a), Strike::Offset(b)) => Some(b.cmp(&a)),
        (Strike::Delta(a), Strike::Delta(b)) => Some(if first.right == Right::Call { a.cmp(&b) } else { b.cmp(&a) }),
        (Strike::Near(a), Strike::Near(b)) if exprs.constant(b).is_some() => {
            exprs.constant(a).zip(exprs.constant(b)).map(|(a, b)| b.cmp(&a))
        }
        (_, Strike::Near(b)) => against(exprs, b, &ExprKind::PreviousStrike),
        _ => None,
    };
    told.or_else(|| Some(against_spot(exprs, second)?.cmp(&against_spot(exprs, first)?)).filter(|it| it.is_ne()))
}

fn against_spot(exprs: &Exprs, leg: OptionLeg) -> Option<Ordering> {
    match leg.strike {
        Strike::Offset(strikes) => Some(strikes.cmp(&0)),
        Strike::Delta(delta) => {
            let depth = Some(delta - Number(BILLION as i128 / 2)).filter(|depth| depth.abs() >= NEAR_THE_MONEY)?;
            Some(if leg.right == Right::Call { Number::ZERO.cmp(&depth) } else { depth.cmp(&Number::ZERO) })
        }
        Strike::Near(price) => against(exprs, price, &ExprKind::Market(MarketSeries::Spot)),
    }
}

/// Where a price lies that is `origin`, or a constant step from it.
fn against(exprs: &Exprs, price: ExprId, origin: &ExprKind) -> Option<Ordering> {
    use Arithmetic::{Add, ScaleDown, ScaleUp, Subtract};
    match exprs[price].kind {
        ExprKind::Arithmetic(operator @ (Add | ScaleUp | Subtract | ScaleDown), from, step)
            if exprs[from].kind == *origin =>
        {
            let sign = exprs.constant(step)?.cmp(&Number::ZERO);
            Some(if matches!(operator, Add | ScaleUp) { sign } else { sign.reverse() })
        }
        _ => (exprs[price].kind == *origin).then_some(Ordering::Equal),
    }
}
