//! `kestrelc run`: trades a document over tapes.

pub mod handover;
pub mod recorder;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::Failure;
use super::files::{check_output, check_page_path, unwritable, write_whole};
use super::flags::{self, AuthorFlags, BlindFlag, SettingsFlags, TapeFlags};
use super::interrupt::Interrupt;
use super::play::{play, play_live, play_unwatched};
use super::{document, print};
use crate::author::{Author, Conversation, JournalEntry};
use crate::check::typed::Checked;
use crate::instance::{Detail, Instance, InstanceBlotter, Period, Trace};
use crate::live::{Followed, Recollection, Thinker, Waiting};
use crate::market::{Date, Symbol};
use crate::report;
use crate::session::Mode;
use crate::store::{Folder, Manifest, SavedRun, Start};
use crate::tape::{Tape, TapeError, TapeOptions, split_symbol};
use handover::{Asked, Handover};
use recorder::{Outlets, Recorder};

#[derive(clap::Args)]
pub struct Arguments {
    /// The document, or - for standard input
    file: PathBuf,
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// Replace a PARAM
    #[arg(long, value_name = "NAME=VALUE", value_parser = flags::assignment)]
    set: Vec<(String, String)>,
    /// The first day to trade; earlier events only warm the series
    #[arg(long, value_name = "DATE", value_parser = flags::date)]
    from: Option<Date>,
    /// The last day to trade
    #[arg(long, value_name = "DATE", value_parser = flags::date)]
    to: Option<Date>,
    /// Print the result as JSON
    #[arg(long, help_heading = "Results")]
    json: bool,
    /// Show how often each condition of each plan held, what blocked it, and the nearest miss
    #[arg(long, help_heading = "Results")]
    why: bool,
    /// Write a report with charts to this file, as one page that works offline
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    html: Option<PathBuf>,
    /// Write a row for each round trip to this CSV file, with its P&L and its best and worst excursion
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    trades: Option<PathBuf>,
    /// Save the result, the fills, the trades, the journal and each Session's Bus in this folder
    #[arg(long, value_name = "DIR", help_heading = "Saving and going on")]
    out: Option<PathBuf>,
    /// Go on from the last Session that --out holds, with a longer tape or only the new days
    #[arg(long, requires = "out", help_heading = "Saving and going on")]
    resume: bool,
    /// Read a live tape from standard input (-), and print each Bus record as it happens
    #[arg(long, conflicts_with_all = ["sort", "blind_prices"], help_heading = "Saving and going on")]
    follow: bool,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    author: AuthorFlags,
    #[command(flatten)]
    blind: BlindFlag,
    #[command(flatten)]
    pub tape: TapeFlags,
    #[arg(skip)]
    pub documents: document::DocumentIo,
}

#[derive(serde::Serialize)]
pub struct Explained<'a> {
    #[serde(flatten)]
    pub result: &'a InstanceBlotter,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'a [report::Explanation]>,
}

impl Explained<'_> {
    pub fn text(&self, name: &str) -> String {
        let zone = &self.result.calendar.zone();
        report::summary(name, self.result, zone) + &report::why_page(self.why.unwrap_or_default(), zone)
    }
}

/// What a program in the same process wants of a run.
#[derive(Default)]
pub struct CallerOptions {
    pub author: Option<Box<dyn Author>>,
    pub keeps_fills: bool,
    pub draws_page: bool,
}

pub struct Ran {
    pub result: InstanceBlotter,
    pub why: Option<Vec<report::Explanation>>,
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "the command writes it to a file"))]
    pub page: Option<String>,
    /// Whether it reached its tape's end, and its files were written.
    pub ending: Result<(), Failure>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Ran { result, why, ending, .. } = trade(arguments, CallerOptions::default())?;
    let printed = arguments.print(&Explained { result: &result, why: why.as_deref() });
    // The process ends next, and freeing a long run piece by piece would only delay that.
    std::mem::forget(result);
    ending.and(arguments.verdict(printed))
}

