//! One plan's open trade.

use serde::{Deserialize, Serialize};

use crate::market::{Leg, Legs, Money, Number, Overflow, Price, Quantity, Side, Timestamp, rarely};
use crate::series::Market;
use crate::venue::Trade;

/// Its prices are signed net prices of its legs, so a higher one is always better for it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
// What every tick reads comes first, and shares its cache lines.
#[repr(C)]
pub struct Position {
    legs: Legs,
    worth: Money,
    /// What it gains for each point of the price, if that is whole and so small that no price overflows; or else zero.
    #[serde(skip)]
    exposure: i64,
    /// For shares or coins, the lowest and highest price since the last booking, which `excursions` has yet to take in.
    reached: PriceRange,
    last_entered: Timestamp,
    /// The last session whose overnight gap it has no more to add to.
    pub(super) gap_session: u32,
    opened_session: u32,
    basis: Price,
    /// The units entered in all, of which a target's `frac` is a share.
    entered: Quantity,
    opened: Timestamp,
    fill_count: u32,
    /// As an author would write it.
    last_fill: Price,
    /// The P&L of what has been closed, net of its fees.
    realized: Money,
    /// The entry fees of what is still open.
    open_fees: Money,
    /// Its open P&L at the Session's open, where 1R is a share of an equity that holds that already.
    carried: Money,
    excursions: Excursions,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct PriceRange {
    low: Price,
    high: Price,
}

impl Default for PriceRange {
    fn default() -> Self {
        Self { low: Price(Price::LIMIT as i64), high: Price::ZERO }
    }
}

/// How much of a position an order closes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum Portion {
    #[default]
    All,
    /// Of the size entered.
    Share(Number),
    Units(Quantity),
}

/// The highest and the lowest that a trade's P&L has been, counting from nothing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Excursions {
    pub best: Money,
    pub worst: Money,
}

impl Excursions {
    #[inline(always)]
    pub fn with(self, pnl: Money) -> Self {
        Self { best: self.best.max(pnl), worst: self.worst.min(pnl) }
    }
}

/// What a booking came to.
#[derive(Clone, Copy, Debug)]
pub struct Booked {
    /// Whether it added to the position. A closing trade does, if it closes more than is held.
    pub has_added: bool,
    /// Less what was carried into the Session.
    pub realized: Money,
    /// The P&L of the whole trade, if it is over.
    pub round_trip: Option<Money>,
    /// Those from before it.
    pub excursions: Excursions,
    /// Whether other symbols are held now, or in another ratio.
    pub changes_shape: bool,
    /// The basis and the scale from before.
    pub before: (Price, Quantity),
}

impl Position {
    /// How far into it a mark reads and writes.
    pub(super) const MARKED_BYTES: usize = std::mem::offset_of!(Self, opened_session);

    pub(super) fn opened_at(time: Timestamp, session: u32, gap_session: u32) -> Self {
        Self { opened: time, opened_session: session, gap_session, ..Self::default() }
    }

    /// `book_any`, shortened for a trade of one leg that opens the position or ends it. A position that ends is not
    /// updated, so the caller must drop it.
    #[inline(always)]
    pub(super) fn book(
        &mut self,
        trade: &Trade,
        time: Timestamp,
        is_entry: bool,
        is_new_order: bool,
    ) -> Result<Booked, Overflow> {
        let (excursions, changes_shape) = (self.excursions, true);
        match (self.legs.single(), trade.legs.single().filter(|leg| !leg.is_inverse() && leg.qty != Quantity::ZERO)) {
            (None, Some(leg)) if self.legs.is_empty() => {
                (self.legs, self.entered) = (Legs::one(*leg), leg.qty.abs());
                (self.basis, self.last_fill) = (leg.cost.per(trade.legs.scale())?, trade.net_price()?.abs());
                (self.open_fees, self.last_entered, self.fill_count) = (trade.fees, time, is_new_order.into());
                let (realized, before) = Default::default();
                Ok(Booked { has_added: true, realized, round_trip: None, excursions, changes_shape, before })
            }
            (Some(held), Some(leg)) if !is_entry && (held.symbol, held.qty) == (leg.symbol, -leg.qty) => {
                let pnl = -held.cost - leg.cost - trade.fees - self.open_fees;
                let (realized, round_trip) = (pnl - self.carried, Some(self.realized + pnl));
                let before = (self.basis, self.legs.scale());
                Ok(Booked { has_added: false, realized, round_trip, excursions, changes_shape, before })
            }
            _ => self.book_any(trade, time, is_entry, is_new_order),
        }
    }

