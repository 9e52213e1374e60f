//! Runs the engine on a scenario's text. Nothing else in the simulation knows its types.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::calendar::{Date, write_date};
use super::coverage::Coverage;
use super::generate::{self, Author, Day, Scenario};
use crate::author::WakeHandler;
use crate::check::{self, ImportFault, ImportedFile, Importer, typed::Checked};
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::market::{Batch, Calendar, Needs, Symbol};
use crate::session::{Decision, Mode, SessionCore, Settings, Woken};
use crate::tape::{BarStamp, Tape, TapeOptions};

pub struct Outcome {
    /// Each Session's Bus.
    pub buses: Vec<String>,
    /// What `run --json` prints.
    pub result: Value,
    /// The P&L of each Session's round trips.
    pub trades: Vec<Vec<Value>>,
    /// What it met that no Bus shows.
    pub unseen: Coverage,
    /// The Buses of a run that takes no shortcut.
    pub plain: Vec<String>,
    /// Buses that a fresh Instance wrote from a carry and one day's rows, each with its ordinal.
    pub replayed: Vec<(usize, String)>,
    /// The result of a run that went on from its checkpoint after every Session.
    pub resumed: Result<Value, String>,
}

/// A tape as the engine's readers give it: whole, and each day from files of its own.
pub struct Reading {
    whole: Vec<Batch>,
    days: Vec<Vec<Batch>>,
}

impl Reading {
    /// Leaves the files in `folder`.
    pub fn new(tape: &generate::Tape, folder: &Path) -> Self {
        let read = |days: &[Day], name: &str| read(tape, days, &folder.join(name));
        let days = tape.days.chunks(1).enumerate().map(|(ordinal, day)| read(day, &format!("d{ordinal}")));
        Self { whole: read(&tape.days, "tape"), days: days.collect() }
    }
}

/// Writes some days of a tape to a new folder, and reads them back.
pub fn read(tape: &generate::Tape, days: &[Day], folder: &Path) -> Vec<Batch> {
    tape.write(days, folder);
    let calendar = [Calendar::Nyse, Calendar::Crypto, Calendar::Futures, Calendar::exchange("XHKG").unwrap()]
        [tape.exchange as usize];
    // A root is made of its contracts only if it is asked for.
    let symbols = tape.symbols.iter().filter(|_| calendar == Calendar::Futures).map(|name| Symbol::new(name)).collect();
    let needs = Needs { symbols, ..calendar.into() };
    let options = TapeOptions { bar_stamp: Some(BarStamp::Open), needs, takes_columns: true, ..TapeOptions::default() };
    let mut reader = Tape::open(&[folder.display().to_string()], &options).unwrap();
    let (mut batches, mut batch) = (Vec::new(), Batch::default());
    while reader.next_batch(&mut batch).unwrap() {
        batches.push(std::mem::take(&mut batch));
    }
    batches
}

/// Hands the engine whatever of an author's documents checks.
#[derive(Clone)]
struct Handler {
    author: Author,
    documents: Vec<Option<Arc<Checked>>>,
}

impl Handler {
    fn new(author: &Author, starting: &Checked) -> Result<Self, String> {
        let documents = author.documents.iter().enumerate().map(|(index, text)| match checked(text) {
            Ok(document) if author.is_reviewed && !check::forbidden(&document, starting).is_empty() => Ok(None),
            Err(_) if index >= author.hostile => Ok(None),
            checked => checked.map(Some),
        });
        Ok(Self { author: author.clone(), documents: documents.collect::<Result<_, _>>()? })
    }
}

impl WakeHandler for Handler {
    fn handle(&mut self, _: &mut SessionCore, woken: &Woken) -> Decision {
        let answer = self.author.answer(woken.time.0);
        Decision {
            document: answer.document.and_then(|index| self.documents[index].clone()),
            flatten: answer.flatten,
            stand_down: answer.stands_down.then(|| "no answer came".into()),
        }
    }
}

#[derive(Debug)]
struct Library;

impl Importer for Library {
    fn import(&self, _: &str, path: &str) -> Result<ImportedFile, ImportFault> {
        Ok(ImportedFile { name: path.into(), text: generate::LIBRARY.into() })
    }
}

fn checked(text: &str) -> Result<Arc<Checked>, String> {
    let options = check::Options { importer: Some(Arc::new(Library)), ..check::Options::default() };
    let analysis = check::check("document", text, &options);
    let errors = || Vec::from_iter(analysis.diagnostics.iter().map(|found| (found.code, &found.message)));
    let refusal = || format!("it does not check: {:?}\n{text}", errors());
    analysis.checked.map(Arc::new).ok_or_else(refusal)
}

