//! Reads and checks a document, and prints what is wrong with it.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::WalkDir;

use super::failure::Failure;
use super::imports::Disk;
use crate::author;
use crate::check::typed::Checked;
use crate::check::{self, Analysis, Options};
use crate::diagnostic::render;

/// Enough past the limit of 1 MiB for the parser to refuse, even with a character cut in two.
const MOST_BYTES_READ: usize = (1 << 20) + 8;
const MOST_SHOWN: usize = 100;

/// The document in a file, or on standard input for `-`, with these `PARAM`s replaced.
pub fn load(path: &Path, set: &[(String, String)]) -> Result<Checked, Failure> {
    accept(analyse(path, set)?)
}

/// A document to run, in which a `GRADE` has no part.
pub fn load_runnable(path: &Path, set: &[(String, String)], has_author: bool) -> Result<Checked, Failure> {
    accept_runnable(analyse(path, set)?, has_author)
}

pub fn accept_runnable(mut analysis: Analysis, has_author: bool) -> Result<Checked, Failure> {
    analysis.checked = analysis.checked.map(Checked::without_grades);
    accept(if has_author { author::screen(analysis) } else { analysis })
}

/// Prints the errors and warnings on standard error, and gives the document if it may run.
pub fn accept(analysis: Analysis) -> Result<Checked, Failure> {
    if let Some(message) = analysis.usage_error {
        return Err(Failure::Usage(message));
    }
    let mut stderr = io::stderr().lock();
    let colour = stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let shown = analysis.diagnostics.iter().take(MOST_SHOWN);
    let mut text: String = shown.map(|diagnostic| render(diagnostic, &analysis.sources, colour)).collect();
    if let more @ 1.. = analysis.diagnostics.len().saturating_sub(MOST_SHOWN) {
        text += &format!("and {more} more; `kestrelc check --json` lists them all\n");
    }
    // With standard error closed there is nowhere left to say it.
    let _ = stderr.write_all(text.as_bytes());
    analysis.checked.ok_or(Failure::Reported)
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
        let (known, walk) = (paths.len(), WalkDir::new(argument).sort_by_file_name().into_iter());
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let path = entry.map_err(|error| Failure::Refused(error.to_string()))?.into_path();
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if (extension == "kst" || extension == "kestrel") && path.is_file() {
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

/// The text of a file or, for `-`, of standard input.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// The text of a file that will be written back, and so must lose no character.
pub fn read_to_rewrite(path: &Path) -> Result<String, Failure> {
    let name = name_of(path);
    String::from_utf8(read(path)?).or_else(|error| {
        if error.as_bytes().len() == MOST_BYTES_READ {
            return Ok(String::from_utf8_lossy(error.as_bytes()).into_owned());
        }
        let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
        Err(Failure::Refused(format!("{name}:{line}: the text is not UTF-8; save the file as UTF-8")))
    })
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let unreadable = |error| Failure::Refused(format!("cannot read {}: {error}", name_of(path)));
    let file: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(unreadable)?) };
    let (text, mut bytes) = (DecodeReaderBytesBuilder::new().utf8_passthru(true).build(file), Vec::new());
    text.take(MOST_BYTES_READ as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Reads the argument of `--set`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write the PARAM's name and its new value, such as fast=12")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
