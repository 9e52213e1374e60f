//! `kestrelc tape info`: how tapes are read, and what a run would find on them.

use std::io::{self, Write};

use crate::cli::failure::Failure;
use crate::cli::flags::{CalendarFlag, TapeFlags};
use crate::cli::{play, print};
use crate::instance::Profiler;
use crate::report::{Reading, TapeInfo};
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    #[command(flatten)]
    calendar: CalendarFlag,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let calendar = arguments.calendar.get();
    let mut tape = Tape::open(&arguments.tapes, &arguments.flags.options_as_they_are(calendar))?;
    let mut profiler = Profiler::new(calendar);
    play::each_batch::<Failure>(&mut tape, true, |batch| {
        profiler.push(batch);
        Ok(())
    })?;
    let readings = Reading::of(tape.take_notes());
    let symbol_changes = tape.announced().changes.iter().map(Into::into).collect();
    let info = TapeInfo { calendar, readings, profile: profiler.finish(), symbol_changes, receipts: tape.receipts() };
    if arguments.json { print::json(&info) } else { Ok(io::stdout().write_all(info.text().as_bytes())?) }
}
