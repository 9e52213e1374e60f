//! Grids of runs. A `Grid` lists the cells, `Waves` run each of them over each tape sequence, and
//! the runs' figures make a `Report`, at once or by way of `Shard`s.

mod agents;
mod deflated;
mod distribution;
mod grid;
mod label;
mod page;
mod rank;
mod report;
mod run;
mod shard;
mod text;
mod walk;
mod waves;

pub use agents::{Comparison, Episode, Metered};
pub use grid::{Axes, Grid};
pub use rank::{Choosing, RankBy, Steps};
pub use report::Report;
pub use run::Run;
pub use shard::{Part, Shard, merge};
pub use waves::{Sequence, Waves};

/// The version of the JSON of reports and shards.
const FORMAT: u32 = 1;
