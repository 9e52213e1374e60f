//! Gives orders their limits, and moves them as `peg` and `esc` say.

use smallvec::SmallVec;

use super::plan::{Sent, Target};
use super::{Plans, Subject};
use crate::bytecode::{PricingCode, Routine};
use crate::check::typed::OrderKind;
use crate::market::{Duration, Legs, Overflow, Price, Side};
use crate::series::Market;
use crate::session::PlanId;
use crate::session::log::Note;
use crate::session::state::State;
use crate::venue::{Arrival, Change, Kind};

impl Plans {
    /// The price of an order for `legs` at one step of its pricing.
    #[inline(always)]
    pub(super) fn read_price(
        &self,
        pricing: &PricingCode,
        step: usize,
        legs: &Legs,
        side: Side,
        state: &mut State,
    ) -> Kind {
        if pricing.is_market() { Kind::Market } else { self.read_limit(pricing, step, legs, side, state) }
    }

    #[inline(never)]
    fn read_limit(&self, pricing: &PricingCode, step: usize, legs: &Legs, side: Side, state: &mut State) -> Kind {
        if pricing.kind == OrderKind::OnClose {
            return Kind::OnClose;
        }
        let mut read = |price: &Option<Routine>| {
            let value = price.as_ref().map(|price| self.read(price, Subject::Order(legs, side), state));
            value.map(|value| value.to_price().ok_or(())).transpose()
        };
        let (Ok(price), Ok(cap), Ok(floor)) = (read(&pricing.steps[step].1), read(&pricing.cap), read(&pricing.floor))
        else {
            return Kind::Unpriced;
        };
        // A bound on the costly side turns a market order into a limit.
        let Some(price) = price.or(if side == Side::Buy { cap } else { floor }) else { return Kind::Market };
        if pricing.kind == OrderKind::Stop {
            return Kind::Stop(side.signed(price).round_up(state.market.tick_size(legs[0].symbol, price)));
        }
        let capped = |price: Price| cap.map_or(price, |cap| price.min(cap));
        let floored = |price: Price| floor.map_or(price, |floor| price.max(floor));
        let bounded = if side == Side::Buy { capped(floored(price)) } else { floored(capped(price)) };
        Kind::Limit(rounded_limit(legs, side.signed(bounded), &state.market))
    }

    /// An order for the close that comes too late is a market order.
    #[inline(always)]
    pub(super) fn in_time(&self, id: PlanId, kind: Kind, arrival: Arrival, state: &mut State) -> Kind {
        if kind == Kind::OnClose { self.for_the_close(id, arrival, state) } else { kind }
    }

    #[inline(never)]
    fn for_the_close(&self, id: PlanId, arrival: Arrival, state: &mut State) -> Kind {
        const CUT_OFF: Duration = Duration::minutes(10);
        if arrival.time() + CUT_OFF > state.market.hours.close {
            state.note(Note::LateForClose { plan: self.name(id).clone() });
            return Kind::Market;
        }
        if state.follows_daily_bars {
            state.note(Note::NextClose { plan: self.name(id).clone() });
        }
        Kind::OnClose
    }

    /// Follows pegs, escalates, reads the targets that were unknown and sends those that were reached.
    #[inline(never)]
    pub(super) fn tend_orders(&mut self, id: PlanId, is_due: bool, state: &mut State) -> Result<(), Overflow> {
        if is_due && self.follows_levels(id, state) {
            self.peg_levels(id, state)?;
        }
        if self.moving_orders(id, state).next().is_some() {
            let moving: SmallVec<[Sent; 2]> = self.moving_orders(id, state).copied().collect();
            moving.into_iter().for_each(|sent| self.reprice(sent, state));
        }
        if self[id].exits.targets.iter().any(|target| matches!(target, Target::Unknown | Target::Reached)) {
            self.place_targets(id, false, state)?;
            self.send_tiers(id, true, state)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn moving_orders(&self, id: PlanId, state: &State) -> impl Iterator<Item = &Sent> {
        let sent = self[id].may_move.then(|| self[id].sent());
        sent.into_iter().flatten().filter(|sent| self.may_ever_move(sent, state))
    }

    fn may_ever_move(&self, sent: &Sent, state: &State) -> bool {
        let pricing = sent.clause.and_then(|clause| self.code(sent.id.owner, state).pricing(clause));
        pricing.filter(|pricing| !pricing.is_market() && pricing.kind == OrderKind::Plain).is_some_and(|pricing| {
            pricing.pegs || sent.step + 1 < pricing.steps.len() || state.orders.kind(sent.id) == Some(Kind::Unpriced)
        })
    }

    #[inline(never)]
    fn reprice(&mut self, sent: Sent, state: &mut State) {
        let code = self.code(sent.id.owner, state).clone();
        let pricing = sent.clause.and_then(|clause| code.pricing(clause));
        let Some((pricing, order)) = pricing.zip(state.orders.get(sent.id)) else { return };
        let (legs, side, old) = (order.terms().legs.clone(), order.side(), order.terms().kind);
        let step = pricing.steps.iter().rposition(|(after, _)| sent.time + *after <= state.now).unwrap_or(0);
        // Only one amendment is on its way at a time.
        let is_in_flight = sent.is_amended && state.now < order.terms().arrival.time();
        if is_in_flight || !(pricing.pegs || step > sent.step || old == Kind::Unpriced) {
            return;
        }
        if sent.is_amended {
            // The price before the last is forgotten.
            state.amend(sent.id, Change::Arrival(order.terms().arrival));
        }
        let kind = self.read_price(pricing, step, &legs, side, state);
        let Some(own) = self.touch(sent.id.owner).sent_mut().find(|own| own.id == sent.id) else { return };
        own.is_amended = kind != Kind::Unpriced && kind != old;
        if kind != Kind::Unpriced {
            own.step = step;
        }
        if own.is_amended {
            state.amend(sent.id, Change::Price(kind, state.arrival));
        }
    }
}

/// A signed limit rounds down, to the passive side. An option is never offered for less than exercising it brings.
pub(super) fn rounded_limit(legs: &Legs, limit: Price, market: &Market) -> Price {
    let offered = legs.single().filter(|leg| leg.is_option() && !leg.is_long());
    let limit = offered.and_then(|leg| market.intrinsic(leg)).map_or(limit, |intrinsic| limit.min(-intrinsic));
    limit.round_down(market.tick_size(legs[0].symbol, limit))
}
