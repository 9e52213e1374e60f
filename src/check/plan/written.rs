//! What can be told of a plan as it is written, even where a fault has broken it.

use crate::check::typed::Plan;
use crate::syntax::ast::{self, Clause, ClauseKind, ClauseWord};

pub fn ticket_of(clause: &Clause) -> Option<&ast::Ticket> {
    match &clause.kind {
        ClauseKind::Do(ticket) | ClauseKind::Also(ticket) | ClauseKind::Write(ticket) => Some(ticket),
        ClauseKind::Reload { ticket, .. } | ClauseKind::Roll { ticket, .. } => Some(ticket),
        _ => None,
    }
}

pub fn trigger_of(clause: &ClauseKind) -> Option<&ast::Expr> {
    match clause {
        ClauseKind::When(when) | ClauseKind::Invalidate(when) | ClauseKind::CancelIf(when) => Some(when),
        ClauseKind::Reload { when, .. } | ClauseKind::Roll { when, .. } | ClauseKind::Exit { when, .. } => Some(when),
        ClauseKind::Stop { when, .. } => when.as_ref().map(|when| &when.value),
        _ => None,
    }
}

/// Whether the plan has its entry, and no fault has taken a ticket from it.
pub fn is_whole(written: &ast::Plan, plan: &Plan) -> bool {
    let tickets = written.clauses.iter().filter(|clause| clause.kind.word().is_none_or(ClauseWord::has_ticket));
    let checked = plan.tickets.len() + plan.reloads.len() + plan.write.iter().len() + plan.rolls.len();
    !plan.tickets.is_empty() && tickets.count() == checked
}

/// Whether the plan holds text that could have been meant as any clause.
pub fn is_obscure(plan: &ast::Plan) -> bool {
    plan.name.text.is_empty() || plan.clauses.iter().any(|clause| clause.kind.word().is_none())
}

pub fn lacks(plan: &ast::Plan, word: ClauseWord) -> bool {
    !is_obscure(plan) && !plan.clauses.iter().any(|clause| clause.kind.word() == Some(word))
}

pub fn legs(plan: &ast::Plan) -> impl Iterator<Item = &ast::Leg> {
    plan.clauses.iter().filter_map(ticket_of).flat_map(|ticket| &ticket.legs)
}

pub fn is_short(plan: &ast::Plan) -> bool {
    legs(plan).any(|leg| leg.is_short && leg.option.is_none())
}

/// Whether a `STOP` stands from the entry on, or a fault may hide one.
pub fn has_first_stop(plan: &ast::Plan) -> bool {
    use ClauseKind::{Invalid, Stop};
    let stands = |clause: &Clause| matches!(clause.kind, Stop { when: None, .. } | Invalid(Some(ClauseWord::Stop)));
    is_obscure(plan) || plan.clauses.iter().any(stands)
}

pub fn trades_options(plan: &ast::Plan) -> Option<bool> {
    if legs(plan).any(|leg| leg.option.is_some()) {
        return Some(true);
    }
    let is_broken_ticket =
        |clause: &Clause| matches!(clause.kind, ClauseKind::Invalid(word) if word.is_none_or(ClauseWord::has_ticket));
    (!plan.clauses.iter().any(is_broken_ticket) && !lacks(plan, ClauseWord::Do)).then_some(false)
}
