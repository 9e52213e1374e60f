//! What is borrowed: how much may be, what a night of it costs, and when it is called in.

use super::Account;
use crate::market::{BILLION, Money, Number, Overflow, Quantity};
use crate::session::Settings;

const DAYS_A_YEAR: i128 = 360;

impl Account {
    pub fn short_value(&self) -> Money {
        self.short_value
    }

    /// The cash, with what the leverage adds to it.
    #[inline(always)]
    pub fn buying_power(&self, leverage: Number) -> Result<Money, Overflow> {
        let extra = leverage - Number::whole(1);
        Ok(self.cash + if extra == Number::ZERO { Money::ZERO } else { self.equity().times(extra)? })
    }

    /// Books the interest and the fees of so many days, and gives their sum. `collateral` is not free cash.
    pub fn finance(&mut self, days: i64, collateral: Money, settings: &Settings) -> Result<Money, Overflow> {
        let over_the_days = |amount: Money, rate: Number| {
            amount
                .max(Money::ZERO)
                .share(Quantity(rate.0 * i128::from(days)), Quantity(DAYS_A_YEAR * i128::from(BILLION)))
        };
        let proceeds: Money =
            self.positions.iter().flatten().filter(|held| held.is_short()).map(|held| -held.legs().cost()).sum();
        let paid = over_the_days(self.short_value, settings.borrow_rate)?
            + over_the_days(proceeds - self.cash, settings.margin_rate)?;
        let sum = over_the_days(self.cash - collateral, settings.cash_rate)? - paid;
        self.cash += sum;
        Ok(sum)
    }

    /// The equity that the positions need, if anything is borrowed.
    #[inline(always)]
    pub fn margin(&self, leverage: Number) -> Option<Money> {
        let is_borrowing = self.cash < Money::ZERO || self.short_value > Money::ZERO;
        let value = is_borrowing.then(|| self.worth + self.short_value + self.short_value)?;
        value.share(Quantity::whole(1), Quantity(leverage.0)).ok().filter(|_| self.is_holding())
    }

    /// While one price moves and the equity stays above this, it is more than half of the margin.
    #[inline(always)]
    pub fn margin_floor(&self, leverage: Number) -> Option<Money> {
        // Each dollar that is lost adds at most a dollar to the positions' value.
        self.margin(leverage)?;
        let value = self.worth + self.short_value + self.short_value;
        let floor = (value + self.equity()).share(Quantity::whole(1), Quantity(2 * leverage.0) + Quantity::whole(1));
        Some(floor.map_or(self.equity(), |floor| floor + Money::whole(1)))
    }
}
