//! What a plan buys, when, and how often.

use super::{Reader, times};
use crate::check::account::{dollars, percent};
use crate::check::typed::{ExprKind, Leg, OrderKind, Pricing, Side, Size, Strike, Ticket, Ttl};
use crate::market::{Calendar, Number, OnClose, Right};
use crate::syntax::ast::ClauseWord;

/// The most symbols, windows or plans that a sentence names.
const LISTED: usize = 4;

impl Reader<'_> {
    pub(super) fn entry(&self) -> String {
        let plan = self.plan;
        let Some((first, later)) = plan.tickets.split_first() else { return String::new() };
        let (when, market, limits) = (self.triggers(ClauseWord::When).next(), self.market(), self.limits());
        let mut sentences = Vec::new();
        if plan.holds {
            let short = if plan.side() == Side::Sell { "a short of " } else { "" };
            let (size, price) = (self.size(&first.legs[0]), self.price(&first.pricing));
            let during = when.as_ref().map(|when| format!(" while {when} is true")).unwrap_or_default();
            let often = times(plan.repeat);
            sentences.push(format!("{market}, it trades {price} to hold {short}{size}, {often} a day{during}{limits}"));
            sentences.extend(when.map(|_| "On other days it keeps what it has".into()));
            sentences.extend(plan.once.then(|| "After one position it is done for good".into()));
        } else {
            let when = when.map_or("at once".into(), |when| format!("when {when} is true"));
            sentences.push(format!("{market}, it {} {when}{limits}", self.ticket(first)));
            sentences.push(self.frequency());
        }
        sentences.extend(later.iter().map(|ticket| format!("After that fills, it {}", self.ticket(ticket))));
        for (reload, when) in plan.reloads.iter().zip(self.triggers(ClauseWord::Reload)) {
            let (ticket, most) = (self.ticket(&reload.ticket), times(reload.max));
            sentences.push(format!("While it holds, it {ticket} as {when} turns true, at most {most} a position"));
        }
        sentences.extend(plan.write.iter().map(|it| format!("Whenever it has free shares, it {}", self.ticket(it))));
        for (roll, when) in plan.rolls.iter().zip(self.triggers(ClauseWord::Roll)) {
            let most = roll.max.map(|most| format!(", at most {}", times(most))).unwrap_or_default();
            sentences.push(format!("When {when}, it closes its options and {}{most}", self.ticket(&roll.ticket)));
        }
        sentences.extend(self.triggers(ClauseWord::CancelIf).map(|it| format!("It pulls an unfilled entry when {it}")));
        sentences
            .extend(self.triggers(ClauseWord::Invalidate).map(|it| format!("Once {it}, it enters no more that day")));
        sentences.join(". ") + "."
    }

    fn market(&self) -> String {
        let using = &self.plan.using;
        match &using.pairs[..] {
            _ if using.all.is_some() => "In each stock on the tapes".into(),
            [only] if only.signal != only.exec => format!("In {}, on the signals of {}", only.exec, only.signal),
            [only] => format!("In {}", only.exec),
            pairs => format!("In each of {}", listed(pairs.iter().map(|pair| pair.exec.to_string()), ", ")),
        }
    }

    /// What else must hold for it to enter.
    fn limits(&self) -> String {
        let (plan, document) = (self.plan, self.document);
        let mut limits = Vec::new();
        limits.extend(plan.regime.iter().map(|it| format!("only while the regime {} is {}", it.regime, it.tag)));
        let arming = listed(self.armed_by.iter().map(|name| format!("`{name}`")), " or ");
        limits.extend((!arming.is_empty()).then(|| format!("only after plan {arming} has filled that day")));
        let windows = listed(document.windows.iter().map(|it| format!("{}-{} {}", it.start, it.end, it.zone)), " or ");
        limits.extend((!windows.is_empty()).then(|| format!("within {windows}")));
        limits.extend(plan.ttl.as_ref().map(|ttl| match ttl {
            Ttl::At(clock) => {
                format!("until {}{}", clock.time, clock.zone.as_ref().map_or(String::new(), |it| format!(" {it}")))
            }
            Ttl::After(wait) => format!("until {wait} after each day's arming"),
        }));
        limits.extend(document.bars_interval.map(|interval| format!("looking only as {interval} bars close")));
        limits.iter().flat_map(|limit| [", ", limit.as_str()]).collect()
    }

    fn frequency(&self) -> String {
        let plan = self.plan;
        let days = match plan.sessions {
            Some(1) => "in its first session only".into(),
            Some(sessions) => format!("in its first {sessions} sessions"),
            None => "on any day".into(),
        };
        let flattens = self.document.windows.iter().any(|window| window.on_close == OnClose::Flatten);
        let leaves = flattens || self.has_options() || plan.write.is_some();
        if plan.once {
            format!("It makes one trade, {days}, and is then done for good")
        } else if !leaves && plan.stops.is_empty() && plan.targets.is_empty() && plan.exits.is_empty() {
            format!("It enters only once, {days}, since it never sells")
        } else {
            format!("It enters again whenever it is flat, at most {} a day, {days}", times(plan.repeat))
        }
    }

    fn ticket(&self, ticket: &Ticket) -> String {
        let legs: Vec<_> = ticket.legs.iter().map(|leg| self.leg(leg)).collect();
        let net = match (ticket.legs.len(), ticket.legs[0].side) {
            (1, _) => "",
            (_, Side::Buy) => " for a debit,",
            (_, Side::Sell) => " for a credit,",
        };
        format!("{}{net} {}", legs.join(" and "), self.price(&ticket.pricing))
    }

    fn leg(&self, leg: &Leg) -> String {
        let size = self.size(leg);
        let Some(option) = leg.option else {
            return format!("{} {size}", if leg.side == Side::Buy { "buys" } else { "shorts" });
        };
        let strike = match option.strike {
            Strike::Offset(0) => "at the money".into(),
            Strike::Offset(steps) => {
                let (count, plural) = (steps.abs(), if steps.abs() == 1 { "" } else { "s" });
                format!("{count} strike{plural} {} the money", if steps > 0 { "above" } else { "below" })
            }
            Strike::Delta(delta) => percent(delta).replace('%', " delta"),
            Strike::Near(price) => {
                format!("strike {}", self.exprs.constant(price).map_or_else(|| self.quoted(price), |it| it.to_string()))
            }
        };
        let expiry =
            if option.days_to_expiry == 0 { "today's".into() } else { format!("{}+ days", option.days_to_expiry) };
        format!("{}s {size} ({strike}, {expiry})", leg.side.name())
    }

    fn size(&self, leg: &Leg) -> String {
        let noun = match leg.option.map(|option| option.right) {
            Some(Right::Call) => "call",
            Some(Right::Put) => "put",
            None if self.document.calendar == Calendar::Crypto => "coin",
            None if self.document.calendar == Calendar::Futures => "contract",
            None if self.document.calendar == Calendar::Forex => "unit",
            None => "share",
        };
        match (leg.size, &self.exprs[leg.size.amount()].kind) {
            (Size::Quantity(_), &ExprKind::Const(count)) => {
                format!("{count} {noun}{}", if count == Number::whole(1) { "" } else { "s" })
            }
            (Size::Quantity(size), _) => format!("{} {noun}s", self.quoted(size)),
            (Size::Notional(_), &ExprKind::Const(amount)) => format!("{} of {noun}s", dollars(amount)),
            (Size::Notional(size), _) => format!("{noun}s worth {}", self.quoted(size)),
            (Size::OfEquity(_), &ExprKind::Const(share)) => format!("{} of the equity in {noun}s", percent(share)),
            (Size::OfEquity(size), _) => format!("{} of the equity in {noun}s", self.quoted(size)),
            (Size::Risk(_), &ExprKind::Risk(count)) => format!("as many {noun}s as risk {count}R"),
            (Size::Risk(size), _) => format!("as many {noun}s as risk {}", self.quoted(size)),
        }
    }

    pub(super) fn price(&self, pricing: &Pricing) -> String {
        let limit = pricing
            .limit
            .map(|id| self.exprs.constant(id).map_or_else(|| self.quote(pricing.span), |it| it.to_string()));
        let mut words = match (pricing.kind, limit) {
            (OrderKind::OnClose, _) => "at the close".into(),
            (OrderKind::Stop, Some(price)) => format!("on reaching {price}"),
            (_, Some(limit)) if pricing.peg == Some(true) => format!("at a limit that follows {limit}"),
            (_, Some(limit)) => format!("at a limit of {limit} or better"),
            (_, None) => "at the market".into(),
        };
        let bounds = [("at most", pricing.cap), ("at least", pricing.floor)];
        let bounds = bounds.into_iter().filter_map(|(word, bound)| Some(format!("{word} {}", self.quoted(bound?))));
        let steps = pricing.escalations.iter().map(|step| {
            format!("{} after {}", step.limit.map_or("the market".into(), |limit| self.quoted(limit)), step.after)
        });
        let details: Vec<_> = bounds.chain(steps).collect();
        if !details.is_empty() {
            words += &format!(" ({})", details.join(", "));
        }
        words
    }
}

fn listed(mut items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let named = items.by_ref().take(LISTED).collect::<Vec<_>>().join(separator);
    match items.len() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
