//! Warns of an entry that the account would always refuse, or cut down.

use crate::check::account::{Account, Setter, dollars, percent};
use crate::check::plan::stake::{self, Options, Room, Shares, first_stops, fixed_price};
use crate::check::typed::{Ceiling, Document, ExprKind, Leg, Plan, Side, Size, Ticket};
use crate::diagnostic::Diagnostic;
use crate::market::{BILLION, Number};

pub const CODES: [&str; 2] = ["W0403", "W0406"];

pub fn warnings(document: &Document, account: &Account) -> Vec<Diagnostic> {
    let warning = |plan: &Plan| {
        let rooms = first_stops(plan).map(|stop| stake::room(&document.exprs, stop)).collect();
        Purse {
            document,
            account,
            plan,
            rooms,
            budget: account.budget(plan, document),
            point: account.point(plan, document),
        }
        .warning()
    };
    document.plans.iter().filter_map(warning).collect()
}

struct Purse<'a> {
    document: &'a Document,
    account: &'a Account,
    plan: &'a Plan,
    rooms: Vec<Room>,
    budget: Number,
    point: Option<Number>,
}

impl Purse<'_> {
    fn warning(&self) -> Option<Diagnostic> {
        let ticket = self.plan.tickets.first()?;
        if !is_of_shares(ticket) {
            return self.options(ticket);
        }
        let (leg, exprs) = (&ticket.legs[0], &self.document.exprs);
        let stake = stake::shares(exprs, self.plan, &self.rooms, ticket, self.plan.when, self.account.cash, self.point);
        (self.entry(leg, stake))
            .or_else(|| self.over_a_limit(leg, stake.cost?))
            .or_else(|| self.under_a_lot(leg, stake))
            .or_else(|| self.additions(stake.risk?))
    }

    fn entry(&self, leg: &Leg, stake: Shares) -> Option<Diagnostic> {
        let cash = Number(self.account.cash.0);
        if !matches!(leg.size, Size::OfEquity(_)) {
            let at = stake.price.map(|price| format!(" at a price of {price}")).unwrap_or_default();
            return self.too_much(leg, stake.risk?, format!("this puts {} at risk{at}", dollars(stake.risk?)));
        }
        let is_all = self.rooms.is_empty() && self.account.allowance(self.document).1 == Setter::Nothing;
        let risk = stake.risk.or(is_all.then_some(cash))?;
        // A budget in percent is written to cut such a size down.
        let risk = match self.plan.budget {
            Ceiling::OfEquity(_) => risk.min(self.account.dollars(self.plan.budget)),
            _ => risk,
        };
        let label = match stake.risk {
            Some(_) => format!("this puts {} of equity at risk", percent(risk.over(cash).ok()?)),
            None => "all of this is at risk".into(),
        };
        self.too_much(leg, risk, label)
    }

    fn options(&self, ticket: &Ticket) -> Option<Diagnostic> {
        let (leg, exprs) = (&ticket.legs[0], &self.document.exprs);
        let stake = stake::options(exprs, ticket)?;
        let (least, risk, label) = match (stake.risk(fixed_price(exprs, ticket)), stake) {
            (Some(risk), _) => (risk, risk, format!("this puts {} at risk, whatever its STOP", dollars(risk))),
            // What is sold out of the money brings under half of what it may lose.
            (None, Options::Credit { most: Some(most), is_in_the_money: false, .. }) => (
                Number(most.0 / 2),
                most,
                format!("this may lose {} less its credit, whatever its STOP", dollars(most)),
            ),
            _ => return None,
        };
        self.too_much(leg, risk, label).filter(|_| least > self.budget).or_else(|| self.over_a_limit(leg, least))
    }

    /// Each `ALSO` and `RELOAD` counts beside what is held, while the stops stay at their prices.
    fn additions(&self, mut risk: Number) -> Option<Diagnostic> {
        let plan = self.plan;
        let stands = plan.stops.len() == self.rooms.len() && self.rooms.iter().all(|it| matches!(it, Room::UpTo(_)));
        let sells_parts =
            plan.targets.iter().any(|it| it.frac.is_some()) || plan.exits.iter().any(|it| it.frac.is_some());
        // With the whole account to spend, a large `max` only means for as long as the cash lasts.
        if !stands || sells_parts || self.budget >= Number(self.account.cash.0) {
            return None;
        }
        let reloads = plan.reloads.iter().map(|reload| (&reload.ticket, Some(reload.when), reload.max));
        let prices =
            self.rooms.iter().filter_map(|room| if let Room::UpTo(price) = room { Some(*price) } else { None });
        let tightest = if plan.side() == Side::Buy { prices.max() } else { prices.min() }.map(Room::UpTo);
        let mut first_refused = None;
        for (ticket, when, times) in plan.tickets[1..].iter().map(|ticket| (ticket, None, 1)).chain(reloads) {
            let each = stake::shares(
                &self.document.exprs,
                plan,
                tightest.as_slice(),
                ticket,
                when,
                self.account.cash,
                self.point,
            )
            .risk;
            let Some(each) = each.filter(|_| is_of_shares(ticket)) else { break };
            risk += each.times(Number(i128::from(times) * i128::from(BILLION))).ok()?;
            first_refused = first_refused.or((risk > self.budget).then_some(&ticket.legs[0]));
        }
        self.too_much(first_refused?, risk, format!("with all that it adds, the plan puts {} at risk", dollars(risk)))
    }

    fn too_much(&self, leg: &Leg, risk: Number, label: String) -> Option<Diagnostic> {
        let (account, plan) = (self.account, self.plan);
        if risk <= self.budget {
            return None;
        }
        let (allowance, setter) = account.allowance(self.document);
        let whole_percents = |amount: Number| {
            Some((amount.over(Number(account.cash.0)).ok()?.0 as u128).div_ceil(BILLION as u128 / 100))
        };
        let warning = |budget: String, help: String| {
            let message = format!("plan `{}` cannot fit this size into {budget}", plan.name);
            Diagnostic::warning("W0403", leg.span, message).label(label).help(help)
        };
        let count = match plan.budget {
            Ceiling::InR(count) => count,
            _ if risk <= account.dollars(plan.budget) => Number::whole(1),
            _ => {
                let budget = format!("{}, which is {}", plan.budget, dollars(account.dollars(plan.budget)));
                return Some(warning(budget, format!("trade less, or write `budget {}%`", whole_percents(risk)?)));
            }
        };
        let needed = risk.over(count).ok()?;
        let whole_dollars = (needed.0 as u128).div_ceil(BILLION as u128);
        let line = match leg.size {
            Size::OfEquity(_) if plan.using.is_watchlist() => format!("{}%", whole_percents(needed)?.max(100)),
            Size::OfEquity(_) => format!("{}%", whole_percents(needed)?),
            _ => format!("${whole_dollars}"),
        };
        let (origin, help) = match setter {
            Setter::Nothing => (" by default", format!("add the line `RISK allowance {line}`")),
            Setter::Document => ("", format!("raise the allowance to `RISK allowance {line}`")),
            Setter::Flag => (" in this run", format!("risk less; or run it with `--r-usd {whole_dollars}`")),
            Setter::StartingDocument => {
                (" in this run", "risk less, since only the starting document can raise 1R".into())
            }
        };
        Some(warning(format!("{count}R, where 1R is {allowance}{origin}"), help))
    }

    /// `value` is what the entry puts into its symbol.
    fn over_a_limit(&self, leg: &Leg, value: Number) -> Option<Diagnostic> {
        let (account, document) = (self.account, self.document);
        // A share of the equity is cut to fit, and so is a sum of which the cash covers half.
        let least_spent = match leg.size {
            Size::Quantity(_) => value,
            Size::Notional(_) => Number(value.0 / 2),
            Size::OfEquity(_) | Size::Risk(_) => return None,
        };
        let is_short = leg.side == Side::Sell && leg.option.is_none();
        let shorts = account.limit(document, |limits| limits.shorts).filter(|_| is_short);
        let limits = [
            (value, shorts, "that `RISK shorts` allows", "trade less, or raise that limit"),
            (
                value,
                account.limit(document, |it| it.per_symbol),
                "that `RISK per-symbol` allows",
                "trade less, or raise that limit",
            ),
            (
                least_spent,
                account.most_spent(document),
                "that the account can spend",
                "trade less; or give it more `--cash`",
            ),
        ];
        limits.into_iter().find_map(|(amount, limit, whose, help)| {
            let limit = dollars(limit.filter(|limit| amount > *limit)?);
            let message = format!("plan `{}` needs more than the {limit} {whose}", self.plan.name);
            Some(
                Diagnostic::warning("W0406", leg.span, message)
                    .label(format!("this comes to {}", dollars(value)))
                    .help(help),
            )
        })
    }

    fn under_a_lot(&self, leg: &Leg, stake: Shares) -> Option<Diagnostic> {
        let lot = Number(self.account.lot.unwrap_or(self.document.calendar.row().terms.lot).0);
        let quantity = match (&self.document.exprs[leg.size.amount()].kind, &self.rooms[..]) {
            (&ExprKind::Risk(count), &[room]) => {
                let each = match room {
                    Room::Share(share) => stake.price?.times(share).ok()?,
                    Room::Dollars(distance) => distance,
                    Room::UpTo(stop) => (stake.price? - stop).abs(),
                    Room::Unknown => return None,
                };
                self.account.one_r(self.document).times(count).ok()?.over(each).ok()?
            }
            _ => stake.quantity?,
        };
        (quantity < lot.times(self.point?).ok()? && !self.plan.holds).then(|| {
            Diagnostic::warning("W0406", leg.span, format!("the size of plan `{}` rounds to nothing", self.plan.name))
                .label(format!("this is under one lot of {lot}"))
                .help("trade more; or allow fractions with `--lot`")
        })
    }
}

