//! What the market has shown so far: prices, bars and indicators, each updated in constant time.
//! Knows nothing of documents or orders.

mod bars;
mod history;
mod indicator;
mod instrument;
mod market;
mod option_quotes;
mod session_series;
mod value;

pub use bars::{BarBuilder, Print, bar_end};
pub use history::History;
pub use indicator::{Formula, Indicator};
pub use instrument::Instrument;
pub use market::Market;
pub use session_series::{OpeningRange, Samples, Velocity};
pub use value::Value;
