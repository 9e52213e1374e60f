//! Times as people read them.

use crate::market::{TimeOfDay, Timestamp, Zone};
use crate::series::Value;

/// Arithmetic may take a time of day out of its day, where it compares as `-02:30` or `25:00`. Where
/// Sessions cross midnight such hours are only the next morning's, so it `wraps`.
pub fn time_of_day(value: Value, wraps: bool) -> String {
    let seconds = value.to_f64().unwrap_or_default();
    let (on_the_clock, hours) = (TimeOfDay { seconds: seconds.abs() as u32 }.to_string(), seconds.abs() as u32 / 3600);
    let text = if wraps { on_the_clock } else { format!("{hours:02}{}", &on_the_clock[2..]) };
    if seconds < 0.0 { format!("-{text}") } else { text }
}

pub fn civil(time: Timestamp, zone: &Zone) -> String {
    zone.civil(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
