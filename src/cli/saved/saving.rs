//! Writes the folder of `--out`. A file appears whole or not at all, and another run's is never replaced.
//!
//! Nothing is written until every Bus that was there has come out the same. Then the result goes first and comes back
//! last, so that it never stands beside Buses that it does not describe.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use memchr::memmem;
use serde::Serialize;

use super::difference::{self, Fields};
use super::folder::{BUSES, FILLS, JOURNAL, Journal, MANIFEST, Manifest, RESULT, SavedFolder, bus_name, lines};
use super::replay::Replay;
use crate::author::JournalEntry;
use crate::cli::failure::Failure;
use crate::cli::files::{DRAFT_PREFIX, unwritable, write_whole};
use crate::instance::{Cut, InstanceBlotter};
use crate::report;
use crate::session::FORMAT;

pub struct SavedRun {
    folder: SavedFolder,
    /// Keeps a second run out of the folder, where the system can lock one.
    _lock: Option<File>,
    manifest: Manifest,
    resumes: bool,
    /// How many Buses the folder held.
    saved_sessions: usize,
    /// Whether this run has begun to change the folder.
    is_writing: bool,
    journal: Vec<JournalEntry>,
    cut: Option<Cut>,
    /// Whether the tape has brought the events of the last saved Session.
    has_met_cut: bool,
    /// Whether its records came out the same up to there.
    has_passed_cut: bool,
    /// The open Session's number, its lines, and those that were saved of it.
    ordinal: usize,
    bus: Vec<u8>,
    saved_bus: Vec<u8>,
}

impl SavedRun {
    /// Gives the answers to replay, of which there are none unless the run `resumes`.
    pub fn begin(path: &Path, manifest: Manifest, resumes: bool) -> Result<(Self, Replay), Failure> {
        let (_lock, folder) = (lock(path)?, SavedFolder(path.to_owned()));
        let mut run = Self {
            saved_sessions: folder.session_count(),
            folder,
            _lock,
            manifest,
            resumes,
            is_writing: false,
            journal: Vec::new(),
            cut: None,
            has_met_cut: false,
            has_passed_cut: false,
            ordinal: 0,
            bus: Vec::new(),
            saved_bus: Vec::new(),
        };
        run.compare_manifest()?;
        let replay = if resumes { run.recall()? } else { Replay::default() };
        run.open_bus()?;
        Ok((run, replay))
    }

    pub fn journal(&self) -> &[JournalEntry] {
        &self.journal
    }

    pub fn cut(&self) -> Option<Cut> {
        self.cut.clone()
    }

    /// Whether a resumed run has yet to reach the point at which it was left.
    pub fn is_catching_up(&self) -> bool {
        self.resumes && self.ordinal < self.saved_sessions && !self.has_passed_cut
    }

