//! The close: last flattening, expiry, carry-marks, and the carry that is handed on.

use super::SessionError;
use super::blotter::{Blotter, HeldPosition};
use super::bus::{Reason, Record, Settlement};
use super::carry::{CarriedPlan, OwedEvaluation, SessionCarry};
use super::chance::Chance;
use super::core::SessionCore;
use super::ledger::Trade;
use super::legs::{Leg, Legs};
use super::order::{Arrival, Execution};
use super::wakes::CarriedWakes;
use crate::market::{Calendar, Money, Overflow, Price, Timestamp};

/// The overnight move, as a share of the prior close, beyond which a split is suspected.
pub const SUSPECT_GAP: f64 = 0.4;

pub struct Closed {
    /// Empty if the Session did not trade.
    pub blotter: Option<(Blotter, Settlement)>,
    /// The Bus's lines that had not been taken.
    pub lines: Vec<u8>,
    pub carry: SessionCarry,
}

impl SessionCore {
    /// `digest` is that of its events, if it has not hashed them itself.
    pub fn close(mut self, digest: Option<String>) -> Result<Closed, SessionError> {
        let close = self.desk.market.hours.close;
        self.end_lull();
        self.desk.now = close;
        self.machine.complete_bars(close, &self.desk.reader());
        let is_trading = self.is_trading();
        let wakes = if is_trading { self.close_wakes() } else { CarriedWakes::default() };
        let settlement = is_trading.then(|| self.settle(digest)).transpose()?;
        self.history.iter_mut().for_each(|history| history.close_session(&self.desk.market));
        if self.owed_evaluation == OwedEvaluation::None && self.cadence.is_owed_at(close) {
            self.owed_evaluation = OwedEvaluation::FirstTick;
        }
        let Self { desk, mut bus, .. } = self;
        let window = desk.windows.spanning(close).filter(|_| is_trading);
        let plans = desk.plans.into_iter().map(|plan| CarriedPlan {
            position: plan.position,
            entries_filled: if window.is_some() { plan.entries_filled } else { 0 },
        });
        let carry = SessionCarry {
            settings: desk.settings,
            ordinal: self.ordinal + u32::from(is_trading),
            cash: desk.cash,
            realized: self.realized,
            plans: plans.collect(),
            window,
            is_halted: self.is_halted && window.is_some(),
            owed_evaluation: self.owed_evaluation,
            starting: self.starting,
            phrases: self.phrases,
            wakes,
            pending: self.pending,
            is_stood_down: self.is_stood_down,
            history: self.history,
            inbox: bus.inbox.take().unwrap_or_default(),
            market: desk.market,
            machine: self.machine,
        };
        bus.write(Record::Carry(&carry.record()));
        let (blotter, lines) = bus.finish();
        Ok(Closed { blotter: settlement.map(|settlement| (blotter, settlement)), lines, carry })
    }

    fn settle(&mut self, digest: Option<String>) -> Result<Settlement, Overflow> {
        self.pass_deadlines()?;
        let flatten_time = self.flatten_before_the_exchange_closes()?;
        for plan in 0..self.desk.plans.len() {
            self.cancel_working_entries(plan, "close", |_| true);
            let flatten_time = flatten_time
                .filter(|_| self.desk.plans[plan].position.as_ref().is_some_and(|position| position.must_flatten));
            if let Some(time) = flatten_time {
                self.flatten_at_last_price(plan, time)?;
            }
            self.expire_options(plan)?;
            self.note_carried(plan, flatten_time.is_some());
        }
        self.note_suspected_splits();
        self.note_unpriced_symbols();
        self.equity.mark(&self.desk)?;
        let settlement = self.settlement(digest);
        self.bus.write(Record::Settle(&settlement));
        Ok(settlement)
    }

    /// Ends a window that flattens and would otherwise end before the next open. Gives the time as of
    /// which a last price must be fresh; for crypto, midnight is no close.
    fn flatten_before_the_exchange_closes(&mut self) -> Result<Option<Timestamp>, Overflow> {
        let (calendar, hours) = (self.desk.market.calendar, self.desk.market.hours);
        if calendar == Calendar::Crypto {
            return Ok(None);
        }
        let end = self.desk.windows.next_flatten();
        if end < Timestamp::NEVER
            && calendar.days_after(hours.date).next().is_some_and(|day| end <= calendar.hours(day).open)
        {
            self.flatten_from(Arrival::at(hours.close))?;
            while self.desk.windows.pass(end).is_some() {}
        }
        Ok(Some(self.desk.windows.last_flatten().min(hours.close)))
    }

    /// Closes a position at the last bid or price of each leg, if none was stale at `time`.
    fn flatten_at_last_price(&mut self, plan: usize, time: Timestamp) -> Result<(), Overflow> {
        let Some(position) = &self.desk.plans[plan].position else { return Ok(()) };
        let closing = position.legs.reversed();
        let last_price = |leg: &Leg| {
            // Legs that printed later, but never together, have no price as of that time.
            let instrument = &self.desk.market[leg.symbol];
            let is_later = (instrument.quote_tick > 0 && instrument.quote_time > time)
                || (instrument.spot.is_some() && instrument.spot_time > time);
            self.desk.live_far_side(leg, closing.single().is_none(), time).filter(|_| !is_later)
        };
        let Some(price) = closing.net(last_price) else { return Ok(()) };
        if !self.is_worth_closing(&position.legs, price)? {
            return Ok(());
        }
        let units = closing.units();
        let reason = self.desk.plans[plan]
            .position
            .as_mut()
            .and_then(|position| position.exit.take())
            .map_or(Reason::Flatten, |exit| exit.reason);
        // Each leg is priced as of the time at which its quote was live.
        let close = std::mem::replace(&mut self.desk.now, time);
        let filled =
            self.fill_exit(plan, units, reason, Execution { price, slips: true }, &Chance::at(time, false, price));
        self.desk.now = close;
        filled
    }

