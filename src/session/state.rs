//! The parts of an open Session that plans read and act on. Each keeps its own fields private.

use std::sync::Arc;

use super::PlanId;
use super::account::{Account, Booked, Booking};
use super::dealings::Dealings;
use super::log::{FillRecord, Log, Name, Note, Reason, Record};
use super::orders::{Draft, Orders, Progress, Recorder};
use super::settings::Settings;
use super::windows::Windows;
use crate::bytecode::Machine;
use crate::market::{Legs, Overflow, Side, Timestamp};
use crate::series::Market;
use crate::venue::{Arrival, Change, Execution, Filled, OrderId, Role, Trade};

pub struct State {
    pub settings: Arc<Settings>,
    /// Without them every plan, order and block of code is looked at in every tick, to the same result.
    pub takes_shortcuts: bool,
    pub now: Timestamp,
    /// When an order that is sent now reaches the market.
    pub arrival: Arrival,
    /// Whether this Session's signals are those of the last one's daily bars.
    pub follows_daily_bars: bool,
    pub windows: Windows,
    pub market: Market,
    pub machine: Machine,
    pub account: Account,
    pub orders: Orders,
    pub log: Box<Log>,
    pub dealings: Dealings,
}

impl State {
    #[inline(always)]
    pub fn advance_to(&mut self, time: Timestamp) {
        (self.now, self.arrival) = (time, Arrival::after(time + self.settings.latency));
    }

    /// Whether a window that flattens has yet to end, and will before the next open.
    pub fn flattens_tonight(&self) -> bool {
        let (calendar, today, end) = (self.market.calendar, self.market.hours.date, self.windows.next_flatten());
        let next_open = || calendar.days_after(today).next().map(|day| calendar.hours(day).open);
        end < Timestamp::NEVER && !calendar.runs_on(&self.market.hours) && next_open().is_some_and(|open| end <= open)
    }

    pub fn note(&mut self, note: Note) {
        self.log.note(self.now, note);
    }

    /// The orders, and where a change to them at that time is written.
    #[inline(always)]
    pub fn orders_at(&mut self, time: Timestamp) -> (&mut Orders, Recorder<'_>) {
        (&mut self.orders, Recorder { log: &mut self.log, market: &self.market, time })
    }

    #[inline(always)]
    pub fn send(&mut self, draft: Draft, plan_name: &Arc<str>) -> OrderId {
        let (orders, to) = self.orders_at(self.now);
        orders.send(draft, plan_name, to)
    }

    /// Fits a plan's closing orders to what it now holds.
    #[inline(always)]
    pub fn fit_orders(&mut self, plan: PlanId) -> Result<(), Overflow> {
        let to = Recorder { log: &mut self.log, market: &self.market, time: self.now };
        self.orders.fit_to(plan, self.account.position(plan), to)
    }

    /// What an entry would cost.
    #[inline(always)]
    pub fn price(&self, legs: &Legs, execution: Execution) -> Result<Trade, Overflow> {
        self.settings.costs().trade(legs, execution, false, &self.market, self.now)
    }

    /// Puts a fill on the Bus and in the account.
    #[inline(always)]
    pub fn book(&mut self, fill: &Filled, plan: &Arc<str>, progress: Progress) -> Result<Booked, Overflow> {
        let Filled { order, ref trade, time, is_at_last_price, .. } = *fill;
        self.write_fills(order, plan, trade, time, progress.reason);
        let (is_entry, is_new_order) = (progress.role == Role::Entry, progress.is_first);
        let (market, symbol) = (&self.market, trade.legs[0].symbol);
        let since = if is_at_last_price {
            (market[symbol].spot_time, market.last_session(symbol))
        } else {
            (time, market.session)
        };
        self.account.apply(order.owner, Booking::Trade { trade, time, is_entry, is_new_order, since }, market)
    }

    /// Books a trade that no venue fills, under an order of its own.
    pub fn settle(&mut self, id: PlanId, plan: &Arc<str>, trade: &Trade, reason: Reason) -> Result<Booked, Overflow> {
        self.write_trade(id, plan, trade, reason)?;
        self.account.apply(id, Booking::Settlement(trade), &self.market)
    }

    /// Puts such a trade on the Bus, and not in the account.
    pub fn write_trade(&mut self, id: PlanId, plan: &Arc<str>, trade: &Trade, reason: Reason) -> Result<(), Overflow> {
        let side = Side::paying(trade.net_price()?);
        let draft = Draft::new(id, Role::Exit, reason, side, trade.legs.clone(), self.arrival);
        let (orders, to) = self.orders_at(self.now);
        let order = orders.record(&draft, plan, to);
        self.write_fills(order, plan, trade, self.now, reason);
        Ok(())
    }

    #[inline(always)]
    fn write_fills(&mut self, order: OrderId, plan: &Arc<str>, trade: &Trade, time: Timestamp, reason: Reason) {
        let mut prices = trade.prices.iter();
        trade.legs.each(
            #[inline(always)]
            |leg| {
                let Some(&(price, fee)) = prices.next() else { return };
                let plan = Name::of_plan(order.owner, plan);
                let symbol = Name::of_symbol(leg.symbol, self.market.name(leg.symbol));
                let (side, qty, order) = (leg.side(), leg.qty.abs(), order.number);
                self.log.write(Record::Fill(FillRecord { time, plan, symbol, side, qty, price, fee, reason, order }));
                self.dealings.add_fill(time, leg, fee, reason);
            },
        );
    }

    pub fn amend(&mut self, id: OrderId, change: Change) {
        let (orders, to) = self.orders_at(self.now);
        orders.amend(id, change, to);
    }

    pub fn cancel(&mut self, id: OrderId, why: &'static str) {
        let (orders, to) = self.orders_at(self.now);
        orders.cancel(id, why, to);
    }
}
