//! What is borrowed: how much may be, what a night of it costs, and when it is called in.

use super::{Account, Position};
use crate::market::{BILLION, Margin, Money, Number, Overflow, Quantity, Settlement, rarely};
use crate::series::Market;
use crate::session::Settings;

const DAYS_A_YEAR: i128 = 360;

impl Account {
    pub fn short_value(&self) -> Money {
        self.short_value
    }

    /// Futures take none of their cost, and what they gain is there to be used.
    #[inline(always)]
    pub fn spendable(&self, market: &Market) -> Money {
        if market.margin.is_some() { self.equity() } else { self.cash }
    }

    /// The same, with what the leverage adds to it.
    #[inline(always)]
    pub fn buying_power(&self, leverage: Number, market: &Market) -> Result<Money, Overflow> {
        let extra = leverage - Number::whole(1);
        Ok(self.spendable(market) + if extra == Number::ZERO { Money::ZERO } else { self.equity().times(extra)? })
    }

    /// Books the interest and the fees of so many days, and gives their sum. `collateral` is not free cash.
    pub fn finance(
        &mut self,
        days: i64,
        collateral: Money,
        settings: &Settings,
        market: &Market,
    ) -> Result<Money, Overflow> {
        let over_the_days = |amount: Money, rate: Number| {
            amount
                .max(Money::ZERO)
                .share(Quantity(rate.0 * i128::from(days)), Quantity(DAYS_A_YEAR * i128::from(BILLION)))
        };
        let held = || self.positions.iter().flatten();
        let paid = match (market.calendar.row().terms.settlement, settings.swap) {
            (Settlement::Outright, _) => {
                let proceeds: Money = held().filter(|held| held.is_short()).map(|held| -held.legs().cost()).sum();
                over_the_days(self.short_value, settings.borrow_rate)?
                    + over_the_days(proceeds - self.cash, settings.margin_rate)?
            }
            (_, Some(rates)) => {
                // Dollars held against yen stay so many dollars.
                let value =
                    |held: &Position| if held.legs()[0].is_inverse() { held.legs().outlay() } else { held.worth() };
                let swaps = held().map(|held| over_the_days(value(held).abs(), rates[usize::from(held.is_short())]));
                -swaps.sum::<Result<Money, _>>()?
            }
            (_, None) => Money::ZERO,
        };
        let sum = over_the_days(self.spendable(market) - collateral, settings.cash_rate)? - paid;
        self.cash += sum;
        Ok(sum)
    }

    /// The equity that the positions need, if anything is borrowed.
    #[inline(always)]
    pub fn margin(&self, leverage: Number, market: &Market) -> Option<Money> {
        let is_borrowing = self.cash < Money::ZERO || self.short_value > Money::ZERO;
        let value = is_borrowing.then(|| self.worth + self.short_value + self.short_value)?;
        match market.margin {
            Some(margin) => rarely(|| self.futures_margin(margin, value)),
            None => value.share(Quantity::whole(1), Quantity(leverage.0)).ok().filter(|_| self.is_holding()),
        }
    }

    fn futures_margin(&self, margin: Margin, value: Money) -> Option<Money> {
        margin.on(self.positions().map(|(_, held)| held.legs().units()).sum(), value).ok().filter(|_| self.is_holding())
    }

    /// While one price moves and the equity stays above this, it is more than half of the margin.
    #[inline(always)]
    pub fn margin_floor(&self, leverage: Number, market: &Market) -> Option<Money> {
        // Each dollar that is lost adds at most a dollar to the positions' value.
        self.margin(leverage, market)?;
        let value = self.worth + self.short_value + self.short_value;
        if let Some(margin) = market.margin {
            let most = self.futures_margin(margin, value + self.equity());
            return Some(most.map_or(self.equity(), |most| Money(most.0 / 2) + Money::whole(1)));
        }
        let floor = (value + self.equity()).share(Quantity::whole(1), Quantity(2 * leverage.0) + Quantity::whole(1));
        Some(floor.map_or(self.equity(), |floor| floor + Money::whole(1)))
    }
}
