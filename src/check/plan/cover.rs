//! Whether short options are covered at each step of an entry. A short call must be.

use std::collections::BTreeMap;

use crate::check::checker::Checker;
use crate::check::typed::{ExprKind, Exprs, Leg, Side, Size, Ticket};
use crate::diagnostic::Diagnostic;
use crate::market::{BILLION, Right};

const SHARES_A_CONTRACT: i128 = 100;
/// Shares outlast every option.
const NEVER_EXPIRES: u32 = u32::MAX;

/// A short leg that its cover may not reach.
pub struct Uncovered<'a> {
    leg: &'a Leg,
    /// The place of its ticket.
    step: usize,
    /// Empty where that is not known before the run.
    contracts: Option<i128>,
}

/// For each expiry, the billionths of a share that are held less those that are owed.
#[derive(Default)]
struct Net(BTreeMap<u32, i128>);

/// The first short leg of this right that is left uncovered as the tickets fill in turn.
pub fn uncovered<'a>(tickets: &'a [Ticket], right: Right, exprs: &Exprs) -> Option<Uncovered<'a>> {
    let mut held = Net::default();
    for (step, ticket) in tickets.iter().enumerate() {
        let mut own = Net::default();
        for leg in &ticket.legs {
            let (days, shares_each) = match leg.option {
                None if right == Right::Call && leg.side == Side::Buy => (NEVER_EXPIRES, 1),
                Some(option) if option.right == right => (option.days_to_expiry, SHARES_A_CONTRACT),
                _ => continue,
            };
            let shares = match (leg.side, least_size(leg, exprs)) {
                (Side::Buy, size) => size.unwrap_or(0) * shares_each,
                (Side::Sell, Some(size)) => -size * shares_each,
                (Side::Sell, None) => return Some(Uncovered { leg, step, contracts: None }),
            };
            for net in [&mut held, &mut own] {
                *net.0.entry(days).or_default() += shares;
            }
        }
        let (days, contracts) = match (held.shortfall(), own.shortfall()) {
            (Some((days, contracts)), _) => (days, Some(contracts)),
            // A ticket that is sized in money may be scaled past any cover that came before it.
            (None, Some((days, _))) if !matches!(ticket.legs[0].size, Size::Quantity(_)) => (days, None),
            _ => continue,
        };
        let is_short = |leg: &&Leg| {
            leg.side == Side::Sell && leg.option.is_some_and(|o| o.right == right && o.days_to_expiry >= days)
        };
        return Some(Uncovered { leg: ticket.legs.iter().rfind(is_short).unwrap_or(&ticket.legs[0]), step, contracts });
    }
    None
}

impl Net {
    /// The latest expiry at which more is owed than lasts until then, and by how many contracts.
    fn shortfall(&self) -> Option<(u32, i128)> {
        let mut lasting = 0;
        let (days, _) = self.0.iter().rev().find(|(_, shares)| {
            lasting += **shares;
            lasting < 0
        })?;
        Some((*days, -lasting.div_euclid(SHARES_A_CONTRACT * i128::from(BILLION))))
    }
}

/// In billionths. A size in money stands for one.
fn least_size(leg: &Leg, exprs: &Exprs) -> Option<i128> {
    let Size::Quantity(quantity) = leg.size else { return Some(BILLION.into()) };
    match exprs[quantity].kind {
        ExprKind::Const(size) => Some(size.billionths()),
        _ => None,
    }
}

impl Checker<'_> {
    pub fn cover(&mut self, tickets: &[Ticket]) {
        let Some(Uncovered { leg, step, contracts }) = uncovered(tickets, Right::Call, &self.exprs) else { return };
        let error =
            Diagnostic::error("E0405", leg.span, "a short call without cover loses without limit as the price rises");
        let error = error.label(match contracts {
            Some(1) => "1 contract without cover".into(),
            Some(count) => format!("{count} contracts without cover"),
            None => "its size is not known before the run".into(),
        });
        let covers = |leg: &&Leg| leg.side == Side::Buy && leg.option.is_none_or(|option| option.right == Right::Call);
        let (sent, later) = tickets.split_at(step + 1);
        let late = later.iter().flat_map(|ticket| &ticket.legs).find(covers);
        let is_in_money = |leg: &&Leg| leg.option.is_none() && !matches!(leg.size, Size::Quantity(_));
        let shares_in_money = sent.iter().flat_map(|ticket| &ticket.legs).find(is_in_money);
        self.report(match (contracts, late, shares_in_money) {
            (None, ..) => error.help("write the size as a count, or buy a call for each one sold in the same ticket"),
            (_, Some(late), _) => {
                error.also(late.span, "bought only afterwards").help("buy the cover first, or in the same ticket")
            }
            (_, _, Some(shares)) => error
                .also(shares.span, "this may buy too few")
                .help("write the shares as a count, 100 for each call sold"),
            _ => error.help("for each one sold, first buy 100 shares or a call that expires no sooner"),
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
            "~ DO buy 1 +3 C 0dte ALSO sell $5000 +1 C 0dte",
            "~ DO buy 100 ALSO buy 0.2R ATM C 7dte, sell 2 +1 C",
            "~ DO buy $50000 ALSO sell 1 +1 C 7dte",
        ]
    }

    #[test]
    fn bounded_short_options_are_accepted() {
        for ticket in [
            "buy 100 ALSO sell 1 +2 C 7dte",
            "sell 1 -2 P 30dte",
            "buy 0.2R ATM C 0dte ALSO sell 1 +1 C 0dte",
            "sell 0.2R +1 C 0dte, buy 1 +3 C",
            "sell 1 ATM C 7dte, buy 1 ATM C 30dte",
            "buy 1 -1 C 0dte, sell 2 ATM C, buy 1 +1 C",
            "buy 100 RELOAD WHEN spot > 1 sell 5 +1 C 7dte",
        ] {
            accepted(&format!("~ DO {ticket}"));
        }
    }
}
