//! Saves a run as it goes. Another run's files are never replaced.
//!
//! Nothing is written until every Bus that was there has come out the same. Then the result goes first and comes back
//! last, so that it never stands beside Buses that it does not describe.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::folder::{BUSES, JOURNAL, MANIFEST, RESULT_FILES, lines};
use super::{
    Batches, Folder, Journal, Manifest, Replay, SavedBus, Start, StoreError, bus_name, difference, files, format_1,
};
use crate::author::JournalEntry;
use crate::instance::{Instance, InstanceBlotter, ResumePoint};
use crate::market::Timestamp;
use crate::report;
use crate::session::{FORMAT, Settings};

pub struct SavedRun {
    /// Where the run is written.
    folder: Folder,
    /// Where the earlier run is read. It is another only during a migration.
    earlier: Folder,
    _lock: Option<File>,
    manifest: Manifest,
    resumes: bool,
    /// The earlier run's Buses.
    saved: Vec<SavedBus>,
    /// The later ones, which this run makes anew.
    given_up: Range<usize>,
    /// Those that will replace Buses of an earlier format, once all of them agree.
    migrated: Vec<Vec<u8>>,
    /// Whether this run has begun to change the folder.
    is_writing: bool,
    journal: Vec<JournalEntry>,
    cut: CutState,
    /// The open Session's number, its lines, and those that were saved of it.
    ordinal: usize,
    bus: Vec<u8>,
    saved_bus: Vec<u8>,
}

/// How the replay stands to the point at which the earlier run's tape ended.
#[derive(PartialEq)]
enum CutState {
    Ahead,
    /// The events were the same up to there, and the records were not. An old format's difference is known by then.
    Differs(Option<String>),
    Passed,
}

#[derive(Serialize, Deserialize)]
struct Notes {
    format: u32,
    entries: Vec<JournalEntry>,
}

impl SavedRun {
    /// Gives the answers to replay, of which there are none unless the run `resumes`.
    pub fn begin(path: &Path, manifest: Manifest, resumes: bool) -> Result<(Self, Replay), StoreError> {
        let (_lock, earlier) = (files::lock(path)?, Folder::open(path)?);
        let saved_manifest = earlier.has(MANIFEST).then(|| earlier.manifest()).transpose()?;
        let mut run = Self {
            folder: Folder { root: path.to_owned(), format: FORMAT },
            earlier,
            _lock,
            manifest: manifest.migrated(saved_manifest.as_ref().and_then(|saved| saved.migrated_from)),
            resumes,
            saved: Vec::new(),
            given_up: 0..0,
            migrated: Vec::new(),
            is_writing: false,
            journal: Vec::new(),
            cut: CutState::Ahead,
            ordinal: 0,
            bus: Vec::new(),
            saved_bus: Vec::new(),
        };
        run.compare_manifest(saved_manifest.as_ref())?;
        // No replay gives the ids of an old format again, so they are checked here.
        run.saved = match run.earlier.is_old() && run.earlier.is_finished() {
            true => run.earlier.checked_result(&run.earlier.result_json()?)?.1,
            false => run.earlier.buses(run.earlier.session_count())?,
        };
        let replay = if resumes { run.recall()? } else { Replay::default() };
        Ok((run, replay))
    }

    /// Those that were given, and those that a migrated run keeps.
    pub fn settings(&self) -> &Settings {
        &self.manifest.settings
    }

    pub fn journal(&self) -> &[JournalEntry] {
        &self.journal
    }

    /// The journal of a live run, with its folder, unless the run only compares itself with a finished one.
    pub fn live_journal(&self) -> Result<Option<(Journal, &Folder)>, StoreError> {
        if self.is_final() {
            return Ok(None);
        } else if self.folder.has_live_journal() && !self.resumes {
            return Err(self.not_resumed("it is a live run that has not ended"));
        }
        Ok(Some((Journal::new(&self.folder, &self.manifest)?, &self.folder)))
    }

    /// The open Session, and the length of its Bus so far.
    pub fn place(&self) -> (usize, usize) {
        (self.ordinal, self.bus.len())
    }

    /// Readies `instance`, which has its handler by now, for the first event.
    pub fn start(&mut self, tape: &mut dyn Batches, instance: &mut Instance) -> Result<Start, StoreError> {
        instance.keep_checkpoint();
        let start =
            if self.resumes { Start::choose(&self.earlier, &self.saved, tape, instance)? } else { Start::default() };
        self.ordinal = instance.blotters().len();
        self.open_bus()?;
        Ok(start)
    }

