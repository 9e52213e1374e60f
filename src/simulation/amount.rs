//! Prices, sizes and money in billionths, worked out apart from the engine's decimals.

use serde_json::Value;

pub type Amount = i128;

pub const ONE: Amount = 1_000_000_000;
pub const CENT: Amount = ONE / 100;

/// Halves round away from zero.
pub fn divide(amount: Amount, by: Amount) -> Amount {
    (2 * amount.abs() + by.abs()) / (2 * by.abs()) * amount.signum() * by.signum()
}

pub fn times(price: Amount, shares: Amount) -> Amount {
    divide(price * shares, ONE)
}

pub fn basis_points(amount: Amount, points: Amount) -> Amount {
    divide(amount.abs() * points, 10_000 * ONE)
}

pub fn read(json: &Value) -> Amount {
    let text = json.as_str().unwrap_or_else(|| panic!("{json} is not an amount"));
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole}{fraction:0<9}").parse().unwrap()
}

pub fn write(amount: Amount) -> String {
    let text = format!("{}{}.{:09}", if amount < 0 { "-" } else { "" }, amount.abs() / ONE, amount.abs() % ONE);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
