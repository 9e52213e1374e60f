//! A grid's tapes, and the threads that its runs go on.

use std::fs::File;
use std::io;
use std::num::NonZeroU16;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::check::typed::Checked;
use crate::cli::failure::Failure;
use crate::cli::flags::TapeFlags;
use crate::cli::play;
use crate::grade::{Grid, Part, Report, Run, Sequence, Waves};
use crate::market::Date;
use crate::tape::{self, Tape, TapeOptions, split_symbol};

/// Room to check the deepest document.
const STACK_BYTES: usize = 16 << 20;

pub struct Tapes<'a> {
    pub sequences: Vec<Sequence>,
    flags: &'a TapeFlags,
}

impl<'a> Tapes<'a> {
    pub fn new(tapes: &[String], flags: &'a TapeFlags) -> Result<Self, Failure> {
        let sequence = |tape: &String| {
            let (symbol, path) = split_symbol(tape);
            let is_one = Path::new(path).exists() && symbol.is_none_or(|symbol| !symbol.to_string().contains(','));
            let parts = if is_one { vec![tape.clone()] } else { tape.split(',').map(String::from).collect() };
            Sequence { name: tape.as_str().into(), parts }
        };
        let tapes = Self { sequences: tapes.iter().map(sequence).collect(), flags };
        let is_pipe = |path: &&Path| *path == "-" || (path.exists() && !path.is_file() && !path.is_dir());
        if let Some(pipe) = tapes.paths().find(is_pipe) {
            let name = if pipe == "-" { "standard input".into() } else { pipe.display().to_string() };
            return Err(Failure::Usage(format!("a grade may read a tape more than once; save {name} to a file")));
        }
        Ok(tapes)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sequences.iter().flat_map(|sequence| &sequence.parts).map(|part| Path::new(split_symbol(part).1))
    }

    pub fn list_symbols(&self, document: Checked, last_day: Option<Date>) -> Result<Checked, Failure> {
        let sequences: Vec<_> = self.sequences.iter().map(|sequence| &sequence.parts[..]).collect();
        Ok(self.flags.list_symbols(document, &sequences, last_day)?.0)
    }

    /// The runs of `part`, in the grid's order however many go at once.
    pub fn run(&self, grid: &Grid, part: Part, jobs: Option<NonZeroU16>) -> Result<Vec<Run>, Failure> {
        let places = part.of(grid.cells.len() * self.sequences.len());
        let pool = pool(jobs, places.len())?;
        let bar = ProgressBar::new(places.len() as u64).with_finish(ProgressFinish::AndClear);
        bar.set_style(play::style("{spinner} {wide_bar} {human_pos}/{human_len} runs  {eta} left"));
        // Decoding a long tape comes before any run ends, and must not look like a hang.
        bar.enable_steady_tick(Duration::from_millis(200));
        let advance = |runs: i64| if runs < 0 { bar.dec(runs.unsigned_abs()) } else { bar.inc(runs.unsigned_abs()) };
        let (lone, shared): (Vec<_>, Vec<_>) = self.waves(grid, places).partition(|waves| waves.cells.len() == 1);
        let mut runs: Vec<_> = pool.install(|| {
            let mut runs: Vec<_> = lone.par_iter().flat_map(|waves| waves.run(&grid.axes, &advance)).collect();
            runs.extend(shared.iter().flat_map(|waves| waves.run(&grid.axes, &advance)));
            runs
        });
        runs.sort_by_key(|(place, _)| *place);
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }

    pub fn walk(&self, grid: &Grid, report: &mut Report) -> Result<(), Failure> {
        let open = |tape: usize, needs, last_day| {
            Tape::open(&self.sequences[tape].parts, &TapeOptions { last_day, ..self.flags.options(needs) })
        };
        report.walk(grid, &open).map_err(Failure::Refused)
    }

    /// Groups the runs that read the same tape in the same way.
    fn waves<'g>(&'g self, grid: &'g Grid, places: std::ops::Range<usize>) -> impl Iterator<Item = Waves<'g>> {
        let mut groups = IndexMap::new();
        for place in places {
            let (tape, cell) = (place / grid.cells.len(), &grid.cells[place % grid.cells.len()]);
            let (needs, last_day) = (&cell.subject.needs, cell.subject.period.to);
            let waves = groups.entry((tape, needs, last_day)).or_insert_with(|| {
                let options = TapeOptions { last_day, takes_columns: true, ..self.flags.options(needs.clone()) };
                Waves { sequence: &self.sequences[tape], options, cells: Vec::new() }
            });
            waves.cells.push((place, cell));
        }
        groups.into_values()
    }

    /// The hash of the cells, their documents, the settings, and the tapes' names and contents.
    pub fn grid_id(&self, grid: &Grid) -> Result<String, Failure> {
        let mut hash = Sha256::new();
        let names: Vec<_> = self.sequences.iter().map(|sequence| &sequence.name).collect();
        let whole = (env!("CARGO_PKG_VERSION"), &grid.axes.settings, grid.axes.choosing, self.flags.words(), names);
        serde_json::to_writer(&mut hash, &whole).map_err(io::Error::from)?;
        for cell in &grid.cells {
            serde_json::to_writer(&mut hash, &(&cell.label, &cell.subject.variant)).map_err(io::Error::from)?;
        }
        // A file that cannot be read is its runs' fault to report.
        let files = self.paths().flat_map(tape::files).flatten().filter(|(_, metadata)| metadata.is_file());
        for (path, _) in files {
            let size = File::open(&path).and_then(|mut file| io::copy(&mut file, &mut hash)).ok();
            hash.update(format!("{:?} {size:?}\n", path.file_name().unwrap_or_default()));
        }
        Ok(format!("{:x}", hash.finalize()))
    }
}

/// Threads for so many runs.
pub fn pool(jobs: Option<NonZeroU16>, runs: usize) -> Result<rayon::ThreadPool, Failure> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = jobs.map_or(cores, |jobs| jobs.get().into()).min(runs).max(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Failure::Refused(format!("cannot start {jobs} jobs: {error}; lower --jobs")))
}
