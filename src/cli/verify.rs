//! `kestrelc verify`: replays a saved run from its folder alone, and compares.

use std::io::{self, Write};
use std::path::PathBuf;

use super::failure::{self, Failure};
use super::flags::{TapeFlags, date};
use super::play::play;
use super::saved::difference::{self, Fields};
use super::saved::folder::{MANIFEST, Manifest, RESULT, SavedFolder, bus_name};
use crate::diagnostic::printable;
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::market::Date;
use crate::report::counted;
use crate::session::Mode;
use crate::tape::Tape;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `run --out` saved
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Market data: files, folders, - or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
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
    let folder = SavedFolder(arguments.folder.clone());
    let (manifest, saved_result) = read_finished(&folder)?;
    let listed = saved_result.get("sessions").and_then(|sessions| sessions.as_array());
    let listed = listed.ok_or_else(|| folder.damaged(RESULT, "it lists no sessions"))?;
    let sessions = folder.session_count().max(listed.len());

    let result = replay(arguments, &folder, manifest, sessions)?;
    if result.sessions.len() < sessions {
        let (path, ended) = (folder.path(&bus_name(result.sessions.len())), counted(result.sessions.len(), "session"));
        return Err(differs(&format!("{}:1: the tape ends after {ended}, and the run has {sessions}", path.display())));
    }
    if let Some(how) = result_difference(saved_result, &result)? {
        return Err(differs(&format!("{}:1: {how}", folder.path(RESULT).display())));
    }
    let (name, sessions) = (printable(&folder.0.display().to_string()), counted(sessions, "session"));
    Ok(writeln!(io::stdout(), "{name}: ok, {sessions} replayed to the same bytes\nRun {}", result.instance_run_id)?)
}

fn read_finished(folder: &SavedFolder) -> Result<(Manifest, Fields), Failure> {
    let name = folder.0.display();
    if !folder.has(MANIFEST) {
        let cause = if folder.0.is_dir() { "it has no run.json" } else { "there is no such folder" };
        return Err(Failure::Refused(format!("{name} is no saved run: {cause}; name a folder that `run --out` made")));
    }
    let manifest = folder.read(MANIFEST)?;
    if !folder.has(RESULT) {
        return Err(Failure::Refused(format!(
            "{name} is unfinished: it has no {RESULT}; finish it with `run --resume`"
        )));
    }
    Ok((manifest, folder.read(RESULT)?))
}

/// Stops at the first Bus that is not as it was saved.
fn replay(
    arguments: &Arguments,
    folder: &SavedFolder,
    manifest: Manifest,
    sessions: usize,
) -> Result<InstanceBlotter, Failure> {
    let damaged = |cause: String| folder.damaged(MANIFEST, cause);
    let day = |text: &Option<String>| text.as_deref().map(date).transpose().map_err(damaged);
    let period = Period { from: day(&manifest.from)?, to: arguments.to.or(day(&manifest.to)?) };
    let saved_flags = if arguments.no_saved_flags { &[] } else { manifest.tape_flags.as_slice() };
    let flags = arguments.tape.over(saved_flags).map_err(damaged)?;
    let document = folder.document(MANIFEST, &manifest.document, &manifest.imports)?;
    if let Some(setting) = manifest.settings.out_of_range() {
        return Err(damaged(format!("`{setting}` is out of range")));
    }
    let answers = folder.recording(sessions)?.replay;

    let mut tape = Tape::open(&arguments.tapes, &flags.options_for(&document, period.to))?;
    let mut instance = Instance::new(document, manifest.settings, period, Mode::Trade { is_read: true });
    if answers.has_answers() {
        instance.attach(Box::new(answers));
    }
    let mut bus = Vec::new();
    play(&mut tape, &mut instance, true, |instance| {
        instance.take_lines().into_iter().try_for_each(|lines| {
            bus.extend(lines.bytes);
            if lines.is_end {
                compare(folder, lines.ordinal as usize, sessions, &std::mem::take(&mut bus))
            } else {
                Ok(())
            }
        })
    })
}

fn compare(folder: &SavedFolder, ordinal: usize, sessions: usize, bus: &[u8]) -> Result<(), Failure> {
    let name = bus_name(ordinal);
    if ordinal >= sessions {
        let (path, saved) = (folder.path(&name), counted(sessions, "session"));
        return Err(differs(&format!(
            "{}: not saved; the run ends after {saved}, and the tape goes on; if it has grown, give the last day with --to",
            path.display()
        )));
    }
    difference::of_buses(&folder.path(&name), &folder.bytes(&name)?, bus).map_or(Ok(()), |how| Err(differs(&how)))
}

/// The outer receipts tell of the tape's files, which may have other names and forms by now.
fn result_difference(mut saved: Fields, result: &InstanceBlotter) -> io::Result<Option<String>> {
    let mut replayed: Fields = serde_json::from_slice(&serde_json::to_vec(result)?)?;
    saved.shift_remove("receipts");
    replayed.shift_remove("receipts");
    Ok(difference::of_fields(&saved, &replayed))
}

fn differs(account: &str) -> Failure {
    let printed = writeln!(io::stdout(), "{}", printable(account)).map_err(Failure::from);
    failure::verdict(false, printed).err().unwrap_or(Failure::Reported)
}
