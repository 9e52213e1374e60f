//! Every short call must be covered at each step of an entry.

use std::collections::BTreeMap;

use super::checker::Checker;
use super::typed::{ExprKind, Leg, Side, Size, Ticket};
use crate::diagnostic::Diagnostic;
use crate::market::{BILLION, Right};

const SHARES_A_CONTRACT: i128 = 100;
/// Shares outlast every option.
const NEVER_EXPIRES: u32 = u32::MAX;

impl Checker<'_> {
    pub fn cover(&mut self, tickets: &[Ticket]) {
        // For each expiry, the billionths of a share that are held less those that are owed.
        let mut net = BTreeMap::<u32, i128>::new();
        for (step, ticket) in tickets.iter().enumerate() {
            for leg in &ticket.legs {
                let (days, shares_each) = match leg.option {
                    None => (NEVER_EXPIRES, 1),
                    Some(option) if option.right == Right::Call => (option.days_to_expiry, SHARES_A_CONTRACT),
                    Some(_) => continue,
                };
                *net.entry(days).or_default() += match (leg.side, self.least_size(leg)) {
                    (Side::Buy, size) => size.unwrap_or(0) * shares_each,
                    (Side::Sell, Some(size)) => -size * shares_each,
                    (Side::Sell, None) => return self.uncovered(leg, "its size is not known before the run", &[]),
                };
            }
            let mut later = 0;
            let bare = net.iter().rev().find(|(_, shares)| {
                later += **shares;
                later < 0
            });
            let Some((days, _)) = bare else { continue };
            let is_bare = |leg: &&Leg| {
                leg.side == Side::Sell
                    && leg.option.is_some_and(|o| o.right == Right::Call && o.days_to_expiry >= *days)
            };
            let short = -later.div_euclid(SHARES_A_CONTRACT * i128::from(BILLION));
            let label = format!("{short} contract{} without cover", if short == 1 { "" } else { "s" });
            return self.uncovered(
                ticket.legs.iter().rfind(is_bare).unwrap_or(&ticket.legs[0]),
                &label,
                &tickets[step + 1..],
            );
        }
    }

    /// In billionths. A size in money stands for one.
    fn least_size(&self, leg: &Leg) -> Option<i128> {
        let Size::Quantity(quantity) = leg.size else { return Some(BILLION.into()) };
        match self.exprs[quantity].kind {
            ExprKind::Const(size) => Some(size.billionths()),
            _ => None,
        }
    }

    fn uncovered(&mut self, leg: &Leg, label: &str, later: &[Ticket]) {
        let error =
            Diagnostic::error("E0405", leg.span, "a short call without cover loses without limit as the price rises")
                .label(label);
        let covers = |leg: &&Leg| leg.side == Side::Buy && leg.option.is_none_or(|option| option.right == Right::Call);
        self.report(match later.iter().flat_map(|ticket| &ticket.legs).find(covers) {
            Some(late) => {
                error.also(late.span, "bought only afterwards").help("buy the cover first, or in the same ticket")
            }
            None => error.help("for each one sold, first buy 100 shares or a call that expires no sooner"),
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        uncovered "E0405" [
            "~ DO sell 1 +1 C 0dte",
            "~ DO sell 1 +1 C 0dte ALSO buy 1 +3 C 0dte",
            "~ DO buy 0.2R ATM C 0dte, sell 2 +2 C",
            "~ DO buy 1 ATM C 7dte, sell 1 ATM C 30dte",
            "~ DO buy 199 ALSO sell 2 +1 C 7dte",
            "~ DO buy 100 ALSO sell (position / 100) +1 C 7dte",
        ]
    }

    #[test]
    fn bounded_short_options_are_accepted() {
        for ticket in [
            "buy 100 ALSO sell 1 +2 C 7dte",
            "sell 1 -2 P 30dte",
            "sell 0.2R +1 C 0dte, buy 1 +3 C",
            "sell 1 ATM C 7dte, buy 1 ATM C 30dte",
            "buy 1 -1 C 0dte, sell 2 ATM C, buy 1 +1 C",
            "buy 100 RELOAD WHEN spot > 1 sell 5 +1 C 7dte",
        ] {
            accepted(&format!("~ DO {ticket}"));
        }
    }
}
