//! Reads and checks a document, and prints what is wrong with it.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::failure::Failure;
use super::imports::Disk;
use crate::author;
use crate::check::typed::Checked;
use crate::check::{self, Analysis, Options};
use crate::diagnostic::{Diagnostic, Sources, render_all};
use crate::lsp::{is_document_path, visible_files};
use crate::syntax::MAX_BYTES;

/// The document in a file, or on standard input for `-`, with these `PARAM`s replaced.
pub fn load(path: &Path, set: &[(String, String)]) -> Result<Checked, Failure> {
    DocumentIo::default().accept(analyse(path, set)?)
}

/// Where a command's documents come from, and where their diagnostics go. By default, files and standard error.
#[derive(Default)]
pub struct DocumentIo {
    /// A document that is in no file, and the path that stands for it.
    pub text: Option<(PathBuf, String)>,
    pub told: Option<Arc<Mutex<String>>>,
}

impl DocumentIo {
    pub fn read(&self, path: &Path) -> Result<String, Failure> {
        self.text.as_ref().filter(|(own, _)| own == path).map_or_else(|| read_text(path), |(_, text)| Ok(text.clone()))
    }

    /// A document to run, in which a `GRADE` has no part.
    pub fn accept_runnable(&self, mut analysis: Analysis, has_author: bool) -> Result<Checked, Failure> {
        analysis.checked = analysis.checked.map(Checked::without_grades);
        self.accept(if has_author { author::refuse_dates(analysis) } else { analysis })
    }

    /// Tells of the errors and warnings, and gives the document if it may run.
    pub fn accept(&self, analysis: Analysis) -> Result<Checked, Failure> {
        if let Some(message) = analysis.usage_error {
            return Err(Failure::Usage(message));
        }
        match self.told.as_ref().and_then(|told| told.lock().ok()) {
            Some(mut told) => *told += &render_all(&analysis.diagnostics, &analysis.sources, false),
            None => print_diagnostics(&analysis.diagnostics, &analysis.sources),
        }
        analysis.checked.ok_or(Failure::Reported)
    }
}

pub fn print_diagnostics(diagnostics: &[Diagnostic], sources: &Sources) {
    let mut stderr = io::stderr().lock();
    let colour = stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    // With standard error closed there is nowhere left to say it.
    let _ = stderr.write_all(render_all(diagnostics, sources, colour).as_bytes());
}

pub fn analyse(path: &Path, set: &[(String, String)]) -> Result<Analysis, Failure> {
    Ok(analyse_text(path, &read_text(path)?, set))
}

/// Checks `text` as if it stood in the file at `path`.
pub fn analyse_text(path: &Path, text: &str, set: &[(String, String)]) -> Analysis {
    let importer = Arc::new(Disk { document: name_of(path) });
    check::check(&name_of(path), text, &Options { set: set.to_vec(), importer: Some(importer) })
}

/// The files named, with each folder replaced by the documents below it, in order of name.
pub fn paths(arguments: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut paths = Vec::new();
    for argument in arguments {
        if !argument.is_dir() {
            paths.push(argument.clone());
            continue;
        }
        let known = paths.len();
        for entry in visible_files(argument) {
            let path = entry.map_err(|error| Failure::Refused(error.to_string()))?.into_path();
            if is_document_path(&path) && path.is_file() {
                paths.push(path);
            }
        }
        if paths.len() == known {
            let folder = argument.display();
            return Err(Failure::Refused(format!(
                "{folder} holds no .kst or .kestrel file; name a file, or another folder"
            )));
        }
    }
    Ok(paths)
}

pub fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// The text of a file or, for `-`, of standard input. A long one is read just far enough for the parser to refuse it.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    let unreadable = |error| Failure::Refused(format!("cannot read {}: {error}", name_of(path)));
    let file: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(unreadable)?) };
    let (text, mut bytes) = (DecodeReaderBytesBuilder::new().utf8_passthru(true).build(file), Vec::new());
    text.take(2 * MAX_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of a file that will be written back, and so must have lost no character in the reading.
pub fn read_to_rewrite(path: &Path) -> Result<String, Failure> {
    let text = read_text(path)?;
    let lost = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
    match lost.filter(|_| text.len() <= MAX_BYTES) {
        None => Ok(text),
        Some(index) => Err(Failure::Refused(format!(
            "{}:{}: the text is not UTF-8, or holds U+FFFD for a lost character; mend the line, and save it as UTF-8",
            name_of(path),
            index + 1
        ))),
    }
}