    /// If the last wakes of a resumed run all stood it down for such a cause, gives up the Sessions from the first of
    /// them on, as if the run had been killed there, and gives that wake's time. It must come before the first event.
    pub fn go_back_to(&mut self, is_cause: fn(&str) -> bool) -> Result<Option<Timestamp>, StoreError> {
        let wakes = self.saved.iter().enumerate().flat_map(|(day, bus)| bus.wakes.iter().map(move |wake| (day, wake)));
        let lost = wakes.rev().map_while(|(day, (time, answer))| {
            is_cause(answer.as_ref()?.1.stand_down.as_deref()?).then_some((day, *time))
        });
        let Some((day, time)) = lost.last().filter(|_| self.resumes && !self.earlier.is_old()) else { return Ok(None) };
        self.given_up = day..self.saved.len();
        self.saved.truncate(day);
        self.open_bus().map(|()| Some(time))
    }

    /// Where the earlier run's tape ended, if the replay will come by there.
    pub fn cut(&self) -> Option<ResumePoint> {
        let (_, settle) = &self.saved.last().filter(|_| self.resumes && self.ordinal < self.saved.len())?.settle;
        Some(ResumePoint {
            ordinal: self.saved.len() - 1,
            events: settle.events,
            events_sha256: settle.events_sha256.clone(),
        })
    }

    /// Whether a resumed run has yet to reach the point at which it was left.
    pub fn is_catching_up(&self) -> bool {
        self.resumes && self.ordinal < self.saved.len() && self.cut != CutState::Passed
    }

