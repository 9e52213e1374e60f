//! `kestrelc grade`: runs documents and their variants over tapes, and `grade merge`.

mod agents;
mod tapes;

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::agent::CommandLine;
use super::failure::Failure;
use super::files::{check_page_path, write_whole};
use super::flags::{self, BlindFlag, MoneyFlags, TapeFlags};
use super::{document, print};
use crate::check::typed::{BandKind, Checked};
use crate::grade::{self, Axes, Choosing, Grid, Part, RankBy, Report, Shard, Steps};
use crate::market::{Date, Duration, Number};
use crate::venue::FillModel;
use tapes::Tapes;

/// `--tape` takes every word after it, so the documents come first.
const USAGE: &str = "kestrelc grade <FILE>... --tape <TAPE>... [OPTIONS]
       kestrelc grade merge <SHARD>... [OPTIONS]";
const SAVED_ID: &str = "grade.id";
const SAVED_REPORT: &str = "grade.json";
const SAVED_RUNS: &str = "runs.csv";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
#[command(override_usage = USAGE)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The documents, or folders of them; one without GRADE is graded whole
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A tape sequence, which gives each cell one run: a file, a folder or SYMBOL=path; a.csv,b.csv joins files
    #[arg(long = "tape", required = true, num_args = 1.., value_name = "TAPE")]
    tapes: Vec<String>,
    /// Replace a PARAM, and any SWEEP of it
    #[arg(long, value_name = "NAME=VALUE", value_parser = flags::assignment)]
    set: Vec<(String, String)>,
    /// The first day to trade, in place of OVER's
    #[arg(long, value_name = "DATE", value_parser = flags::date)]
    from: Option<Date>,
    /// The last day to trade, in place of OVER's
    #[arg(long, value_name = "DATE", value_parser = flags::date)]
    to: Option<Date>,
    /// A band to try; may be repeated
    #[arg(long, value_parser = flags::band())]
    band: Vec<BandKind>,
    /// A fill model to try, in place of FILL; may be repeated
    #[arg(long, value_name = "MODEL", value_parser = flags::fill_model())]
    fill: Vec<FillModel>,
    /// Rank a sweep without this share of the last Sessions, such as 30%, and report the winner on them
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    holdout: Option<Number>,
    /// What makes one variant of a sweep better than another; calmar is CAGR over drawdown
    #[arg(long, value_name = "MEASURE", default_value = "pnl", value_parser = rank_by())]
    rank_by: RankBy,
    /// Choose the best variant on each so many Sessions, and trade it for the next so many, such as 750,250
    #[arg(long, value_name = "CHOOSE,TRADE", conflicts_with = "holdout")]
    walk: Option<Steps>,
    /// How many runs go at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..).try_map(NonZeroU16::try_from))]
    jobs: Option<NonZeroU16>,
    /// Do only share I of N, and print it as JSON for `grade merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["out", "html"])]
    shard: Option<Part>,
    /// Save grade.json and runs.csv in this folder; with --agent, each run
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// An agent to run over each tape, from the one document; repeat it to compare each with the first
    #[arg(long = "agent", value_name = "CMD", help_heading = "Agents", conflicts_with_all = ["shard", "holdout", "walk", "rank_by", "html"])]
    agents: Vec<CommandLine>,
    /// How long to wait for each of an agent's answers, in real time
    #[arg(long, value_name = "DURATION", default_value = "120s", value_parser = flags::timeout, help_heading = "Agents")]
    agent_timeout: Duration,
    #[command(flatten)]
    blind: BlindFlag,
    #[command(flatten)]
    money: MoneyFlags,
    #[command(flatten)]
    pub tape: TapeFlags,
    #[arg(skip)]
    pub documents: document::DocumentIo,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Join the shards of a grid into its result
    Merge {
        /// What each `grade --shard` printed
        #[arg(required = true, value_name = "SHARD")]
        shards: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(clap::Args)]
