//! `kestrelc grade --agent`: runs each agent over each tape, from one starting document.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::Arguments;
use super::tapes::{Tapes, pool};
use crate::author::Conversation;
use crate::check::typed::Checked;
use crate::cli::agent::{Agent, CommandLine, Loss};
use crate::cli::failure::Failure;
use crate::cli::play::play;
use crate::cli::run::handover::{Asked, Handover};
use crate::cli::run::recorder::{Outlets, Recorder};
use crate::cli::{document, flags, print};
use crate::grade::{Comparison, Episode, Metered, Sequence};
use crate::instance::{Instance, Period};
use crate::market::Symbol;
use crate::session::{Mode, Settings};
use crate::store::{Manifest, Replay, SavedRun};
use crate::tape::Tape;

/// What all the runs share.
struct Contest<'a> {
    arguments: &'a Arguments,
    document: Arc<Checked>,
    blinded: Vec<Symbol>,
    settings: Settings,
    period: Period,
    loss: Loss,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let ([file], ([] | [_], [] | [_])) = (&arguments.files[..], (&arguments.band[..], &arguments.fill[..])) else {
        return Err(Failure::Usage("agents are compared from one document, under one --band and one --fill".into()));
    };
    let (period, tapes) =
        (flags::period(arguments.from, arguments.to)?, Tapes::new(&arguments.tapes, &arguments.tape)?);
    let settings = arguments.money.settings();
    let document = document::DocumentIo::default()
        .accept_runnable(document::analyse(file, &arguments.set)?.for_account(settings.account()), true)?;
    let (document, blinded) = arguments.blind.apply(tapes.list_symbols(document, period.to)?)?;
    let (band, fill) = (arguments.band.first().copied(), arguments.fill.first().copied().unwrap_or(settings.fill));
    let contest = Contest {
        arguments,
        document: Arc::new(document),
        blinded,
        settings: Settings { band, fill, ..settings },
        period,
        loss: Loss::default(),
    };

    // A tape's fault is found before any agent has been paid for.
    tapes.sequences.iter().try_for_each(|sequence| contest.read_through(sequence))?;
    let count = tapes.sequences.len();
    let play = |place: usize| {
        let folder = arguments
            .out
            .as_ref()
            .map(|out| out.join(format!("agent-{}/tape-{}", place / count + 1, place % count + 1)));
        contest.play(&arguments.agents[place / count], &tapes.sequences[place % count], folder.as_deref())
    };
    let runs = arguments.agents.len() * count;
    let played: Vec<_> =
        pool(arguments.jobs, runs)?.install(|| (0..runs).into_par_iter().with_max_len(1).map(play).collect());
    let mut episodes = played.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter();
    let entrant = |agent: &CommandLine| (agent.to_string(), episodes.by_ref().take(count).collect());
    let comparison = Comparison::new(arguments.agents.iter().map(entrant).collect());
    contest.loss.verdict(if arguments.output.json {
        print::json(&comparison)
    } else {
        let text = crate::wording::in_currency(comparison.text(), contest.document.currency());
        io::stdout().write_all(text.as_bytes()).map_err(Failure::from)
    })
}

impl Contest<'_> {
    fn open(&self, sequence: &Sequence) -> Result<Tape, Failure> {
        Ok(Tape::open(
            &sequence.parts,
            &self.arguments.tape.options_for(&self.document, self.period.to).blinding(&self.blinded),
        )?)
    }

    fn instance(&self, is_read: bool) -> Instance {
        Instance::new(self.document.clone(), self.settings.clone(), self.period, Mode::Trade { is_read })
    }

    fn read_through(&self, sequence: &Sequence) -> Result<(), Failure> {
        match play(&mut self.open(sequence)?, &mut self.instance(false), false, |_| Ok(()))?.sessions.len() {
            0 => Err(Failure::Refused(format!(
                "{} has no Session in the days that are graded; see --from and --to",
                sequence.name
            ))),
            _ => Ok(()),
        }
    }

    fn play(&self, agent: &CommandLine, sequence: &Sequence, folder: Option<&Path>) -> Result<Episode, Failure> {
        let saved = folder.map(|folder| SavedRun::begin(folder, self.manifest(), false)).transpose()?;
        let (mut tape, mut instance, usage) =
            (self.open(sequence)?, self.instance(saved.is_some()), Arc::<Mutex<_>>::default());
        let author = Agent::start(agent, self.arguments.agent_timeout, self.loss.clone())?;
        let author =
            Conversation::new(Box::new(Metered { author, starting: self.document.clone(), usage: usage.clone() }));
        let recorder = Recorder::new(Outlets { saved: saved.map(|(saved, _)| saved), ..Outlets::default() });
        instance.attach(Box::new(Handover {
            replay: Replay::default(),
            author: Some(Asked::InTurn(author)),
            recorder: recorder.clone(),
        }));
        recorder.start(&mut tape, &mut instance)?;
        let played = play(&mut tape, &mut instance, false, |instance| recorder.collect(instance, true));
        let (result, usage) =
            (recorder.finish(played, &instance)?, *usage.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Episode::new(sequence.name.clone(), &result, usage, folder.map(|folder| folder.display().to_string())))
    }

    fn manifest(&self) -> Manifest {
        let plain = Manifest::new(&self.document, self.settings.clone(), self.period);
        Manifest { blinded: self.blinded.clone(), tape_flags: self.arguments.tape.words(), ..plain }
    }
}
