//! Never naked: shares are sold only by `short`, in a plan that has a stop and holds nothing else.
//! Futures need a stop on either side.

use super::written::{has_first_stop, legs};
use crate::check::checker::Checker;
use crate::check::typed::Side;
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Calendar;
use crate::syntax::ast::{self, ClauseKind};

impl Checker<'_> {
    pub(super) fn side(&mut self, leg: &ast::Leg) -> Option<Side> {
        match (leg.side.value, leg.is_short, &leg.option) {
            (Side::Sell, false, None) => self.bare_sale(leg.span),
            (_, true, Some(_)) => {
                let error =
                    Diagnostic::error("E0418", leg.side.span, "`short` is for shares").label("this is an option");
                self.refuse(error.help("an option is sold with `sell`").replace_with("sell"))
            }
            (_, true, None) if self.calendar == Some(Calendar::Crypto) => {
                let error =
                    Diagnostic::error("E0417", leg.span, "coins cannot be sold short").label("nobody lends them");
                self.refuse(error.help("to stay out of a fall, close the position with EXIT"))
            }
            (side, ..) => Some(side),
        }
    }

    pub(super) fn bare_sale<T>(&mut self, span: Span) -> Option<T> {
        let error = Diagnostic::error("E0404", span, "a ticket only opens or adds to a position").label("this sells");
        let bearish = match self.calendar {
            Some(Calendar::Crypto) => "",
            _ => "; to gain from a fall, write `short` with a STOP and `RISK shorts`",
        };
        self.refuse(error.help(format!("to close, use TP, STOP or EXIT, and for a part `EXIT … frac 0.5`{bearish}")))
    }

    pub(super) fn short_plan(&mut self, plan: &ast::Plan) {
        let Some(short) = legs(plan).find(|leg| leg.is_short && leg.option.is_none()) else {
            if let Some(long) = legs(plan).next().filter(|_| self.calendar == Some(Calendar::Futures)) {
                self.need_stop(plan, long, "a future", "STOP -1%");
            }
            return;
        };
        if let Some(other) = legs(plan).find(|leg| leg.side.value == Side::Buy || leg.option.is_some()) {
            let (message, help) = match other.option {
                Some(_) => ("a short plan holds no options", "give the options a plan of their own"),
                None => (
                    "a plan is long or short",
                    "to buy back a part, write `EXIT … frac 0.5`; to reverse, use two plans",
                ),
            };
            let error = Diagnostic::error("E0418", other.span, message).label("not in this plan");
            self.report(error.also(short.span, "this makes it short").help(help));
        }
        self.need_stop(plan, short, "a short", "STOP 2%");
    }

    fn need_stop(&mut self, plan: &ast::Plan, leg: &ast::Leg, what: &str, example: &str) {
        if !has_first_stop(plan) {
            let waiting = plan.clauses.iter().find_map(|clause| match &clause.kind {
                ClauseKind::Stop { when, .. } => when.as_ref(),
                _ => None,
            });
            let error =
                Diagnostic::error("E0417", leg.side.span, format!("{what} needs a STOP that stands from the start"))
                    .label("nothing bounds its loss")
                    .help(format!("add one without a WHEN, such as `{example}`; the plan's own WHEN goes before DO"));
            self.report(waiting.into_iter().fold(error, |error, when| error.also(when.span, "this STOP waits")));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, analyse, rules};
    use crate::check::typed::Side;

    rules! {
        bare_sale "E0404" ["~ DO sell 10 STOP +1%", "~ DO buy 10 ALSO sell 10", "~ DO buy 10 RELOAD WHEN spot > 1 sell 5"]
        unbounded "E0417" [
            "~ DO short 1 STOP 1%",
            "RISK shorts 50% ~ DO short 1",
            "RISK shorts 50% ~ DO short 1 STOP 1% WHEN spot > 1",
            "RISK shorts 50% USING BTC crypto PLAN a budget 1R DO short 1 STOP 1%",
        ]
        mixed "E0418" [
            "RISK shorts 50% ~ DO short 10 STOP 1% RELOAD WHEN spot < 1 buy 5",
            "RISK shorts 50% ~ DO buy 10 ALSO short 10 STOP 1%",
            "RISK shorts 50% ~ DO short 100 ALSO buy 1 ATM C 7dte STOP 1%",
            "RISK shorts 50% ~ DO short 100 WRITE 1 ATM C 7dte STOP 1%",
            "~ DO short 1 ATM P 7dte",
        ]
    }

    #[test]
    fn a_short_takes_every_size_and_either_sign() {
        for clauses in [
            "10 STOP 2% TP 3%",
            "$500 STOP -2% TP +3%",
            "0.2R STOP +50c TP -2 * atr(14, 5m)",
            "1 STOP trail 1 TP 2 * stop_distance RELOAD WHEN spot < basis - 1% short 1",
            "1 @ 100 STOP 101 TP 98",
            "1 STOP 2x TP 0.5x STOP basis - 1% WHEN fills.count > 1",
            "1 STOP 150% STOP basis + 1%",
        ] {
            let text = format!("RISK shorts 50% ~ WHEN gap > 1% DO short {clauses}");
            assert_eq!(analyse(&text).diagnostics, [], "{clauses}");
            assert_eq!(accepted(&text).plans[0].side(), Side::Sell);
        }
    }

    #[test]
    fn the_levels_of_a_short_are_mirrored() {
        for clauses in ["@ 100 STOP 99", "STOP basis - 1%", "STOP 0.9x", "STOP 1% TP 2x", "STOP 1% TP 150%", "STOP 0%"]
        {
            let analysis = analyse(&format!("RISK shorts 50% ~ DO short 1 {clauses}"));
            assert_eq!(analysis.diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(), ["E0406"], "{clauses}");
        }
    }
}
