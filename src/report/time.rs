//! Times as people read them.

use crate::market::{TimeOfDay, Timestamp, Zone};
use crate::series::Value;

/// Arithmetic may take a time of day out of its day, where it compares as `-02:30` or `25:00`.
pub fn time_of_day(value: Value) -> String {
    let seconds = value.to_f64().unwrap_or_default();
    format!("{}{}", if seconds < 0.0 { "-" } else { "" }, TimeOfDay { seconds: seconds.abs() as u32 })
}

pub fn civil(time: Timestamp, zone: &Zone) -> String {
    zone.civil(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
