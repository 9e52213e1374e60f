//! `run.json`: all that a replay needs besides the tapes and the Buses.

use serde::{Deserialize, Serialize};

use super::difference::{self, Fields};
use super::format_1;
use crate::check::typed::Checked;
use crate::instance::Period;
use crate::market::Symbol;
use crate::session::{FORMAT, Settings};

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The earlier format in which the run began, whose behaviour it keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub migrated_from: Option<u32>,
    pub document: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
    /// Under `--blind-prices`, the tapes' own names for the document's symbols.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blinded: Vec<Symbol>,
    pub settings: Settings,
    pub from: Option<String>,
    pub to: Option<String>,
    /// As they are written on a command line.
    #[serde(default)]
    pub tape_flags: Vec<String>,
}

impl Manifest {
    /// That of a run with no tape's flags, whose symbols have their own names.
    pub fn new(document: &Checked, settings: Settings, period: Period) -> Self {
        Self {
            format: FORMAT,
            migrated_from: None,
            document: document.canonical.clone(),
            imports: document.imports.clone(),
            blinded: Vec::new(),
            settings: settings.for_document(document),
            from: period.from.map(|day| day.to_string()),
            to: period.to.map(|day| day.to_string()),
            tape_flags: Vec::new(),
        }
    }

    /// Adds the settings that a run which began in `format` has without being told.
    pub(super) fn migrated(self, format: Option<u32>) -> Self {
        let settings = if format == Some(1) { format_1::settings(self.settings) } else { self.settings };
        Self { migrated_from: format, settings, ..self }
    }

    /// The first field that makes `new` another run. The last day and the tape's flags change no id.
    pub(super) fn difference(&self, new: &Self) -> Option<String> {
        let identity = |manifest| {
            let mut fields: Fields = difference::fields(manifest);
            fields.retain(|name, _| !["format", "to", "tape_flags"].contains(&name.as_str()));
            fields
        };
        difference::of_fields(&identity(self), &identity(new))
    }
}
