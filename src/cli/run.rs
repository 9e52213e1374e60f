//! `kestrelc run`: trades a document over tapes.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::author_flags::AuthorFlags;
use super::document;
use super::failure::Failure;
use super::files::write_whole;
use super::progress::Progress;
use super::recorder::Recorder;
use super::run_flags::SettingsFlags;
use super::saved_folder::Manifest;
use super::saved_run::SavedRun;
use super::tape_flags::TapeFlags;
use crate::author::Conversation;
use crate::check::typed::Checked;
use crate::instance::{Instance, InstanceBlotter, Period, RunError, Trace};
use crate::market::{Batch, Date, TimeOfDay, Zone};
use crate::report;
use crate::session::{FORMAT, Mode};
use crate::tape::{Tape, TapeOptions};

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
    /// Show how often each condition of each plan held, what blocked it, and the nearest miss
    #[arg(long)]
    why: bool,
    /// Write a report with charts to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the result, the fills, the journal and each Session's Bus in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on from the last Session that --out holds, also onto a longer tape
    #[arg(long, requires = "out")]
    resume: bool,
    /// Read a live tape from standard input (-), and print each Bus record as it happens
    #[arg(long, conflicts_with = "sort")]
    follow: bool,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    author: AuthorFlags,
    #[command(flatten)]
    tape: TapeFlags,
}

#[derive(serde::Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    result: &'a InstanceBlotter,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a [report::Explanation]>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let period = arguments.period()?;
    arguments.check_standard_input()?;
    arguments.check_page_path()?;
    let text = document::read_text(&arguments.file)?;
    let analysis = document::analyse_text(&arguments.file, &text, &arguments.set);
    let document = Arc::new(document::accept_runnable(analysis, arguments.author.is_wanted())?);
    let (settings, zone) = (arguments.settings.settings(), document.calendar.zone());
    let mut tape = open_tape(&arguments.tapes, &arguments.tape, &document, period, arguments.follow)?;
    let author = arguments.author.author(arguments.json || arguments.follow)?;
    let begin = |folder| SavedRun::begin(folder, arguments.manifest(&document), arguments.resume);
    let (saved, replay) = arguments.out.as_deref().map(begin).transpose()?.unzip();
    let is_read = saved.is_some() || arguments.follow;
    let trace = arguments.html.as_ref().map(|_| Box::new(Trace::new(document.symbols(), settings.cash)));
    let mut instance = Instance::new(document, settings, period, Mode::Trade { is_read });
    if arguments.why {
        instance.ask_why();
    }
    instance.trace = trace;

    let journal = saved.as_ref().map_or(Vec::new(), |saved| saved.journal().to_vec());
    let live = author.map(|author| Box::new(Conversation::new(author).with_journal(journal)) as _);
    let recorder = Recorder::attach(&mut instance, saved, arguments.follow, replay.unwrap_or_default(), live);
    let played = play(&mut tape, &mut instance, !arguments.author.frames, |instance| recorder.collect(instance));
    let result = recorder.finish(played)?;
    let why = instance.take_why().map(|why| report::explain(&why, &result));
    let written = arguments.write_page(&text, &result, instance.trace.as_deref(), &zone);
    let printed = arguments.print(&result, why.as_deref(), &zone);
    written.and(printed)
}

pub fn open_tape(
    tapes: &[String],
    flags: &TapeFlags,
    document: &Checked,
    period: Period,
    follow: bool,
) -> Result<Tape, Failure> {
    let until = period.to.map(|day| document.calendar.zone().instant(day, TimeOfDay::at(24, 0)));
    Ok(Tape::open(tapes, &TapeOptions { until, follow, ..flags.options(document.calendar, document.symbols()) })?)
}

