//! The files of a saved run, and how they are read back.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::replay::{RecordedWake, Replay};
use crate::author::JournalEntry;
use crate::check::{self, typed::Checked};
use crate::cli::failure::Failure;
use crate::instance::Cut;
use crate::market::Timestamp;
use crate::session::{Decision, FORMAT, Settings};

pub const MANIFEST: &str = "run.json";
pub const RESULT: &str = "result.json";
pub const JOURNAL: &str = "journal.json";
pub const FILLS: &str = "fills.csv";
pub const BUSES: &str = "bus";

pub struct SavedFolder(pub PathBuf);

/// All that a replay needs besides the tapes and the Buses.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub document: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
    pub settings: Settings,
    pub from: Option<String>,
    pub to: Option<String>,
    /// As they are written on a command line.
    #[serde(default)]
    pub tape_flags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub format: u32,
    pub entries: Vec<JournalEntry>,
}

/// What the saved Buses tell a replay.
#[derive(Default)]
pub struct Recording {
    pub replay: Replay,
    /// Empty without a Bus.
    pub cut: Option<Cut>,
    /// The day and the milliseconds since its open of the last wake.
    pub last_wake: Option<(u32, i64)>,
}

/// The parts of a Bus record that a replay reads.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Session {
        open: Timestamp,
    },
    Wake {
        time: Timestamp,
    },
    Answer {
        document: Option<String>,
        imports: Vec<String>,
        flatten: bool,
        stand_down: Option<String>,
    },
    Settle {
        events: u64,
        events_sha256: String,
    },
    Carry {},
    #[serde(other)]
    Other,
}

impl SavedFolder {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, Failure> {
        let path = self.path(name);
        fs::read(&path).map_err(|error| Failure::Refused(format!("cannot read {}: {error}", path.display())))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T, Failure> {
        let bytes = self.bytes(name)?;
        self.check_format(name, &bytes)?;
        serde_json::from_slice(&bytes).map_err(|error| self.damaged(name, error))
    }

    /// How many Buses there must be, going by the highest number among them.
    pub fn session_count(&self) -> usize {
        let ordinal =
            |path: &Path| path.file_name()?.to_str()?.strip_prefix('d')?.strip_suffix(".jsonl")?.parse::<u32>().ok();
        let entries = fs::read_dir(self.path(BUSES)).into_iter().flatten().flatten();
        entries.filter_map(|entry| ordinal(&entry.path())).max().map_or(0, |last| last as usize + 1)
    }

    pub fn recording(&self, sessions: usize) -> Result<Recording, Failure> {
        let mut recording = Recording::default();
        (0..sessions).try_for_each(|ordinal| self.read_bus(ordinal, &mut recording))?;
        Ok(recording)
    }

    fn read_bus(&self, ordinal: usize, recording: &mut Recording) -> Result<(), Failure> {
        let name = bus_name(ordinal);
        let bytes = self.bytes(&name)?;
        self.check_format(&name, lines(&bytes).next().unwrap_or_default())?;
        let (mut bell, mut is_whole) = (None, false);
        for (index, line) in lines(&bytes).enumerate() {
            let place = || format!("{name}:{}", index + 1);
            let line = serde_json::from_slice(line).map_err(|_| self.damaged(&place(), "this is no Bus record"))?;
            is_whole = matches!(line, Line::Carry {});
            match line {
                Line::Session { open } => bell = Some(open),
                Line::Wake { time } => {
                    recording.last_wake = bell.map(|bell| (ordinal as u32, (time - bell).0 / 1_000_000));
                    recording.replay.wakes.push_back(RecordedWake { time, answer: None });
                }
                Line::Answer { document, imports, flatten, stand_down } => {
                    let document = document.map(|text| self.document(&place(), &text, &imports)).transpose()?;
                    let wake = recording.replay.wakes.back_mut();
                    wake.ok_or_else(|| self.damaged(&place(), "this answer follows no wake"))?.answer =
                        Some(Decision { document, flatten, stand_down });
                }
                Line::Settle { events, events_sha256 } => recording.cut = Some(Cut { ordinal, events, events_sha256 }),
                Line::Carry {} | Line::Other => {}
            }
        }
        if is_whole { Ok(()) } else { Err(self.damaged(&name, "it does not end with its `carry` record")) }
    }

    /// Checks the document that is saved at `place`.
    pub fn document(&self, place: &str, text: &str, imports: &[String]) -> Result<Arc<Checked>, Failure> {
        let checked = check::check_saved(text, imports).checked;
        checked.map(Arc::new).ok_or_else(|| self.damaged(place, "the document in it has errors"))
    }

    /// Comes before any other reading, since another format may have another shape.
    fn check_format(&self, name: &str, json: &[u8]) -> Result<(), Failure> {
        let value: Value = serde_json::from_slice(json).map_err(|error| self.damaged(name, error))?;
        match value["format"].as_u64() {
            Some(format) if format == u64::from(FORMAT) => Ok(()),
            Some(format) => Err(Failure::Refused(format!(
                "{} is in format {format}, and this kestrelc reads only format {FORMAT}; use the version that saved it",
                self.path(name).display()
            ))),
            None => Err(self.damaged(name, "it has no format number")),
        }
    }

    pub fn damaged(&self, place: &str, cause: impl Display) -> Failure {
        let path = self.path(place);
        Failure::Refused(format!("{} is damaged: {cause}; restore it, or save the run anew", path.display()))
    }
}

pub fn bus_name(ordinal: usize) -> String {
    format!("{BUSES}/d{ordinal}.jsonl")
}

/// Each with its ending.
pub fn lines(bus: &[u8]) -> impl Iterator<Item = &[u8]> {
    bus.split_inclusive(|byte| *byte == b'\n')
}
