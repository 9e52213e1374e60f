//! Values of the language whose unit is not plain from their digits.

use crate::market::TimeOfDay;
use crate::series::Value;

/// Arithmetic may take a time of day out of its day, where it compares as `-02:30` or `25:00`.
pub fn time_of_day(value: Value) -> String {
    let seconds = value.to_f64().unwrap_or_default();
    format!("{}{}", if seconds < 0.0 { "-" } else { "" }, TimeOfDay { seconds: seconds.abs() as u32 })
}
