//! Our spelling of symbols, and Alpaca's.

use indexmap::IndexMap;

use crate::market::Symbol;

/// What a coin with no mark in its name may be priced in.
const CURRENCIES: [&str; 4] = ["USD", "USDT", "USDC", "BTC"];

/// The symbols that were asked for, by Alpaca's names for them.
#[derive(Default)]
pub struct Names(IndexMap<String, Symbol>);

impl Names {
    pub fn new(symbols: &[Symbol], crypto: bool) -> Result<Self, String> {
        let mut names = IndexMap::new();
        for symbol in symbols {
            if let Some(other) = names.insert(spelled(symbol, crypto), symbol.clone()).filter(|other| other != symbol) {
                return Err(format!("{other} and {symbol} are one symbol at Alpaca; keep one spelling"));
            }
        }
        Ok(Self(names))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Symbol)> {
        self.0.iter().map(|(theirs, ours)| (theirs.as_str(), ours))
    }

    pub fn theirs(&self) -> Vec<&str> {
        self.iter().map(|(theirs, _)| theirs).collect()
    }

    pub fn ours(&self, theirs: &str) -> Option<&Symbol> {
        self.0.get(theirs)
    }

    /// A position in a coin is named without the slash, and may be in one that was not asked for.
    pub fn of_position(&self, name: &str, is_coin: bool) -> Symbol {
        let theirs = if is_coin { spelled(&Symbol::new(name), true) } else { name.to_owned() };
        self.ours(&theirs).cloned().unwrap_or_else(|| Symbol::new(&theirs.replace('/', "-")))
    }
}

/// `BTC-USD` and `BTCUSD` are `BTC/USD`, and `BRK-B` is `BRK.B`.
fn spelled(symbol: &Symbol, crypto: bool) -> String {
    let name = symbol.as_str().replace(['-', '/', '_', '.'], if crypto { "/" } else { "." });
    let parted =
        |currency: &str| Some(format!("{}/{currency}", name.strip_suffix(currency).filter(|coin| !coin.is_empty())?));
    CURRENCIES.into_iter().filter(|_| crypto && !name.contains('/')).find_map(parted).unwrap_or(name)
}
