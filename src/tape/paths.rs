//! Which files the words on a command line name, and which of those in a folder or a zip are tapes.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::source::unreadable;
use super::table::Field;
use super::{TapeError, lean};
use crate::market::Symbol;

/// Endings of files that lie beside tapes in a folder and are none.
const NOT_TAPES: [&str; 13] =
    ["md", "kst", "kestrel", "html", "pdf", "png", "py", "ipynb", "ini", "checksum", "md5", "sha1", "sha256"];
/// Beginnings of the names of such files and folders.
const ASIDES: [&str; 18] = [
    ".",
    "~$",
    "__macosx",
    "thumbs.db",
    "readme",
    "license",
    "checksum",
    "md5sum",
    "sha256sum",
    "manifest.json",
    "metadata.json",
    "condition.json",
    "symbology.",
    "_success",
    "_metadata",
    "_common_metadata",
    "_started_",
    "_committed_",
];

/// A path may hold `=` itself, as in `date=2024-03-04/`.
pub fn split_symbol(tape: &str) -> (Option<Symbol>, &str) {
    let exists = |path: &str| path == "-" || Path::new(path).exists();
    // So may a symbol, as in `ES=F`.
    let splits = || tape.match_indices('=').map(|(at, _)| (&tape[..at], &tape[at + 1..]));
    match splits().nth(1).and_then(|_| splits().find(|(_, path)| exists(path))).or_else(|| splits().next()) {
        Some((symbol, path)) if !exists(tape) && !symbol.is_empty() && !path.is_empty() => {
            (Some(Symbol::new(symbol)), path)
        }
        _ => (None, tape),
    }
}

/// The symbol of a partition, whose rows leave it to their folder: `symbol=SPY/part-0.parquet`.
pub fn partition_symbol(path: &Path) -> Option<String> {
    path.parent()?.iter().rev().find_map(|folder| {
        let (key, value) = folder.to_str()?.split_once('=')?;
        let is_symbol = matches!(Field::named(key, None), Some((Field::Symbol, _))) && !value.is_empty();
        is_symbol.then(|| percent_decode_str(value).decode_utf8_lossy().into_owned())
    })
}

/// The file or pipe at `path`, or those below it in the order of their names.
pub fn files(path: &Path) -> Result<Vec<(PathBuf, Metadata)>, TapeError> {
    // A walk costs several calls of the system, and a watchlist may name thousands of files.
    if let Some(metadata) = path.metadata().ok().filter(|metadata| !metadata.is_dir()) {
        return Ok(vec![(path.into(), metadata)]);
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || may_be_tape(entry.path()));
    // An editor's lock is a hidden link that leads nowhere.
    let matters = |error: &walkdir::Error| error.depth() == 0 || error.path().is_none_or(may_be_tape);
    for entry in entries.filter(|entry| entry.as_ref().err().is_none_or(matters)) {
        let (metadata, entry) = entry.and_then(|entry| Ok((entry.metadata()?, entry))).map_err(|error| {
            let name = error.path().unwrap_or(path).display().to_string();
            match error.io_error() {
                Some(error) => unreadable(&name, error),
                None => TapeError::in_file(&name, "this link leads back to a folder that holds it; remove it"),
            }
        })?;
        if !metadata.is_dir() {
            found.push((entry.into_path(), metadata));
        }
    }
    Ok(found)
}

/// Whether something in a folder is read with it.
pub fn may_be_tape(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !(is_aside(&name) || (has_other_ending(&name) && path.is_file()))
}

/// The same for an entry of a zip, whose name holds its folders.
pub fn entry_may_be_tape(name: &str) -> bool {
    !has_other_ending(name) && name.split('/').all(|part| part == "." || !is_aside(part))
}

fn is_aside(name: &str) -> bool {
    let name = name.to_lowercase();
    ASIDES.iter().any(|start| name.starts_with(start)) || lean::holds_no_prices(&name)
}

fn has_other_ending(name: &str) -> bool {
    name.to_lowercase().rsplit_once('.').is_some_and(|(_, ending)| NOT_TAPES.contains(&ending))
}
