//! The tapes below `--tapes`, known to an agent only by aliases.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use super::log;
use super::survey::Survey;
use super::tools::quoted;
use crate::check::typed::Checked;
use crate::market::{Calendar, Symbol};
use crate::tape::{Tape, TapeOptions, may_be_tape};

/// Each listed tape is read whole and takes a line of an agent's context.
const MAX_LISTED: usize = 100;

pub struct Shelf {
    root: PathBuf,
    entries: Vec<Entry>,
    options: TapeOptions,
    /// The envelope's; without one, each tape's hours tell.
    calendar: Option<Calendar>,
}

pub struct Entry {
    pub alias: String,
    path: PathBuf,
    survey: OnceLock<Result<Survey, String>>,
}

impl Shelf {
    /// Its errors are for the operator.
    pub fn open(folder: &Path, options: TapeOptions, calendar: Option<Calendar>) -> Result<Self, String> {
        let unreadable = |error| format!("cannot read the folder {}: {error}", folder.display());
        let root = folder.canonicalize().map_err(unreadable)?;
        let paths = root.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = paths.map_err(unreadable)?;
        paths.retain(|path| is_wanted(&root, path) && !files(&root, path).is_ok_and(|files| files.is_empty()));
        paths.sort();
        if paths.is_empty() {
            return Err(format!("{} holds no tapes; `kestrelc tape synth` makes one up", folder.display()));
        }
        let entries = (1..).zip(paths).map(|(number, path)| {
            log(format_args!("t{number} is {}", path.display()));
            Entry { alias: format!("t{number}"), path, survey: OnceLock::new() }
        });
        Ok(Self { entries: entries.collect(), root, options, calendar })
    }

    pub fn listing(&self) -> String {
        let lines = self.entries.iter().take(MAX_LISTED).map(|entry| match self.survey(entry) {
            Ok(survey) => format!("{}: {survey}\n", entry.alias),
            Err(why) => format!("{why}\n"),
        });
        let mut listing: String = lines.collect();
        if let Some(last) = self.entries.iter().skip(MAX_LISTED).next_back() {
            listing += &format!("and so on up to {}\n", last.alias);
        }
        listing
    }

    pub fn find(&self, alias: &str) -> Result<&Entry, String> {
        let found = self.entries.iter().find(|entry| entry.alias.eq_ignore_ascii_case(alias.trim()));
        found.ok_or_else(|| format!("there is no tape {}; `tapes` lists the aliases, such as t1", quoted(alias)))
    }

    pub fn survey<'a>(&self, entry: &'a Entry) -> Result<&'a Survey, String> {
        let survey = || {
            Survey::of(&self.files(entry)?, &self.options, self.calendar).map_err(|error| refusal(&entry.alias, &error))
        };
        entry.survey.get_or_init(survey).as_ref().map_err(String::clone)
    }

    /// Opens a tape as a document's calendar and symbols would have it read.
    pub fn tape(&self, entry: &Entry, document: &Checked) -> Result<Tape, String> {
        self.require_symbols(entry, document, document)?;
        let options = TapeOptions { needs: document.needs(), ..self.options.clone() };
        Tape::open(&self.files(entry)?, &options).map_err(|error| refusal(&entry.alias, &error))
    }

    /// Refuses a document that would wait for prices which never come, in a run that began with `starting`.
    pub fn require_symbols(&self, entry: &Entry, document: &Checked, starting: &Checked) -> Result<(), String> {
        let (survey, alias) = (self.survey(entry)?, &entry.alias);
        let called = survey.unnamed_as(starting);
        let is_lacking = |symbol: &Symbol| called.as_ref() != Some(symbol) && !survey.has(symbol);
        match (document.symbols().into_iter().find(is_lacking), called) {
            (None, _) => Ok(()),
            (Some(symbol), Some(called)) => {
                Err(format!("{alias} has no prices for {symbol}; this run calls its symbol {called}. Change USING"))
            }
            (Some(symbol), None) => {
                Err(format!("{alias} has no prices for {symbol}; it holds {survey}. Change USING, or the tape"))
            }
        }
    }

    /// Found afresh for each reading, since a link may have changed.
    fn files(&self, entry: &Entry) -> Result<Vec<String>, String> {
        files(&self.root, &entry.path).map_err(|error| refusal(&entry.alias, &error))
    }
}

/// A tape's own refusal names files and quotes rows, which no mask can be trusted to hide.
pub fn refusal(alias: &str, error: &impl Display) -> String {
    log(format_args!("{alias}: {error}"));
    format!("{alias} cannot be read; the server's log tells its operator why")
}

/// The plain files at or below `path` that lie inside `root` once links are resolved.
fn files(root: &Path, path: &Path) -> io::Result<Vec<String>> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| is_wanted(root, entry.path())) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().display().to_string());
        }
    }
    Ok(files)
}

fn is_wanted(root: &Path, path: &Path) -> bool {
    may_be_tape(path) && path.canonicalize().is_ok_and(|real| real.starts_with(root))
}
