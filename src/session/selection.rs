//! Turns a ticket's legs into instruments and quantities, choosing options from the chain.

use super::core::SessionCore;
use super::legs::{Leg, Legs};
use super::reader::Subject;
use super::risk::{Refusal, Verdict};
use crate::bytecode::{LegCode, OptionCode, Sizing, StrikeCode, TicketCode};
use crate::check::typed::Side;
use crate::market::{Money, Price, Quantity, Right, SymbolId};

impl SessionCore {
    /// A size in money stands for one.
    pub(super) fn select_legs(&mut self, ticket: &TicketCode, exec: SymbolId) -> Verdict<Legs> {
        let (mut legs, mut previous_strike) = (Legs::default(), None);
        if ticket.has_options() {
            self.note_skipped_contracts(exec);
        }
        for code in &ticket.legs {
            let mut symbol = exec;
            if let Some(option) = &code.option {
                let strike;
                (strike, symbol) = self.select_contract(option, exec, previous_strike)?;
                previous_strike = Some(strike);
            }
            if legs.iter().any(|leg| leg.symbol == symbol && leg.is_long() != (code.side == Side::Buy)) {
                let name = self.desk.market.label(symbol);
                Err(Refusal::because(format!("it both buys and sells {name}; set the strikes further apart")))?;
            }
            let qty = self.leg_quantity(code)?;
            let qty = if code.side == Side::Buy { qty } else { -qty };
            legs.0.push(Leg { symbol, is_option: code.option.is_some(), qty, cost: Money::ZERO });
        }
        Ok(legs)
    }

    fn leg_quantity(&mut self, code: &LegCode) -> Verdict<Quantity> {
        if code.sizing != Sizing::Quantity {
            return Ok(Quantity::whole(1));
        }
        let wanted = self.read(&code.size, Subject::Nothing).to_quantity().ok_or_else(Refusal::unknown_size)?;
        let lot = self.desk.market.calendar.lot();
        Some(wanted.round_down(lot))
            .filter(|qty| *qty > Quantity::ZERO)
            .ok_or_else(|| Refusal::because(format!("its size, {wanted}, is less than the smallest lot, {lot}")))
    }

    fn note_skipped_contracts(&mut self, exec: SymbolId) {
        let mut skipped = self
            .desk
            .market
            .chain(exec)
            .filter_map(|(_, option)| Some((&option.contract.root, option.contract.exclusion()?)));
        let message = skipped.next().map(|(root, why)| {
            format!(
                "the choice left out {} of the contracts quoted, such as those of the root {root}, which {why}",
                1 + skipped.count()
            )
        });
        if let Some(message) = message {
            self.receipt("contracts_skipped", message);
        }
    }

    fn select_contract(
        &mut self,
        code: &OptionCode,
        exec: SymbolId,
        previous: Option<Price>,
    ) -> Verdict<(Price, SymbolId)> {
        let strikes = self.listed_strikes(code, exec)?;
        let name = self.desk.market.name(exec).clone();
        let no_spot = || {
            Refusal::because(format!("{name} has no price to choose a strike by; add its bars or quotes to the tape"))
        };
        let spot = self.desk.market[exec].spot.ok_or_else(no_spot);
        let nearest =
            |price: Price| (0..strikes.len()).min_by_key(|place| (strikes[*place].0 - price).abs()).unwrap_or(0);
        match &code.strike {
            StrikeCode::Near(price) => {
                let price = self.read(price, Subject::Strike(previous)).to_price();
                Ok(strikes[nearest(
                    price.ok_or_else(|| {
                        Refusal::because("its strike is unknown; add the series that it reads to WHEN")
                    })?,
                )])
            }
            &StrikeCode::Offset(offset) => {
                let at_the_money = nearest(spot?);
                at_the_money.checked_add_signed(offset as isize).and_then(|place| strikes.get(place).copied()).ok_or_else(|| {
                    let (lowest, highest, middle) = (strikes[0].0, strikes[strikes.len() - 1].0, strikes[at_the_money].1);
                    let middle = self.desk.market.label(middle);
                    Refusal::because(format!("no strike is listed at {offset:+} from the money, {middle}; those quoted run from {lowest} to {highest}"))
                })
            }
            StrikeCode::Delta(wanted) => {
                let (spot, desk) = (spot?, &self.desk);
                let misses = strikes.iter().filter_map(|&(strike, symbol)| {
                    let delta = desk.market[symbol].option.as_ref()?.delta(spot, desk.now)?;
                    Some(((delta.abs() - wanted.to_f64()).abs(), (strike, symbol)))
                });
                let closest = misses.min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, contract)| contract);
                closest.ok_or_else(|| Refusal::because("no strike of that expiry has a delta, which needs a two-sided quote and time left; choose by offset or price"))
            }
        }
    }

    /// The contracts of the wanted expiry and right, by rising strike. There is at least one.
    fn listed_strikes(&self, code: &OptionCode, exec: SymbolId) -> Verdict<Vec<(Price, SymbolId)>> {
        let (market, wanted) = (&self.desk.market, code.days_to_expiry);
        let today = market.hours.date;
        let listed = market
            .chain(exec)
            .filter(|(_, option)| option.contract.exclusion().is_none() && option.expiry.date >= today);
        let days = listed.clone().map(|(_, option)| option.days_to_expiry(today));
        let Some(expiry) = days.clone().filter(|days| *days >= wanted && (wanted > 0 || *days == 0)).min() else {
            let missing = if wanted == 0 { "today".to_owned() } else { format!("{wanted} or more days away") };
            let quoted = match (days.clone().min(), days.max()) {
                (Some(first), Some(last)) if first == last => format!("the only one is {first}dte"),
                (Some(first), Some(last)) => format!("those quoted run from {first}dte to {last}dte"),
                _ => "no contract that can be chosen is quoted".to_owned(),
            };
            return Err(Refusal::because(format!("no expiry is listed {missing}; {quoted}")));
        };
        let chosen =
            listed.filter(|(_, option)| option.days_to_expiry(today) == expiry && option.contract.right == code.right);
        let mut strikes: Vec<_> = chosen.map(|(symbol, option)| (option.contract.strike, symbol)).collect();
        strikes.sort_by_key(|(strike, _)| *strike);
        strikes.dedup_by_key(|(strike, _)| *strike);
        if strikes.is_empty() {
            let right = if code.right == Right::Call { "call" } else { "put" };
            Err(Refusal::because(format!("no {right} strike of the {expiry}dte expiry has been quoted this session")))?;
        }
        Ok(strikes)
    }
}
