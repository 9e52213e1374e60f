//! The folder of `--out`. A file appears whole or not at all, and another run's is never replaced.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::failure::Failure;
use super::files::write_whole;
use crate::check::typed::Checked;
use crate::instance::{BusLines, InstanceBlotter, Period};
use crate::report;
use crate::session::{FORMAT, Settings};

const MANIFEST: &str = "run.json";
const RESULT: &str = "result.json";

pub struct SavedRun {
    folder: PathBuf,
    /// A finished run is only compared with.
    is_finished: bool,
    /// The lines of the open Session.
    bus: Vec<u8>,
}

/// All that a run was started with, but its tapes.
#[derive(Serialize)]
struct Manifest<'a> {
    format: u32,
    document: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    imports: &'a [String],
    settings: &'a Settings,
    from: Option<String>,
}

impl SavedRun {
    pub fn begin(folder: &Path, document: &Checked, settings: &Settings, period: Period) -> Result<Self, Failure> {
        let saved = Self { folder: folder.to_owned(), is_finished: folder.join(RESULT).exists(), bus: Vec::new() };
        let from = period.from.map(|day| day.to_string());
        saved.keep(
            MANIFEST,
            &json(&Manifest {
                format: FORMAT,
                document: &document.canonical,
                imports: &document.imports,
                settings,
                from,
            })?,
        )?;
        Ok(saved)
    }

    pub fn add(&mut self, lines: BusLines) -> Result<(), Failure> {
        self.bus.extend(lines.bytes);
        if lines.is_end {
            self.keep(&bus_name(lines.ordinal as usize), &self.bus)?;
            self.bus.clear();
        }
        Ok(())
    }

    /// The result is written last, and so marks the run as finished.
    pub fn finish(self, result: &InstanceBlotter) -> Result<(), Failure> {
        let next_bus = bus_name(result.sessions.len());
        if self.folder.join(&next_bus).exists() {
            return Err(self.holds_another(&next_bus));
        }
        if self.is_finished {
            return Ok(());
        }
        self.keep("fills.csv", &report::fills_csv(result).map_err(io::Error::from)?)?;
        self.keep(RESULT, &json(result)?)
    }

    /// Writes a file, unless it is there already with the same bytes.
    fn keep(&self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        let path = self.folder.join(name);
        match fs::read(&path) {
            Ok(saved) if saved == bytes => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Failure::Refused(format!("cannot write {}: {error}", path.display())))
            }
            Err(_) if !self.is_finished => write_whole(&path, bytes),
            _ => Err(self.holds_another(name)),
        }
    }

    fn holds_another(&self, name: &str) -> Failure {
        let folder = self.folder.display();
        Failure::Refused(format!(
            "{folder} holds another run ({name} differs), and is left as it is; give --out a new folder, or remove that one"
        ))
    }
}

fn bus_name(ordinal: usize) -> String {
    format!("bus/d{ordinal}.jsonl")
}

fn json(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}
