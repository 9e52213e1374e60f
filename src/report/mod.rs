//! A run's result, for people and for spreadsheets.

mod fills;
mod html;
mod no_trade;
mod percent;
mod receipts;
mod summary;
mod table;
mod tape_info;
mod time;
mod trades;
mod why;

pub use fills::fills_csv;
pub use html::{Heading, grid_page, run_page};
pub use no_trade::idle_plans;
pub use summary::{gain, summary};
pub use table::{counted, table};
pub use tape_info::{Reading, TapeInfo};
pub use time::{civil, time_of_day};
pub use trades::trades_csv;
pub use why::{Explanation, explain, why_page};
