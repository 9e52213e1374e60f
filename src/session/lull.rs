//! A lull: ticks at which no order, plan or wake has anything to do, so that they only update the
//! series. It ends at a deadline, at a price that an order could meet, or when a trigger changes.

use super::chance::{Meeting, Pass};
use super::core::SessionCore;
use super::gain::Gain;
use super::order::{Limit, Order};
use super::plan::{EntryState, Plan};
use super::position::{Position, Target};
use crate::bytecode::WakeTrigger;
use crate::market::{Event, EventKind, Money, Price, Quantity, Quote, SymbolId, Timestamp};
use crate::series::{Market, TickBatch};

#[derive(Default)]
pub struct Lull {
    /// The time at which it ends of itself. Empty while there is none.
    until: Option<Timestamp>,
    /// By symbol, as far as the last that has had an order or a position.
    guards: Vec<Guard>,
    guarded: Vec<SymbolId>,
    /// The plans that keep a peak, from which a stop may come to trail.
    climbers: Vec<(SymbolId, usize)>,
    /// Whether the guards can tell the worth of all that is held. Options, and two parts of one coin, which are
    /// rounded apart, need the whole book.
    pub marks_itself: bool,
    pub gain: Gain,
    pub evaluations: u64,
}

#[derive(Clone, Copy)]
struct Guard {
    /// No order meets an event whose prices all lie strictly between these, and no peak moves.
    low: Price,
    high: Price,
    /// What `high` would be but for the climbers' peaks.
    ceiling: Price,
    /// The shares or coins held, and what they were last worth.
    held: Quantity,
    worth: Money,
}

impl Lull {
    pub fn is_on(&self) -> bool {
        self.until.is_some()
    }

    #[inline(always)]
    pub fn lets_pass(&self, time: Timestamp, events: &[Event]) -> bool {
        let passes = |event: &Event| self.guards.get(event.symbol.index()).is_none_or(|guard| guard.lets_pass(event));
        self.until.is_some_and(|until| time < until) && events.iter().all(passes)
    }

    /// Marks equity once the market has taken in the tick. Gives whether the lull goes on.
    #[inline(always)]
    pub fn mark(&mut self, events: &[Event], market: &Market) -> bool {
        let mut change = Money::ZERO;
        for event in events {
            if let Some(guard) = self.guards.get_mut(event.symbol.index()).filter(|guard| guard.is_held()) {
                let Some(Ok(worth)) = market[event.symbol].spot.map(|spot| spot.times(guard.held)) else {
                    return false;
                };
                change += worth - std::mem::replace(&mut guard.worth, worth);
            }
        }
        self.gain.move_to(i128::from(self.gain.now) + change.0)
    }

    /// Marks the first ticks of a stretch, as far as no deadline comes and no order is met. Gives how many.
    pub fn pass(&mut self, ticks: TickBatch) -> usize {
        let Some(until) = self.until.filter(|_| self.marks_itself) else { return 0 };
        let mut ticks = ticks.before(until);
        let guard = ticks.events().first().and_then(|first| self.guards.get_mut(first.symbol.index()));
        let Some(guard) = guard else { return ticks.len() };
        if (guard.low, guard.high) != (Guard::OPEN.low, Guard::OPEN.high) {
            ticks = ticks.take(ticks.events().iter().take_while(|event| guard.lets_pass(event)).count());
        }
        if !guard.is_held() {
            return ticks.len();
        }
        let worth_at_start = guard.worth - Money(self.gain.now.into());
        let count = self.gain.follow(ticks.spots(), guard.held, worth_at_start);
        guard.worth = worth_at_start + Money(self.gain.now.into());
        count
    }

    fn guard(&mut self, symbol: SymbolId) -> &mut Guard {
        if self.guards.len() <= symbol.index() {
            self.guards.resize(symbol.index() + 1, Guard::OPEN);
        }
        self.guarded.push(symbol);
        &mut self.guards[symbol.index()]
    }

