//! The files of a saved run, and how they are read back.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Manifest, SavedBus, StoreError, format_1};
use crate::check::{self, typed::Checked};
use crate::session::FORMAT;

pub const MANIFEST: &str = "run.json";
pub const RESULT: &str = "result.json";
/// Stands in for a long result.
/// What a run writes as it ends, and what is stale once it goes on.
pub const RESULT_FILES: [&str; 4] = [RESULT, PACKED_RESULT, FILLS, TRADES];
pub const PACKED_RESULT: &str = "result.json.zst";
pub const JOURNAL: &str = "journal.json";
pub const FILLS: &str = "fills.csv";
pub const TRADES: &str = "trades.csv";
pub const CHECKPOINT: &str = "checkpoint";
pub const BUSES: &str = "bus";

#[derive(Clone)]
pub struct Folder {
    pub root: PathBuf,
    /// That of its manifest, which all its files must share.
    pub format: u32,
}

#[derive(Deserialize)]
struct Numbered {
    format: Option<u32>,
}

impl Folder {
    /// One without a manifest is in today's format.
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        let mut folder = Self { root: root.to_owned(), format: FORMAT };
        if folder.has(MANIFEST) {
            folder.format = folder.format_of(MANIFEST, &folder.bytes(MANIFEST)?)?;
        }
        // A migration that was killed may have replaced some of the files, but only once their copy was whole.
        if folder.is_old() && folder.path(format_1::KEPT).join(MANIFEST).exists() {
            folder.root.push(format_1::KEPT);
        }
        Ok(folder)
    }

    pub fn is_old(&self) -> bool {
        self.format < FORMAT
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(super) fn bytes(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        let path = self.path(name);
        fs::read(&path).map_err(|error| StoreError::Unreadable { path, error })
    }

    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T, StoreError> {
        self.parse(name, &self.bytes(name)?)
    }

    pub fn parse<T: DeserializeOwned>(&self, name: &str, json: &[u8]) -> Result<T, StoreError> {
        self.check_format(name, json)?;
        serde_json::from_slice(json).map_err(|error| self.damaged(name, error))
    }

    /// With today's settings, whatever its format.
    pub fn manifest(&self) -> Result<Manifest, StoreError> {
        let manifest: Manifest = self.read(MANIFEST)?;
        if let Some(setting) = manifest.settings.out_of_range() {
            return Err(self.damaged(MANIFEST, format!("`{setting}` is out of range")));
        }
        Ok(if self.is_old() { manifest.migrated(Some(self.format)) } else { manifest })
    }

    /// How many Buses there must be, going by the highest number among them.
    pub fn session_count(&self) -> usize {
        let ordinal =
            |path: &Path| path.file_name()?.to_str()?.strip_prefix('d')?.strip_suffix(".jsonl")?.parse::<u32>().ok();
        let entries = fs::read_dir(self.path(BUSES)).into_iter().flatten().flatten();
        entries.filter_map(|entry| ordinal(&entry.path())).max().map_or(0, |last| last as usize + 1)
    }

    pub fn buses(&self, count: usize) -> Result<Vec<SavedBus>, StoreError> {
        let read = |ordinal| {
            let name = bus_name(ordinal);
            let bytes = self.bytes(&name)?;
            self.check_format(&name, lines(&bytes).next().unwrap_or_default())?;
            SavedBus::parse(&bytes).map_err(|(line, cause)| self.damaged(&format!("{name}:{line}"), cause))
        };
        (0..count).map(read).collect()
    }

    /// Checks the document that is saved at `place`.
    pub fn document(&self, place: &str, text: &str, imports: &[String]) -> Result<Arc<Checked>, StoreError> {
        let checked = check::check_saved(text, imports).checked;
        checked.map(Arc::new).ok_or_else(|| self.damaged(place, "the document in it has errors"))
    }

    /// Comes before any other reading, since another format may have another shape.
    fn check_format(&self, name: &str, json: &[u8]) -> Result<(), StoreError> {
        match self.format_of(name, json)? {
            format if format == self.format => Ok(()),
            format => Err(self.damaged(name, format!("it is in format {format}, and {MANIFEST} in {}", self.format))),
        }
    }

    fn format_of(&self, name: &str, json: &[u8]) -> Result<u32, StoreError> {
        match serde_json::from_slice::<Numbered>(json).map_err(|error| self.damaged(name, error))?.format {
            Some(format @ 1..=FORMAT) => Ok(format),
            Some(format) => Err(StoreError::UnknownFormat { path: self.path(name), format }),
            None => Err(self.damaged(name, "it has no format number")),
        }
    }

    pub fn damaged(&self, place: &str, cause: impl Display) -> StoreError {
        StoreError::Damaged { place: self.path(place), cause: cause.to_string() }
    }
}

pub fn bus_name(ordinal: usize) -> String {
    format!("{BUSES}/d{ordinal}.jsonl")
}

/// Each with its ending.
pub fn lines(bus: &[u8]) -> impl Iterator<Item = &[u8]> {
    bus.split_inclusive(|byte| *byte == b'\n')
}
