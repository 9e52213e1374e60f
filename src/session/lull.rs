//! A lull: ticks at which no order, plan or wake has anything to do, so that they only update the
//! series. It ends at a deadline, at a price that an order could meet, or when a trigger changes.

use super::core::SessionCore;
use super::order::{Limit, Order};
use super::plan::{EntryState, Plan};
use super::position::{Position, Target};
use crate::bytecode::WakeTrigger;
use crate::market::{BILLION, Event, EventKind, Money, Price, Quote, SymbolId, Timestamp};
use crate::series::Market;

#[derive(Default)]
pub struct Lull {
    /// The time at which it ends of itself. Empty while there is none.
    until: Option<Timestamp>,
    /// By symbol, as far as the last that has had an order or a position.
    guards: Vec<Guard>,
    guarded: Vec<SymbolId>,
    /// Whether all that is held is whole shares or coins, whose gain needs no rounding.
    pub is_linear: bool,
    pub gain: Gain,
    pub evaluations: u64,
}

#[derive(Clone, Copy)]
struct Guard {
    /// No order meets an event whose prices all lie strictly between these.
    low: Price,
    high: Price,
    /// The whole shares held, and their last mark.
    shares: i64,
    mark: Price,
}

/// The change in equity since the lull began, in billionths.
#[derive(Clone, Copy, Default)]
pub struct Gain {
    pub now: i64,
    pub high: i64,
    pub low: i64,
    pub drawdown: i64,
    /// `RISK day-loss` acts at or below this.
    floor: i64,
}

impl Lull {
    #[inline(always)]
    pub fn lets_pass(&self, time: Timestamp, events: &[Event]) -> bool {
        let passes = |event: &Event| self.guards.get(event.symbol.index()).is_none_or(|guard| guard.lets_pass(event));
        self.until.is_some_and(|until| time < until) && events.iter().all(passes)
    }

    /// Marks equity once the market has taken in the tick. Gives whether the lull goes on.
    #[inline(always)]
    pub fn mark(&mut self, events: &[Event], market: &Market) -> bool {
        let (mut now, gain) = (self.gain.now, &mut self.gain);
        for event in events {
            if let Some(guard) = self.guards.get_mut(event.symbol.index()).filter(|guard| guard.shares != 0) {
                let spot = market[event.symbol].spot.unwrap_or(guard.mark);
                let change = (spot - std::mem::replace(&mut guard.mark, spot)).0.checked_mul(guard.shares);
                let Some(sum) = change.and_then(|change| now.checked_add(change)) else { return false };
                now = sum;
            }
        }
        if now <= gain.floor || now >= Gain::LIMIT {
            return false;
        }
        (gain.now, gain.high, gain.low) = (now, gain.high.max(now), gain.low.min(now));
        gain.drawdown = gain.drawdown.max(gain.high - now);
        true
    }

    fn guard(&mut self, symbol: SymbolId) -> &mut Guard {
        if self.guards.len() <= symbol.index() {
            self.guards.resize(symbol.index() + 1, Guard::OPEN);
        }
        self.guarded.push(symbol);
        &mut self.guards[symbol.index()]
    }

    /// Gives nothing if its orders may act without an event of their symbols.
    fn guard_plan(&mut self, plan: &Plan, market: &Market) -> Option<()> {
        for entry in &plan.entries {
            let EntryState::Working(entry) = &entry.state else { return None };
            let limit = resting_limit(&entry.order)?.filter(|_| !entry.legs.has_options());
            for leg in entry.legs.iter() {
                self.guard(leg.symbol).narrow(limit.unwrap_or(Price(i64::MAX)), Price(i64::MAX), market, leg.symbol);
            }
        }
        let Some(position) = &plan.position else { return Some(()) };
        let (low, high) = if plan.has_orders() { band(position, plan)? } else { (Guard::OPEN.low, Guard::OPEN.high) };
        for leg in position.legs.iter() {
            let whole = i64::try_from(leg.qty.0).ok().filter(|qty| qty % BILLION == 0 && !leg.is_option);
            let held = whole.zip(market[leg.symbol].spot);
            self.is_linear &= held.is_some();
            let guard = self.guard(leg.symbol);
            guard.narrow(low, high, market, leg.symbol);
            if let Some((qty, spot)) = held {
                (guard.shares, guard.mark) = (guard.shares + qty / BILLION, spot);
            }
        }
        position.next_ticket.is_none().then_some(())
    }
}

/// The limit of an order that only waits for a price, or none if the next event concerns it in any
/// case. Gives nothing if it may move of itself.
fn resting_limit(order: &Order) -> Option<Option<Price>> {
    let may_move = order
        .pricing
        .as_ref()
        .is_some_and(|pricing| (pricing.pegs && !pricing.is_market()) || order.step + 1 < pricing.steps.len());
    match order.terms.limit {
        _ if may_move => None,
        Limit::Unknown => None,
        Limit::At(limit) if !order.terms.is_fresh && order.amendment.is_none() => Some(Some(limit)),
        _ => Some(None),
    }
}

