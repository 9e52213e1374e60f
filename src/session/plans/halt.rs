//! Holds a Session to `RISK day-loss`, and to its margin.

use super::Plans;
use crate::market::{Bar, Event, EventKind, Money, Overflow, Price, Side, SymbolId};
use crate::session::log::{Note, Reason};
use crate::session::state::State;

impl Plans {
    /// What comes before the triggers, at every tick.
    #[inline(always)]
    pub fn enforce_limits(&mut self, state: &mut State, on_halt: impl FnOnce()) -> Result<(), Overflow> {
        self.enforce_day_loss(state, on_halt)?;
        if let Some(needed) = state.account.margin(state.settings.leverage, &state.market)
            && let equity = state.account.equity()
            && equity + equity < needed
        {
            if !std::mem::replace(&mut self.has_margin_call, true) {
                state.note(Note::MarginCall { equity, needed });
            }
            self.flatten(Reason::MarginCall, state)?;
        }
        if state.account.option_holders().is_empty() { Ok(()) } else { self.watch_option_stops(state) }
    }

    #[inline(always)]
    pub fn enforce_day_loss(&mut self, state: &mut State, on_halt: impl FnOnce()) -> Result<(), Overflow> {
        let Some(limit) = self.limit_to_watch() else { return Ok(()) };
        let loss = -state.account.fair_pnl(&state.market, state.now)?;
        if loss >= limit {
            self.is_halted = true;
            state.note(Note::Halted { loss, limit });
            on_halt();
            self.flatten(Reason::Halt, state)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn limit_to_watch(&self) -> Option<Money> {
        self.day_loss().filter(|_| !self.is_halted)
    }

    /// Above this equity, no limit is reached.
    pub fn equity_floor(&self, state: &State) -> Option<Money> {
        self.limit_to_watch()
            .map(|limit| state.account.range().open - limit)
            .max(state.account.margin_floor(state.settings.leverage, &state.market))
    }

    /// Halts if the coming bar of the one symbol that is held reaches the limit, at its open or else anywhere. Each
    /// position then gets a stop at the price that does.
    #[inline(never)]
    pub fn halt_within_bar(&mut self, events: &[Event], is_open: bool, state: &mut State) -> Result<(), Overflow> {
        let held = |event: &Event| match event.kind {
            EventKind::Bar(bar) => Some((event.symbol, bar, state.account.sole_holding(event.symbol)?)),
            _ => None,
        };
        let Some(((symbol, bar, held), limit)) = events.iter().find_map(held).zip(self.limit_to_watch()) else {
            return Ok(());
        };
        let side = if held.0 > 0 { Side::Buy } else { Side::Sell };
        // What was entered on a quote inside the bar did not live through it.
        let mut positions = state.account.holders(symbol).iter().filter_map(|id| state.account.position(*id));
        if positions.any(|held| held.side() != side || held.last_entered() > bar.start) {
            return Ok(());
        }
        let (open, worst) = (side.signed(bar.open), side.signed(bar.low).min(side.signed(bar.high)));
        let worst = if is_open { open } else { worst };
        let loss_at = |price| self.loss_at(symbol, &bar, side, price, state);
        if loss_at(worst)? < limit {
            return Ok(());
        }
        let (mut reaches, mut falls_short) = (worst, open + Price(1));
        while falls_short - reaches > Price(1) {
            let middle = Price(reaches.0.midpoint(falls_short.0));
            if loss_at(middle)? >= limit { reaches = middle } else { falls_short = middle }
        }
        let price =
            if reaches == open { open } else { reaches.round_down(state.market.tick_size(symbol, reaches)).max(worst) };
        let loss = loss_at(price)?;
        self.is_halted = true;
        state.note(Note::Halted { loss, limit });
        self.touched_and([]).into_iter().for_each(|id| self.cancel_entries(id, "flatten", state));
        for id in self.in_order(state.account.holders(symbol).to_vec()) {
            if self[id].exits.stop < Some(price) {
                self.edit(id).exits.stop_order.take().into_iter().for_each(|stop| state.cancel(stop, "replaced"));
                self.stand_stop(id, price, Reason::Halt, bar.start, state);
            }
        }
        Ok(())
    }

    /// The Session's loss once a bar has gone from its open to a signed price, and has met the stops on its way.
    fn loss_at(&self, symbol: SymbolId, bar: &Bar, side: Side, price: Price, state: &State) -> Result<Money, Overflow> {
        state.account.holders(symbol).iter().try_fold(-state.account.pnl(), |loss, id| {
            let Some(position) = state.account.position(*id) else { return Ok(loss) };
            let last = self[*id].exits.stop.map_or(price, |stop| stop.min(side.signed(bar.open)).max(price));
            Ok(loss + position.worth() - position.legs()[0].worth_at(side.signed(last))?)
        })
    }
}
