//! What bounds each plan's loss, in words.

use super::cover::uncovered;
use super::shape::{count, dollars_apart};
use crate::check::typed::{Ceiling, Document, ExprId, Leg, LevelKind, Plan, Roll, Side, Size, Stop, Strike, Ticket};
use crate::diagnostic::Sources;
use crate::market::{Money, Number, Right};

pub struct Proof {
    /// `stop`, `cost`, `premium`, `width`, `strike` or `payoff`.
    pub bounded_by: &'static str,
    /// The bound, and its size as far as that is known before the run.
    pub reason: String,
}

pub fn prove(plan: &Plan, document: &Document, sources: &Sources) -> Proof {
    let prover = Prover { document, sources };
    let legs: Vec<&Leg> = plan.entries().flatten().flat_map(|ticket| &ticket.legs).collect();
    let stops: Vec<&Stop> = plan.stops.iter().filter(|stop| stop.when.is_none()).collect();
    let (bounded_by, reason) = match stops.as_slice() {
        _ if plan.write.is_some() || legs.iter().any(|leg| leg.option.is_some()) => prover.rolled(plan),
        [] => ("cost", format!("its whole cost{}, since it has no STOP from the start", prover.spent(&legs))),
        stops => ("stop", prover.stops(stops, &legs, plan.side())),
    };
    Proof { bounded_by, reason }
}

fn all_shorts(ceiling: Option<Ceiling>) -> String {
    ceiling.map(|most| format!("all shorts are entered within {most}, but ")).unwrap_or_default()
}

struct Prover<'a> {
    document: &'a Document,
    sources: &'a Sources,
}

