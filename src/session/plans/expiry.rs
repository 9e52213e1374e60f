//! Ends what cannot be held past the close: options that expire or are assigned, and a symbol whose prices have stopped.

use super::Plans;
use crate::market::{Duration, Leg, Legs, Money, Overflow, Price, Quantity, Right, SymbolId};
use crate::series::Market;
use crate::session::PlanId;
use crate::session::log::{Note, Reason};
use crate::session::state::State;
use crate::venue::Trade;

/// An option settles only on a price that is at most this old.
const LAST_HOUR: Duration = Duration::minutes(60);
const CENT: Price = Price(Price::whole(1).0 / 100);
const DAYS_UNTIL_DELISTED: u32 = 20;

impl Plans {
    /// With no price to settle on, they stay held.
    pub(super) fn expire_options(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let now = state.now;
        let expires =
            |leg: &Leg, market: &Market| market[leg.symbol].option.as_ref().is_some_and(|it| it.expiry.close <= now);
        let Some(first) = held(id, state, expires).first().copied() else { return Ok(()) };
        let underlier = state.market[first.symbol].option.as_ref().map_or(first.symbol, |option| option.underlier);
        let is_fresh = |time| now - time <= LAST_HOUR;
        if state.market[underlier].spot.is_some() && is_fresh(state.market[underlier].spot_time) {
            self.assign(id, expires, state)?;
            return self.close_at(id, expires, Reason::Expiry, |leg, market| market.intrinsic(leg), state).map(drop);
        }
        let quoted = |closing: &Leg, market: &Market| {
            let instrument = Some(&market[closing.symbol]).filter(|it| it.quote_tick > 0 && is_fresh(it.quote_time))?;
            if closing.is_long() { instrument.quote.ask() } else { Some(instrument.quote.bid) }
        };
        if self.close_at(id, expires, Reason::Expiry, quoted, state)? {
            let (plan, symbol) = (self.name(id).clone(), state.market.name(underlier).to_string());
            state.note(Note::StaleMark { plan, symbol, expired: true });
        }
        Ok(())
    }

    /// Assigns the chosen short options that are in the money, as far as shares or cash cover them and no other leg does.
    pub(super) fn assign(
        &mut self,
        id: PlanId,
        is_chosen: impl Fn(&Leg, &Market) -> bool,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let (market, legs) = (&state.market, held(id, state, |_, _| true));
        let terms_of = |leg: &Leg| market[leg.symbol].option.as_ref().map(|it| (it.contract.right, it.expiry.close));
        let all = |right| legs.iter().filter(move |leg| terms_of(leg).is_some_and(|(own, _)| own == right));
        let staying = |right| all(right).filter(|leg| !is_chosen(leg, market));
        // A long call covers only those that expire no later, so the shares must make up the worst shortfall.
        let lasting = |from: &Leg| {
            let later =
                staying(Right::Call).filter(|leg| terms_of(leg).map(|it| it.1) >= terms_of(from).map(|it| it.1));
            later.map(Leg::exposure).sum::<Quantity>()
        };
        let shares: Quantity = legs.iter().filter(|leg| !leg.is_option()).map(|leg| leg.qty).sum();
        let mut free_shares = shares + staying(Right::Call).map(lasting).fold(Quantity::ZERO, Quantity::min);
        let spare_puts = staying(Right::Put).map(|leg| leg.qty).sum::<Quantity>().max(Quantity::ZERO);
        let ending_puts = all(Right::Put).filter(|leg| leg.is_long() && is_chosen(leg, market));
        let mut long_puts = spare_puts + ending_puts.map(|leg| leg.qty).sum();

        let (mut trade, mut prices) = (Legs::default(), Vec::new());
        for leg in
            legs.iter().filter(|leg| !leg.is_long() && is_chosen(leg, market) && market.intrinsic(leg) >= Some(CENT))
        {
            let Some(option) = market[leg.symbol].option.as_ref().filter(|it| !it.contract.settles_in_cash()) else {
                continue;
            };
            let (mut closing, each) = (market.leg(leg.symbol, -leg.qty), i128::from(leg.multiplier));
            if option.contract.right == Right::Call {
                closing.qty = closing.qty.min(Quantity(free_shares.0.max(0) / each).round_down(Quantity::whole(1)));
                free_shares -= closing.exposure();
            } else {
                let covered = closing.qty.min(long_puts);
                (closing.qty, long_puts) = (closing.qty - covered, long_puts - covered);
            }
            if closing.qty > Quantity::ZERO {
                let shares =
                    if option.contract.right == Right::Call { -closing.exposure() } else { closing.exposure() };
                trade.push(closing);
                trade.push(market.leg(option.underlier, shares));
                prices.extend([Price::ZERO, option.contract.strike]);
            }
        }
        if trade.is_empty() {
            return Ok(());
        }
        if shares == Quantity::ZERO {
            self.end_levels(id, state);
            self.edit(id).exits.has_no_levels = true;
        }
        let mut prices = prices.into_iter();
        self.settle(
            id,
            &Trade::new(trade, |_| Ok((prices.next().unwrap_or_default(), Money::ZERO)))?,
            Reason::Assigned,
            state,
        )
    }

