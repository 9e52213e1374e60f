//! Warns of sizes and limits that do not suit the allowance, and of a `hold` that can only buy.

use super::{Outline, clause_span};
use crate::check::checker::Checker;
use crate::check::typed::{
    Arithmetic, Ceiling, DEFAULT_CASH, DEFAULT_R, Document, ExprId, ExprKind, Exprs, LevelKind, Plan, Size,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{BILLION, Money, Number};
use crate::syntax::ast::{ClauseWord, RiskKind, StatementKind};

/// Over this share of the equity, an amount in R is far more than it looks.
const LARGE_ALLOWANCE: Number = Number(BILLION as i128 / 10);

pub fn warnings(checker: &Checker, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let mut warnings = large_amounts(&checker.exprs, written, document);
    for plan in document.plans.iter().filter(|plan| !plan.tickets.is_empty()) {
        warnings.extend(never_fits(&checker.exprs, plan, document.allowance));
        warnings.extend(never_sells(checker, written, plan).filter(|_| document.windows.is_empty()));
    }
    warnings
}

fn percent(share: Number) -> String {
    format!("{}%", Number(share.0 * 100))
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

/// Without `RISK allowance` it judges by the defaults, and leaves alone a plan whose stop may make it fit.
fn never_fits(exprs: &Exprs, plan: &Plan, allowance: Option<Ceiling>) -> Option<Diagnostic> {
    let leg = &plan.tickets[0].legs[0];
    if leg.option.is_some()
        || plan.stops.iter().any(|stop| stop.when.is_none() && stop.level.kind != LevelKind::Percent)
    {
        return None;
    }
    let stops = plan.stops.iter().filter(|stop| stop.when.is_none());
    let stops = stops.map(|stop| Some(constant(exprs, stop.level.amount)?.abs())).collect::<Option<Vec<_>>>()?;
    let at_stake = |size: Number| size.times(stops.iter().copied().min().unwrap_or(Number::whole(1))).ok();
    let (risk, is_known) = match (leg.size, allowance) {
        (Size::OfEquity(size), None | Some(Ceiling::OfEquity(_))) => {
            let largest = largest(exprs, size);
            let assumed = (allowance.is_none() && stops.is_empty()).then_some(Number::whole(1));
            (Ceiling::OfEquity(at_stake(largest.or(assumed)?)?), largest.is_some())
        }
        (Size::Notional(size), Some(Ceiling::Dollars(_))) => {
            (Ceiling::Dollars(Money(at_stake(largest(exprs, size)?)?.0)), true)
        }
        (Size::Notional(size), None) if stops.is_empty() => (Ceiling::Dollars(Money(largest(exprs, size)?.0)), true),
        _ => return None,
    };
    let r = allowance.map_or(Ok(DEFAULT_R), |most| most.in_dollars(DEFAULT_R, DEFAULT_CASH)).ok()?;
    // A budget in percent is written to cut a size down.
    let (budget, most) = match plan.budget {
        Ceiling::InR(count) => (count, risk),
        Ceiling::OfEquity(share) if matches!(risk, Ceiling::OfEquity(whole) if share < whole) => {
            (Number::whole(1), plan.budget)
        }
        _ => (Number::whole(1), risk),
    };
    if most.in_dollars(r, DEFAULT_CASH).ok()? <= Ceiling::InR(budget).in_dollars(r, DEFAULT_CASH).ok()? {
        return None;
    }
    let needed = match most {
        Ceiling::OfEquity(share) => {
            let whole_percents = (share.over(budget).ok()?.0 as u128).div_ceil(BILLION as u128 / 100);
            format!("{}%", if plan.using.is_watchlist() { whole_percents.max(100) } else { whole_percents })
        }
        _ => format!(
            "${}",
            (Number(most.in_dollars(r, r).ok()?.0).over(budget).ok()?.0 as u128).div_ceil(BILLION as u128)
        ),
    };
    let (one_r, mend) = match allowance {
        Some(allowance) => (allowance.to_string(), "raise the allowance to"),
        None => (format!("{} by default", DEFAULT_R.dollars()), "add the line"),
    };
    let message = format!("plan `{}` cannot fit this size into {budget}R, where 1R is {one_r}", plan.name);
    let label = if is_known { format!("this puts {most} at risk") } else { "all of this is at risk".into() };
    Some(Diagnostic::warning("W0403", leg.span, message).label(label).help(format!("{mend} `RISK allowance {needed}`")))
}

fn constant(exprs: &Exprs, id: ExprId) -> Option<Number> {
    if let ExprKind::Const(number) = exprs[id].kind { Some(number) } else { None }
}

/// The most that a size can come to, where constants tell.
fn largest(exprs: &Exprs, id: ExprId) -> Option<Number> {
    match exprs[id].kind {
        ExprKind::If(_, a, b) => Some(largest(exprs, a)?.max(largest(exprs, b)?)),
        ExprKind::Arithmetic(Arithmetic::Min, a, b) => largest(exprs, a).into_iter().chain(largest(exprs, b)).min(),
        _ => constant(exprs, id),
    }
}

/// `WHEN spot > sma(200, 1d) DO hold 100%`.
fn never_sells(checker: &Checker, written: &Outline, plan: &Plan) -> Option<Diagnostic> {
    use ExprKind::{Bar, Indicator, Market, OpeningHigh, OpeningLow, Velocity};
    let (exprs, leg) = (&checker.exprs, &plan.tickets[0].legs[0]);
    let has_way_out = !(plan.exits.is_empty() && plan.stops.is_empty() && plan.targets.is_empty());
    let when = plan.when.filter(|_| plan.holds && !has_way_out)?;
    constant(exprs, leg.size.amount()).filter(|size| *size > Number::ZERO)?;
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
        never_fits "W0403" [
            "USING XYZ PLAN a budget 1R DO buy 100%",
            "USING A, B PLAN a budget 1R DO hold if(gap > 0, 50%, 0%)",
            "USING XYZ PLAN a budget 1R DO hold 1% / gap",
            "RISK allowance 100% ~ DO hold 60%",
            "RISK allowance $1000 ~ DO buy $20000 STOP -5%",
            "USING XYZ PLAN a budget 2% DO buy 100% STOP -5%",
        ]
        large_r "W0404" ["USING XYZ RISK allowance 100% RISK day-loss 0.8R -> halt", "RISK allowance 50% ~ DO buy 0.2R STOP -1%"]
        never_sells "W0405" ["RISK allowance 200% ~ WHEN spot > sma(200, 1d) DO hold 100%"]
    }

    #[test]
    fn plans_that_fit_and_can_sell_get_no_warning() {
        for text in [
            "RISK allowance 100% USING A, B PLAN a budget 1R WHEN weekday mon DO hold 50%",
            "RISK allowance 100% USING XYZ PLAN a budget 1R WHEN gap > 0 DO hold 100% EXIT gap < 0",
            "RISK allowance 100% RISK day-loss 2% -> halt USING XYZ PLAN a budget 1% DO buy 100% STOP -5%",
            "RISK allowance 10% RISK day-loss 0.5R -> halt ~ DO buy 0.2R STOP -1%",
            "~ DO buy 25% STOP -1%",
            "~ DO buy $100000 STOP -5%",
        ] {
            assert_eq!(analyse(text).diagnostics, [], "{text}");
        }
    }
}
