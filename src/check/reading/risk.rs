//! What a plan risks in dollars, or else how large that may be before its entry is refused.

use super::Reader;
use crate::check::account::{dollars, percent};
use crate::check::plan::stake::{self, Options, Room, first_stops, fixed_price};
use crate::check::typed::{Ceiling, ExprKind, Side, Size, Ticket};
use crate::market::{BILLION, Number, Right};

impl Reader<'_> {
    pub(super) fn risk(&self) -> String {
        let (plan, account) = (self.plan, self.account);
        let Some(entry) = plan.tickets.first() else { return String::new() };
        let stake = match &entry.legs[..] {
            [first, ..] if matches!(first.size, Size::Risk(_)) => self.sized_by_risk(entry),
            [only] if only.option.is_none() && !self.has_options() => self.shares(entry),
            _ => self.options(entry),
        };
        let each = if plan.using.is_watchlist() { " for each symbol" } else { "" };
        let is_share = |ceiling| matches!(ceiling, Ceiling::OfEquity(_));
        let start = match is_share(plan.budget) || is_share(account.allowance(self.document).0) {
            true => format!(" while the equity is {}", dollars(Number(account.cash.0))),
            false => String::new(),
        };
        format!("Its budget is {} a day{each}{start}. {stake}.", dollars(self.budget()))
    }

    fn budget(&self) -> Number {
        self.account.budget(self.plan, self.document)
    }

    fn sized_by_risk(&self, entry: &Ticket) -> String {
        let size = entry.legs[0].size.amount();
        let amount = match self.exprs[size].kind {
            ExprKind::Risk(count) => {
                self.account.one_r(self.document).times(count).ok().map(|it| it.min(self.budget()))
            }
            _ => None,
        };
        let amount = amount.map_or_else(|| self.quoted(size), dollars);
        match first_stops(self.plan).next() {
            _ if self.has_options() => format!("It is sized to lose at most {amount} at expiry"),
            Some(_) => format!("It is sized to lose {amount} at its stop"),
            None => format!("With no stop from the start, it spends only {amount}, and all of that is at risk"),
        }
    }

    fn shares(&self, entry: &Ticket) -> String {
        let rooms: Vec<_> = first_stops(self.plan).map(|stop| stake::room(self.exprs, stop)).collect();
        let stake = stake::shares(
            self.exprs,
            self.plan,
            &rooms,
            entry,
            self.plan.when,
            self.account.cash,
            self.account.point(self.plan, self.document),
        );
        let (size, budget) = (entry.legs[0].size, self.budget());
        let fate = if matches!(size, Size::OfEquity(_)) { "cut down" } else { "refused" };
        let what = if rooms.is_empty() {
            "With no stop from the start, it risks its whole cost"
        } else {
            "At its stop it loses"
        };
        if let Some(risk) = stake.risk {
            let most = if self.exprs.constant(size.amount()).is_none() { " up to" } else { "" };
            let at = stake.price.map(|price| format!(" from a price of {price}")).unwrap_or_default();
            let over = if risk > budget { format!(", so the entry is {fate}") } else { String::new() };
            return format!("{what}{}{most} {}{at}{over}", if rooms.is_empty() { "," } else { "" }, dollars(risk));
        }
        let dearest = |share: Number| {
            let cost = budget.over(share).ok()?;
            let cost = self.account.most_spent(self.document).map_or(cost, |most| cost.min(most));
            Some(format!(", so the entry is refused at any price above {}", dollars(cost.over(stake.quantity?).ok()?)))
        };
        match rooms[..] {
            [] => format!("{what}{}", dearest(Number::whole(1)).unwrap_or_default()),
            [Room::Share(share)] => {
                format!("{what} {} of its cost{}", percent(share), dearest(share).unwrap_or_default())
            }
            _ => {
                let widest = match (stake.quantity, stake.cost) {
                    (Some(quantity), _) => budget.over(quantity).ok().map(distance),
                    (_, Some(cost)) => budget.over(cost).ok().map(|share| percent(to_basis_points(share))),
                    _ => None,
                };
                let over = widest.map(|widest| format!(", so the entry is {fate} if that distance is over {widest}"));
                format!("It risks its size times the distance to its stop{}", over.unwrap_or_default())
            }
        }
    }

    fn options(&self, entry: &Ticket) -> String {
        const ANY: &str = "It risks the worst loss at expiry of all that it holds";
        let budget = self.budget();
        let each = |shares: Number| budget.over(shares).map_or_else(|_| dollars(budget), dollars);
        let unstopped = if self.plan.stops.is_empty() { "" } else { ", whatever its stop" };
        let Some(stake) = stake::options(self.exprs, entry) else {
            let legs = || self.plan.tickets.iter().flat_map(|ticket| &ticket.legs);
            let is_hedged =
                legs().any(|leg| leg.side == Side::Buy && leg.option.is_some_and(|it| it.right == Right::Put));
            let shares = legs().find(|leg| leg.option.is_none()).and_then(|leg| match leg.size {
                Size::Quantity(size) if !is_hedged => self.exprs.constant(size),
                _ => None,
            });
            return match shares {
                Some(shares) => format!(
                    "It risks about the whole cost of its shares{unstopped}, so it is refused at any price above {}",
                    each(shares)
                ),
                None => format!("{ANY}{unstopped}"),
            };
        };
        if let Some(risk) = stake.risk(fixed_price(self.exprs, entry)) {
            let over = if risk > budget { ", so the entry is refused" } else { "" };
            return format!("At its limit it risks {}{unstopped}{over}", dollars(risk));
        }
        match stake {
            Options::Debit { shares } => {
                format!(
                    "It risks what it pays{unstopped}, so the entry is refused at any premium above {}",
                    each(shares)
                )
            }
            Options::Credit { shares, most: Some(most), .. } => {
                let least = (most - budget).over(shares).ok().filter(|_| most > budget);
                let over =
                    least.map(|least| format!(", so the entry is refused at any credit under {}", dollars(least)));
                format!("It risks {} less the credit{unstopped}{}", dollars(most), over.unwrap_or_default())
            }
            Options::Credit { shares, is_spread, .. } => {
                let (what, bound) = (if is_spread { "width" } else { "strike" }, each(shares));
                format!(
                    "It risks {shares} times its {what}, less the credit{unstopped}, so the entry is refused at any \
                     {what} much above {bound}"
                )
            }
        }
    }
}

/// Cents are too coarse for a currency's.
fn distance(amount: Number) -> String {
    if amount.0 < i128::from(BILLION / 10) {
        format!("${}", Number(amount.0 / 10_000 * 10_000))
    } else {
        dollars(amount)
    }
}

fn to_basis_points(share: Number) -> Number {
    Number(share.0 - share.0 % (i128::from(BILLION) / 10_000))
}
