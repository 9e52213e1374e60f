//! Buying and selling, as a sign.

use serde::{Deserialize, Serialize};

use super::Price;

/// Which way a trade goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// A purchase.
    Buy,
    /// A sale.
    Sell,
}

impl Side {
    /// The side that pays this signed price: a credit is sold.
    pub(crate) fn paying(net: Price) -> Self {
        if net < Price::ZERO { Self::Sell } else { Self::Buy }
    }

    /// Turns a price as it is written into what this side pays, and back.
    #[inline(always)]
    pub(crate) fn signed(self, price: Price) -> Price {
        if self == Self::Buy { price } else { -price }
    }

    pub(crate) fn opposite(self) -> Self {
        if self == Self::Buy { Self::Sell } else { Self::Buy }
    }

    pub(crate) fn name(self) -> &'static str {
        if self == Self::Buy { "buy" } else { "sell" }
    }
}