pub fn trade(arguments: &Arguments, caller: CallerOptions) -> Result<Ran, Failure> {
    let period = flags::period(arguments.from, arguments.to)?;
    arguments.check_inputs()?;
    let inputs = || arguments.tape_paths().chain([&*arguments.file]);
    check_page_path(arguments.html.as_deref(), inputs())?;
    check_output("--trades", "trades.csv", arguments.trades.as_deref(), inputs())?;
    let text = arguments.documents.read(&arguments.file)?;
    let analysis = document::analyse_text(&arguments.file, &text, &arguments.set);
    let has_author = arguments.author.is_wanted() || caller.author.is_some();
    let document = arguments
        .documents
        .accept_runnable(analysis.for_account(arguments.settings.settings().account()), has_author)?;
    let (document, surveys) = arguments.tape.list_symbols(document, &[&arguments.tapes], period.to)?;
    let (document, blinded) = arguments.blind.apply(document)?;
    let document = Arc::new(document);
    let (calendar, has_agent) = (document.calendar, caller.author.is_some());
    let resumed = arguments.out.as_deref().filter(|_| arguments.resume).and_then(|out| Folder::open(out).ok());
    let has_live_journal = resumed.as_ref().is_some_and(Folder::has_live_journal);
    let earlier = resumed.map(|folder| folder.last_closes()).unwrap_or_default();
    let options = arguments.tape.options_for(&document, period.to).blinding(&blinded);
    let tell_skip = Some((|fault| print::aside(format_args!("warning: skipped {fault}"))) as fn(&TapeError));
    // A run that is saved or followed reads the events itself, and `--why` takes no shortcuts.
    let takes_columns = arguments.out.is_none() && !arguments.follow && !arguments.why;
    let options = TapeOptions {
        takes_columns,
        follow: arguments.follow,
        tell_skip,
        earlier,
        goes_on: has_live_journal,
        surveys,
        ..options
    };
    let mut tape = Tape::open(&arguments.tapes, &options)?;
    let author = caller.author.or_else(|| arguments.author.author(arguments.json || arguments.follow));
    let begin = |folder| SavedRun::begin(folder, arguments.manifest(&document, &blinded), arguments.resume);
    let (saved, replay) = arguments.out.as_deref().map(begin).transpose()?.unzip();
    let settings = saved.as_ref().map_or_else(|| arguments.settings.settings(), |saved| saved.settings().clone());
    let is_read = saved.is_some() || arguments.follow;
    let is_watched = is_read || arguments.why || author.is_some() || tape.is_live();
    let trace = (arguments.html.is_some() || caller.draws_page)
        .then(|| Box::new(Trace::new(document.symbols(), settings.cash)));
    let mut instance = Instance::new(document, settings.clone(), period, Mode::Trade { is_read });
    if arguments.why {
        instance.ask_why();
    }
    instance.detail = if is_read || arguments.json || trace.is_some() { Detail::Positions } else { Detail::Fills };
    let is_for_summary = instance.detail == Detail::Fills && !caller.keeps_fills && arguments.trades.is_none();
    instance.trace = trace;

    let (stopper, mut replay) = (tape.stopper(), replay.unwrap_or_default());
    let is_journalled = arguments.follow || has_live_journal;
    let live = saved.as_ref().filter(|_| is_journalled).map(SavedRun::live_journal).transpose()?.flatten();
    let (journal, folder) = live.map(|(journal, folder)| (journal, folder.clone())).unzip();
    let Recollection { notes, printed } =
        folder.as_ref().map(|it| Recollection::of(it, &mut replay)).transpose()?.unwrap_or_default();
    let author = author.map(|author| arguments.asked(author, saved.as_ref().map_or(&[], SavedRun::journal), notes));
    let follows = arguments.follow.then(|| stopper.clone());
    let outlets = Outlets { saved, journal: journal.clone(), follows, printed, ..Outlets::default() };
    let recorder = Recorder::new(Outlets { has_agent: has_agent || arguments.author.has_agent(), ..outlets });
    if author.is_some() || replay.has_answers() {
        instance.attach(Box::new(Handover { replay, author, recorder: recorder.clone() }));
    }
    let interrupt = if arguments.follow { Interrupt::listen(move || stopper.stop())? } else { Interrupt::default() };
    let collect = |instance: &mut Instance, is_new| recorder.collect(instance, is_new);
    let begin = |start: Start, instance: &mut Instance, is_new| {
        start.is_from_checkpoint.then(|| arguments.check_needs_no_earlier_days()).transpose()?;
        collect(instance, is_new)?;
        start
            .batches
            .iter()
            .try_for_each(|batch| instance.push(batch).map_err(Failure::from).and_then(|()| collect(instance, is_new)))
    };
    let played = match folder.zip(journal) {
        Some((folder, journal)) => {
            let mut tape = Followed::new(&folder, Some((tape, journal)))?;
            begin(recorder.start(&mut tape, &mut instance)?, &mut instance, !tape.is_replaying())
                .and_then(|()| play_live(&mut tape, &mut instance, collect))
        }
        None if is_watched => begin(recorder.start(&mut tape, &mut instance)?, &mut instance, true).and_then(|()| {
            play(&mut tape, &mut instance, !arguments.author.frames, |instance| collect(instance, true))
        }),
        None => play_unwatched(&mut tape, &mut instance, (calendar, period), is_for_summary),
    };
    let result = recorder.finish(played, &instance)?;
    let is_stdout_closed = recorder.outlets().is_stdout_closed;
    let why = instance.take_why().map(|why| report::explain(&why, &result));
    let page = instance.trace.as_deref().map(|trace| {
        let (name, set, tapes) = (&document::name_of(&arguments.file), &arguments.set, &arguments.tapes);
        report::run_page(
            &report::Heading { name, text: &text, set, tapes, settings: &settings, calendar },
            &result,
            trace,
        )
    });
    let written =
        arguments.html.as_ref().zip(page.as_ref()).map_or(Ok(()), |(path, page)| write_whole(path, page.as_bytes()));
    let written = written.and(arguments.write_trades(&result));
    let ending = match () {
        _ if is_stdout_closed => Err(arguments.stopped("nobody reads its output any more")),
        _ if interrupt.has_come() => Err(arguments.stopped("it was interrupted")),
        _ => written,
    };
    Ok(Ran { result, why, page, ending })
}

