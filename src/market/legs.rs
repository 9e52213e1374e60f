//! What a ticket trades or a position holds, and its division into whole units.

use std::hint::cold_path;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Money, Overflow, Price, Quantity, Settlement, Side, SymbolId, rarely};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Leg {
    pub symbol: SymbolId,
    pub multiplier: u32,
    pub settlement: Settlement,
    /// Negative if short.
    pub qty: Quantity,
    /// What was paid for it, in the currency of its prices; negative if it was sold.
    pub cost: Money,
}

impl Leg {
    /// The money that it gains for each point of the price.
    #[inline(always)]
    pub fn exposure(&self) -> Quantity {
        if self.multiplier == 1 { self.qty } else { Quantity(self.qty.0 * i128::from(self.multiplier)) }
    }

    pub fn is_option(&self) -> bool {
        self.settlement == Settlement::AtExpiry
    }

    pub fn side(&self) -> Side {
        if self.is_long() { Side::Buy } else { Side::Sell }
    }

    pub fn is_long(&self) -> bool {
        self.qty > Quantity::ZERO
    }

    #[inline(always)]
    pub fn value_at(&self, price: Price) -> Result<Money, Overflow> {
        price.times(self.exposure())
    }

    #[inline(always)]
    pub fn is_inverse(&self) -> bool {
        self.settlement == Settlement::InversePair
    }

    /// An amount in the currency of its prices, changed to the account's at this price.
    #[inline(always)]
    pub fn in_account(&self, amount: Money, price: Price) -> Result<Money, Overflow> {
        if self.is_inverse() {
            rarely(|| amount.share(Quantity::whole(1), Quantity(price.billionths())))
        } else {
            Ok(amount)
        }
    }

    /// Its cost in the account's currency.
    #[inline(always)]
    pub fn outlay(&self) -> Money {
        if self.is_inverse() { Money(self.qty.0) } else { self.cost }
    }

    /// The outlay, and what it has gained at this price.
    #[inline(always)]
    pub fn worth_at(&self, price: Price) -> Result<Money, Overflow> {
        let value = self.value_at(price)?;
        if self.is_inverse() { Ok(self.outlay() + self.in_account(value - self.cost, price)?) } else { Ok(value) }
    }
}

/// Net prices are signed: what one unit costs to buy, a share at a time. A credit is negative.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Legs(Count);

/// Nearly all have one leg, and each method takes that case without a loop.
#[derive(Debug, Default, Serialize, Deserialize)]
enum Count {
    #[default]
    None,
    One(Leg),
    Several(Vec<Leg>),
}

impl Legs {
    #[inline(always)]
    pub fn one(leg: Leg) -> Self {
        Self(Count::One(leg))
    }

    /// The one leg, if there is only one.
    #[inline(always)]
    pub fn single(&self) -> Option<&Leg> {
        if let Count::One(leg) = &self.0 { Some(leg) } else { None }
    }

