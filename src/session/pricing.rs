//! Gives orders their limits, and moves them as `peg` and `esc` say.

use std::sync::Arc;

use smallvec::SmallVec;

use super::bus::{PlanInstance, Reason, Record};
use super::core::SessionCore;
use super::legs::Legs;
use super::order::{Arrival, Limit, Order, Terms, signed};
use super::plan::EntryState;
use super::position::Target;
use super::reader::Subject;
use crate::bytecode::{PricingCode, Routine};
use crate::check::typed::Side;
use crate::market::{Overflow, Price};

impl SessionCore {
    /// An order for `legs`, not yet sent. Without a pricing it is at the market.
    pub(super) fn draft_order(
        &mut self,
        legs: &Legs,
        side: Side,
        reason: Reason,
        pricing: Option<Arc<PricingCode>>,
        arrival: Arrival,
    ) -> Order {
        let limit = pricing.as_ref().map_or(Limit::Market, |pricing| self.limit(pricing, 0, legs, side));
        let terms = Terms { limit, arrival, is_fresh: true };
        Order { id: 0, reason, side, terms, amendment: None, pricing, step: 0, sent: self.desk.now }
    }

    /// Numbers an order, and puts it on the Bus.
    pub(super) fn announce(&mut self, plan: usize, order: &mut Order, legs: &Legs) {
        self.orders_sent += 1;
        order.id = self.orders_sent;
        let mut named = SmallVec::<[_; 4]>::new();
        legs.iter().for_each(|leg| named.push((self.desk.market.name(leg.symbol), leg.qty)));
        self.bus.write(Record::Order {
            time: self.desk.now,
            id: order.id,
            plan: PlanInstance(&self.desk.plans[plan].code.name, self.ordinal),
            reason: order.reason,
            side: order.side,
            legs: &named,
            limit: order.terms.limit.written(order.side),
        });
    }

    pub(super) fn cancel(&mut self, order: &Order, why: &str) {
        self.bus.write(Record::Cancel { time: self.desk.now, id: order.id, why });
    }

    fn limit(&mut self, pricing: &PricingCode, step: usize, legs: &Legs, side: Side) -> Limit {
        let mut read = |price: &Option<Routine>| {
            price.as_ref().map(|price| self.read(price, Subject::Order(legs, side)).to_price().ok_or(())).transpose()
        };
        let (Ok(price), Ok(cap), Ok(floor)) = (read(&pricing.steps[step].1), read(&pricing.cap), read(&pricing.floor))
        else {
            return Limit::Unknown;
        };
        // A bound on the costly side turns a market order into a limit.
        let Some(price) = price.or(if side == Side::Buy { cap } else { floor }) else { return Limit::Market };
        let capped = |price: Price| cap.map_or(price, |cap| price.min(cap));
        let floored = |price: Price| floor.map_or(price, |floor| price.max(floor));
        let bounded = if side == Side::Buy { capped(floored(price)) } else { floored(capped(price)) };
        Limit::At(self.desk.round_limit(self.not_below_intrinsic(legs, signed(side, bounded))))
    }

    /// An option is never offered for less than exercising it would bring.
    pub(super) fn not_below_intrinsic(&self, legs: &Legs, limit: Price) -> Price {
        let offered = legs.single().filter(|leg| leg.is_option && !leg.is_long());
        offered.and_then(|leg| self.desk.intrinsic(leg)).map_or(limit, |intrinsic| limit.min(-intrinsic))
    }

    /// Follows pegs, escalates, reads the targets that were unknown and sends those that were reached.
    #[inline(never)]
    pub(super) fn tend_orders(&mut self, plan: usize) -> Result<(), Overflow> {
        for place in 0..self.desk.plans[plan].entries.len() {
            if let EntryState::Working(entry) = &self.desk.plans[plan].entries[place].state
                && self.may_move(&entry.order)
            {
                let (mut order, legs) = (entry.order.clone(), entry.legs.clone());
                self.reprice(&mut order, &legs);
                if let EntryState::Working(entry) = &mut self.desk.plans[plan].entries[place].state {
                    entry.order = order;
                }
            }
        }
        let Some(position) = &self.desk.plans[plan].position else { return Ok(()) };
        let tends = |target: &Target| matches!(target, Target::Unknown | Target::Reached | Target::Sent(_));
        if !position.targets.iter().any(tends) && !position.exit.as_ref().is_some_and(|exit| self.may_move(exit)) {
            return Ok(());
        }
        let (closing, mut exit, mut targets) =
            (position.legs.reversed(), position.exit.clone(), position.targets.clone());
        let sent =
            targets.iter_mut().filter_map(|target| if let Target::Sent(order) = target { Some(order) } else { None });
        exit.iter_mut().chain(sent).for_each(|order| self.reprice(order, &closing));
        let reached: Vec<usize> =
            (0..targets.len()).filter(|place| matches!(targets[*place], Target::Reached)).collect();
        if let Some(position) = &mut self.desk.plans[plan].position {
            (position.exit, position.targets) = (exit, targets);
        }
        self.place_targets(plan, false);
        reached.into_iter().try_for_each(|place| {
            self.send_target(plan, place, self.desk.plans[plan].code.targets[place].pricing.clone())
        })
    }

    /// Only one amendment is on its way at a time.
    fn may_move(&self, order: &Order) -> bool {
        let is_in_flight = order.amendment.is_some_and(|amendment| !amendment.arrival.has_come(self.desk.now));
        let moves = |pricing: &Arc<PricingCode>| {
            (pricing.pegs && !pricing.is_market())
                || order.terms.limit == Limit::Unknown
                || self.step_due(order, pricing) > order.step
        };
        !is_in_flight && order.pricing.as_ref().is_some_and(moves)
    }

    fn step_due(&self, order: &Order, pricing: &PricingCode) -> usize {
        pricing.steps.iter().rposition(|(after, _)| order.sent + *after <= self.desk.now).unwrap_or(0)
    }

    fn reprice(&mut self, order: &mut Order, legs: &Legs) {
        let Some(pricing) = order.pricing.clone().filter(|_| self.may_move(order)) else { return };
        order.terms = order.amendment.take().unwrap_or(order.terms);
        let step = self.step_due(order, &pricing);
        let limit = self.limit(&pricing, step, legs, order.side);
        if limit == Limit::Unknown {
            return;
        }
        order.step = step;
        if limit != order.terms.limit {
            // A limit that moves across the market takes its price; one that stays behind it goes on resting.
            let far = legs.net(|leg| self.desk.far_side(leg, true));
            let crosses = matches!((limit, far), (Limit::At(limit), Some(far)) if far <= limit);
            let is_fresh = crosses || order.terms.is_fresh || order.terms.limit == Limit::Unknown;
            order.amendment = Some(Terms { limit, arrival: self.arrival, is_fresh });
            self.bus.write(Record::Amend { time: self.desk.now, id: order.id, limit: limit.written(order.side) });
        }
    }
}
