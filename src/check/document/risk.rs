//! The `RISK` statements, and the rule that a short must be asked for by name.

use crate::check::checker::Checker;
use crate::check::expression::value::Place;
use crate::check::typed::{Ceiling, Document, ExprId, Side, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Money, Number};
use crate::syntax::ast::{Expr, RiskKind};

impl Checker<'_> {
    pub(super) fn risk(&mut self, kind: RiskKind, amount: &Expr, document: &mut Document) {
        match kind {
            RiskKind::DayLoss => document.day_loss = self.day_loss(amount),
            RiskKind::Shorts => document.shorts = self.ceiling(amount, "the limit on shorts"),
        }
    }

    fn day_loss(&mut self, amount: &Expr) -> Option<ExprId> {
        const WHAT: &str = "a day's loss limit";
        let value = self.typed(amount, Type::Money, Place::DOCUMENT, WHAT)?;
        if self.constant_r(value).or_else(|| self.known_now(value, WHAT))? > Number::ZERO {
            return Some(value.id);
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
            return self.refuse(error.help("write it without a sign, like `50%`; to allow none, leave the line out"));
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

/// The error for an author's document that sells short in a run whose starting document has no `RISK shorts`.
pub fn forbidden_short(document: &Document, starting: &Document) -> Option<Diagnostic> {
    let short = first_short(document).filter(|_| starting.shorts.is_none())?;
    let error = Diagnostic::error("E0217", short, "this run allows no shorts").label("this sells short");
    Some(error.help("only the document that started the run can allow them; to gain from a fall, buy a put"))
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
    fn shorts_are_limited_by_a_share_of_equity_or_in_dollars() {
        let limit = |most| accepted(&format!("USING XYZ RISK shorts {most} RISK day-loss 1R -> halt")).shorts;
        assert_eq!(limit("200%"), Some(Ceiling::OfEquity(Number::whole(2))));
        assert_eq!(limit("$500"), Some(Ceiling::Dollars(Money::whole(500))));
    }
}