    /// The one leg, if it is no option.
    #[inline(always)]
    pub fn shares(&self) -> Option<&Leg> {
        self.single().filter(|leg| !leg.is_option())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Count::None)
    }

    #[inline(always)]
    pub fn push(&mut self, leg: Leg) {
        *self = if self.is_empty() { Self::one(leg) } else { rarely(|| self.iter().copied().chain([leg]).collect()) };
    }

    /// Those that are chosen.
    pub fn only(&self, is_chosen: impl Fn(&Leg) -> bool) -> Self {
        self.iter().copied().filter(is_chosen).collect()
    }

    /// Calls `visit` with each leg.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(&Leg)) {
        match self.single() {
            Some(leg) => visit(leg),
            None => rarely(|| self.iter().for_each(visit)),
        }
    }

    #[inline(always)]
    pub fn has_options(&self) -> bool {
        self.single().map_or_else(|| self.others().iter().any(Leg::is_option), Leg::is_option)
    }

    /// All of them, where there is not just one.
    #[inline(always)]
    fn others(&self) -> &[Leg] {
        cold_path();
        if let Count::Several(legs) = &self.0 { legs } else { &[] }
    }

    /// How many times the legs hold their smallest whole ratio; for shares or coins, their quantity.
    #[inline(always)]
    pub fn units(&self) -> Quantity {
        let of_all = || self.others().iter().fold(0, |units, leg| greatest_common_divisor(units, leg.qty.0.abs()));
        self.single().map_or_else(|| Quantity(of_all()), |leg| leg.qty.abs())
    }

    /// The quantity by which a net price is multiplied to give dollars.
    #[inline(always)]
    pub fn scale(&self) -> Quantity {
        match &self.0 {
            Count::None => Quantity::ZERO,
            Count::One(leg) if leg.multiplier == 1 => leg.qty.abs(),
            _ => rarely(|| {
                let multiplier = self.iter().fold(1, |most, leg| leg.multiplier.max(most));
                Quantity(self.units().0.saturating_mul(multiplier.into()))
            }),
        }
    }

    #[inline(always)]
    pub fn cost(&self) -> Money {
        self.single().map_or_else(|| rarely(|| self.iter().map(|leg| leg.cost).sum()), |leg| leg.cost)
    }

    /// Their cost in the account's currency.
    #[inline(always)]
    pub fn outlay(&self) -> Money {
        self.single().map_or_else(|| self.cost(), Leg::outlay)
    }

    /// Raises their cost by an amount in the account's currency.
    #[inline(always)]
    pub fn add_to_cost(&mut self, amount: Money) {
        let leg = &mut self[0];
        leg.cost +=
            if leg.is_inverse() { amount.share(Quantity(leg.cost.0), leg.qty).unwrap_or_default() } else { amount };
    }

    /// The same ratio at another number of units, with the costs in proportion.
    #[inline(always)]
    pub fn with_units(&self, units: Quantity) -> Result<Self, Overflow> {
        let mut legs = self.clone();
        legs.set_units(units).map(|()| legs)
    }

    #[inline(always)]
    pub fn set_units(&mut self, units: Quantity) -> Result<(), Overflow> {
        if self.single().is_some_and(|leg| leg.qty.abs() == units) { Ok(()) } else { self.change_units(units) }
    }

    #[inline(never)]
    fn change_units(&mut self, units: Quantity) -> Result<(), Overflow> {
        let now = self.units();
        for leg in self.iter_mut().filter(|_| units != now) {
            leg.qty = Quantity::from_billionths((leg.qty.0 / now.0).checked_mul(units.0).ok_or(Overflow)?)?;
            leg.cost = leg.cost.share(units, now)?;
        }
        Ok(())
    }

    /// The trade that closes these legs.
    #[inline(always)]
    pub fn reversed(&self) -> Self {
        let reversed = |leg: &Leg| Leg { qty: -leg.qty, cost: -leg.cost, ..*leg };
        self.single().map_or_else(|| rarely(|| self.iter().map(reversed).collect()), |leg| Self::one(reversed(leg)))
    }

    /// Adds other legs, netting those of one symbol. Gives the cost that is left of any that cancel out.
    #[inline(always)]
    pub fn add(&mut self, other: &Self) -> Money {
        match (&self.0, other.single()) {
            (Count::None, Some(added)) if added.qty != Quantity::ZERO => {
                *self = Self::one(*added);
                Money::ZERO
            }
            (Count::One(held), Some(added)) if held.symbol == added.symbol && held.qty == -added.qty => {
                let left = held.cost + added.cost;
                *self = Self::default();
                left
            }
            _ => self.add_any(other),
        }
    }

    #[inline(never)]
    fn add_any(&mut self, other: &Self) -> Money {
        for added in other.iter() {
            match self.iter_mut().find(|leg| leg.symbol == added.symbol) {
                Some(leg) => (leg.qty, leg.cost) = (leg.qty + added.qty, leg.cost + added.cost),
                None => self.push(*added),
            }
        }
        let cancelled = self.iter().filter(|leg| leg.qty == Quantity::ZERO).map(|leg| leg.cost).sum();
        *self = self.only(|leg| leg.qty != Quantity::ZERO);
        cancelled
    }

    /// Whether both hold the same symbols in the same ratio.
    #[inline(always)]
    pub fn has_shape_of(&self, other: &Self) -> bool {
        let ratios = |legs: &Self| {
            let units = legs.units().0;
            legs.iter().map(move |leg| (leg.symbol, leg.qty.0 / units)).collect::<SmallVec<[_; 4]>>()
        };
        match (&self.0, &other.0) {
            (Count::None, Count::None) => true,
            (Count::One(a), Count::One(b)) => (a.symbol, a.side()) == (b.symbol, b.side()),
            (Count::Several(_), Count::Several(_)) => rarely(|| ratios(self) == ratios(other)),
            _ => false,
        }
    }

    /// The net price with each leg at the price given, if all have one.
    #[inline(always)]
    pub fn net(&self, mut price_of: impl FnMut(&Leg) -> Option<Price>) -> Option<Price> {
        if let Some(leg) = self.single() {
            return price_of(leg).map(|price| if leg.is_long() { price } else { -price });
        }
        rarely(|| {
            let value: Option<Money> = self.iter().map(|leg| leg.value_at(price_of(leg)?).ok()).sum();
            value?.per(self.scale()).ok()
        })
    }
}

impl Clone for Legs {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self.single() {
            Some(leg) => Self::one(*leg),
            None if self.is_empty() => Self::default(),
            None => rarely(|| self.iter().copied().collect()),
        }
    }
}

impl Deref for Legs {
    type Target = [Leg];

    #[inline(always)]
    fn deref(&self) -> &[Leg] {
        self.single().map_or_else(|| self.others(), std::slice::from_ref)
    }
}

impl DerefMut for Legs {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Leg] {
        match &mut self.0 {
            Count::None => &mut [],
            Count::One(leg) => std::slice::from_mut(leg),
            Count::Several(legs) => legs,
        }
    }
}

impl FromIterator<Leg> for Legs {
    fn from_iter<I: IntoIterator<Item = Leg>>(legs: I) -> Self {
        let mut legs = legs.into_iter();
        let Some(first) = legs.next() else { return Self::default() };
        match legs.next() {
            Some(second) => Self(Count::Several([first, second].into_iter().chain(legs).collect())),
            None => Self::one(first),
        }
    }
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if a == 0 { b } else { greatest_common_divisor(b % a, a) }
}
