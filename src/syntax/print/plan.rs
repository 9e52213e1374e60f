//! A plan's items as text.

use super::expression::expression;
use super::statement::using;
use super::{label, list, optional};
use crate::market::Right;
use crate::syntax::ast::{ClauseKind, Leg, Level, Plan, Pricing, RegimeTag, Side, Spanned, Ticket};

/// The items in one order; those of a kind keep theirs.
pub fn clauses(plan: &Plan) -> String {
    let mut clauses: Vec<_> = plan.clauses.iter().map(|item| &item.kind).collect();
    clauses.sort_by_key(|item| item.word());
    clauses.into_iter().map(|item| format!(" {}", clause(item))).collect()
}

fn clause(clause: &ClauseKind) -> String {
    let tag = |gate: &RegimeTag| format!("{}: {}", label(&gate.regime), label(&gate.tag));
    match clause {
        ClauseKind::Budget(budget) => format!("budget {}", expression(budget)),
        ClauseKind::Ttl { plus, value } => format!("ttl {}{}", plus.map_or("", |_| "+"), expression(value)),
        ClauseKind::Repeat(count) => format!("repeat {}", expression(count)),
        ClauseKind::Once => "once".into(),
        ClauseKind::For(days) => format!("for {}", expression(days)),
        ClauseKind::Priority(priority) => format!("priority {}", expression(priority)),
        ClauseKind::Regime(tags) => format!("regime {{{}}}", list(tags, tag)),
        ClauseKind::Using(written) => using(written),
        ClauseKind::When(when) => format!("WHEN {}", expression(when)),
        ClauseKind::Do(order) => format!("DO {}", ticket(order)),
        ClauseKind::Also(order) => format!("ALSO {}", ticket(order)),
        ClauseKind::Reload { when, ticket: order, max } => {
            format!("RELOAD WHEN {} {}{}", expression(when), ticket(order), optional("max", max))
        }
        ClauseKind::Write(order) => format!("WRITE {}{}", list(&order.legs, contract), pricing(&order.pricing)),
        ClauseKind::Roll { when, ticket: order, max } => {
            format!("ROLL WHEN {} {}{}", expression(when), ticket(order), optional("max", max))
        }
        ClauseKind::Tp { level: at, frac, pricing: price } => {
            format!("TP {}{}{}", level(at), optional("frac", frac), pricing(price))
        }
        ClauseKind::Stop { trail, level: at, when } => {
            let when = when.as_ref().map(|when| format!(" WHEN {}", expression(&when.value))).unwrap_or_default();
            format!("STOP {}{}{when}", trail.map_or("", |_| "trail "), level(at))
        }
        ClauseKind::Exit { when, frac, pricing: price } => {
            format!("EXIT {}{}{}", expression(when), optional("frac", frac), pricing(price))
        }
        ClauseKind::Invalidate(when) => format!("INVALIDATE {}", expression(when)),
        ClauseKind::CancelIf(when) => format!("CANCEL-IF {}", expression(when)),
        ClauseKind::Arm(plan) => format!("ARM {}", label(plan)),
        ClauseKind::Invalid(_) => "?".into(),
    }
}

fn level(level: &Level) -> String {
    expression(&level.value) + pegging(level.peg)
}

fn pegging(peg: Option<Spanned<bool>>) -> &'static str {
    peg.map_or("", |peg| if peg.value { " peg" } else { " fix" })
}

fn ticket(ticket: &Ticket) -> String {
    let held = |held: &Leg| format!("hold {}", if held.is_short { leg(held) } else { contract(held) });
    let legs = if ticket.hold.is_some() { list(&ticket.legs, held) } else { list(&ticket.legs, leg) };
    legs + &pricing(&ticket.pricing)
}

fn leg(leg: &Leg) -> String {
    let side = match leg.side.value {
        Side::Buy => "buy",
        Side::Sell if leg.is_short => "short",
        Side::Sell => "sell",
    };
    format!("{side} {}", contract(leg))
}

/// A leg without its side.
fn contract(leg: &Leg) -> String {
    let option = leg.option.as_ref().map(|option| {
        let right = if option.right.value == Right::Call { "C" } else { "P" };
        format!(" {} {right}{}", expression(&option.strike), optional("", &option.expiry))
    });
    expression(&leg.size) + &option.unwrap_or_default()
}

fn pricing(pricing: &Option<Pricing>) -> String {
    let Some(Pricing { stop, limit, peg, cap, floor, escalations }) = pricing else { return String::new() };
    let (stop, peg) = (stop.map_or("", |_| "stop "), pegging(*peg));
    let bounds = optional("cap", cap) + &optional("floor", floor);
    escalations.iter().fold(format!(" @ {stop}{}{peg}{bounds}", expression(limit)), |text, step| {
        text + " esc " + &expression(&step.limit) + " " + &expression(&step.after)
    })
}
