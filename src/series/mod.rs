//! What the market has shown so far: prices, bars and indicators, each updated in constant time.
//! Knows nothing of documents or orders.

mod bars;
mod history;
mod indicator;
mod instrument;
mod market;
mod option_quotes;
mod payoff;
mod recent;
mod restatement;
mod session_series;
#[cfg(test)]
pub mod testing;
mod ticks;
mod valuation;
mod value;
mod vectors;
mod volatility;
mod whole_mean;

pub use bars::{BarBuilder, Print, bar_end};
pub use history::{History, MinuteBar, PastSession};
pub use indicator::{Formula, Indicator};
pub use instrument::Instrument;
pub use market::Market;
pub use option_quotes::OptionQuotes;
pub use payoff::worst_payoff;
pub use recent::Ring;
pub use restatement::{Degree, Restatement};
pub use session_series::{OpeningRange, Samples, Velocity};
pub use ticks::{BatchIndex, Stored, TickBatch, count_before};
pub use value::Value;
pub use vectors::with_vectors;
