//! Between the URIs of an editor and the names of files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::check::stdlib::Module;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What a check calls the document at `uri`. A buffer that is no file goes by its URI.
pub fn name(uri: &str) -> String {
    path(uri).map_or_else(|| uri.into(), |path| name_of_path(&path))
}

/// One name for a file however it is reached, even before it is first saved.
pub fn name_of_path(path: &Path) -> String {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.components().collect()).display().to_string()
}

pub fn path(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    let path = path.strip_prefix("localhost").unwrap_or(&path);
    Some(if cfg!(windows) { path.trim_start_matches('/') } else { path }.into())
}

pub fn of_path(path: &Path) -> String {
    let path = path.to_string_lossy().trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

/// A read-only copy of a module of `std/`, which any editor can open.
pub fn of_module(module: &Module) -> io::Result<String> {
    let path = copies().join(module.path).with_extension("kst");
    if !fs::read_to_string(&path).is_ok_and(|text| text == module.text) {
        let folder = copies().join("std");
        fs::create_dir_all(&folder)?;
        let mut copy = tempfile::NamedTempFile::new_in(folder)?;
        copy.write_all(module.text.as_bytes())?;
        let copy = copy.persist(&path)?;
        let mut permissions = copy.metadata()?.permissions();
        permissions.set_readonly(true);
        copy.set_permissions(permissions)?;
    }
    Ok(of_path(&path))
}

/// Whether the file of this name was written by [`of_module`].
pub fn is_copy(name: &str) -> bool {
    Path::new(name).starts_with(name_of_path(&copies()))
}

fn copies() -> PathBuf {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache =
        named("XDG_CACHE_HOME").or_else(|| named("LOCALAPPDATA")).or_else(|| Some(named("HOME")?.join(".cache")));
    cache.unwrap_or_else(env::temp_dir).join(concat!("kestrelc-", env!("CARGO_PKG_VERSION")))
}