pub fn run(scenario: &Scenario, tape: &Reading) -> Result<Outcome, String> {
    let document = checked(&scenario.document.text)?;
    let handler = scenario.author.as_ref().map(|author| Handler::new(author, &document)).transpose()?;
    let settings: Settings = serde_json::from_value(scenario.settings.json()).unwrap();
    let fresh = || {
        let mode = Mode::Trade { is_read: true };
        let mut instance = Instance::new(document.clone(), settings.clone(), Period::default(), mode);
        handler.iter().for_each(|handler| instance.attach(Box::new(handler.clone())));
        instance
    };

    let (mut quick, mut unseen) = (fresh(), Coverage::default());
    let (buses, result) = trade(&mut quick, &tape.whole)?;
    unseen.add("idle tick", quick.shortcut_counts().idle_ticks);
    unseen.add("tick in a batch", quick.shortcut_counts().batched_ticks);

    let refused = handler.iter().flat_map(|handler| &handler.documents).filter(|document| document.is_none());
    unseen.add("hostile document that does not check", refused.count() as u64);

    // Asking why must change no Bus either.
    let mut watched = fresh();
    watched.take_no_shortcuts();
    watched.ask_why();
    let (plain, _) = trade(&mut watched, &tape.whole)?;

    // The middle day comes once more at the end, in case its carry shares anything with the Sessions after it.
    let (mut carries, mut replayed) = (vec![fresh().into_carry()], Vec::new());
    for ordinal in (0..tape.days.len()).chain([(tape.days.len() - 1) / 2]) {
        let mut instance = fresh().with_carry(carries[ordinal].clone());
        replayed.push((ordinal, trade(&mut instance, &tape.days[ordinal])?.0.concat()));
        carries.push(instance.into_carry());
    }
    let resumed = super::resume::run(fresh, &tape.days);
    let trades = result.sessions.iter().map(|session| session.trades.iter().map(|trade| json!(trade.pnl)).collect());
    Ok(Outcome { buses, result: json!(result), trades: trades.collect(), unseen, plain, replayed, resumed })
}

fn trade(instance: &mut Instance, batches: &[Batch]) -> Result<(Vec<String>, InstanceBlotter), String> {
    let pushed = batches.iter().try_for_each(|batch| instance.push(batch));
    let result = pushed.and_then(|()| instance.finish()).map_err(|error| error.to_string())?;
    let buses = instance.take_lines().into_iter().map(|lines| String::from_utf8(lines.bytes).unwrap());
    Ok((buses.collect(), result))
}

/// The result of a plain run, which trades from that date on.
pub fn result(text: &str, settings: &Value, from: Date, batches: &[Batch]) -> Result<Value, String> {
    let settings = serde_json::from_value(settings.clone()).unwrap();
    let period = Period { from: Some(write_date(from).parse().unwrap()), to: None };
    let mut instance = Instance::new(checked(text)?, settings, period, Mode::Trade { is_read: false });
    Ok(json!(trade(&mut instance, batches)?.1))
}

/// The result of a run, if it is the same without shortcuts and when resumed after every Session.
pub fn result_by_every_path(text: &str, settings: &Value, tape: &Reading) -> Result<Value, String> {
    let (document, settings): (_, Settings) = (checked(text)?, serde_json::from_value(settings.clone()).unwrap());
    let fresh = || Instance::new(document.clone(), settings.clone(), Period::default(), Mode::Trade { is_read: true });
    let mut slow = fresh();
    slow.take_no_shortcuts();
    let (quick, slow) = (json!(trade(&mut fresh(), &tape.whole)?.1), json!(trade(&mut slow, &tape.whole)?.1));
    let others = [("without shortcuts", slow), ("when resumed", super::resume::run(fresh, &tape.days)?)];
    let differing = others.iter().find(|(_, other)| other["sessions"] != quick["sessions"]);
    differing.map_or(Ok(quick.clone()), |(how, _)| Err(format!("the run differs {how}")))
}

/// An expression's value for `AAA` after each tick, which is NaN if it is unknown. Empty if it does not check.
pub fn series(expression: &str, batches: &[Batch]) -> Option<Vec<f64>> {
    let document = checked(&format!("USING AAA VIEW v show {expression}")).ok()?;
    let mut instance = Instance::new(document, Settings::default(), Period::default(), Mode::Observe);
    trade(&mut instance, batches).unwrap();
    Some(instance.take_observed().iter().map(|(_, value)| value.to_f64().unwrap_or(f64::NAN)).collect())
}