    /// Takes lines of the open Session, and gives those that are not the replay of a resumed run.
    pub fn add<'a>(&mut self, records: &'a [u8]) -> &'a [u8] {
        let saved = self.saved_bus.strip_prefix(self.bus.as_slice()).filter(|_| self.resumes).unwrap_or_default();
        let pairs = lines(records).zip(lines(saved));
        let known: usize = pairs.take_while(|(new, old)| new == old).map(|(new, _)| new.len()).sum();
        self.bus.extend(records);
        if self.is_catching_up() { &[] } else { &records[known..] }
    }

    /// The tick that holds the earlier run's last event is about to run, and its events start at `time`.
    pub fn pass_resume_point(&mut self, time: Timestamp) {
        self.cut = if self.earlier.is_old() {
            let path = self.earlier.path(&bus_name(self.ordinal));
            let how = format_1::difference(&path, &self.saved[self.ordinal], &self.bus, Some(time));
            if how.is_some() { CutState::Differs(how) } else { CutState::Passed }
        } else if self.saved_bus.starts_with(&self.bus) {
            CutState::Passed
        } else {
            CutState::Differs(None)
        };
    }

    pub fn close_session(&mut self, journal: &[JournalEntry]) -> Result<(), StoreError> {
        let is_new = self.ordinal >= self.saved.len() || self.is_extended();
        if !is_new && let Some(how) = self.difference()? {
            return Err(self.holds_another(how));
        }
        // Notes are written before their Bus, since those that have none are dropped on resuming.
        let has_notes = is_new && !journal.is_empty() && journal != self.journal;
        if has_notes {
            self.journal = journal.to_vec();
        }
        if self.earlier.is_old() && self.ordinal < self.saved.len() {
            self.migrated.push(std::mem::take(&mut self.bus));
            if self.migrated.len() == self.saved.len() {
                self.start_writing()?;
            }
        } else if is_new {
            self.start_writing()?;
            if has_notes {
                self.write_journal()?;
            }
            files::write(&self.folder.path(&bus_name(self.ordinal)), &self.bus)?;
        }
        self.ordinal += 1;
        self.open_bus()
    }

    pub fn finish(&mut self, result: &InstanceBlotter, instance: &Instance) -> Result<(), StoreError> {
        if self.ordinal < self.saved.len() || (!self.given_up.is_empty() && !self.is_writing) {
            let saved = report::counted(self.saved.len().max(self.given_up.end), "session");
            return Err(self.holds_another(format!("it has {saved}, and this run only {}", self.ordinal)));
        }
        if self.is_final() {
            return Ok(());
        }
        self.start_writing()?;
        instance.checkpoint(result).map_or(Ok(()), |checkpoint| self.folder.write_checkpoint(&checkpoint))?;
        self.folder.write_result(result)
    }

    fn compare_manifest(&self, saved: Option<&Manifest>) -> Result<(), StoreError> {
        let how = match saved {
            Some(saved) => {
                saved.difference(&self.manifest).map(|how| format!("{}: {how}", self.earlier.path(MANIFEST).display()))
            }
            None => {
                let stranger = RESULT_FILES.into_iter().chain([JOURNAL]).find(|name| self.folder.has(name));
                let stranger = stranger.or((self.folder.session_count() > 0).then_some(BUSES));
                stranger.map(|name| format!("it has {name}, but no {MANIFEST}"))
            }
        };
        match how {
            Some(how) => Err(self.holds_another(how)),
            None if self.earlier.is_old() && !self.resumes => Err(self.not_resumed("it is in an earlier format")),
            None => Ok(()),
        }
    }

    fn recall(&mut self) -> Result<Replay, StoreError> {
        let last_wake = self.saved.iter().enumerate().rev().find_map(|(day, bus)| {
            bus.wakes.last().map(|(time, _)| (day as u32, (*time - bus.header.open).0 / 1_000_000))
        });
        if self.earlier.has(JOURNAL) {
            self.journal = self.earlier.read::<Notes>(JOURNAL)?.entries;
            self.journal.retain(|entry| Some((entry.day, entry.since_open_ms)) <= last_wake);
        }
        Replay::new(&self.earlier, &self.saved)
    }

    fn open_bus(&mut self) -> Result<(), StoreError> {
        self.bus.clear();
        let is_saved = self.ordinal < self.saved.len();
        self.saved_bus = if is_saved { self.earlier.bytes(&bus_name(self.ordinal))? } else { Vec::new() };
        Ok(())
    }

    /// Whether the open Session has all the events that it was saved with, and more.
    fn is_extended(&self) -> bool {
        let has_more = |cut: ResumePoint| memmem::rfind(&self.bus, cut.events_sha256.as_bytes()).is_none();
        self.cut == CutState::Passed && self.cut().is_some_and(has_more)
    }

    /// A Session that was cut short differs where it ended in any case, so there its events are to blame.
    fn difference(&self) -> Result<Option<String>, StoreError> {
        let Some(how) = difference::of_sessions(&self.earlier, self.ordinal, &self.saved[self.ordinal], &self.bus)?
        else {
            return Ok(None);
        };
        Ok(Some(match (&self.cut, self.cut().filter(|cut| cut.ordinal == self.ordinal)) {
            (CutState::Differs(Some(earlier)), _) => earlier.clone(),
            (CutState::Ahead, Some(cut)) => {
                let (path, events) = (self.earlier.path(&bus_name(self.ordinal)), report::counted(cut.events, "event"));
                let cause = format!("this day of the tape does not begin with the {events} that it was run on");
                let also = if self.earlier.is_old() { format!("\n{how}") } else { String::new() };
                format!("{}: {cause}{also}", path.display())
            }
            _ => how,
        }))
    }

    /// A finished run is only compared with, unless it is resumed.
    fn is_final(&self) -> bool {
        !self.resumes && self.folder.is_finished()
    }

    fn start_writing(&mut self) -> Result<(), StoreError> {
        if self.is_writing {
            return Ok(());
        }
        if self.is_final() {
            return Err(self.not_resumed("it ends sooner than this one"));
        }
        self.is_writing = true;
        if self.earlier.is_old() {
            format_1::keep_files(&self.earlier, &self.folder.root)?;
        }
        RESULT_FILES.into_iter().try_for_each(|name| files::remove(&self.folder.path(name)))?;
        self.given_up.clone().rev().try_for_each(|ordinal| files::remove(&self.folder.path(&bus_name(ordinal))))?;
        ["", BUSES].into_iter().try_for_each(|name| files::remove_drafts(&self.folder.path(name)))?;
        // The manifest decides which run the folder holds, so it is a new run's first file and a migration's last.
        if self.earlier.is_old() {
            for (ordinal, bus) in std::mem::take(&mut self.migrated).iter().enumerate() {
                files::write(&self.folder.path(&bus_name(ordinal)), bus)?;
            }
            self.write_journal()?;
            return files::write_json(&self.folder.path(MANIFEST), &self.manifest);
        }
        files::write_json(&self.folder.path(MANIFEST), &self.manifest)?;
        self.write_journal()
    }

    fn write_journal(&self) -> Result<(), StoreError> {
        files::write_json(&self.folder.path(JOURNAL), &Notes { format: FORMAT, entries: self.journal.clone() })
    }

    fn holds_another(&self, how: String) -> StoreError {
        StoreError::AnotherRun { folder: self.folder.root.clone(), resumes: self.resumes, how }
    }

    fn not_resumed(&self, cause: &'static str) -> StoreError {
        StoreError::NotResumed { folder: self.folder.root.clone(), cause }
    }
}
