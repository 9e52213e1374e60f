//! The `RISK` statements, and the rule that a short must be asked for by name.

use crate::check::checker::Checker;
use crate::check::expression::value::Place;
use crate::check::typed::{Ceiling, Document, ExprKind, Side, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{CalendarWord, Money, Number};
use crate::syntax::ast::{Expr, RiskKind};

impl Checker<'_> {
    pub(super) fn risk(&mut self, kind: RiskKind, amount: &Expr, document: &mut Document) {
        match kind {
            RiskKind::DayLoss => document.day_loss = self.day_loss(amount),
            RiskKind::Shorts => document.shorts = self.ceiling(amount, "the limit on shorts"),
            RiskKind::Allowance => document.allowance = self.ceiling(amount, "the allowance"),
            RiskKind::PerSymbol => document.per_symbol = self.ceiling(amount, "the limit on a symbol"),
            RiskKind::Positions => document.positions = self.count(amount, 1, Place::DOCUMENT, "a count of positions"),
        }
    }

    fn day_loss(&mut self, amount: &Expr) -> Option<Ceiling> {
        const WHAT: &str = "a day's loss limit";
        let value = self.expr(amount, Place::DOCUMENT)?;
        let value = if value.ty() == Type::Percent { value } else { self.expect(value, Type::Money, WHAT)? };
        let loss = self.constant_r(value).or_else(|| self.known_now(value, WHAT))?;
        if loss > Number::ZERO {
            return Some(match value.ty() {
                Type::Percent => Ceiling::OfEquity(loss),
                _ if self.constant_r(value).is_some() => Ceiling::InR(loss),
                _ => Ceiling::Dollars(Money(loss.0)),
            });
        }
        let error = value.error("E0412", "a day's loss limit must be above zero").label("this would halt at once");
        let error = error.help("write the size of the loss without a sign, as in `RISK day-loss 0.8R -> halt`");
        self.refuse(self.text(value.span).strip_prefix('-').into_iter().fold(error, Diagnostic::replace_with))
    }

    fn ceiling(&mut self, amount: &Expr, what: &str) -> Option<Ceiling> {
        let value = self.expr(amount, Place::DOCUMENT)?;
        let is_dollars = value.readings.has(Type::Money) && !value.traits.in_r;
        if !is_dollars && value.ty() != Type::Percent {
            let error = self.wrong_type(value, what, "a share of equity or an amount in dollars");
            return self.refuse(error.help("write it like `50%` or `$20000`"));
        }
        let most = self.known_now(value, what)?;
        if most <= Number::ZERO {
            let error = value.error("E0412", format!("{what} must be above zero")).label("nothing would fit");
            return self.refuse(error.help("write it without a sign, like `50%`, or leave the line out"));
        }
        Some(if is_dollars { Ceiling::Dollars(Money(most.0)) } else { Ceiling::OfEquity(most) })
    }

    /// For a document that has no `RISK shorts`. That of an imported file does not count.
    pub(super) fn unasked_shorts(&mut self, document: &Document) {
        let Some(short) = first_short(document) else { return };
        let error =
            Diagnostic::error("E0417", short, "a document must ask for shorts by name").label("no `RISK shorts`");
        self.report(error.help(
            "a gap past a short's stop has no ceiling, so limit all shorts together: add a line like `RISK shorts 50%`",
        ));
    }
}

/// The errors of an author's document that does what the run's starting document, or the fence, rules out.
pub fn forbidden(document: &Document, starting: &Document) -> Vec<Diagnostic> {
    let month = document.exprs.0.iter().find(|expr| expr.kind == ExprKind::Calendar(CalendarWord::Month)).map(|expr| {
        let error =
            Diagnostic::error("E0219", expr.span, "an author may not read the month").label("this tells the date");
        error.help("`month_start`, `month_end` and `trading_day` tell where in its month a day is")
    });
    let all = document.unlisted().map(|star| {
        let error =
            Diagnostic::error("E0219", star, "an author must list its symbols").label("only the tapes know these");
        error.help("write them out, as in `USING SPY, QQQ`")
    });
    let symbols = forbidden_symbols(document, starting).filter(|_| all.is_none()).collect::<Vec<_>>();
    [forbidden_short(document, starting), month, all].into_iter().flatten().chain(symbols).collect()
}