    /// Closes at its last price each position whose shares have gone long without one.
    pub(super) fn delist(&mut self, state: &mut State) -> Result<(), Overflow> {
        let market = &state.market;
        if market.active.len() == market.symbols().len() {
            return Ok(());
        }
        // The Session that is closing counts too, and one missing month is no delisting.
        let sessions = market.hours.sessions_in(DAYS_UNTIL_DELISTED).max(2);
        let has_stopped = |symbol: &SymbolId| market.sessions_missed(*symbol) + 1 >= sessions;
        let mut stopped = Vec::new();
        for symbol in state.account.held_symbols().filter(has_stopped) {
            let has_shares =
                |id: &&PlanId| !held(**id, state, |leg, _| leg.symbol == symbol && !leg.is_option()).is_empty();
            stopped.extend(state.account.holders(symbol).iter().filter(has_shares).map(|id| (*id, symbol)));
        }
        stopped.sort_unstable();
        for (id, symbol) in stopped {
            self.close_at(id, |_, _| true, Reason::Delisted, |leg, market| Some(market.mark(leg)), state)?;
            let (plan, symbol) = (self.name(id).clone(), state.market.name(symbol).clone());
            state.note(Note::Delisted { plan, symbol, sessions });
        }
        Ok(())
    }

    /// Closes the chosen legs without a venue, if each has a price. Gives whether it did.
    pub(super) fn close_at(
        &mut self,
        id: PlanId,
        is_chosen: impl Fn(&Leg, &Market) -> bool,
        reason: Reason,
        price_of: impl Fn(&Leg, &Market) -> Option<Price>,
        state: &mut State,
    ) -> Result<bool, Overflow> {
        let closing = held(id, state, is_chosen).reversed();
        if closing.is_empty() || closing.iter().any(|leg| price_of(leg, &state.market).is_none()) {
            return Ok(false);
        }
        let trade = Trade::new(closing, |leg| Ok((price_of(leg, &state.market).unwrap_or_default(), Money::ZERO)))?;
        self.settle(id, &trade, reason, state).map(|()| true)
    }

    fn settle(&mut self, id: PlanId, trade: &Trade, reason: Reason, state: &mut State) -> Result<(), Overflow> {
        let booked = state.settle(id, self.name(id), trade, reason)?;
        self.reduced(id, booked, state.now, state)
    }
}

fn held(id: PlanId, state: &State, is_chosen: impl Fn(&Leg, &Market) -> bool) -> Legs {
    state.account.position(id).map(|held| held.legs().only(|leg| is_chosen(leg, &state.market))).unwrap_or_default()
}
