//! Grids of runs. A `Grid` lists the cells, each `Cell` is run over each tape sequence, and the runs'
//! figures make a `Report`, at once or by way of `Shard`s.

mod distribution;
mod grid;
mod page;
mod report;
mod run;
mod shard;
mod text;

pub use grid::{Axes, Cell, Grid};
pub use report::Report;
pub use run::{Run, Runner};
pub use shard::{Part, Shard, merge};

/// The version of the JSON of reports and shards.
const FORMAT: u32 = 1;