    /// Gives nothing if its orders may act without an event of their symbols.
    fn guard_plan(&mut self, place: usize, plan: &Plan, market: &Market) -> Option<()> {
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
            let worth = market[leg.symbol].spot.and_then(|spot| leg.value_at(spot).ok());
            let guard = self.guard(leg.symbol);
            guard.narrow(low, high, market, leg.symbol);
            let rounds_alike = !guard.is_held() || guard.held.as_whole().or(leg.qty.as_whole()).is_some();
            match worth.filter(|_| rounds_alike) {
                Some(worth) => (guard.held, guard.worth) = (guard.held + leg.qty, guard.worth + worth),
                None => self.marks_itself = false,
            }
        }
        if plan.has_orders() && !position.legs.has_options() {
            self.climbers.push((plan.code.exec, place));
            self.guard(plan.code.exec).stay_below(position.peak);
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

/// The prices between which a position's exits rest where they are.
fn band(position: &Position, plan: &Plan) -> Option<(Price, Price)> {
    let mut low = position.stop.unwrap_or(Guard::OPEN.low);
    let mut high = if position.trails.is_empty() { Guard::OPEN.high } else { position.peak + Price(1) };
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
    const OPEN: Self = Self {
        low: Price(i64::MIN),
        high: Price(i64::MAX),
        ceiling: Price(i64::MAX),
        held: Quantity::ZERO,
        worth: Money::ZERO,
    };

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
    fn is_held(&self) -> bool {
        self.held != Quantity::ZERO
    }

    #[inline(always)]
    fn holds(&self, low: Price, high: Price) -> bool {
        self.low < low && high < self.high
    }

    #[inline(always)]
    fn holds_quote(&self, quote: &Quote) -> bool {
        self.holds(quote.bid.min(quote.ask), quote.bid.max(quote.ask))
    }

    fn stay_below(&mut self, peak: Price) {
        self.high = self.high.min(peak + Price(1));
    }

    fn without_peaks(&self) -> Self {
        Self { high: self.ceiling, ..*self }
    }

    /// A trade offers the standing quote too, so that must lie inside as well.
    fn narrow(&mut self, low: Price, high: Price, market: &Market, symbol: SymbolId) {
        (self.low, self.high, self.ceiling) = (self.low.max(low), self.high.min(high), self.ceiling.min(high));
        let quote = &market[symbol].quote;
        if quote.bid.max(quote.ask) > Price::ZERO && !self.without_peaks().holds_quote(quote) {
            self.low = Price(i64::MAX);
        }
    }
}

impl SessionCore {
    /// Begins a lull, unless the next evaluation has work even if no trigger changes.
    #[inline(never)]
    pub(super) fn begin_lull(&mut self) {
        if self.machine.changes_next() {
            return;
        }
        let (desk, lull) = (&self.desk, &mut self.lull);
        let until = self.next_deadline.min(desk.market.hours.close);
        if until.min(self.wakes.next_look) <= desk.now || self.why.is_some() || !self.pending.is_empty() {
            return;
        }
        lull.guarded.drain(..).for_each(|symbol| lull.guards[symbol.index()] = Guard::OPEN);
        lull.climbers.clear();
        lull.marks_itself = true;
        if desk.plans.iter().enumerate().any(|(place, plan)| lull.guard_plan(place, plan, &desk.market).is_none()) {
            return;
        }
        for symbol in self.equity.awaiting_print() {
            lull.guard(symbol).low = Price(i64::MAX);
        }
        let floor = match self.day_loss.filter(|_| !self.is_halted) {
            Some(_) if !lull.marks_itself => return,
            Some(limit) => desk.opening_equity - limit - self.equity.range.close,
            None => Money(i64::MIN.into()),
        };
        lull.gain = Gain::above(floor, self.equity.range.drawdown);
        if self.are_triggers_spent() {
            self.lull.until = Some(until.min(self.desk.windows.next_start(self.desk.now)));
        }
    }

    /// Takes the new peaks of a tick that the guards stopped, if that is all it brings. Gives whether it was.
    #[inline(never)]
    pub(super) fn pass_peaks(&mut self, events: &[Event]) -> bool {
        let (lull, now) = (&mut self.lull, self.desk.now);
        let guard_of = |event: &Event| lull.guards.get(event.symbol.index()).map(Guard::without_peaks);
        let passes = |event: &Event| guard_of(event).is_none_or(|guard| guard.lets_pass(event));
        if lull.until.is_none_or(|until| now >= until) || !events.iter().all(passes) {
            return false;
        }
        for event in events {
            lull.guards.get_mut(event.symbol.index()).into_iter().for_each(|guard| guard.high = guard.ceiling);
        }
        for &(symbol, plan) in &lull.climbers {
            if events.len() == 1 && events[0].symbol != symbol {
                continue;
            }
            let meeting = Meeting::new(&self.desk, events, symbol, Pass::Rest);
            let high = (0..meeting.events.len()).filter_map(|place| meeting.high(place, &self.desk)).max();
            if let Some(position) = &mut self.desk.plans[plan].position {
                position.peak = high.map_or(position.peak, |high| high.max(position.peak));
                lull.guards[symbol.index()].stay_below(position.peak);
            }
        }
        true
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
    #[inline(always)]
    pub(super) fn end_lull(&mut self) {
        if self.lull.is_on() {
            self.book_lull();
        }
    }

    #[inline(never)]
    fn book_lull(&mut self) {
        self.lull.until = None;
        self.advance_to(self.desk.now);
        self.equity.add(std::mem::take(&mut self.lull.gain));
        let count = std::mem::take(&mut self.lull.evaluations);
        #[cfg(test)]
        crate::simulation::note_shortcut("tick in a lull", count);
        for plan in &mut self.desk.plans {
            plan.activity.evaluations += count;
            plan.activity.ready += if plan.in_lull.is_some() { count } else { 0 };
            plan.activity.unknown += if plan.in_lull == Some(false) { count } else { 0 };
        }
    }
}
