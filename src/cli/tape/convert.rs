//! `kestrelc tape convert`: tapes rewritten as one, in the plain layout.

use super::output::{FormatName, Output};
use crate::cli::failure::Failure;
use crate::cli::flags::{CalendarFlag, TapeFlags};
use crate::cli::{play, print};
use crate::market::Batch;
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// The format to write [default: the one that the output's name ends in, else csv]
    #[arg(long, value_name = "FORMAT")]
    to: Option<FormatName>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    calendar: CalendarFlag,
    #[command(flatten)]
    flags: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let format = arguments.to.or(arguments.output.format()?).unwrap_or(FormatName::Csv);
    let calendar = arguments.calendar.get();
    let mut tape = Tape::open(&arguments.tapes, &arguments.flags.options_as_they_are(calendar))?;
    let mut first = Batch::default();
    tape.next_batch(&mut first)?;
    let announced = tape.announced().clone();
    arguments.output.compose(|out| {
        format.write(out, None, calendar, &announced, |write| {
            write(&first)?;
            play::each_batch(&mut tape, true, |batch| write(batch))
        })
    })?;
    print::receipts(&tape.receipts());
    Ok(())
}
