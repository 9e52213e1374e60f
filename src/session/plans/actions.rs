//! What a split or a dividend does to the positions in a symbol, and to their levels.

use super::Plans;
use super::levels::rounded_stop;
use super::plan::Target;
use crate::check::typed::LevelKind;
use crate::market::{Action, Leg, Legs, Money, Overflow, Price, Quantity, Ratio, Right, SymbolId};
use crate::series::{Degree, Market, Restatement};
use crate::session::PlanId;
use crate::session::account::Booking;
use crate::session::log::{Reason, Record};
use crate::session::orders::named;
use crate::session::state::State;
use crate::venue::Trade;

impl Plans {
    /// Restates the market too. The symbol has had no price yet this Session.
    pub fn take_action(
        &mut self,
        symbol: SymbolId,
        action: Action,
        by: Restatement,
        state: &mut State,
    ) -> Result<(), Overflow> {
        if let Action::Roll(step) = action {
            return self.roll_root(symbol, step, by, state);
        }
        let holders = |plans: &Self, state: &State| plans.in_order(state.account.holders(symbol).to_vec());
        let held = |state: &State| {
            let positions = state.account.holders(symbol).iter().filter_map(|id| state.account.position(*id));
            Vec::from_iter(positions.flat_map(|position| position.legs().iter()).map(|leg| leg.symbol))
        };
        let was_held = held(state);
        for id in holders(self, state) {
            self.settle_before(id, action, state)?;
        }
        state.market.restate(symbol, by);
        let mut contracts = held(state);
        contracts.retain(|contract| *contract != symbol);
        let successors = match action {
            Action::Split(_) => state.market.split_chain(symbol, &contracts, by),
            _ => Vec::new(),
        };
        for id in holders(self, state) {
            state.orders.note_change(id);
            match action {
                Action::Split(ratio) => {
                    let successor =
                        |old| contracts.iter().position(|it| *it == old).map_or(old, |index| successors[index]);
                    self.split(id, ratio, by, successor, state)?;
                }
                Action::Dividend(amount) => self.pay_dividend(id, amount, state)?,
                Action::Roll(_) => {}
            }
        }
        state.account.restate(symbol, &was_held, &state.market)
    }

    /// Options cannot follow a split that is not whole, and a call's holder takes a dividend that is worth more than
    /// its time value.
    fn settle_before(&mut self, id: PlanId, action: Action, state: &mut State) -> Result<(), Overflow> {
        match action {
            Action::Split(Ratio { old: 1, .. }) | Action::Roll(_) => Ok(()),
            Action::Split(_) => self
                .close_at(id, |leg, _| leg.is_option(), Reason::Split, |leg, market| Some(market.mark(leg)), state)
                .map(drop),
            Action::Dividend(amount) => {
                let is_exercised = |leg: &Leg, market: &Market| {
                    let is_call = market[leg.symbol].option.as_ref().is_some_and(|it| it.contract.right == Right::Call);
                    let intrinsic = market.intrinsic(leg).unwrap_or_default();
                    is_call && !leg.is_long() && intrinsic > Price::ZERO && market.mark(leg) - intrinsic < amount
                };
                self.assign(id, is_exercised, state)
            }
        }
    }

    fn pay_dividend(&mut self, id: PlanId, amount: Price, state: &mut State) -> Result<(), Overflow> {
        let legs = state.account.position(id).into_iter().flat_map(|position| position.legs().iter());
        let Some(shares) = legs.copied().find(|leg| !leg.is_option()) else { return Ok(()) };
        let cash = shares.value_at(amount)?;
        state.log.write(Record::Dividend { time: state.now, plan: self.name(id), cash });
        let booked = state.account.apply(id, Booking::Dividend(cash), &state.market)?;
        let fall = cash.per(booked.before.1)?;
        self.move_levels(id, |level| level - fall, state)
    }

    fn split(
        &mut self,
        id: PlanId,
        ratio: Ratio,
        by: Restatement,
        successor: impl Fn(SymbolId) -> SymbolId,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let Some(mut legs) = state.account.position(id).map(|position| position.legs().clone()) else { return Ok(()) };
        for leg in legs.iter_mut() {
            let qty = leg.qty.0.checked_mul(ratio.new.into()).ok_or(Overflow)? / i128::from(ratio.old);
            (leg.symbol, leg.qty) = (successor(leg.symbol), Quantity::from_billionths(qty)?);
        }
        state.account.apply(id, Booking::Split(&legs), &state.market)?;

        let (market, time) = (&state.market, state.now);
        let fraction = |leg: &Leg| market.leg(leg.symbol, Quantity(-leg.qty.0 % market.lot_of(leg.symbol).0));
        let fractions = Legs::from_iter(legs.iter().map(fraction).filter(|leg| leg.qty != Quantity::ZERO));
        let trade = &Trade::new(fractions, |leg| Ok((market.mark(leg), Money::ZERO)))?;
        let sale = Booking::Trade { trade, time, is_entry: false, is_new_order: false, since: (time, market.session) };
        let booked = (!trade.legs.is_empty()).then(|| state.account.apply(id, sale, market)).transpose()?;
        legs.add(&trade.legs);
        state.log.write(Record::Split {
            time,
            plan: self.name(id),
            legs: &named(&legs, market),
            cash: -trade.legs.cost(),
        });

        let scaled = |units: Quantity| Quantity(units.0.saturating_mul(ratio.new.into()) / i128::from(ratio.old));
        state.orders.split(id, scaled);
        let exits = &mut self.edit(id).exits;
        exits.first_stop = exits.first_stop.map(|stop| by.price(stop));
        for units in exits.done.iter_mut().map(|(_, units)| units).chain([&mut exits.reduction]) {
            *units = scaled(*units);
        }
        for trail in exits.trails.iter_mut().filter(|trail| trail.kind == LevelKind::Distance) {
            trail.amount = by.value(trail.amount, Degree::PRICE);
        }
        match booked.filter(|booked| booked.round_trip.is_some()) {
            Some(booked) => self.reduced(id, booked, time, state),
            None => self.move_levels(id, |level| by.price(level), state),
        }
    }

    pub(super) fn move_levels(
        &mut self,
        id: PlanId,
        moved: impl Fn(Price) -> Price,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let Some((symbol, basis)) = state.account.position(id).map(|held| (held.legs()[0].symbol, held.basis())) else {
            return Ok(());
        };
        state.fit_orders(id)?;
        let exits = &mut self.edit(id).exits;
        exits.peak = moved(exits.peak);
        if let Some(stop) = exits.stop {
            self.set_stop(id, rounded_stop(symbol, moved(stop), basis, &state.market), state.now, state);
        }
        for index in 0..self[id].exits.targets.len() {
            if let Target::Waiting(order, level) = self[id].exits.targets[index] {
                state.cancel(order, "replaced");
                self.stand_target(id, index, moved(level), true, state)?;
            }
        }
        self.watch_peak(id, state);
        Ok(())
    }
}