/// The prices between which a position's exits rest, and its peak stays as it is.
fn band(position: &Position, plan: &Plan) -> Option<(Price, Price)> {
    let (mut low, mut high) = (position.stop.unwrap_or(Guard::OPEN.low), position.peak + Price(1));
    for target in &position.targets {
        match target {
            Target::Unknown | Target::Reached | Target::Sent(_) => return None,
            Target::Resting(terms) if terms.is_fresh => low = Price(i64::MAX),
            _ => high = target.level().map_or(high, |level| high.min(level)),
        }
    }
    if let Some(exit) = &position.exit {
        resting_limit(exit)?;
        low = Price(i64::MAX);
    }
    match position.legs.has_options() {
        // A stop on options watches `fair`, which time alone moves.
        true if !plan.code.stops.is_empty() => None,
        true => Some((Price(i64::MAX), high)),
        false => Some((low, high)),
    }
}

impl Guard {
    const OPEN: Self = Self { low: Price(i64::MIN), high: Price(i64::MAX), shares: 0, mark: Price::ZERO };

    #[inline(always)]
    fn lets_pass(&self, event: &Event) -> bool {
        match &event.kind {
            EventKind::Bar(bar) => self.holds(bar.low.min(bar.open), bar.high.max(bar.open)),
            EventKind::Quote(quote) => self.holds_quote(quote),
            EventKind::Trade(trade) => self.holds(trade.price, trade.price),
            EventKind::Regime(_) | EventKind::Clock => true,
        }
    }

    #[inline(always)]
    fn holds(&self, low: Price, high: Price) -> bool {
        self.low < low && high < self.high
    }

    #[inline(always)]
    fn holds_quote(&self, quote: &Quote) -> bool {
        self.holds(quote.bid.min(quote.ask), quote.bid.max(quote.ask))
    }

    /// A trade offers the standing quote too, so that must lie inside as well.
    fn narrow(&mut self, low: Price, high: Price, market: &Market, symbol: SymbolId) {
        (self.low, self.high) = (self.low.max(low), self.high.min(high));
        let quote = &market[symbol].quote;
        if quote.bid.max(quote.ask) > Price::ZERO && !self.holds_quote(quote) {
            self.low = Price(i64::MAX);
        }
    }
}

impl Gain {
    /// Any two gains within this can be subtracted.
    const LIMIT: i64 = i64::MAX / 2;
}

impl SessionCore {
    /// Begins a lull, unless the next evaluation has work even if no trigger changes.
    #[inline(never)]
    pub(super) fn begin_lull(&mut self) {
        let (desk, lull) = (&self.desk, &mut self.lull);
        let until = self.next_deadline.min(self.wakes.next_look).min(desk.market.hours.close);
        if until <= desk.now || self.why.is_some() || !self.pending.is_empty() {
            return;
        }
        lull.guarded.drain(..).for_each(|symbol| lull.guards[symbol.index()] = Guard::OPEN);
        lull.is_linear = true;
        if desk.plans.iter().any(|plan| lull.guard_plan(plan, &desk.market).is_none()) {
            return;
        }
        for symbol in self.equity.awaiting_print() {
            lull.guard(symbol).low = Price(i64::MAX);
        }
        let floor = match self.day_loss.filter(|_| !self.is_halted) {
            Some(_) if !lull.is_linear => return,
            Some(limit) => desk.opening_equity - limit - self.equity.range.close,
            None => Money(i64::MIN.into()),
        };
        lull.gain = Gain { floor: floor.0.clamp((-Gain::LIMIT).into(), 0) as i64, ..Gain::default() };
        if self.are_triggers_spent() {
            self.lull.until = Some(until.min(self.desk.windows.next_start(self.desk.now)));
        }
    }

    /// Whether plans and wakes have done all that their triggers, as they stand, ask of them.
    fn are_triggers_spent(&mut self) -> bool {
        let (machine, is_open) = (&self.machine, self.desk.windows.is_open(self.desk.now));
        let may_open = is_open && !self.is_halted && !self.is_stood_down;
        let is_true = |trigger| machine.evaluated(trigger).is_true();
        let is_spent = |plan: &mut Plan| {
            let (code, when) = (&plan.code, machine.evaluated(plan.code.when));
            let is_ready = may_open && plan.is_free_to_enter();
            plan.in_lull = is_ready.then_some(when.is_known());
            let exits = match plan.is_flat() {
                true => !plan.is_barred && plan.armed.is_some() && is_true(code.invalidate),
                false => code.exit_triggers.iter().any(|trigger| is_true(*trigger)),
            };
            let enters = if when.is_true() { is_ready && !plan.awaits_reset } else { plan.awaits_reset };
            let mut reloads = code.reloads.iter().zip(&plan.reload_was_true);
            let reloads = may_open && reloads.any(|(reload, was_true)| is_true(reload.when) != *was_true);
            !(enters || reloads || (is_open && exits))
        };
        let mut wakes = self.wakes.alarms.iter().zip(&machine.program.wakes);
        self.desk.plans.iter_mut().all(is_spent)
            && wakes.all(|(alarm, code)| match code.trigger {
                WakeTrigger::When(when) => alarm.was_true == (is_open && is_true(when)),
                _ => true,
            })
    }

    /// Books what the lull has counted. It must come before anything else changes the Session.
    #[inline]
    pub(super) fn end_lull(&mut self) {
        if self.lull.until.take().is_none() {
            return;
        }
        self.equity.add(std::mem::take(&mut self.lull.gain));
        let count = std::mem::take(&mut self.lull.evaluations);
        for plan in &mut self.desk.plans {
            plan.activity.evaluations += count;
            plan.activity.ready += if plan.in_lull.is_some() { count } else { 0 };
            plan.activity.unknown += if plan.in_lull == Some(false) { count } else { 0 };
        }
    }
}
