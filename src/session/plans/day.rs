//! What plans do as a Session opens and closes.

use super::Plans;
use super::plan::{Target, Today};
use crate::market::{Calendar, Money, Number, OnClose, Overflow, Timestamp, WindowSpan};
use crate::session::PlanId;
use crate::session::log::{Note, Record};
use crate::session::state::State;
use crate::venue::{Arrival, Change, Kind};

impl Plans {
    /// Starts each plan afresh, and sends what is owed to the market. `window` was open at the last close.
    pub fn open_session(&mut self, window: Option<WindowSpan>, state: &mut State) -> Result<(), Overflow> {
        let open = state.market.hours.open;
        let window_goes_on = window.is_some_and(|span| span.end > open);
        self.is_halted &= window_goes_on;
        (self.is_halt_carried, self.earlier_evaluations) = (self.is_halted, self.evaluations);
        self.next_deadline = state.windows.next_end();
        self.has_margin_call = false;
        self.tape_tags.clear();
        let changed = self.touched_and([]);
        self.touched.clear();
        for id in changed {
            let plan = &mut self.all[id.index()];
            let entries_filled = if window_goes_on { plan.today.entries_filled } else { 0 };
            (plan.today, plan.is_touched) = (Today { entries_filled, ..Today::default() }, false);
            if entries_filled > 0 || plan.exits.next_ticket.is_some() {
                self.touch(id);
            }
            self.mark_dirty(id);
            self.mark_stale(id);
            self.send_owed(id, state)?;
        }
        (0..self.writers.len()).for_each(|index| self.mark_dirty(self.writers[index]));
        for index in 0..self.timed.len() {
            let (id, code) = (self.timed[index], self.code(self.timed[index], state));
            let last = self[id].life.first_session.zip(code.sessions).map(|(first, count)| first.saturating_add(count));
            let is_armed = code.ttl.is_some() && !self[id].starts_dormant;
            if last.is_some_and(|last| state.market.session >= last) && !self[id].life.is_over {
                self.edit(id).life.is_over = true;
            }
            if is_armed {
                self.arm(id, open, state);
            }
        }
        if window.is_some_and(|span| !window_goes_on && span.on_close == OnClose::Flatten) {
            self.flatten_from(state.arrival, state)?;
        }
        Ok(())
    }

    fn send_owed(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        if let Some(reason) = self.all[id.index()].exits.owed_exit.take() {
            return self.replace_exit(id, reason, None, state.arrival, state);
        }
        self.send_tiers(id, false, state)
    }

    /// Tells a new venue of all that stands.
    pub fn send_again(&mut self, state: &mut State) {
        state.orders.send_again();
        let holders: Vec<_> = state.account.positions().map(|(id, _)| id).collect();
        for id in holders {
            if self[id].exits.is_peak_watched {
                self.watch_peak(id, state);
            }
        }
    }

    /// Books the interest and the borrow fees of the days since the last close.
    pub fn finance(&mut self, days: i64, state: &mut State) -> Result<(), Overflow> {
        let earns = state.settings.cash_rate != Number::ZERO;
        let swaps = state.market.calendar == Calendar::Forex && state.account.is_holding();
        if swaps && state.settings.swap.is_none() {
            state.note(Note::NoSwap);
        }
        let borrows = state.account.margin(state.settings.leverage, &state.market).is_some();
        if earns || swaps || borrows || state.account.cash() < Money::ZERO {
            let collateral = self.committed(state)?.collateral;
            let cash = state.account.finance(days, collateral, &state.settings, &state.market)?;
            if cash != Money::ZERO {
                state.log.write(Record::Financing { time: state.now, cash });
            }
        }
        Ok(())
    }

    /// Ends a window that flattens and would otherwise end before the next open. Gives the plans that the close
    /// concerns, and the time as of which a last price must be fresh; where days run on, midnight is no close.
    pub fn begin_close(&mut self, state: &mut State) -> Result<(Vec<PlanId>, Option<Timestamp>), Overflow> {
        self.pass_deadlines(state)?;
        let (calendar, hours, end) = (state.market.calendar, state.market.hours, state.windows.next_flatten());
        if state.flattens_tonight() {
            self.flatten_from(Arrival::at(hours.close), state)?;
            while state.windows.pass(end).is_some() {}
        }
        self.touched_and([]).into_iter().for_each(|id| self.end_entries(id, "close", state));
        self.delist(state)?;
        self.end_contracts(state)?;
        let time = (!calendar.runs_on(&hours)).then(|| state.windows.last_flatten().min(hours.close));
        Ok((self.touched_and(state.account.option_holders().iter().copied()), time))
    }

    /// If a plan must be flat, asks for the last price as of `time`, and gives true.
    pub fn last_orders(&mut self, id: PlanId, time: Option<Timestamp>, state: &mut State) -> bool {
        let Some((exit, time)) = self[id].exits.exit.zip(time).filter(|_| self[id].exits.must_flatten) else {
            return false;
        };
        state.amend(exit.id, Change::Price(Kind::LastPrice(time), state.arrival));
        true
    }

    /// Settles what has expired, and cancels the day's orders of what survives, which stay owed.
    pub fn end_day(&mut self, id: PlanId, had_to_flatten: bool, state: &mut State) -> Result<(), Overflow> {
        if state.account.position(id).is_some_and(|held| held.legs().has_options()) {
            self.expire_options(id, state)?;
        }
        let Some(legs) = state.account.position(id).map(|position| position.legs().clone()) else { return Ok(()) };
        if let Some(exit) = self[id].exits.exit {
            let exits = &mut self.edit(id).exits;
            (exits.exit, exits.owed_exit) = (None, state.orders.get(exit.id).map(|order| order.reason()));
            state.cancel(exit.id, "close");
        }
        for (clause, tier) in Vec::from_iter(self[id].exits.tiers().map(|(clause, tier)| (clause, *tier))) {
            if let Target::Sent(sent) = tier {
                self.edit(id).exits.set_tier(clause, Target::Reached);
                state.cancel(sent.id, "close");
            }
        }
        if had_to_flatten {
            state.note(Note::FlattenFailed { plan: self.name(id).clone() });
        }
        for leg in legs.iter() {
            let (market, option) = (&state.market, state.market[leg.symbol].option.as_ref());
            if option.is_some_and(|option| option.last_middle().is_none_or(|(_, time)| time < market.hours.open)) {
                let (plan, symbol) = (self.name(id).clone(), market.label(leg.symbol));
                state.note(Note::StaleMark { plan, symbol, expired: false });
            }
        }
        Ok(())
    }
}