struct Output {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Write the distributions and a map of the sweep to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// `words` are those after `kestrelc grade`.
pub fn run(arguments: &Arguments, words: &[String]) -> Result<(), Failure> {
    if let Some(Command::Merge { shards, output }) = &arguments.command {
        check_page_path(output.html.as_deref(), shards.iter().map(PathBuf::as_path))?;
        return output.show(&merge(shards)?);
    }
    if !arguments.agents.is_empty() {
        return agents::run(arguments);
    }
    if let Some(part) = arguments.shard {
        let (grid, tapes) = arguments.grid()?;
        return print::json(&Shard::new(
            tapes.grid_id(&grid)?,
            part,
            &grid,
            words,
            tapes.run(&grid, part, arguments.jobs)?,
        ));
    }
    let (report, saved) = whole(arguments)?;
    saved.and(arguments.output.show(&report))
}

/// The same as `run`, for a caller that shows the report itself.
#[cfg(feature = "python")]
pub fn report(arguments: &Arguments) -> Result<Report, Failure> {
    if !arguments.agents.is_empty() {
        return Err(Failure::Usage("only the kestrelc command compares agents; here, give each to `run`".into()));
    }
    let (report, saved) = whole(arguments)?;
    saved.and(verdict(&report)).and(arguments.output.write_page(&report)).map(|()| report)
}

fn verdict(report: &Report) -> Result<(), Failure> {
    let error = report.first_error().filter(|_| report.failed == report.runs);
    error.map_or(Ok(()), |error| Err(Failure::Refused(format!("no run succeeded: {error}"))))
}

/// The report of all the runs, and whether it could be saved.
fn whole(arguments: &Arguments) -> Result<(Report, Result<(), Failure>), Failure> {
    let (grid, tapes) = arguments.grid()?;
    if let Some(folder) = &arguments.out {
        claim(folder, &tapes.grid_id(&grid)?)?;
    }
    let mut report = Report::new(tapes.run(&grid, Part::WHOLE, arguments.jobs)?, grid.cells.len(), grid.axes.choosing);
    tapes.walk(&grid, &mut report)?;
    let saved = arguments.out.as_deref().map_or(Ok(()), |folder| save(folder, &report));
    Ok((report, saved))
}

/// A walk is a run that only the whole report can plan, so it needs the documents and tapes here too.
fn merge(paths: &[PathBuf]) -> Result<Report, Failure> {
    let shards: Vec<_> = paths.iter().map(|path| read_shard(path)).collect::<Result<_, _>>()?;
    let walk = shards.first().and_then(|(_, shard)| shard.walk());
    let mut report = grade::merge(shards).map_err(Failure::Refused)?;
    if let Some((id, words)) = walk {
        let elsewhere = || {
            let mend = "merge them where the shards' command finds the same files";
            Failure::Refused(format!(
                "these shards are of a --walk, whose last run needs their documents and tapes; {mend}"
            ))
        };
        let arguments: Arguments = flags::parse(&words).map_err(|_| elsewhere())?;
        let (grid, tapes) = arguments.grid().map_err(|_| elsewhere())?;
        if tapes.grid_id(&grid)? != id {
            return Err(elsewhere());
        }
        tapes.walk(&grid, &mut report)?;
    }
    Ok(report)
}

impl Arguments {
    fn grid(&self) -> Result<(Grid, Tapes<'_>), Failure> {
        if self.blind.blind_prices {
            return Err(Failure::Usage("--blind-prices hides the market from an agent; give --agent too".into()));
        }
        let (axes, documents, tapes) = (self.axes()?, self.documents()?, Tapes::new(&self.tapes, &self.tape)?);
        let listed = |(name, document)| Ok((name, tapes.list_symbols(document, axes.period.to)?));
        let documents = documents.into_iter().map(listed).collect::<Result<Vec<_>, Failure>>()?;
        let grid = Grid::new(&documents, axes).map_err(Failure::Refused)?;
        check_page_path(self.output.html.as_deref(), tapes.paths().chain(self.files.iter().map(PathBuf::as_path)))?;
        Ok((grid, tapes))
    }

