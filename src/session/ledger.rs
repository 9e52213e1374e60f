//! Prices a trade leg by leg, with slippage and fees, and books it against cash.

use smallvec::SmallVec;

use super::blotter::Fill;
use super::bus::{Reason, Record};
use super::chance::Chance;
use super::core::SessionCore;
use super::legs::{Leg, Legs};
use super::order::Execution;
use crate::check::typed::Side;
use crate::market::{Money, Number, Overflow, Price, Quantity, Timestamp};

/// Legs with what each costs.
#[derive(Default)]
pub struct Trade {
    pub legs: Legs,
    /// Each leg's price and fee.
    prices: SmallVec<[(Price, Money); 1]>,
    pub fees: Money,
}

impl Trade {
    /// At these prices, and without fees.
    pub fn settled(mut legs: Legs, price_of: impl Fn(&Leg) -> Price) -> Result<Self, Overflow> {
        let prices = legs.iter().map(|leg| (price_of(leg), Money::ZERO)).collect();
        for leg in &mut legs.0 {
            leg.cost = leg.value_at(price_of(leg))?;
        }
        Ok(Self { legs, prices, fees: Money::ZERO })
    }

    pub fn net_price(&self) -> Result<Price, Overflow> {
        match self.legs.single() {
            // The cost of part of a coin is rounded, and does not give the price back.
            Some(leg) => Ok(if leg.is_long() { self.prices[0].0 } else { -self.prices[0].0 }),
            None => self.legs.cost().per(self.legs.scale()),
        }
    }
}

impl SessionCore {
    /// Each leg but the first trades at its far side, and the first takes what is left of the net price.
    pub(super) fn price(
        &self,
        trade: &mut Trade,
        legs: &Legs,
        execution: Execution,
        is_exit: bool,
    ) -> Result<(), Overflow> {
        let settings = &self.desk.settings;
        let far = |leg: &Leg| self.desk.far_side(leg, is_exit).unwrap_or_else(|| self.desk.mark(leg));
        let first = match legs.single() {
            Some(leg) if leg.is_long() => execution.price,
            Some(_) => -execution.price,
            None => {
                let others = legs.0[1..].iter().map(|leg| leg.value_at(far(leg))).sum::<Result<Money, _>>()?;
                (execution.price.times(legs.scale())? - others).per(legs.0[0].exposure())?
            }
        };
        (trade.legs, trade.fees) = (legs.clone(), Money::ZERO);
        trade.prices.clear();
        for (place, leg) in trade.legs.0.iter_mut().enumerate() {
            let mut price = if place == 0 { first } else { far(leg) };
            if execution.slips && settings.slippage_bps != Number::ZERO {
                let slippage = price.abs().basis_points(settings.slippage_bps)?;
                price = if leg.is_long() { price + slippage } else { price - slippage };
            }
            leg.cost = leg.value_at(price)?;
            let each = if leg.is_option { settings.fee_per_contract } else { settings.fee_per_share };
            let mut fee = if each == Price::ZERO { Money::ZERO } else { each.times(leg.qty.abs())? };
            if settings.fee_bps != Number::ZERO {
                fee += leg.cost.abs().basis_points(settings.fee_bps)?;
            }
            trade.prices.push((price, fee));
            trade.fees += fee;
        }
        Ok(())
    }

    /// Books a trade that met `chance`, and gives its time.
    pub(super) fn book(&mut self, plan: usize, trade: &Trade, reason: Reason, chance: &Chance) -> Timestamp {
        let time = if chance.is_inside_bar() { self.desk.now } else { chance.time };
        self.book_at(plan, trade, reason, time);
        if chance.shown > Quantity::ZERO && trade.legs.units() > chance.shown {
            let (name, units, shown) = (&self.desk.plans[plan].code.name, trade.legs.units(), chance.shown);
            self.receipt("over_displayed_size", format!("{name}: {units} filled whole where only {shown} were shown"));
        }
        time
    }

    pub(super) fn book_at(&mut self, plan: usize, trade: &Trade, reason: Reason, time: Timestamp) {
        self.wakes.note_fill();
        self.desk.cash -= trade.legs.cost() + trade.fees;
        for (leg, &(price, fee)) in trade.legs.iter().zip(&trade.prices) {
            self.bus.write(Record::Fill(Fill {
                time,
                plan: self.desk.plans[plan].code.name.clone(),
                symbol: self.desk.market.name(leg.symbol).clone(),
                side: if leg.is_long() { Side::Buy } else { Side::Sell },
                qty: leg.qty.abs(),
                price,
                fee,
                reason,
            }));
        }
    }
}
