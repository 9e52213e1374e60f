//! Hides which market a tape is of: its symbols get other names, and each one's prices start at 100.

use indexmap::IndexSet;

use super::{TapeError, TapeOptions};
use crate::market::{Action, BILLION, Batch, Contract, EventKind, Price, Quantity, Symbol, Volume};

const START: i128 = 100 * BILLION as i128;

/// The name under which the symbol in that place is shown: ZZA to ZZZ, and then ZZAA.
pub fn alias(place: usize) -> Symbol {
    let places = std::iter::successors(Some(place), |place| (place / 26).checked_sub(1));
    let letters: Vec<_> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
    Symbol::new(&format!("ZZ{}", String::from_iter(letters.iter().rev())))
}

impl TapeOptions {
    /// These are for a document whose symbols are the aliases of `real`. With none, nothing changes.
    pub fn blinding(mut self, real: &[Symbol]) -> Self {
        self.blinded = real.iter().cloned().collect();
        let aliases: IndexSet<_> = (0..real.len()).map(alias).collect();
        for symbol in self.needs.symbols.iter_mut().chain(&mut self.needs.traded) {
            aliases.get_index_of(symbol).into_iter().for_each(|place| symbol.clone_from(&real[place]));
        }
        self
    }
}

pub struct Blinder {
    real: IndexSet<Symbol>,
    /// By symbol.
    fates: Vec<Fate>,
}

#[derive(Clone)]
enum Fate {
    /// With its first price, once it has had one.
    Shown(Option<i128>),
    /// It would be known by its own name.
    Dropped,
    OptionOn(Symbol),
}

impl Blinder {
    pub fn of(options: &TapeOptions) -> Option<Self> {
        (!options.blinded.is_empty()).then(|| Self { real: options.blinded.clone(), fates: Vec::new() })
    }

    pub fn apply(&mut self, batch: &mut Batch) -> Result<(), TapeError> {
        for symbol in &mut batch.new_symbols {
            let underlier = Contract::parse(symbol).map(|it| it.underlier()).filter(|it| self.real.contains(it));
            self.fates.push(match (self.real.get_index_of(symbol), underlier) {
                (Some(place), _) => {
                    *symbol = alias(place);
                    Fate::Shown(None)
                }
                (None, underlier) => underlier.map_or(Fate::Dropped, Fate::OptionOn),
            });
        }
        if let Some(Fate::OptionOn(symbol)) =
            self.fates.iter().rev().take(batch.new_symbols.len()).find(|it| matches!(it, Fate::OptionOn(_)))
        {
            let mend = "leave them out of the tape, or leave the flag out";
            return Err(TapeError::new(format!("--blind-prices cannot rescale the options on {symbol}; {mend}")));
        }
        batch.events.retain_mut(|event| match (&mut self.fates[event.symbol.index()], event.kind) {
            (_, EventKind::Regime(_) | EventKind::Clock) => true,
            (Fate::Shown(first), kind) => {
                *first = first.or(first_price(&kind).map(Price::billionths));
                first.map(|first| event.kind = scaled(kind, first)).is_some()
            }
            _ => false,
        });
        Ok(())
    }
}

fn first_price(kind: &EventKind) -> Option<Price> {
    match kind {
        EventKind::Bar(bar) => Some(bar.open),
        EventKind::Quote(quote) => quote.bid().or(quote.ask()),
        EventKind::Trade(trade) => Some(trade.price),
        _ => None,
    }
}

/// Sizes go the other way, so that each event is worth what it was.
fn scaled(mut kind: EventKind, first: i128) -> EventKind {
    let price = |price: &mut Price| {
        let exact = (price.billionths() * START / first).min(Price::LIMIT - 1);
        // Four figures at least, and whole cents from $20.
        let step = [10_000_000, 10_000, 10].into_iter().find(|step| exact >= 2_000 * step).unwrap_or(1);
        price.0 = ((exact + step / 2) / step * step).max(price.0.signum().into()) as i64;
    };
    let size = |size: &mut i128| {
        if *size > 0 {
            let whole = libm::rint(*size as f64 * (first as f64 / START as f64) / BILLION as f64).clamp(1.0, 1e17);
            *size = whole as i128 * i128::from(BILLION);
        }
    };
    match &mut kind {
        EventKind::Bar(bar) => {
            [&mut bar.open, &mut bar.high, &mut bar.low, &mut bar.close].into_iter().for_each(price);
            let Volume(volume) = &mut bar.volume;
            size(volume);
        }
        EventKind::Quote(quote) => {
            [&mut quote.bid, &mut quote.ask].into_iter().for_each(price);
            [&mut quote.bid_size, &mut quote.ask_size].into_iter().for_each(|Quantity(shown)| size(shown));
        }
        EventKind::Trade(trade) => {
            price(&mut trade.price);
            size(&mut trade.size.0);
        }
        EventKind::Action(Action::Dividend(amount) | Action::Roll(amount)) => price(amount),
        _ => {}
    }
    kind
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::Trade;

    #[test]
    fn aliases_count_in_letters() {
        assert_eq!(
            [0, 25, 26, 701, 702].map(|place| alias(place).to_string()),
            ["ZZA", "ZZZ", "ZZAA", "ZZZZ", "ZZAAA"]
        );
    }

    #[test]
    fn a_price_keeps_its_ratio_to_the_first_and_a_trade_its_worth() {
        let trade =
            |price: &str, size| EventKind::Trade(Trade { price: price.parse().unwrap(), size: Quantity::whole(size) });
        let first = Price::whole(512).billionths();
        assert_eq!(scaled(trade("520.37", 100), first), trade("101.63", 512));
        assert_eq!(scaled(trade("5.2037", 0), first), trade("1.01635", 0));
        assert_eq!(
            scaled(EventKind::Action(Action::Dividend(Price::whole(2))), first),
            EventKind::Action(Action::Dividend("0.39063".parse().unwrap()))
        );
    }
}
