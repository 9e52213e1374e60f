//! `kestrelc run`: trades a document over tapes.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::document;
use super::failure::Failure;
use super::progress::Progress;
use super::run_flags::SettingsFlags;
use super::saved_run::SavedRun;
use super::tape_flags::TapeFlags;
use crate::instance::{Instance, InstanceBlotter, Period, RunError};
use crate::market::{Batch, Date, TimeOfDay};
use crate::report;
use crate::session::Mode;
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// The document, or - for standard input
    file: PathBuf,
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// Replace a PARAM
    #[arg(long, value_name = "NAME=VALUE", value_parser = document::assignment)]
    set: Vec<(String, String)>,
    /// The first day to trade; earlier events only warm the series
    #[arg(long, value_name = "DATE", value_parser = date)]
    from: Option<Date>,
    /// The last day to trade
    #[arg(long, value_name = "DATE", value_parser = date)]
    to: Option<Date>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Save the result, the fills and each Session's Bus in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    tape: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let period = arguments.period()?;
    if arguments.file == *"-" && arguments.tapes.iter().any(|tape| tape == "-") {
        return Err(Failure::Usage("the document and a tape cannot both be standard input; put one in a file".into()));
    }
    let document = Arc::new(document::load_runnable(&arguments.file, &arguments.set)?);
    let (settings, zone) = (arguments.settings.settings(), document.calendar.zone());
    let mut options = arguments.tape.options(document.calendar, document.symbols());
    options.until = period.to.map(|day| zone.instant(day, TimeOfDay::at(24, 0)));
    let mut tape = Tape::open(&arguments.tapes, &options)?;
    let mut saved =
        arguments.out.as_deref().map(|folder| SavedRun::begin(folder, &document, &settings, period)).transpose()?;
    let mut instance = Instance::new(document, settings, period, Mode::Trade { is_read: saved.is_some() });

    let result = play(&mut tape, &mut instance, |instance| match &mut saved {
        Some(saved) => instance.take_lines().into_iter().try_for_each(|lines| saved.add(lines)),
        None => Ok(()),
    })?;
    if let Some(saved) = saved {
        saved.finish(&result)?;
    }

    let mut stdout = BufWriter::new(io::stdout().lock());
    if arguments.json {
        serde_json::to_writer(&mut stdout, &result).map_err(io::Error::from)?;
        writeln!(stdout)?;
    } else {
        write!(stdout, "{}", report::summary(&arguments.file.display().to_string(), &result, &zone))?;
    }
    Ok(stdout.flush()?)
}

/// Pushes a whole tape through an Instance, and calls `collect` whenever there may be news.
pub fn play(
    tape: &mut Tape,
    instance: &mut Instance,
    mut collect: impl FnMut(&mut Instance) -> Result<(), Failure>,
) -> Result<InstanceBlotter, Failure> {
    let (mut batch, mut progress) = (Batch::default(), Progress::new());
    while tape.next_batch(&mut batch)? {
        instance.push(&batch)?;
        collect(instance)?;
        progress.show(tape.progress());
    }
    let mut result = instance.finish()?;
    collect(instance)?;
    result.receipts.extend(tape.receipts());
    Ok(result)
}

impl Arguments {
    fn period(&self) -> Result<Period, Failure> {
        match (self.from, self.to) {
            (Some(from), Some(to)) if from > to => {
                Err(Failure::Usage(format!("--from {from} is after --to {to}; swap them")))
            }
            (from, to) => Ok(Period { from, to }),
        }
    }
}

fn date(text: &str) -> Result<Date, String> {
    text.parse().map_err(|_| "write a date as year-month-day, such as 2024-03-04".to_owned())
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::Refused(error.to_string())
    }
}
