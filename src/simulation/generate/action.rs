//! Splits and dividends.

use super::dice::Dice;
use super::tape::Day;
use crate::simulation::amount::{self, Amount};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Split { new: Amount, old: Amount },
    Dividend(Amount),
}

impl Action {
    /// What a share's price or a level becomes.
    pub fn price(self, price: Amount) -> Amount {
        match self {
            Self::Split { new, old } => amount::divide(price * old, new),
            Self::Dividend(cash) => price - cash,
        }
    }

    /// What a quantity becomes, with its fraction.
    pub fn qty(self, qty: Amount) -> Amount {
        if let Self::Split { new, old } = self { qty * new / old } else { qty }
    }

    /// Options cannot follow a split that is not whole.
    pub fn closes_options(self) -> bool {
        matches!(self, Self::Split { old: 2.., .. })
    }
}

/// Gives a symbol at most one split, and dividends of a few of its `step`s on some nights. Only one with options never
/// has both in a night.
pub fn scatter(dice: &mut Dice, symbol: &'static str, step: Amount, has_options: bool, days: &mut [&mut Day]) {
    let split_day = dice.between(1, 2 * days.len() as i64) as usize;
    let rarity = if has_options { 3 } else { days.len() as i64 };
    for (index, day) in days.iter_mut().enumerate().skip(1) {
        if index == split_day {
            let (new, old) =
                dice.pick(if has_options { &[(2, 1), (2, 1), (3, 2)] } else { &[(2, 1), (3, 1), (3, 2), (1, 3)] });
            day.actions.push((symbol, Action::Split { new, old }));
        }
        if dice.one_in(rarity) && !(has_options && index == split_day) {
            day.actions.push((symbol, Action::Dividend(step * dice.pick(&[7, 45, 130]))));
        }
    }
}