/// Pushes a whole tape through an Instance, and calls `collect` whenever there may be news.
pub fn play(
    tape: &mut Tape,
    instance: &mut Instance,
    with_bar: bool,
    mut collect: impl FnMut(&mut Instance) -> Result<(), Failure>,
) -> Result<InstanceBlotter, Failure> {
    let (mut batch, mut progress) = (Batch::default(), Progress::new(with_bar));
    while tape.next_batch(&mut batch)? {
        instance.push(&batch)?;
        collect(instance)?;
        if !tape.is_live() {
            progress.show(tape.progress());
        }
    }
    let mut result = instance.finish()?;
    collect(instance)?;
    result.receipts.extend(tape.receipts());
    Ok(result)
}

impl Arguments {
    fn check_standard_input(&self) -> Result<(), Failure> {
        match self.tapes.iter().any(|tape| tape == "-" || tape.ends_with("=-")) {
            true if self.file == *"-" => {
                Err(Failure::Usage("the document and a tape cannot both be standard input; put one in a file".into()))
            }
            false if self.follow => Err(Failure::Usage("--follow reads standard input; give - as a tape".into())),
            _ => Ok(()),
        }
    }

    /// `--html tape.csv` is an easy slip, and would destroy the tape.
    fn check_page_path(&self) -> Result<(), Failure> {
        let Some(page) = self.html.as_ref().and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
        let tapes =
            self.tapes.iter().flat_map(|tape| [tape.as_str(), tape.split_once('=').map_or("", |named| named.1)]);
        let mut inputs = tapes.map(PathBuf::from).chain([self.file.clone()]);
        inputs.find(|input| input.canonicalize().is_ok_and(|input| input == page)).map_or(Ok(()), |input| {
            Err(Failure::Usage(format!("--html would replace {}; name a new file, such as run.html", input.display())))
        })
    }

    fn manifest(&self, document: &Checked) -> Manifest {
        Manifest {
            format: FORMAT,
            document: document.canonical.clone(),
            imports: document.imports.clone(),
            settings: self.settings.settings(),
            from: self.from.map(|day| day.to_string()),
            to: self.to.map(|day| day.to_string()),
            tape_flags: self.tape.words(),
        }
    }

    fn write_page(
        &self,
        text: &str,
        result: &InstanceBlotter,
        trace: Option<&Trace>,
        zone: &Zone,
    ) -> Result<(), Failure> {
        let Some((path, trace)) = self.html.as_ref().zip(trace) else { return Ok(()) };
        let (name, settings) = (&document::name_of(&self.file), &self.settings.settings());
        let heading = report::Heading { name, text, set: &self.set, tapes: &self.tapes, settings, zone };
        write_whole(path, report::run_page(&heading, result, trace).as_bytes())
    }

    /// With `--follow`, standard output holds only JSON lines.
    fn print(&self, result: &InstanceBlotter, why: Option<&[report::Explanation]>, zone: &Zone) -> Result<(), Failure> {
        let out: Box<dyn Write> =
            if self.follow && !self.json { Box::new(io::stderr().lock()) } else { Box::new(io::stdout().lock()) };
        let mut out = BufWriter::new(out);
        if self.json {
            serde_json::to_writer(&mut out, &Explained { result, why }).map_err(io::Error::from)?;
            writeln!(out)?;
        } else {
            write!(out, "{}", report::summary(&self.file.display().to_string(), result, zone))?;
            write!(out, "{}", report::why_page(why.unwrap_or_default(), zone))?;
        }
        Ok(out.flush()?)
    }

    fn period(&self) -> Result<Period, Failure> {
        match (self.from, self.to) {
            (Some(from), Some(to)) if from > to => {
                Err(Failure::Usage(format!("--from {from} is after --to {to}; swap them")))
            }
            (from, to) => Ok(Period { from, to }),
        }
    }
}

pub fn date(text: &str) -> Result<Date, String> {
    text.parse().map_err(|_| "write a date as year-month-day, such as 2024-03-04".to_owned())
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::Refused(error.to_string())
    }
}