    #[inline(never)]
    pub(super) fn book_any(
        &mut self,
        trade: &Trade,
        time: Timestamp,
        is_entry: bool,
        is_new_order: bool,
    ) -> Result<Booked, Overflow> {
        let mut has_added = is_entry;
        trade.legs.each(|leg| has_added = has_added || self.closed_by(leg).is_none());
        let mut legs = self.legs.clone();
        let realized = if has_added {
            (self.open_fees, self.last_entered) = (self.open_fees + trade.fees, time);
            -legs.add(&trade.legs)
        } else {
            self.close_part(trade, &mut legs)?
        };
        self.fill_count += u32::from(is_new_order);
        self.last_fill = trade.net_price()?.abs();
        self.change_to(legs, has_added, realized)
    }

    #[inline(always)]
    fn change_to(&mut self, legs: Legs, has_added: bool, realized: Money) -> Result<Booked, Overflow> {
        let before = (self.basis, self.legs.scale());
        let (is_flat, changes_shape) = (legs.is_empty(), !self.legs.has_shape_of(&legs));
        if !is_flat && (has_added || changes_shape) {
            self.basis = legs.cost().per(legs.scale())?;
            self.entered = legs.units() + if changes_shape { Quantity::ZERO } else { self.entered - self.legs.units() };
        }
        let mut carried = Money::ZERO;
        if self.carried != Money::ZERO && (changes_shape || !has_added) {
            carried = if changes_shape {
                self.carried
            } else {
                self.carried.share(self.legs.units() - legs.units(), self.legs.units())?
            };
        }
        (self.legs, self.realized, self.carried) = (legs, self.realized + realized, self.carried - carried);
        let realized = realized - carried;
        let round_trip = is_flat.then(|| self.realized());
        Ok(Booked { has_added, realized, round_trip, excursions: self.excursions, changes_shape, before })
    }

    pub(super) fn settle(&mut self, trade: &Trade) -> Result<Booked, Overflow> {
        let (mut legs, mut realized, mut of_options) = (self.legs.clone(), Money::ZERO, Money::ZERO);
        for mut leg in trade.legs.iter().copied() {
            if let Some(held) = self.closed_by(&leg) {
                let paid = std::mem::replace(&mut leg.cost, -held.cost.share(-leg.qty, held.qty)?);
                *(if leg.is_option() { &mut of_options } else { &mut realized }) += leg.cost - paid;
            }
            realized -= legs.add(&Legs::one(leg));
        }
        // A basis that changed its sign would turn every level about.
        let keeps_sign = (legs.cost() - of_options).0.signum() == legs.cost().0.signum();
        match legs.iter_mut().min_by_key(|leg| leg.is_option()) {
            Some(leg) if keeps_sign => leg.cost -= of_options,
            Some(_) => realized += of_options,
            None => realized += of_options - std::mem::take(&mut self.open_fees),
        }
        self.fill_count += 1;
        self.change_to(legs, false, realized)
    }

    pub(super) fn earn(&mut self, cash: Money) -> Booked {
        self.realized += cash;
        let before = (self.basis, self.legs.scale());
        Booked {
            has_added: false,
            realized: cash,
            round_trip: None,
            excursions: self.excursions,
            changes_shape: false,
            before,
        }
    }

    pub(super) fn split(&mut self, legs: &Legs) -> Result<Booked, Overflow> {
        let (booked, old, new) = (self.earn(Money::ZERO), self.legs.scale(), legs.scale());
        self.entered = Quantity::from_billionths(Money(self.entered.0).share(legs.units(), self.legs.units())?.0)?;
        (self.basis, self.last_fill) = (self.basis.times(old)?.per(new)?, self.last_fill.times(old)?.per(new)?);
        self.legs = legs.clone();
        Ok(booked)
    }