    fn expire_options(&mut self, plan: usize) -> Result<(), Overflow> {
        let Some(position) = &self.desk.plans[plan].position else { return Ok(()) };
        let (desk, now) = (&self.desk, self.desk.now);
        let option = |leg: &Leg| desk.market[leg.symbol].option.as_deref();
        let expiring = position.legs.iter().filter(|leg| option(leg).is_some_and(|option| option.expiry.close <= now));
        let expiring = Legs(expiring.copied().collect());
        if expiring.0.is_empty() {
            return Ok(());
        }
        let intrinsic = |leg: &Leg| desk.intrinsic(leg).unwrap_or_default();
        let delivers = |leg: &&Leg| {
            intrinsic(leg) > Price::ZERO && option(leg).is_some_and(|option| !option.contract.settles_in_cash())
        };
        let delivered: Vec<String> =
            expiring.iter().filter(delivers).map(|leg| desk.market.label(leg.symbol)).collect();
        let fees = if expiring.0.len() == position.legs.0.len() { position.open_fees } else { Money::ZERO };
        let trade = Trade::settled(expiring.reversed(), intrinsic)?;
        self.book_at(plan, &trade, Reason::Expiry, now);
        let code = &self.desk.plans[plan].code;
        if self.desk.market[code.exec].today.is_none() {
            let (name, exec) = (&code.name, self.desk.market.name(code.exec));
            let basis = self.desk.market[code.exec]
                .spot
                .map_or("as worthless".to_owned(), |spot| format!("against an older one, {spot}"));
            self.receipt(
                "stale_mark",
                format!("{name}: {exec} had no price this session, so its options settled {basis}"),
            );
        }
        for contract in delivered {
            let name = &self.desk.plans[plan].code.name;
            self.receipt(
                "assignment_not_modelled",
                format!(
                    "{name}: {contract} expired in the money and settled in cash, where real shares would change hands"
                ),
            );
        }
        self.realize(plan, &expiring, &trade, fees, now)
    }

    /// Cancels a surviving position's working orders, which stay owed, and says what is doubtful about it.
    fn note_carried(&mut self, plan: usize, failed_to_flatten: bool) {
        let Some(position) = self.desk.plans[plan].position.take() else { return };
        position.sent_orders().for_each(|order| self.cancel(order, "close"));
        let name = self.desk.plans[plan].code.name.clone();
        if failed_to_flatten {
            self.receipt("flatten_failed", format!("{name}: no fresh price was there to flatten at, so the exit stays owed until the next open; see --stale-after"));
        }
        for leg in position.legs.iter() {
            let (market, option) = (&self.desk.market, self.desk.market[leg.symbol].option.as_ref());
            if option.is_some_and(|option| option.last_middle().is_none_or(|(_, time)| time < market.hours.open)) {
                let contract = market.label(leg.symbol);
                self.receipt(
                    "stale_mark",
                    format!("{name}: {contract} had no two-sided quote this session, so its mark is older"),
                );
            }
        }
        self.desk.plans[plan].position = Some(position);
    }

    fn note_suspected_splits(&mut self) {
        for place in 0..self.desk.market.active.len() {
            let (market, symbol) = (&self.desk.market, self.desk.market.active[place]);
            if let Some(gap) = market[symbol].gap().to_f64().filter(|gap| gap.abs() > SUSPECT_GAP) {
                let (name, percent) = (market.name(symbol), gap * 100.0);
                self.receipt(
                    "suspected_split",
                    format!(
                        "{name} opened {percent:+.0}% from its last close; if that is a split, use adjusted prices"
                    ),
                );
            }
        }
    }

    fn settlement(&mut self, digest: Option<String>) -> Settlement {
        let (desk, market) = (&self.desk, &self.desk.market);
        let baseline = self.starting.baseline.iter().filter_map(|&symbol| {
            let day = market[symbol].today.as_ref()?;
            Some((market.name(symbol).clone(), day.bar.open, day.bar.close))
        });
        let positions = desk.plans.iter().flat_map(|plan| {
            plan.position.iter().flat_map(|position| position.legs.iter()).map(|leg| HeldPosition {
                plan: plan.code.name.clone(),
                symbol: market.name(leg.symbol).clone(),
                qty: leg.qty,
                mark: desk.mark(leg),
            })
        });
        let activity = desk.plans.iter().map(|plan| (plan.code.name.clone(), plan.activity));
        Settlement {
            events: self.events,
            events_sha256: digest.unwrap_or_else(|| self.digest.take().unwrap_or_default().finish()),
            equity: self.equity.range,
            gap_pnl: self.equity.gap_pnl,
            baseline: baseline.collect(),
            positions: positions.collect(),
            activity: self.dropped_activity.drain(..).chain(activity).collect(),
        }
    }
}
