//! Warns of amounts in R that a large allowance inflates, and of a `hold` that can only buy.

use super::{Outline, clause_span};
use crate::check::account::percent;
use crate::check::checker::Checker;
use crate::check::typed::{Ceiling, Document, ExprKind, Exprs, Plan};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{BILLION, Number};
use crate::syntax::ast::{ClauseWord, RiskKind, StatementKind};

/// Over this share of the equity, an amount in R is far more than it looks.
const LARGE_ALLOWANCE: Number = Number(BILLION as i128 / 10);

pub fn warnings(checker: &Checker, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let mut warnings = large_amounts(&checker.exprs, written, document);
    for plan in document.plans.iter().filter(|plan| !plan.tickets.is_empty()) {
        warnings.extend(never_sells(checker, written, plan).filter(|_| document.windows.is_empty()));
    }
    warnings
}

fn large_amounts(exprs: &Exprs, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let Some(Ceiling::OfEquity(allowance)) = document.allowance else { return Vec::new() };
    let warning = |span: Span, count: Number, what: &str, help: &str| {
        let share = percent(count.times(allowance).ok().filter(|_| allowance > LARGE_ALLOWANCE)?);
        let warning = Diagnostic::warning("W0404", span, format!("{what} {share} of the account"));
        Some(warning.label(format!("1R is {} of the equity", percent(allowance))).help(help))
    };
    let day_loss = written.statements.iter().find_map(|statement| match (&statement.kind, document.day_loss) {
        (StatementKind::Risk(RiskKind::DayLoss, amount), Some(Ceiling::InR(count))) => {
            warning(amount.span, count, "this halts only after a loss of", "write it in percent, such as `2%`")
        }
        _ => None,
    });
    let tickets =
        document.plans.iter().flat_map(|plan| plan.entries().flatten().chain(plan.rolls.iter().map(|it| &it.ticket)));
    let sizes = tickets.filter_map(|ticket| {
        let leg = &ticket.legs[0];
        let ExprKind::Risk(count) = exprs[leg.size.amount()].kind else { return None };
        let help = "write a share to spend, such as `25%`; to risk 1%, write `budget 1%` and a size of `100%`";
        warning(leg.span, count, "this size risks", help)
    });
    day_loss.into_iter().chain(sizes).collect()
}

/// `WHEN spot > sma(200, 1d) DO hold 100%`.
fn never_sells(checker: &Checker, written: &Outline, plan: &Plan) -> Option<Diagnostic> {
    use ExprKind::{Bar, Indicator, Market, OpeningHigh, OpeningLow, Velocity};
    let (exprs, leg) = (&checker.exprs, &plan.tickets[0].legs[0]);
    let has_way_out = !(plan.exits.is_empty() && plan.stops.is_empty() && plan.targets.is_empty());
    let when = plan.when.filter(|_| plan.holds && !has_way_out)?;
    exprs.constant(leg.size.amount()).filter(|size| *size > Number::ZERO)?;
    exprs.nodes_of(when).find(|expr| {
        matches!(expr.kind, Market(_) | Bar { .. } | Indicator { .. } | OpeningHigh(_) | OpeningLow(_) | Velocity(_))
    })?;
    let [condition, size] = [when, leg.size.amount()].map(|id| checker.excerpt(exprs[id].span));
    let warning = Diagnostic::warning("W0405", leg.span, format!("plan `{}` never closes its position", plan.name));
    Some(
        (warning.label("this size is never zero"))
            .also(clause_span(written, plan, ClauseWord::When), "while this is false, the plan keeps what it has")
            .help(format!(
                "move the condition into the size, as in `DO hold if({condition}, {size}, 0)`, or add an EXIT"
            )),
    )
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{analyse, rules};

    rules! {
        large_r "W0404" ["USING XYZ RISK allowance 100% RISK day-loss 0.8R -> halt", "RISK allowance 50% ~ DO buy 0.2R STOP -1%"]
        never_sells "W0405" ["RISK allowance 200% ~ WHEN spot > sma(200, 1d) DO hold 100%"]
    }

    #[test]
    fn plans_that_fit_and_can_sell_get_no_warning() {
        for text in [
            "RISK allowance 100% USING A, B PLAN a budget 1R WHEN weekday mon DO hold 50%",
            "RISK allowance 100% USING XYZ PLAN a budget 1R WHEN gap > 0 DO hold 100% EXIT gap < 0",
            "RISK allowance 100% RISK day-loss 2% -> halt USING XYZ PLAN a budget 1% once DO buy 100% STOP -5%",
            "RISK allowance 10% RISK day-loss 0.5R -> halt ~ DO buy 0.2R STOP -1%",
        ] {
            assert_eq!(analyse(text).diagnostics, [], "{text}");
        }
    }
}