    /// Its cost moves with its prices. Whatever else the roll took of the cash is a loss.
    pub(super) fn roll(&mut self, step: Price, cash: Money) -> Result<Booked, Overflow> {
        let moved = self.legs[0].value_at(step)?;
        self.legs[0].cost += moved;
        (self.basis, self.last_fill) = (self.basis + self.legs[0].side().signed(step), self.last_fill + step);
        Ok(self.earn(cash + moved))
    }

    /// The held leg of which `traded` closes all or part.
    #[inline(always)]
    pub fn closed_by(&self, traded: &Leg) -> Option<&Leg> {
        let fits = |held: &&Leg| held.is_long() != traded.is_long() && held.qty.abs() >= traded.qty.abs();
        self.legs.iter().find(|held| held.symbol == traded.symbol).filter(fits)
    }

    /// What is closed takes its share of the cost and, if every leg is, of the entry's fees. Gives its P&L.
    #[inline(always)]
    fn close_part(&mut self, trade: &Trade, legs: &mut Legs) -> Result<Money, Overflow> {
        let (mut closed, mut fees) = (trade.legs.clone(), Money::ZERO);
        for leg in closed.iter_mut() {
            let held = self.closed_by(leg).ok_or(Overflow)?;
            leg.cost = -held.cost.share(-leg.qty, held.qty)?;
            if self.open_fees != Money::ZERO && trade.legs.len() == self.legs.len() {
                fees = self.open_fees.share(-leg.qty, held.qty)?;
            }
        }
        legs.add(&closed);
        self.open_fees -= fees;
        Ok(closed[0].in_account(closed.cost() - trade.legs.cost(), trade.prices[0].0)? - trade.fees - fees)
    }

    /// That of its first leg.
    #[inline(always)]
    pub(super) fn worth_at(&self, price: Price) -> Result<Money, Overflow> {
        match self.exposure {
            0 => self.legs[0].worth_at(price),
            exposure => Ok(Money(price.billionths() * i128::from(exposure))),
        }
    }

    /// It must follow each booking. Gives the change in its worth.
    #[inline(always)]
    pub(super) fn mark(&mut self, market: &Market) -> Result<Money, Overflow> {
        let whole = self.legs.shares().filter(|leg| !leg.is_inverse()).and_then(|leg| leg.exposure().as_whole());
        self.exposure = whole.filter(|whole| whole.abs() <= (Money::LIMIT / Price::LIMIT) as i64).unwrap_or(0);
        let worth = match self.legs.single() {
            Some(leg) => self.worth_at(market.mark(leg))?,
            None => rarely(|| self.legs.iter().map(|leg| leg.value_at(market.mark(leg))).sum::<Result<_, _>>())?,
        };
        Ok(worth - std::mem::replace(&mut self.worth, worth))
    }

    /// The same at a moment that counts for its excursions.
    #[inline(always)]
    pub(super) fn mark_and_reach(&mut self, market: &Market) -> Result<Money, Overflow> {
        let Some(leg) = self.legs.shares() else {
            return rarely(|| self.mark(market).inspect(|_| self.reach(self.worth)));
        };
        let price = market.mark(leg);
        let worth = self.worth_at(price)?;
        self.reach_prices([price; 2]);
        Ok(worth - std::mem::replace(&mut self.worth, worth))
    }

    #[inline(always)]
    fn reach(&mut self, worth: Money) {
        self.excursions = self.excursions.with(worth - self.legs.outlay() + self.realized());
    }

    /// Takes in a low and a high, which count only if it holds just shares or coins.
    #[inline(always)]
    pub(super) fn reach_prices(&mut self, [low, high]: [Price; 2]) {
        self.reached = PriceRange { low: self.reached.low.min(low), high: self.reached.high.max(high) };
    }

