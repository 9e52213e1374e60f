//! A share of a grid's runs, for another machine to work out, and the joining of the shares.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Choosing, FORMAT, Report, Run};

/// Shard `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    index: u32,
    count: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Shard {
    format: u32,
    /// The hash of all that the grid's result depends on.
    grid: String,
    shard: Part,
    cells: usize,
    tapes: usize,
    #[serde(flatten)]
    choosing: Choosing,
    /// For a walk, the words after `kestrelc grade`, with which the merge makes its one run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<String>,
    runs: Vec<Run>,
}

impl Part {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Its places among a grid's runs. They go tape by tape, so a shard decodes few tapes.
    pub fn of(self, runs: usize) -> Range<usize> {
        let edge = |index: u32| (runs as u128 * u128::from(index) / u128::from(self.count)) as usize;
        edge(self.index - 1)..edge(self.index)
    }

    fn is_sound(self) -> bool {
        (1..=self.count).contains(&self.index)
    }
}

impl FromStr for Part {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let part = text.split_once('/').and_then(read).filter(|part| part.is_sound());
        part.ok_or("write which shard of how many, counting from 1, such as 2/8")
    }
}

impl Shard {
    pub fn new(grid: String, shard: Part, of: &super::Grid, words: &[String], runs: Vec<Run>) -> Self {
        let (cells, tapes, choosing) = (of.cells.len(), of.axes.tapes, of.axes.choosing);
        let words = if choosing.walk.is_some() { words.to_vec() } else { Vec::new() };
        Self { format: FORMAT, grid, shard, cells, tapes, choosing, words, runs }
    }

    /// The grid's id and the command's words, if it is of a walk.
    pub fn walk(&self) -> Option<(String, Vec<String>)> {
        self.choosing.walk.map(|_| (self.grid.clone(), self.words.clone()))
    }

    fn is_whole(&self) -> bool {
        let runs = self.cells.checked_mul(self.tapes).filter(|runs| *runs > 0);
        self.format == FORMAT
            && self.shard.is_sound()
            && runs.is_some_and(|runs| self.shard.of(runs).len() == self.runs.len())
    }
}

/// Takes each shard with the name of its file, in any order.
pub fn merge(mut shards: Vec<(String, Shard)>) -> Result<Report, String> {
    let (first_name, first) = shards.first().ok_or("there is no shard to merge")?;
    let (count, cells, choosing) = (first.shard.count, first.cells, first.choosing);
    for (name, shard) in &shards {
        if !shard.is_whole() {
            return Err(format!("{name} is damaged, or from another version of kestrelc; grade that shard again"));
        }
        if (&shard.grid, shard.cells, shard.tapes) != (&first.grid, cells, first.tapes) {
            return Err(format!(
                "{name} is a shard of another grid than {first_name}; give every shard the same documents, tapes and flags"
            ));
        }
        if shard.shard.count != count {
            let other = shard.shard.count;
            return Err(format!(
                "{name} is one of {other} shards, and {first_name} one of {count}; split the grid one way"
            ));
        }
    }
    shards.sort_by_key(|(_, shard)| shard.shard.index);
    if let Some([(one, shard), (other, _)]) = shards.array_windows().find(|[a, b]| a.1.shard.index == b.1.shard.index) {
        return Err(format!("shard {}/{count} is repeated, in {one} and {other}; give it once", shard.shard.index));
    }
    let is_missing = |index: &u32| shards.binary_search_by_key(index, |(_, shard)| shard.shard.index).is_err();
    if let Some(index) = (1..=count).find(is_missing) {
        let given = shards.len();
        return Err(format!(
            "shard {index}/{count} is missing, with {given} of {count} given; make it with --shard {index}/{count}"
        ));
    }
    Ok(Report::new(shards.into_iter().flat_map(|(_, shard)| shard.runs).collect(), cells, choosing))
}
