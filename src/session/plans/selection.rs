//! Turns a ticket's legs into instruments and quantities, choosing options from the chain.

use super::{Plans, Subject};
use crate::bytecode::{LegCode, OptionCode, Sizing, StrikeCode, TicketCode};
use crate::market::{Legs, Price, Quantity, Side, SymbolId};
use crate::series::Market;
use crate::session::log::Note;
use crate::session::risk::{Refusal, Verdict};
use crate::session::state::State;

impl Plans {
    /// A size in money stands for one.
    #[inline(always)]
    pub(super) fn select_legs(&self, ticket: &TicketCode, exec: SymbolId, state: &mut State) -> Verdict<Legs> {
        let (mut legs, mut previous_strike) = (Legs::default(), None);
        if ticket.has_options() {
            note_skipped_contracts(exec, state);
        }
        for code in &ticket.legs {
            let mut symbol = exec;
            if let Some(option) = &code.option {
                let strike;
                (strike, symbol) = self.select_contract(option, exec, previous_strike, state)?;
                previous_strike = Some(strike);
            }
            if legs.iter().any(|leg| leg.symbol == symbol && leg.side() != code.side) {
                Err(Refusal::BothSides { contract: state.market.label(symbol) })?;
            }
            let qty = self.leg_quantity(code, symbol, state)?;
            legs.push(state.market.leg(symbol, if code.side == Side::Buy { qty } else { -qty }));
        }
        Ok(legs)
    }

    #[inline(always)]
    fn leg_quantity(&self, code: &LegCode, symbol: SymbolId, state: &mut State) -> Verdict<Quantity> {
        if code.sizing != Sizing::Quantity {
            return Ok(Quantity::whole(1));
        }
        let Some(size) = self.read(&code.size, Subject::Nothing, state).to_quantity() else {
            Err(Refusal::UnknownSize)?
        };
        let lot = state.market.lot_of(symbol);
        if size < lot { Err(Refusal::UnderOneLot { size, lot }.into()) } else { Ok(size.round_down(lot)) }
    }

    #[inline(never)]
    fn select_contract(
        &self,
        code: &OptionCode,
        exec: SymbolId,
        previous: Option<Price>,
        state: &mut State,
    ) -> Verdict<(Price, SymbolId)> {
        let strikes = listed_strikes(code, exec, &state.market)?;
        let spot = state.market[exec].spot;
        let spot = spot.ok_or_else(|| Refusal::NoSpotForStrike { symbol: state.market.name(exec).clone() });
        let nearest =
            |price: Price| (0..strikes.len()).min_by_key(|index| (strikes[*index].0 - price).abs()).unwrap_or(0);
        match &code.strike {
            StrikeCode::Near(price) => {
                let price = self.read(price, Subject::Strike(previous), state).to_price();
                Ok(strikes[nearest(price.ok_or(Refusal::UnknownStrike)?)])
            }
            &StrikeCode::Offset(offset) => {
                let at_the_money = nearest(spot?);
                let found = at_the_money.checked_add_signed(offset as isize).and_then(|index| strikes.get(index));
                let (lowest, highest) = (strikes[0].0, strikes[strikes.len() - 1].0);
                let middle = || state.market.label(strikes[at_the_money].1);
                Ok(*found.ok_or_else(|| Refusal::NoStrikeAtOffset { offset, middle: middle(), lowest, highest })?)
            }
            StrikeCode::Delta(wanted) => {
                let spot = spot?;
                let misses = strikes.iter().filter_map(|&(strike, symbol)| {
                    let delta = state.market[symbol].option.as_ref()?.delta(spot, state.now)?;
                    Some(((delta.abs() - wanted.to_f64()).abs(), (strike, symbol)))
                });
                Ok(misses.min_by(|(a, _), (b, _)| a.total_cmp(b)).ok_or(Refusal::NoDelta)?.1)
            }
        }
    }
}

#[inline(never)]
fn note_skipped_contracts(exec: SymbolId, state: &mut State) {
    let mut skipped = state.market.chain(exec).map(|(_, option)| &option.contract).filter(|it| !it.can_be_chosen());
    let Some((root, is_adjusted)) = skipped.next().map(|first| (first.root.clone(), first.is_adjusted())) else {
        return;
    };
    let contracts = 1 + skipped.count();
    state.note(Note::ContractsSkipped { contracts, root, is_adjusted });
}

/// The contracts of the wanted expiry and right, by rising strike. There is at least one.
fn listed_strikes(code: &OptionCode, exec: SymbolId, market: &Market) -> Verdict<Vec<(Price, SymbolId)>> {
    let (wanted, today) = (code.days_to_expiry, market.hours.date);
    let listed =
        market.chain(exec).filter(|(_, option)| option.contract.can_be_chosen() && option.expiry.date >= today);
    let days = listed.clone().map(|(_, option)| option.days_to_expiry(today));
    let Some(expiry) = days.clone().filter(|days| *days >= wanted && (wanted > 0 || *days == 0)).min() else {
        return Err(Refusal::NoExpiry { wanted, quoted: days.clone().min().zip(days.max()) }.into());
    };
    let chosen =
        listed.filter(|(_, option)| option.days_to_expiry(today) == expiry && option.contract.right == code.right);
    let mut strikes: Vec<_> = chosen.map(|(symbol, option)| (option.contract.strike, symbol)).collect();
    strikes.sort_by_key(|(strike, _)| *strike);
    strikes.dedup_by_key(|(strike, _)| *strike);
    if strikes.is_empty() {
        Err(Refusal::NoStrike { right: code.right, days: expiry })?;
    }
    Ok(strikes)
}