impl Arguments {
    pub fn name(&self) -> String {
        document::name_of(&self.file)
    }

    /// The loss of the agent counts before what else has happened.
    pub fn verdict(&self, printed: Result<(), Failure>) -> Result<(), Failure> {
        self.author.loss.verdict(printed)
    }

    fn tape_paths(&self) -> impl Iterator<Item = &Path> {
        self.tapes.iter().map(|tape| Path::new(split_symbol(tape).1))
    }

    /// Only a file on standard input can wait for an agent.
    fn asked(&self, author: Box<dyn Author>, saved: &[JournalEntry], mut later: Vec<JournalEntry>) -> Asked {
        let place = |note: &JournalEntry| (note.day, note.since_open_ms);
        later.retain(|note| Some(place(note)) > saved.last().map(place));
        let conversation = Conversation::new(author).with_journal([saved, &later].concat());
        match self.follow && self.author.has_agent() && !Path::new("/dev/stdin").is_file() {
            true => Asked::Aside(Thinker::start(conversation), Waiting::default()),
            false => Asked::InTurn(conversation),
        }
    }

    fn stopped(&self, cause: &str) -> Failure {
        let saved =
            self.out.as_ref().map(|out| format!("it is saved in {}, and --resume goes on from there", out.display()));
        let saved = saved.unwrap_or("without --out, nothing is saved".into());
        Failure::Refused(format!("the run has stopped before its tape's end, since {cause}; {saved}"))
    }

    fn check_inputs(&self) -> Result<(), Failure> {
        let paths = Vec::from_iter(self.tape_paths());
        if let Some(path) = paths.iter().find(|path| crate::lsp::is_document_path(path) && path.is_file()) {
            let mend = "`run` takes one document and then tapes, and `grade` compares several";
            return Err(Failure::Usage(format!("{} is a document, where a tape belongs; {mend}", path.display())));
        }
        match paths.contains(&Path::new("-")) {
            true if self.file == *"-" => {
                Err(Failure::Usage("the document and a tape cannot both be standard input; put one in a file".into()))
            }
            false if self.follow => Err(Failure::Usage("--follow reads standard input; give - as a tape".into())),
            _ => Ok(()),
        }
    }

    /// A checkpoint holds neither the ticks of a chart, nor the evidence of `--why`, nor the first prices.
    fn check_needs_no_earlier_days(&self) -> Result<(), Failure> {
        let flags = [(self.why, "--why"), (self.html.is_some(), "--html"), (self.blind.blind_prices, "--blind-prices")];
        let flag = flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag));
        flag.map_or(Ok(()), |flag| {
            let mend = "give the earlier tapes too, or leave it out";
            Err(Failure::Refused(format!("{flag} needs the whole tape, from the run's first day; {mend}")))
        })
    }

    fn manifest(&self, document: &Checked, blinded: &[Symbol]) -> Manifest {
        let plain = Manifest::new(document, self.settings.settings(), Period { from: self.from, to: self.to });
        Manifest { blinded: blinded.to_vec(), tape_flags: self.tape.words(), ..plain }
    }

    fn write_trades(&self, result: &InstanceBlotter) -> Result<(), Failure> {
        let Some(path) = &self.trades else { return Ok(()) };
        write_whole(path, &report::trades_csv(result).map_err(|error| unwritable(path, &error.into()))?)
    }

    /// With `--follow`, standard output holds only JSON lines.
    fn print(&self, explained: &Explained) -> Result<(), Failure> {
        if self.json {
            return print::json(explained);
        }
        let text = explained.text(&self.name());
        let out: &mut dyn Write = if self.follow { &mut io::stderr() } else { &mut io::stdout() };
        Ok(out.write_all(text.as_bytes())?)
    }
}
