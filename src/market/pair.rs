//! Pairs of currencies.

use super::{Price, Symbol};

const DOLLAR: &str = "USD";
/// The codes of ISO 4217 that brokers quote.
pub const CURRENCIES: [&str; 28] = [
    "AUD", "BRL", "CAD", "CHF", "CNH", "CNY", "CZK", "DKK", "EUR", "GBP", "HKD", "HUF", "ILS", "INR", "JPY", "KRW",
    "MXN", "NOK", "NZD", "PLN", "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "USD", "ZAR",
];
/// A pip of these is a hundredth.
const SMALL: [&str; 5] = ["HUF", "INR", "JPY", "KRW", "THB"];

/// A price is what one of the `first` costs in the `second`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    first: &'static str,
    second: &'static str,
}

impl Pair {
    /// `EURUSD`, `EUR/USD`, `EUR_USD`, Yahoo's `EURUSD=X` or Polygon's `C:EURUSD`.
    pub fn of(symbol: &Symbol) -> Option<Self> {
        let text = symbol.as_str().trim_start_matches("C:").trim_end_matches("=X");
        let (first, rest) = text.split_at_checked(3)?;
        let known = |code: &str| CURRENCIES.into_iter().find(|known| *known == code);
        let (first, second) = (known(first)?, known(rest.trim_start_matches(['/', '_', '-', '.']))?);
        (first != second).then_some(Self { first, second })
    }

    pub fn pip(self) -> Price {
        Price(if SMALL.contains(&self.second) { 10_000_000 } else { 100_000 })
    }

    /// Whether the account is in its first currency, so that its prices are not.
    pub fn is_inverse(self) -> bool {
        self.first == DOLLAR
    }

    pub fn account_currency(self) -> &'static str {
        if self.is_inverse() { DOLLAR } else { self.second }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_account_is_in_dollars_if_they_are_on_either_side() {
        let read =
            |name| Pair::of(&Symbol::new(name)).map(|pair| format!("{} {}", pair.account_currency(), pair.pip()));
        assert_eq!(
            ["EURUSD=X", "usd/jpy", "GBP_JPY"].map(|name| read(name).unwrap()),
            ["USD 0.0001", "USD 0.01", "JPY 0.01"]
        );
        assert_eq!(["EURUSS", "USDUSD", "EUR", "ÉÉUSD"].map(read), [const { None }; 4]);
    }
}
