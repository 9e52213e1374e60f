//! `kestrelc verify`: replays a saved run from its folder alone, and compares.

use std::io::{self, Write};
use std::path::PathBuf;

use super::failure::{self, Failure};
use super::flags::{TapeFlags, date};
use super::play::{play, play_live};
use crate::diagnostic::printable;
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::live::{self, Followed};
use crate::market::Date;
use crate::report::counted;
use crate::session::Mode;
use crate::store::difference::{self, Fields};
use crate::store::{Folder, MANIFEST, Manifest, Replay, SavedBus, bus_name};
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `run --out` or `trade` saved
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Market data: files, folders, - or SYMBOL=path [default: the journal of a live run]
    #[arg(value_name = "TAPE")]
    tapes: Vec<String>,
    /// The last day to replay, for a tape that has grown since [default: the run's]
    #[arg(long, value_name = "DATE", value_parser = date)]
    to: Option<Date>,
    /// Do not read the tapes with the flags that the run had, as after converting them
    #[arg(long)]
    no_saved_flags: bool,
    #[command(flatten)]
    tape: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let folder = Folder::open(&arguments.folder)?;
    if live::is_traded(&folder) && !arguments.tapes.is_empty() {
        return Err(Failure::Usage("a run at a broker is replayed from its journal; leave the tapes out".into()));
    } else if live::is_traded(&folder) && !folder.is_finished() {
        return verify_unfinished(arguments, &folder);
    }
    folder.check_finished()?;
    if arguments.tapes.is_empty() && !folder.has_live_journal() {
        return Err(Failure::Usage(
            "give the tapes that the run had, after its folder; only a live run has a journal to be replayed from"
                .into(),
        ));
    }
    let (manifest, json) = (folder.manifest()?, folder.result_json()?);
    // No replay gives the bytes and ids of an old format again, so its own are checked.
    let (sessions, sameness, id) = if folder.is_old() {
        let (saved, buses) = folder.checked_result(&json)?;
        replay(arguments, &folder, manifest, &buses)?;
        (buses.len(), "fills, trades and closing equity", saved.instance_run_id)
    } else {
        let name = folder.result_name();
        let saved: Fields = folder.parse(name, &json)?;
        let listed = saved.get("sessions").and_then(|sessions| sessions.as_array());
        let listed = listed.ok_or_else(|| folder.damaged(name, "it lists no sessions"))?;
        let buses = folder.buses(folder.session_count().max(listed.len()))?;
        let result = replay(arguments, &folder, manifest, &buses)?;
        if let Some(how) = result_difference(saved, &result) {
            return Err(differs(&format!("{}:1: {how}", folder.path(name).display())));
        }
        (buses.len(), "bytes", result.instance_run_id)
    };
    let (name, sessions) = (printable(&arguments.folder.display().to_string()), counted(sessions, "session"));
    Ok(writeln!(io::stdout(), "{name}: ok, {sessions} replayed to the same {sameness}\nRun {id}")?)
}

/// One that was killed, or is still running, has no result, and no Bus of its open Session.
fn verify_unfinished(arguments: &Arguments, folder: &Folder) -> Result<(), Failure> {
    let (buses, mut bus) = (folder.buses(folder.session_count())?, Vec::new());
    live::replay(folder, None, |instance| {
        collect(
            instance,
            &mut bus,
            |ordinal, bus| if ordinal < buses.len() { compare(folder, ordinal, &buses, bus) } else { Ok(()) },
        )
    })?;
    let (name, sessions) = (printable(&arguments.folder.display().to_string()), counted(buses.len(), "closed session"));
    Ok(writeln!(io::stdout(), "{name}: ok so far, {sessions} replayed to the same bytes")?)
}

/// Gathers lines in `bus`, and gives each Bus that ends to `check`.
fn collect(
    instance: &mut Instance,
    bus: &mut Vec<u8>,
    check: impl Fn(usize, &[u8]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    instance.take_lines().into_iter().try_for_each(|lines| {
        bus.extend(lines.bytes);
        if lines.is_end { check(lines.ordinal as usize, &std::mem::take(bus)) } else { Ok(()) }
    })
}

/// Stops at the first Session that is not as it was saved.
fn replay(
    arguments: &Arguments,
    folder: &Folder,
    manifest: Manifest,
    buses: &[SavedBus],
) -> Result<InstanceBlotter, Failure> {
    let damaged = |cause: String| folder.damaged(MANIFEST, cause);
    let day = |text: &Option<String>| text.as_deref().map(date).transpose().map_err(damaged);
    let period = Period { from: day(&manifest.from)?, to: arguments.to.or(day(&manifest.to)?) };
    let saved_flags = if arguments.no_saved_flags { &[] } else { manifest.tape_flags.as_slice() };
    let flags = arguments.tape.over(saved_flags).map_err(damaged)?;
    let document = folder.document(MANIFEST, &manifest.document, &manifest.imports)?;
    let answers = Replay::new(folder, buses)?;

    let mut bus = Vec::new();
    let mut check =
        |instance: &mut Instance| collect(instance, &mut bus, |ordinal, bus| compare(folder, ordinal, buses, bus));
    let result = if live::is_traded(folder) {
        live::replay(folder, None, check)?.0
    } else {
        let options = flags.options_for(&document, period.to).blinding(&manifest.blinded);
        let mut instance = Instance::new(document, manifest.settings, period, Mode::Trade { is_read: true });
        if answers.has_answers() {
            instance.attach(Box::new(answers));
        }
        match arguments.tapes.is_empty() {
            true => play_live(&mut Followed::new(folder, None)?, &mut instance, |instance, _| check(instance))?,
            false => play(&mut Tape::open(&arguments.tapes, &options)?, &mut instance, true, check)?,
        }
    };
    let (replayed, saved) = (result.sessions.len(), buses.len());
    if replayed < saved {
        let (path, ended) = (folder.path(&bus_name(replayed)), counted(replayed, "session"));
        return Err(differs(&format!("{}:1: the tape ends after {ended}, and the run has {saved}", path.display())));
    }
    Ok(result)
}

fn compare(folder: &Folder, ordinal: usize, buses: &[SavedBus], bus: &[u8]) -> Result<(), Failure> {
    let Some(saved) = buses.get(ordinal) else {
        let (path, saved) = (folder.path(&bus_name(ordinal)), counted(buses.len(), "session"));
        return Err(differs(&format!(
            "{}: not saved; the run ends after {saved}, and the tape goes on; if it has grown, give the last day with --to",
            path.display()
        )));
    };
    difference::of_sessions(folder, ordinal, saved, bus)?.map_or(Ok(()), |how| Err(differs(&how)))
}

/// The outer receipts tell of the tape's files, which may have other names and forms by now.
fn result_difference(mut saved: Fields, result: &InstanceBlotter) -> Option<String> {
    let mut replayed = difference::fields(result);
    saved.shift_remove("receipts");
    replayed.shift_remove("receipts");
    difference::of_fields(&saved, &replayed)
}

fn differs(account: &str) -> Failure {
    let printed = writeln!(io::stdout(), "{}", printable(account)).map_err(Failure::from);
    failure::verdict(false, printed).err().unwrap_or(Failure::Reported)
}