impl Prover<'_> {
    fn stops(&self, stops: &[&Stop], legs: &[&Leg], side: Side) -> String {
        let (beyond, gap) = match (side, self.document.shorts) {
            (Side::Buy, _) => ("below", "a gap past it can lose more".into()),
            (Side::Sell, ceiling) => ("above", format!("{}a gap past the stop has no ceiling", all_shorts(ceiling))),
        };
        let described = stops.iter().map(|stop| {
            let amount = self.text(stop.level.amount);
            let amount = amount.trim_start_matches(['-', '+']);
            match stop.level.kind {
                _ if stop.trails => format!("trailing by {amount}"),
                LevelKind::Percent | LevelKind::Distance => format!("{amount} {beyond} the entry"),
                LevelKind::Multiple => format!("at {amount} the entry"),
                LevelKind::Price => format!("at {amount}"),
            }
        });
        let described = described.collect::<Vec<_>>().join(" or ");
        let loss = stops.iter().map(|stop| self.stopped_loss(stop, legs)).collect::<Option<Vec<_>>>();
        let loss = loss
            .and_then(|losses| losses.into_iter().min())
            .map_or_else(|| self.sized(legs), |loss| format!(" ({})", loss.dollars()));
        format!("its stop, {described}{loss}; {gap}")
    }

    fn stopped_loss(&self, stop: &Stop, legs: &[&Leg]) -> Option<Money> {
        let size = match (legs, stop.level.kind) {
            ([Leg { size: Size::Quantity(size), .. }], LevelKind::Distance) => size,
            ([Leg { size: Size::Notional(size), .. }], LevelKind::Percent) => size,
            _ => return None,
        };
        self.constant(*size)?.times(self.constant(stop.level.amount)?.abs()).ok().map(|loss| Money(loss.0))
    }

    /// A `WRITE` adds nothing, since its calls are covered. Each `ROLL` starts afresh.
    fn rolled(&self, plan: &Plan) -> (&'static str, String) {
        let first = self.options(&plan.entries().collect::<Vec<_>>());
        let has_shares = plan.entries().flatten().flat_map(|ticket| &ticket.legs).any(|leg| leg.option.is_none());
        let is_alike = |roll: &Roll| self.options(&[std::slice::from_ref(&roll.ticket)]) == first;
        if has_shares || plan.rolls.iter().all(is_alike) {
            return first;
        }
        ("payoff", "what the legs of its entry, or of its latest ROLL, lose at the worst price at expiry".into())
    }

    fn options(&self, entries: &[&[Ticket]]) -> (&'static str, String) {
        let legs = &entries.iter().copied().flatten().flat_map(|ticket| &ticket.legs).collect::<Vec<_>>();
        if legs.iter().any(|leg| leg.option.is_none()) {
            return ("payoff", "what its shares and options lose together at the worst price at expiry".into());
        }
        if legs.iter().all(|leg| leg.side == Side::Buy) {
            return ("premium", format!("the premium paid{}", self.spent(legs)));
        }
        // A `RELOAD` may come many times or never, so it neither gives cover nor counts on any.
        if entries.iter().any(|tickets| uncovered(tickets, Right::Put, &self.document.exprs).is_some()) {
            return ("strike", "the strike of its short put, less the credit, with the underlier at zero".into());
        }
        let is_spread = |right| {
            let of_right = legs.iter().filter(|leg| leg.option.is_some_and(|option| option.right == right));
            let pair: Vec<_> = of_right.copied().collect();
            pair.is_empty() || self.is_vertical(&pair)
        };
        let is_one_ticket = matches!(entries, [[_]]);
        match legs[0].side {
            Side::Sell if is_one_ticket && is_spread(Right::Put) && is_spread(Right::Call) => {
                ("width", format!("the width of its spread{}, less the credit{}", self.width(legs), self.sized(legs)))
            }
            Side::Buy if is_one_ticket && self.is_vertical(legs) => {
                ("premium", format!("the net premium paid{}", self.spent(legs)))
            }
            _ => ("payoff", format!("what its legs lose together at the worst price at expiry{}", self.sized(legs))),
        }
    }

    /// Whether the legs are one bought and one sold, of one right, expiry and size.
    fn is_vertical(&self, legs: &[&Leg]) -> bool {
        let kind = |leg: &Leg| Some((leg.option?.right, leg.option?.days_to_expiry, count(&self.document.exprs, leg)?));
        matches!(legs, [a, b] if a.side != b.side && kind(a).is_some() && kind(a) == kind(b))
    }

    /// The widest of the pairs of legs, where the document fixes them all.
    fn width(&self, legs: &[&Leg]) -> String {
        let widths = legs.chunks(2).map(|pair| match pair {
            [a, b] if self.is_vertical(pair) => match (a.option?.strike, b.option?.strike) {
                (Strike::Offset(a), Strike::Offset(b)) => Some((false, Number::whole(a - b).abs())),
                (first, Strike::Near(second)) => {
                    Some((true, dollars_apart(&self.document.exprs, first, second)?.abs()))
                }
                _ => None,
            },
            _ => None,
        });
        let Some(widths) = widths.collect::<Option<Vec<_>>>() else { return String::new() };
        match (widths.iter().min(), widths.iter().max()) {
            (Some((true, _)), Some((_, width))) => {
                format!(" (${width} wide, so {} a contract)", Money(width.0 * 100).dollars())
            }
            (_, Some((false, strikes))) => {
                format!(" ({strikes} strike{} wide)", if *strikes == Number::whole(1) { "" } else { "s" })
            }
            _ => String::new(),
        }
    }

    fn spent(&self, legs: &[&Leg]) -> String {
        match legs {
            [Leg { size: Size::Notional(size), .. }] => format!(" (up to {})", self.text(*size)),
            [Leg { size: Size::OfEquity(size), .. }] if self.constant(*size).is_some() => {
                format!(" ({} of equity)", self.text(*size))
            }
            _ => self.sized(legs),
        }
    }

    fn sized(&self, legs: &[&Leg]) -> String {
        match legs[0].size {
            Size::Risk(size) => format!(", and sized to risk {}", self.text(size)),
            _ => String::new(),
        }
    }

    fn constant(&self, id: ExprId) -> Option<Number> {
        self.document.exprs.constant(id)
    }

    fn text(&self, id: ExprId) -> String {
        let lines = self.sources.slice(self.document.exprs[id].span).lines().filter_map(|line| line.split('#').next());
        lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::analyse;

    #[test]
    fn each_kind_of_plan_names_its_bound() {
        let proofs = [
            "buy 100 STOP trail 50c",
            "buy $5000 STOP -2% STOP -1%",
            "buy 0.2R STOP or_low(15m)",
            "buy 10 STOP 2 * atr(14, 5m)",
            "buy $500 STOP basis WHEN pnl > $20",
            "buy 0.2R ATM C 0dte",
            "buy 1 ATM C 0dte, sell 1 +2 C",
            "sell 1 -1 P 0dte, buy 1 -4 P",
            "sell 1 16delta P 45dte, buy 1 (prev - 5) P, sell 1 16delta C, buy 1 (prev + 10) C",
            "sell 2 -2 P 30dte, buy 1 -5 P",
            "buy 100 ALSO sell 1 +2 C 7dte",
            "buy 1 -1 C 0dte, sell 2 ATM C, buy 1 +1 C",
            "sell 1 ATM P 0dte ALSO buy 1 -2 P 0dte",
            "sell 1 ATM P 0dte RELOAD WHEN spot < LOD buy 1 -2 P 0dte",
            "sell 1 ATM P 30dte, buy 1 -2 P 7dte",
            "sell (volume) ATM P 7dte, buy 1 -2 P",
            "sell 1 ATM P 7dte, buy 1 ATM P 30dte",
            "sell 1 -1 P 7dte, buy 1 -4 P, buy 1 ATM C",
            "sell 1 -1 P 7dte, sell 1 +1 C, buy 1 -4 P, buy 1 +4 C",
            "buy 100 ALSO sell 1 -2 P 7dte",
            "short $5000 STOP +2% RISK shorts 50%",
            "short 0.2R STOP HOD RISK shorts $20000",
            "buy 100 STOP -5% WRITE 1 +2 C 7dte",
            "sell 1 -2 P 7dte WRITE 1 +2 C 7dte",
            "sell 1 -1 P 9dte, buy 1 -4 P ROLL WHEN dte < 2 sell 1 -1 P 9dte, buy 1 -4 P",
            "sell 1 -1 P 9dte, buy 1 -4 P ROLL WHEN dte < 2 sell 1 -1 P 9dte",
        ];
        let proofs = proofs.map(|ticket| {
            let analysis = analyse(&format!("~ DO {ticket}"));
            let document = analysis.checked.as_ref().expect(ticket);
            let proof = super::prove(&document.plans[0], document, &analysis.sources);
            format!("DO {ticket}\n  {}: {}\n", proof.bounded_by, proof.reason)
        });
        insta::assert_snapshot!(proofs.concat());
    }
}
