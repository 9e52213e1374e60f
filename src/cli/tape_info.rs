//! `kestrelc tape info`: how tapes are read, and what a run would find on them.

use std::io::{self, Write};

use super::failure::Failure;
use super::tape_flags::TapeFlags;
use crate::instance::Profiler;
use crate::market::{Batch, Calendar};
use crate::report::{Reading, TapeInfo};
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder, - for standard input, or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// Use the calendar of whole UTC days, not the NYSE's
    #[arg(long)]
    crypto: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let calendar = if arguments.crypto { Calendar::Crypto } else { Calendar::Nyse };
    let mut tape = Tape::open(&arguments.tapes, &arguments.flags.options(calendar, Vec::new()))?;
    let (mut profiler, mut batch) = (Profiler::new(calendar), Batch::default());
    while tape.next_batch(&mut batch)? {
        profiler.push(&batch);
    }
    let readings = Reading::of(tape.take_notes());
    let info = TapeInfo { calendar, readings, profile: profiler.finish(), receipts: tape.receipts() };
    let text = if arguments.json { serde_json::to_string(&info).map_err(io::Error::from)? + "\n" } else { info.text() };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
