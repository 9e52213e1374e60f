//! Prices a trade leg by leg, with slippage and fees.

use smallvec::SmallVec;

use crate::market::{BILLION, Leg, Legs, Money, Number, Overflow, Price, Settlement, Timestamp, rarely};
use crate::series::Market;

#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub fee_per_share: Price,
    pub fee_per_contract: Price,
    pub fee_bps: Number,
    pub slippage_bps: Number,
    pub spread_paid: Number,
}

/// The net price of a fill, before costs.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub price: Price,
    /// Market and stop orders suffer slippage.
    pub slips: bool,
}

/// Legs with what each costs.
#[derive(Clone, Debug)]
pub struct Trade {
    pub legs: Legs,
    /// Each leg's price and fee.
    pub prices: SmallVec<[(Price, Money); 1]>,
    pub fees: Money,
}

impl Trade {
    /// With each leg at the price and the fee given.
    pub fn new(
        mut legs: Legs,
        mut price_of: impl FnMut(&Leg) -> Result<(Price, Money), Overflow>,
    ) -> Result<Self, Overflow> {
        let (mut prices, mut fees) = (SmallVec::new(), Money::ZERO);
        for leg in legs.iter_mut() {
            let (price, fee) = price_of(leg)?;
            leg.cost = leg.value_at(price)?;
            prices.push((price, fee));
            fees += fee;
        }
        Ok(Self { legs, prices, fees })
    }

    #[inline(always)]
    pub fn net_price(&self) -> Result<Price, Overflow> {
        match self.legs.single() {
            // The cost of part of a coin is rounded, and does not give the price back.
            Some(leg) => Ok(leg.side().signed(self.prices[0].0)),
            None => rarely(|| self.legs.cost().per(self.legs.scale())),
        }
    }
}

impl Costs {
    pub fn are_none(&self) -> bool {
        self.fee_per_share + self.fee_per_contract == Price::ZERO && self.fee_bps + self.slippage_bps == Number::ZERO
    }

    /// Each leg but the first trades at its far side as of `now`, and the first takes what is left of the net price.
    #[inline(always)]
    pub fn trade(
        &self,
        legs: &Legs,
        execution: Execution,
        is_exit: bool,
        market: &Market,
        now: Timestamp,
    ) -> Result<Trade, Overflow> {
        if let Some(leg) = legs.single() {
            let (price, fees) = self.with_costs(leg, leg.side().signed(execution.price), execution.slips)?;
            let legs = Legs::one(Leg { cost: leg.value_at(price)?, ..*leg });
            return Ok(Trade { legs, prices: SmallVec::from_buf([(price, fees)]), fees });
        }
        rarely(|| {
            let far = |leg: &Leg| {
                let far = market.far_side(leg, is_exit, now);
                far.map_or_else(|| market.mark(leg), |far| self.paid(leg, far, market, now))
            };
            let others = legs[1..].iter().map(|leg| leg.value_at(far(leg))).sum::<Result<Money, _>>()?;
            let mut first = Some((execution.price.times(legs.scale())? - others).per(legs[0].exposure())?);
            Trade::new(legs.clone(), |leg| {
                self.with_costs(leg, first.take().unwrap_or_else(|| far(leg)), execution.slips)
            })
        })
    }

    /// What a leg trades at, given its far side.
    pub fn paid(&self, leg: &Leg, far: Price, market: &Market, now: Timestamp) -> Price {
        let middle = market.live_quote(leg.symbol, now).middle().filter(|_| leg.is_option());
        middle.map_or(far, |middle| {
            middle + Price(((far - middle).billionths() * self.spread_paid.0 / i128::from(BILLION)) as i64)
        })
    }

    /// The price after slippage, and the fee.
    #[inline(always)]
    fn with_costs(&self, leg: &Leg, mut price: Price, slips: bool) -> Result<(Price, Money), Overflow> {
        if slips && self.slippage_bps != Number::ZERO {
            price += leg.side().signed(price.abs().basis_points(self.slippage_bps)?);
        }
        let each = if matches!(leg.settlement, Settlement::AtExpiry | Settlement::OnMargin) {
            self.fee_per_contract
        } else {
            self.fee_per_share
        };
        let mut fee = if each == Price::ZERO { Money::ZERO } else { each.times(leg.qty.abs())? };
        if self.fee_bps != Number::ZERO {
            fee += leg.in_account(leg.value_at(price)?, price)?.abs().basis_points(self.fee_bps)?;
        }
        Ok((price, fee))
    }
}
