//! A plan's items as text.

use super::{Line, Printer, list};
use crate::market::Right;
use crate::syntax::ast::{ClauseKind, Leg, Plan, Pricing, RegimeTag, Side, Ticket};

impl Printer<'_> {
    pub(super) fn clauses(&self, plan: &Plan) -> Vec<Line> {
        let mut clauses: Vec<_> = plan.clauses.iter().collect();
        if self.sorts_clauses {
            clauses.sort_by_key(|clause| clause.kind.word());
        }
        clauses.iter().map(|clause| Line { text: self.clause(&clause.kind), span: clause.span }).collect()
    }

    fn clause(&self, clause: &ClauseKind) -> String {
        let print = |expr| self.expression(expr);
        let tag = |gate: &RegimeTag| format!("{}: {}", self.label(&gate.regime), self.label(&gate.tag));
        match clause {
            ClauseKind::Budget(budget) => format!("budget {}", print(budget)),
            ClauseKind::Ttl { plus, value } => format!("ttl {}{}", plus.map_or("", |_| "+"), print(value)),
            ClauseKind::Repeat(count) => format!("repeat {}", print(count)),
            ClauseKind::Priority(priority) => format!("priority {}", print(priority)),
            ClauseKind::Regime(tags) => format!("regime {{{}}}", list(tags, tag)),
            ClauseKind::Using(using) => self.using(using),
            ClauseKind::When(when) => format!("WHEN {}", print(when)),
            ClauseKind::Do(ticket) => format!("DO {}", self.ticket(ticket)),
            ClauseKind::Also(ticket) => format!("ALSO {}", self.ticket(ticket)),
            ClauseKind::Reload { when, ticket, max } => {
                format!("RELOAD WHEN {} {}{}", print(when), self.ticket(ticket), self.optional("max", max))
            }
            ClauseKind::Tp { level, frac, pricing } => {
                format!("TP {}{}{}", print(level), self.optional("frac", frac), self.pricing(pricing))
            }
            ClauseKind::Stop { trail, level, when } => {
                let when = when.as_ref().map(|when| format!(" WHEN {}", print(&when.value))).unwrap_or_default();
                format!("STOP {}{}{when}", trail.map_or("", |_| "trail "), print(level))
            }
            ClauseKind::Exit { when, pricing } => format!("EXIT {}{}", print(when), self.pricing(pricing)),
            ClauseKind::Invalidate(when) => format!("INVALIDATE {}", print(when)),
            ClauseKind::CancelIf(when) => format!("CANCEL-IF {}", print(when)),
            ClauseKind::Arm(plan) => format!("ARM {}", self.label(plan)),
            ClauseKind::Invalid(_) => "?".into(),
        }
    }

    fn ticket(&self, ticket: &Ticket) -> String {
        list(&ticket.legs, |leg| self.leg(leg)) + &self.pricing(&ticket.pricing)
    }

    fn leg(&self, leg: &Leg) -> String {
        let side = if leg.side.value == Side::Buy { "buy" } else { "sell" };
        let option = leg.option.as_ref().map(|option| {
            let right = if option.right.value == Right::Call { "C" } else { "P" };
            format!(" {} {right}{}", self.expression(&option.strike), self.optional("", &option.expiry))
        });
        format!("{side} {}{}", self.expression(&leg.size), option.unwrap_or_default())
    }

    fn pricing(&self, pricing: &Option<Pricing>) -> String {
        let Some(Pricing { limit, peg, cap, floor, escalations, .. }) = pricing else { return String::new() };
        let peg = peg.map_or("", |peg| if peg.value { " peg" } else { " fix" });
        let bounds = self.optional("cap", cap) + &self.optional("floor", floor);
        escalations.iter().fold(format!(" @ {}{peg}{bounds}", self.expression(limit)), |text, step| {
            text + " esc " + &self.expression(&step.limit) + " " + &self.expression(&step.after)
        })
    }
}
