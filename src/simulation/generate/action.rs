//! Splits and dividends.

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
