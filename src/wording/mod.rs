//! Makes sentences of the engine's facts, for whoever reads them.

mod notes;
pub mod number;
mod refusals;

use std::fmt::Display;

use crate::market::Receipt;
use crate::session::Note;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    Person,
    /// It can set no flag, and is shown no row of digits that could be a date.
    Agent,
}

impl Audience {
    /// Words that name a flag.
    fn flag(self, words: &str) -> &str {
        if self == Self::Person { words } else { "" }
    }

    fn figure(self, figure: impl Display) -> String {
        let text = figure.to_string();
        let is_long = self == Self::Agent && text.trim_start_matches('-').split('.').any(|digits| digits.len() >= 8);
        if is_long { number::compact(text.parse().unwrap_or(f64::NAN)) } else { text }
    }
}

/// Its name on the Bus, such as `no_costs`.
pub fn kind(note: &Note) -> String {
    serde_json::json!(note)["kind"].as_str().unwrap_or_default().into()
}

pub fn receipt((note, count): &(Note, u64)) -> Receipt {
    Receipt { kind: kind(note), count: *count, message: Audience::Person.note(note) }
}

/// A line of a Bus with its `message`, if it is a receipt.
pub fn with_message(line: &[u8]) -> Option<Vec<u8>> {
    let start = line.starts_with(br#"{"type":"receipt""#).then_some(line.trim_ascii_end().strip_suffix(b"}")?)?;
    let message = serde_json::json!(Audience::Person.note(&serde_json::from_slice(line).ok()?));
    Some([start, format!(r#","message":{message}"#).as_bytes(), &line[start.len()..]].concat())
}

/// One character, so that tables keep their columns. A currency with none of its own has the sign for any.
pub fn currency_sign(currency: &str) -> char {
    match currency {
        "USD" | "CAD" | "AUD" | "NZD" | "HKD" | "SGD" | "MXN" | "BRL" => '$',
        "EUR" => '€',
        "GBP" => '£',
        "JPY" | "CNH" | "CNY" => '¥',
        "INR" => '₹',
        _ => '¤',
    }
}

/// Gives each amount of a text, which was written as dollars, the sign of this currency.
pub fn in_currency(text: String, currency: &str) -> String {
    let sign = currency_sign(currency);
    let is_amount = |at: usize| text[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    text.char_indices().map(|(at, old)| if old == '$' && is_amount(at) { sign } else { old }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{Quantity, Side};
    use crate::session::Refusal;

    #[test]
    fn an_agent_reads_no_flag_and_no_long_row_of_digits() {
        let why = Box::new(Refusal::NoQuote { contract: "520C 2dte".into(), side: Side::Buy });
        let note = Note::SizeCut { plan: "a".into(), from: Quantity::whole(20_240_308), to: Quantity(12_346), why };
        assert_eq!(
            Audience::Person.note(&note),
            "a: cut from 20240308 to 0.000012346, since 520C 2dte has no live ask; see --stale-after, or choose another strike"
        );
        assert_eq!(
            Audience::Agent.note(&note),
            "a: cut from 20.2M to 1.2346e-5, since 520C 2dte has no live ask; choose another strike"
        );
    }

    #[test]
    fn only_a_receipt_gains_a_message() {
        let line =
            with_message(b"{\"type\":\"receipt\",\"count\":1,\"kind\":\"no_price\",\"symbol\":\"A\"}\n").unwrap();
        assert!(line.ends_with(b"check the symbols of the new document\"}\n"));
        assert_eq!(with_message(b"{\"type\":\"wake\"}\n"), None);
    }
}