    fn axes(&self) -> Result<Axes, Failure> {
        Ok(Axes {
            tapes: self.tapes.len(),
            bands: self.band.clone(),
            fills: self.fill.clone(),
            period: flags::period(self.from, self.to)?,
            fixed: self.set.iter().map(|(name, _)| name.clone()).collect(),
            settings: self.money.settings(),
            choosing: Choosing { rank_by: self.rank_by, holdout: self.holdout, walk: self.walk },
        })
    }

    /// Every document's errors are printed before any stops the grade.
    fn documents(&self) -> Result<Vec<(String, Checked)>, Failure> {
        let paths: indexmap::IndexSet<_> = document::paths(&self.files)?.into_iter().collect();
        let account = self.money.settings().account();
        let load = |path: &PathBuf| {
            Ok((
                document::name_of(path),
                self.documents.accept(
                    document::analyse_text(path, &self.documents.read(path)?, &self.set).for_account(account),
                )?,
            ))
        };
        paths.iter().map(load).collect::<Vec<_>>().into_iter().collect()
    }
}

impl Output {
    /// A page that cannot be written does not cost the result, which may have taken hours.
    fn show(&self, report: &Report) -> Result<(), Failure> {
        let written = self.write_page(report);
        let printed = match self.json {
            true => print::json(report),
            false => io::stdout().write_all(report.text().as_bytes()).map_err(Failure::from),
        };
        if report.lacks_holdout {
            print::aside("warning: --holdout needs two Sessions or more, and leaves out runs of one");
        }
        verdict(report).and(written).and(printed)
    }

    fn write_page(&self, report: &Report) -> Result<(), Failure> {
        self.html.as_ref().map_or(Ok(()), |path| write_whole(path, report.page().as_bytes()))
    }
}

fn read_shard(path: &Path) -> Result<(String, Shard), Failure> {
    let name = path.display().to_string();
    let file = fs::File::open(path).map_err(|error| Failure::Refused(format!("cannot read {name}: {error}")))?;
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    match serde_json::from_reader(io::BufReader::new(text)) {
        Ok(shard) => Ok((name, shard)),
        Err(error) => {
            Err(Failure::Refused(format!("{name} is not a whole shard ({error}); give what `grade --shard` prints")))
        }
    }
}

/// Marks the folder as this grid's, unless it holds another's result.
fn claim(folder: &Path, id: &str) -> Result<(), Failure> {
    let is_ours = fs::read(folder.join(SAVED_ID)).is_ok_and(|saved| saved == id.as_bytes());
    if !is_ours && [SAVED_REPORT, SAVED_RUNS].iter().any(|name| folder.join(name).exists()) {
        let folder = folder.display();
        return Err(Failure::Refused(format!("{folder} holds another grade; give --out a new folder, or empty it")));
    }
    write_whole(&folder.join(SAVED_ID), id.as_bytes())
}

fn save(folder: &Path, report: &Report) -> Result<(), Failure> {
    write_whole(&folder.join(SAVED_RUNS), &report.runs_csv().map_err(io::Error::from)?)?;
    let json = serde_json::to_string(report).map_err(io::Error::from)? + "\n";
    write_whole(&folder.join(SAVED_REPORT), json.as_bytes())
}

fn rank_by() -> impl TypedValueParser<Value = RankBy> {
    let calmar = PossibleValue::new("calmar").aliases(["cagr-over-drawdown", "cagr/drawdown", "mar"]);
    let words = ["pnl", "sharpe", "cagr"].map(PossibleValue::new).into_iter().chain([calmar]);
    PossibleValuesParser::new(words).map(|word| match &*word {
        "pnl" => RankBy::Pnl,
        "sharpe" => RankBy::Sharpe,
        "cagr" => RankBy::Cagr,
        _ => RankBy::Calmar,
    })
}

fn share(text: &str) -> Result<Number, &'static str> {
    let percent = text.strip_suffix('%').and_then(|percent| percent.parse::<Number>().ok());
    let share = percent
        .map(|percent| Number(percent.0 / 100))
        .filter(|share| Number::ZERO < *share && *share < Number::whole(1));
    share.ok_or("write a percentage between 0% and 100%, such as 30%")
}
