//! `WRITE` and `ROLL`, which trade options within a position that is open.

use super::cover::uncovered;
use super::ticket::Terms;
use super::written::is_whole;
use crate::check::checker::{Checker, optional};
use crate::check::typed::{Plan, Roll, Size, Ticket};
use crate::diagnostic::Diagnostic;
use crate::market::Right;
use crate::syntax::ast::{self, ClauseWord, Expr};

impl Checker<'_> {
    pub(super) fn write(&mut self, written: &ast::Ticket, terms: Terms) -> Option<Ticket> {
        let (ticket, leg) = (self.ticket(written, terms)?, &written.legs[0]);
        let right = leg.option.as_ref()?.right;
        if right.value == Right::Put {
            let error = Diagnostic::error("E0414", right.span, "WRITE sells calls, which shares cover").label("a put");
            return self.refuse(error.help("write `C`; to sell a put, use `DO sell` or `RELOAD WHEN … sell`"));
        }
        if !matches!(ticket.legs[0].size, Size::Quantity(_)) {
            let error =
                Diagnostic::error("E0414", leg.size.span, "WRITE takes a count of calls").label("an amount of money");
            return self.refuse(error.help("write how many to sell at a time; each needs 100 shares"));
        }
        Some(ticket)
    }

    pub(super) fn roll(
        &mut self,
        when: &Expr,
        written: &ast::Ticket,
        max: Option<&Expr>,
        terms: Terms,
    ) -> Option<Roll> {
        let when = self.steady_trigger(when, "ROLL", terms.at);
        let max = optional(max, |max| self.count(max, 1, terms.at, "`max`"));
        if let Some(shares) = written.legs.iter().find(|leg| leg.option.is_none()) {
            let error = Diagnostic::error("E0415", shares.span, "a ROLL opens only options").label("these are shares");
            return self.refuse(error.help("the plan keeps its shares through a ROLL; to add to them, use RELOAD"));
        }
        let ticket = self.ticket(written, terms)?;
        if let Some(pricing) = written.pricing.as_ref().filter(|_| !ticket.pricing.is_market()) {
            let error =
                Diagnostic::error("E0415", pricing.limit.span, "a ROLL is one market order").label("it takes no price");
            return self.refuse(error.help("leave out the `@` and what follows it"));
        }
        Some(Roll { when: when?, ticket, max: max? })
    }

    /// Tests both clauses against what the plan's other tickets can come to hold.
    pub(super) fn upkeep(&mut self, written: &ast::Plan, plan: &Plan) {
        if !is_whole(written, plan) {
            return;
        }
        let keyword =
            |word| written.clauses.iter().find(|clause| clause.kind.word() == Some(word)).map(|it| it.keyword);
        let rolls = || plan.rolls.iter().map(|roll| std::slice::from_ref(&roll.ticket));
        let legs = || plan.entries().flatten().flat_map(|ticket| &ticket.legs);
        let may_be_assigned =
            plan.entries().chain(rolls()).any(|row| uncovered(row, Right::Put, &self.exprs).is_some());
        let may_hold_shares = may_be_assigned || legs().any(|leg| leg.option.is_none());
        if let Some(write) = keyword(ClauseWord::Write).filter(|_| !may_hold_shares) {
            let error =
                Diagnostic::error("E0414", write, "this plan never holds shares to cover a call").label("never sent");
            self.report(error.help("buy shares, as in `DO buy 100`, or sell a put that no other put covers"));
        }
        let has_options = plan.write.is_some() || legs().any(|leg| leg.option.is_some());
        if let Some(roll) = keyword(ClauseWord::Roll).filter(|_| !has_options) {
            let error = Diagnostic::error("E0415", roll, "this plan never holds options to roll").label("never sent");
            self.report(error.help("open them with DO, ALSO or WRITE"));
        }
        // A roll closes the long calls too. How many shares are held then is known only in the run.
        if !may_hold_shares {
            rolls().for_each(|roll| self.cover(roll));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, analyse, rules};

    rules! {
        write "E0414" [
            "~ DO buy 100 WRITE 1 -1 P 7dte",
            "~ DO buy 100 WRITE 0.2R +1 C 7dte",
            "~ DO buy 1 ATM C 90dte WRITE 1 +1 C 7dte",
            "~ DO sell 1 ATM P 7dte, buy 1 -2 P WRITE 1 +1 C 7dte",
        ]
        roll "E0415" [
            "~ DO buy 1 ATM C 30dte ROLL WHEN dte < 7 buy 100",
            "~ DO buy 1 ATM C 30dte ROLL WHEN dte < 7 buy 1 ATM C 30dte @ mid",
            "~ DO buy 100 ROLL WHEN spot > 1 sell 1 +1 C 7dte",
        ]
    }

    #[test]
    fn a_roll_brings_its_own_cover_and_reads_no_quote() {
        for (roll, code) in [("dte < 7 sell 1 +1 C 30dte", "E0405"), ("mark > 2 buy 1 ATM C 30dte", "E0409")] {
            let analysis = analyse(&format!("~ DO sell 1 +1 C 30dte, buy 1 +3 C ROLL WHEN {roll}"));
            assert_eq!(analysis.diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(), [code]);
        }
    }

    #[test]
    fn shares_that_are_bought_or_assigned_cover_what_is_written_and_rolled() {
        for entry in ["buy 100", "buy $20000", "sell 1 30delta P 30dte"] {
            let text = format!(
                "RISK allowance $40000 ~ DO {entry} WRITE 1 +1 C 7dte @ mid ROLL WHEN dte < 2 sell 1 +1 C 7dte EXIT spot < basis - 9%"
            );
            assert_eq!(analyse(&text).diagnostics, []);
        }
    }

    #[test]
    fn a_roll_has_no_limit_without_max() {
        let document = accepted(
            "~ DO buy 1 ATM C 9dte ROLL WHEN dte < 2 buy 1 ATM C 9dte ROLL WHEN gap > 1% buy 1 ATM C 9dte max 3",
        );
        assert_eq!(document.plans[0].rolls.iter().map(|roll| roll.max).collect::<Vec<_>>(), [None, Some(3)]);
    }
}