    /// Brings its excursions up to date, before a booking changes what a price makes of its P&L.
    #[inline(always)]
    pub(super) fn count_reached(&mut self) {
        let PriceRange { low, high } = std::mem::take(&mut self.reached);
        if let Some(leg) = self.legs.shares().filter(|_| low <= high) {
            let rest = self.realized() - leg.outlay();
            for price in [low, high] {
                if let Ok(worth) = self.worth_at(price) {
                    self.excursions = self.excursions.with(worth + rest);
                }
            }
        }
    }

    pub fn legs(&self) -> &Legs {
        &self.legs
    }

    /// From now on its risk and its loss count from its mark, or else from its cost.
    pub(super) fn count_from_mark(&mut self, from_mark: bool) {
        self.carried = if from_mark { self.worth - self.legs.outlay() } else { Money::ZERO };
    }

    pub fn carried(&self) -> Money {
        self.carried
    }

    /// With the cost from which its risk counts.
    #[inline(always)]
    pub fn legs_at_risk(&self) -> Legs {
        let mut legs = self.legs.clone();
        legs.add_to_cost(self.carried);
        legs
    }

    pub fn basis(&self) -> Price {
        self.basis
    }

    /// The side on which it was entered: a credit was sold.
    pub fn side(&self) -> Side {
        Side::paying(self.basis)
    }

    /// Whether it is of shares that were sold.
    #[inline(always)]
    pub fn is_short(&self) -> bool {
        self.legs.shares().is_some_and(|leg| !leg.is_long()) && self.basis < Price::ZERO
    }

    pub fn entered(&self) -> Quantity {
        self.entered
    }

    /// When it was opened, and in which session of the market.
    pub fn opened(&self) -> (Timestamp, u32) {
        (self.opened, self.opened_session)
    }

    pub fn last_entered(&self) -> Timestamp {
        self.last_entered
    }

    pub fn fill_count(&self) -> u32 {
        self.fill_count
    }

    pub fn last_fill(&self) -> Price {
        self.last_fill
    }

    pub fn worth(&self) -> Money {
        self.worth
    }

    /// The P&L of what has been closed, net of all fees so far.
    pub fn realized(&self) -> Money {
        self.realized - self.open_fees
    }

    pub fn pnl(&self) -> Money {
        self.worth - self.legs.outlay() + self.realized()
    }

    /// The units that a portion comes to, less those `done`: one lot at least, and no more than is held.
    #[inline(always)]
    pub fn units_left(&self, portion: Portion, done: Quantity, market: &Market) -> Result<Quantity, Overflow> {
        let share = match portion {
            Portion::All => return Ok(self.legs.units()),
            Portion::Share(share) => {
                rarely(|| self.entered.scaled(share).map(|it| it.round_down(market.lot(&self.legs))))?
            }
            Portion::Units(units) => units,
        };
        let lot = market.lot(&self.legs);
        Ok((share - done).round_down(lot).max(lot).min(self.legs.units()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::series::testing::{legs, market, minute};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_usual_trades_are_booked_as_any_other_would_be(
            trades in prop::collection::vec((prop::sample::select(&[-6, -3, 3, 6][..]), 90..110, 0..3, any::<[bool; 3]>()), 1..12),
        ) {
            let (mut market, mut quick) = (market(), Position::default());
            for (index, (qty, price, fee, [is_entry, is_new_order, is_carried])) in (0..).zip(trades) {
                let priced = |_: &Leg| Ok((Price::whole(price), Money::whole(fee)));
                let trade = Trade::new(legs(&mut market, &[("XYZ", qty)]), priced).unwrap();
                quick.count_from_mark(is_carried);
                let mut plain = quick.clone();
                let booked = quick.book(&trade, minute(index), is_entry, is_new_order).unwrap();
                let expected = plain.book_any(&trade, minute(index), is_entry, is_new_order).unwrap();
                prop_assert_eq!(format!("{booked:?}"), format!("{expected:?}"));
                match booked.round_trip {
                    Some(_) => quick = Position::default(),
                    None => prop_assert_eq!(format!("{quick:?}"), format!("{plain:?}")),
                }
            }
        }
    }
}