fn is_of_shares(ticket: &Ticket) -> bool {
    matches!(&ticket.legs[..], [only] if only.option.is_none())
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, analyse, rules};
    use crate::check::{Account, Limits};
    use crate::market::{Money, Number};

    rules! {
        never_fits "W0403" [
            "USING XYZ PLAN a budget 1R DO buy 100%",
            "USING A, B PLAN a budget 1R DO hold if(gap > 0, 50%, 0%)",
            "USING XYZ PLAN a budget 1R DO hold 1% / gap",
            "RISK allowance 100% ~ DO hold 60%",
            "RISK allowance $1000 ~ DO buy $20000 STOP -5%",
            "USING XYZ PLAN a budget 2% DO buy 100% STOP -5%",
            "~ DO buy 100 @ 410 STOP 395",
            "~ DO buy 100 STOP trail $15",
            "~ WHEN spot > 150 DO buy 300 STOP -2%",
            "RISK shorts 50% ~ DO short 100 @ 395 STOP 410",
            "USING XYZ PLAN a budget 0.5% DO buy $20000 STOP -5%",
            "~ DO buy 30 @ 410 RELOAD WHEN gap < 0 buy 30 @ 405 STOP 395",
            "~ DO buy 5 ATM C 7dte @ 2.50",
            "~ DO sell 1 500 P 7dte",
            "~ DO sell 3 16delta P 45dte, buy 3 (prev - 5) P",
            "~ DO sell 1 10delta P 0dte, buy 1 (prev - 10) P @ 0.80",
        ]
        over_a_limit "W0406" [
            "~ DO buy 1000 @ 410 STOP 409.90",
            "RISK shorts $5000 ~ DO short $10000 STOP 1%",
            "RISK per-symbol 10% ~ DO buy 100 @ 410 STOP 409",
            "~ DO buy $100 @ 410 STOP -1%",
            "~ DO buy 0.01R @ 410 STOP 395",
        ]
    }

    #[test]
    fn what_may_fit_gets_no_warning() {
        for text in [
            "~ DO buy 25% STOP -1%",
            "~ DO buy 100 @ 410 STOP 405",
            "~ DO buy 100 @ 410 STOP 395 STOP 2 * atr(14, 5m)",
            "~ WHEN spot > 150 OR gap > 0 DO buy 300 STOP -2%",
            "~ WHEN spot < 150 DO buy 300 STOP -2%",
            "USING signal SPX exec SPY PLAN a budget 1R WHEN spot > 5000 DO buy 50 STOP -2%",
            "~ DO buy $150000 STOP -0.1%",
            "~ WHEN true DO buy 30 @ 410 RELOAD WHEN gap < 0 buy 30 @ 415 STOP 395 STOP basis WHEN gap < 0",
            "~ DO sell 1 16delta P 45dte, buy 1 (prev - 6) P",
            "~ DO sell 1 90delta P 45dte, buy 1 (prev - 20) P",
        ] {
            assert_eq!(analyse(text).diagnostics, [], "{text}");
        }
    }

    #[test]
    fn the_account_decides() {
        let codes =
            |text, account| Vec::from_iter(analyse(text).for_account(account).diagnostics.iter().map(|it| it.code));
        let with_r = |r| Account { r_usd: Some(Money::whole(r)), ..Account::default() };
        let under = |text| Account { starting: Some(Limits::of(&accepted(text))), ..Account::default() };
        let (plain, allowed) = ("~ DO buy 100 @ 410 STOP 395", "RISK allowance $3000 ~ DO buy 100 @ 410 STOP 395");
        let poor = Account { cash: Money::whole(30_000), ..Account::default() };
        for (text, account, expected) in [
            (plain, with_r(3000), &[][..]),
            (plain, with_r(2999), &["W0403"]),
            (allowed, Account::default(), &[]),
            (allowed, with_r(1000), &["W0403"]),
            (allowed, under("USING XYZ"), &["W0403"]),
            (plain, under("USING XYZ RISK allowance 3%"), &[]),
            (plain, under("USING XYZ RISK allowance 3% RISK per-symbol 5%"), &["W0406"]),
            (allowed, poor, &["W0406"]),
            (allowed, Account { leverage: Number::whole(2), ..poor }, &[]),
        ] {
            assert_eq!(codes(text, account), expected, "{text} {account:?}");
        }
    }
}