    /// Takes lines of the open Session, and gives those that are not the replay of a resumed run.
    pub fn add<'a>(&mut self, records: &'a [u8]) -> &'a [u8] {
        let saved = self.saved_bus.strip_prefix(self.bus.as_slice()).filter(|_| self.resumes).unwrap_or_default();
        let pairs = lines(records).zip(lines(saved));
        let known: usize = pairs.take_while(|(new, old)| new == old).map(|(new, _)| new.len()).sum();
        self.bus.extend(records);
        if self.is_catching_up() { &[] } else { &records[known..] }
    }

    pub fn pass_cut(&mut self) {
        (self.has_met_cut, self.has_passed_cut) = (true, self.saved_bus.starts_with(&self.bus));
    }

    pub fn close_session(&mut self, journal: &[JournalEntry]) -> Result<(), Failure> {
        let name = bus_name(self.ordinal);
        if self.ordinal >= self.saved_sessions || self.is_extended() {
            self.start_writing()?;
            // Before the Bus, since notes that have none are dropped on resuming, while lost ones stay lost.
            if !journal.is_empty() && journal != self.journal {
                self.journal = journal.to_vec();
                self.write_journal()?;
            }
            write_whole(&self.folder.path(&name), &self.bus)?;
        } else if let Some(how) = self.difference(&self.folder.path(&name)) {
            return Err(self.holds_another(&how));
        }
        self.ordinal += 1;
        self.open_bus()
    }

    pub fn finish(&mut self, result: &InstanceBlotter) -> Result<(), Failure> {
        if self.ordinal < self.saved_sessions {
            let saved = report::counted(self.saved_sessions, "session");
            return Err(self.holds_another(&format!("it has {saved}, and this run only {}", self.ordinal)));
        }
        if self.is_final() {
            return Ok(());
        }
        self.start_writing()?;
        write_whole(&self.folder.path(FILLS), &report::fills_csv(result).map_err(io::Error::from)?)?;
        self.write_json(RESULT, result)
    }

    fn compare_manifest(&self) -> Result<(), Failure> {
        if !self.folder.has(MANIFEST) {
            let stranger = [RESULT, FILLS, JOURNAL].into_iter().find(|name| self.folder.has(name));
            let stranger = stranger.or((self.saved_sessions > 0).then_some(BUSES));
            return stranger
                .map_or(Ok(()), |name| Err(self.holds_another(&format!("it has {name}, but no {MANIFEST}"))));
        }
        let [saved, new] = [&self.folder.read(MANIFEST)?, &self.manifest].map(identity);
        let how = difference::of_fields(&saved?, &new?);
        how.map_or(Ok(()), |how| Err(self.holds_another(&format!("{}: {how}", self.folder.path(MANIFEST).display()))))
    }

    fn recall(&mut self) -> Result<Replay, Failure> {
        let recording = self.folder.recording(self.saved_sessions)?;
        if self.folder.has(JOURNAL) {
            self.journal = self.folder.read::<Journal>(JOURNAL)?.entries;
            self.journal.retain(|entry| Some((entry.day, entry.since_open_ms)) <= recording.last_wake);
        }
        self.cut = recording.cut;
        Ok(recording.replay)
    }

    fn open_bus(&mut self) -> Result<(), Failure> {
        self.bus.clear();
        let is_saved = self.ordinal < self.saved_sessions;
        self.saved_bus = if is_saved { self.folder.bytes(&bus_name(self.ordinal))? } else { Vec::new() };
        Ok(())
    }

    /// Whether the open Session has all the events that it was saved with, and more.
    fn is_extended(&self) -> bool {
        let has_more = |cut: &Cut| memmem::rfind(&self.bus, cut.events_sha256.as_bytes()).is_none();
        self.has_passed_cut && self.cut.as_ref().is_some_and(has_more)
    }

    /// A Session that was cut short differs where it ended in any case, so there its events are to blame.
    fn difference(&self, path: &Path) -> Option<String> {
        let how = difference::of_buses(path, &self.saved_bus, &self.bus)?;
        let missed = self.cut.as_ref().filter(|cut| cut.ordinal == self.ordinal && !self.has_met_cut);
        Some(missed.map_or(how, |cut| {
            let events = report::counted(cut.events, "event");
            format!("{}: this day of the tape does not begin with the {events} that it was run on", path.display())
        }))
    }

    /// A finished run is only compared with, unless it is resumed.
    fn is_final(&self) -> bool {
        !self.resumes && self.folder.has(RESULT)
    }

    fn start_writing(&mut self) -> Result<(), Failure> {
        if self.is_writing {
            return Ok(());
        }
        if self.is_final() {
            return Err(self.holds_another("it ends sooner than this one; --resume would go on from it"));
        }
        let entries = ["", BUSES].into_iter().flat_map(|name| fs::read_dir(self.folder.path(name))).flatten().flatten();
        let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
        let outdated = [RESULT, FILLS].map(|name| self.folder.path(name)).into_iter().filter(|path| path.exists());
        for path in outdated.chain(drafts.map(|draft| draft.path())) {
            fs::remove_file(&path).map_err(|error| unwritable(&path, &error))?;
        }
        self.is_writing = true;
        self.write_json(MANIFEST, &self.manifest)?;
        self.write_journal()
    }

    fn write_journal(&self) -> Result<(), Failure> {
        self.write_json(JOURNAL, &Journal { format: FORMAT, entries: self.journal.clone() })
    }

    fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        let mut bytes = serde_json::to_vec(value).map_err(io::Error::from)?;
        bytes.push(b'\n');
        write_whole(&self.folder.path(name), &bytes)
    }

    fn holds_another(&self, how: &str) -> Failure {
        let mend = match self.resumes {
            true => "resume with the same document and settings, on a tape that begins with the same events",
            false => "give --out a new folder, or remove that one",
        };
        Failure::Refused(format!("{} holds another run, and is left as it is; {mend}\n{how}", self.folder.0.display()))
    }
}

fn lock(folder: &Path) -> Result<Option<File>, Failure> {
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    let lock = File::open(folder).ok();
    if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
        let folder = folder.display();
        return Err(Failure::Refused(format!("another run is saving in {folder}; end it, or give --out a new folder")));
    }
    Ok(lock)
}

/// The fields that make a run the one it is. `--to` and the tape's flags change no id.
fn identity(manifest: &Manifest) -> io::Result<Fields> {
    let mut fields: Fields = serde_json::from_slice(&serde_json::to_vec(manifest)?)?;
    fields.retain(|name, _| name != "to" && name != "tape_flags");
    Ok(fields)
}