fn forbidden_short(document: &Document, starting: &Document) -> Option<Diagnostic> {
    let short = first_short(document).filter(|_| starting.shorts.is_none())?;
    let error = Diagnostic::error("E0217", short, "this run allows no shorts").label("this sells short");
    Some(error.help("only the document that started the run can allow them; to gain from a fall, buy a put"))
}

/// An author's own `RISK symbols` can narrow the run's list.
fn forbidden_symbols<'a>(document: &'a Document, starting: &'a Document) -> impl Iterator<Item = Diagnostic> {
    const SHOWN: usize = 8;
    let lists = [&starting.tradable, &document.tradable];
    document.plans.iter().filter_map(move |plan| {
        let mut traded = plan.using.pairs.iter().map(|pair| &pair.exec);
        let (symbol, list) = traded
            .find_map(|symbol| Some((symbol, lists.into_iter().flatten().find(|list| !list.contains(symbol))?)))?;
        let listed: Vec<_> = list.iter().take(SHOWN).map(|symbol| symbol.as_str()).collect();
        let more = if list.len() > SHOWN { format!(" and {} more", list.len() - SHOWN) } else { String::new() };
        let error =
            Diagnostic::error("E0218", plan.tickets[0].legs[0].span, format!("this run may not trade {symbol}"));
        Some(error.label("this trades it").help(format!("`RISK symbols` allows only {}{more}", listed.join(", "))))
    })
}

fn first_short(document: &Document) -> Option<Span> {
    document.plans.iter().find(|plan| plan.side() == Side::Sell).map(|plan| plan.tickets[0].legs[0].span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{accepted, rules};

    rules! { not_above_zero "E0412" ["USING XYZ RISK day-loss -0.8R -> halt", "USING XYZ RISK shorts 0%"] }

    #[test]
    fn only_the_starting_document_lets_an_author_short() {
        let short = accepted("RISK shorts 50% ~ DO short 1 STOP 1%");
        let verdict = |starting| forbidden_short(&short, &accepted(starting)).map(|error| error.code);
        assert_eq!(["USING XYZ", "USING XYZ RISK shorts $1"].map(verdict), [Some("E0217"), None]);
    }

    #[test]
    fn an_author_trades_only_the_listed_symbols_and_may_read_any() {
        let starting = accepted("USING SPY RISK symbols xyz, QQQ");
        let errors = |text| forbidden(&accepted(text), &starting).iter().map(|error| error.code).collect::<Vec<_>>();
        assert!(errors("USING signal SPX exec XYZ PLAN a budget 1R WHEN spot of VIX < 20 DO buy 1").is_empty());
        assert_eq!(errors("RISK symbols QQQ, IWM USING QQQ, IWM PLAN a budget 1R DO buy 1"), ["E0218"]);
        assert_eq!(errors("RISK symbols QQQ ~ DO buy 1"), ["E0218"]);
    }

    #[test]
    fn an_author_reads_no_month_and_lists_its_symbols() {
        let errors = |text| forbidden(&accepted(text), &accepted("USING XYZ")).len();
        assert_eq!(errors("LET may = month == 5 ~ DO buy 1 EXIT may"), 1);
        assert_eq!(errors("USING XYZ VIEW v show month"), 1);
        assert_eq!(errors("USING *"), 1);
        assert_eq!(errors("PARAM month = 2 ~ WHEN month_start OR trading_day == month DO buy 1"), 0);
    }

    #[test]
    fn limits_keep_their_units() {
        let document = accepted(
            "USING XYZ RISK allowance 200% RISK shorts $500 RISK day-loss 2% -> halt RISK positions 5 RISK per-symbol 20%",
        );
        let limits = [document.allowance, document.shorts, document.day_loss, document.per_symbol];
        let in_dollars = |limit: Option<Ceiling>| limit?.in_dollars(Money::ZERO, Money::whole(1000)).ok();
        assert_eq!(limits.map(in_dollars), [2000, 500, 20, 200].map(|dollars| Some(Money::whole(dollars))));
        assert_eq!(document.positions, Some(5));
        assert_eq!(accepted("USING XYZ RISK day-loss 1R -> halt").day_loss, Some(Ceiling::InR(Number::whole(1))));
    }
}
