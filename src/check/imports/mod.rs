//! `IMPORT`: `load` gathers the files, `link` makes one document of them, and `names` puts what is
//! imported in sight. A name is looked up in the file that its span lies in, so files share none.

mod link;
mod load;
mod names;
pub mod stdlib;
#[cfg(test)]
mod tests;

use std::fmt::Debug;

pub use link::{Imports, Linked};
pub use load::Files;

use crate::syntax::ast::{Name, Statement, StatementKind};

/// Finds the files that are not under `std/`.
pub trait Importer: Debug + Send + Sync {
    /// The file that `path` means when it is written in the file named `importing`.
    fn import(&self, importing: &str, path: &str) -> Result<ImportedFile, ImportFault>;
}

pub struct ImportedFile {
    /// What messages call it. A file has one name, whichever path leads to it.
    pub name: String,
    pub text: String,
}

/// Why a file cannot be had.
pub struct ImportFault {
    pub reason: String,
    pub help: String,
    /// Paths that would work in its place, among which the nearest is offered.
    pub neighbours: Vec<String>,
}

/// The `imports` of a checked document, which its canonical texts name by place.
#[derive(Debug)]
pub struct Saved(pub Vec<String>);

impl Importer for Saved {
    fn import(&self, _: &str, path: &str) -> Result<ImportedFile, ImportFault> {
        let text = (0..).zip(&self.0).find(|(place, _)| saved_path(*place) == path).map(|(_, text)| text.clone());
        text.map(|text| ImportedFile { name: path.into(), text }).ok_or_else(|| ImportFault {
            reason: "it was not saved with the document".into(),
            help: "run the document again from its files".into(),
            neighbours: Vec::new(),
        })
    }
}

fn saved_path(place: usize) -> String {
    format!("import/{place}")
}

/// What can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `LET` or a `PARAM`.
    Value,
    Regime,
    Plan,
    Wake,
    View,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Value => "LET or PARAM",
            Self::Regime => "regime",
            Self::Plan => "plan",
            Self::Wake => "wake",
            Self::View => "view",
        }
    }
}

/// The name by which a statement can be imported.
pub fn defined_by(statement: &Statement) -> Option<(Kind, &Name)> {
    Some(match &statement.kind {
        StatementKind::Let(definition) | StatementKind::Param(definition) => (Kind::Value, &definition.name),
        StatementKind::Regime(regime) => (Kind::Regime, &regime.tag.regime),
        StatementKind::Plan(plan) => (Kind::Plan, &plan.name),
        StatementKind::Wake(wake) => (Kind::Wake, &wake.name),
        StatementKind::View(view) => (Kind::View, &view.name),
        _ => return None,
    })
}
