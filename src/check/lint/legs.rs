//! Warns of a ticket whose price has the wrong sign, and of a test of `delta` that has.

use super::claim::mirrored;
use crate::check::account::percent;
use crate::check::plan::shape::{cancels_out, delta_side, net_side};
use crate::check::typed::{Comparison, Expr, ExprId, ExprKind, Exprs, Plan, Side, Ticket, TradeSeries};
use crate::diagnostic::Diagnostic;
use crate::market::Number;

pub fn warnings(exprs: &Exprs, plan: &Plan) -> Vec<Diagnostic> {
    let mut warnings: Vec<_> = plan.entries().flatten().filter_map(|ticket| wrong_sign(exprs, ticket)).collect();
    let has_options =
        plan.write.is_some() || plan.entries().flatten().flat_map(|it| &it.legs).any(|it| it.option.is_some());
    if let Some(side) = has_options.then(|| delta_side(exprs, plan)).flatten() {
        let mut triggers = [&plan.invalidates[..], &plan.cancels].concat();
        triggers.extend(plan.exits.iter().map(|exit| exit.when));
        triggers.extend(plan.reloads.iter().map(|reload| reload.when));
        triggers.extend(plan.rolls.iter().map(|roll| roll.when));
        triggers.extend(plan.stops.iter().filter_map(|stop| stop.when));
        warnings.extend(triggers.into_iter().filter_map(|trigger| wrong_delta(exprs, trigger, side)));
    }
    warnings
}

fn wrong_sign(exprs: &Exprs, ticket: &Ticket) -> Option<Diagnostic> {
    let (first, last) = (ticket.legs.first()?, ticket.legs.last()?);
    if cancels_out(exprs, ticket) {
        let warning = Diagnostic::warning("W0407", last.span, "these legs cancel out, so the entry is always refused");
        let warning = warning.label("this contract").also(first.span, "is this one");
        return Some(warning.help("give one of them another strike or expiry"));
    }
    let (is, written, verb) = match net_side(exprs, ticket).filter(|side| *side != first.side)? {
        Side::Buy => ("costs a debit", "credit", "buys"),
        Side::Sell => ("brings a credit", "debit", "sells"),
    };
    let message = format!("this ticket {is} but is written as a {written}, so it is always refused");
    let warning = Diagnostic::warning("W0407", first.span, message);
    let warning = warning.label(format!("a first leg that {}s makes it a {written}", first.side.name()));
    Some(
        warning
            .help(format!("put the leg that {verb} first; if you meant a {written}, check the strikes and expiries")),
    )
}

/// A trigger that also tests the right sign is written for either.
fn wrong_delta(exprs: &Exprs, trigger: ExprId, side: Side) -> Option<Diagnostic> {
    let tests: Vec<_> =
        exprs.nodes_of(trigger).filter_map(|expr| Some((expr.span, delta_test(exprs, expr)?))).collect();
    let (span, (_, level)) = *tests.first().filter(|_| tests.iter().all(|(_, (tested, _))| *tested != side))?;
    let (sign, other) = if side == Side::Buy { ("positive", "negative") } else { ("negative", "positive") };
    let size = percent(level.abs()).replace('%', "delta");
    let warning = Diagnostic::warning("W0309", span, format!("the delta of this position is never {other}"));
    let warning = warning.label(format!("it is {sign}, so this never changes"));
    Some(
        warning.help(format!(
            "`delta` is the position's, and selling flips it; test its size, as in `abs(delta) > {size}`"
        )),
    )
}

/// The sign that a comparison asks `delta` about, and its constant.
fn delta_test(exprs: &Exprs, expr: &Expr) -> Option<(Side, Number)> {
    let (comparison, a, b) = match expr.kind {
        ExprKind::Compare(comparison, a, b) => (comparison, a, b),
        ExprKind::CrossesAbove(a, b) => (Comparison::Greater, a, b),
        ExprKind::CrossesBelow(a, b) => (Comparison::Less, a, b),
        _ => return None,
    };
    let is_delta = |(_, id, _): &(Comparison, ExprId, ExprId)| exprs[*id].kind == ExprKind::Trade(TradeSeries::Delta);
    let (comparison, _, level) = [(comparison, a, b), (mirrored(comparison), b, a)].into_iter().find(is_delta)?;
    let level = exprs.constant(level)?;
    let is_below = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
    Some((if level < Number::ZERO || level == Number::ZERO && is_below { Side::Sell } else { Side::Buy }, level))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{analyse, rules};

    rules! {
        wrong_sign "W0407" [
            "~ DO sell 1 +2 C 7dte, buy 1 ATM C",
            "~ DO sell 1 ATM C 7dte, buy 1 (prev) C 30dte",
            "~ DO buy 1 10delta P 7dte, sell 1 30delta P",
            "~ DO sell 1 495 P 7dte, buy 1 500 P",
            "~ DO buy 1 -5 P 7dte, sell 1 (prev + 2) P, sell 1 30delta C, buy 1 (prev + 2) C",
            "~ DO sell 1 30delta C 7dte, buy 100",
            "~ DO buy 1 ATM C 7dte, sell 1 ATM C",
        ]
        wrong_delta "W0309" [
            "~ DO sell 1 30delta P 7dte EXIT delta < -50delta",
            "~ DO buy 1 ATM P 7dte EXIT delta > 0.7",
            "~ DO sell 1 30delta C 7dte, buy 1 (prev + 5) C EXIT T-5 OR 0.2 < delta",
            "~ DO buy 100 WRITE 1 30delta C 7dte EXIT delta crosses below 0",
        ]
    }

    #[test]
    fn what_may_have_either_sign_gets_no_warning() {
        for clauses in [
            "buy 1 ATM C 7dte, sell 1 30delta C",
            "sell 1 ATM P 7dte, buy 1 (spot - 2) P",
            "buy 1 +2 C 30dte, sell 1 ATM C 7dte",
            "sell 1 ATM C 7dte, buy 2 +2 C",
            "sell 1 30delta P 7dte, buy 1 30delta C",
            "sell 1 30delta P 7dte EXIT delta > 0.5 OR delta < -0.5",
            "sell 1 30delta P 7dte EXIT abs(delta) > 0.5",
            "buy 1 ATM P 7dte EXIT delta > -0.2",
            "buy 1 ATM C 7dte, buy 1 ATM P EXIT delta < -0.3",
            "buy 1 ATM C 30dte, sell 1 +2 C 7dte EXIT delta < 0",
            "buy 1 ATM C 7dte ROLL WHEN delta < -0.3 buy 1 ATM P 7dte",
        ] {
            assert_eq!(analyse(&format!("~ DO {clauses}")).diagnostics, [], "{clauses}");
        }
    }
}
