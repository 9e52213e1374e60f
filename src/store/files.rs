//! Changes to the disk. Each is whole or not made at all, and has been flushed by the time it returns.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::StoreError;

/// How the name of a file starts until it is whole.
pub const DRAFT_PREFIX: &str = ".kestrelc-draft-";

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let replace = || {
        let folder = parent(path);
        make_folder(folder)?;
        let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |path| File::create_new(path))?;
        draft.as_file().write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        flush_folder(folder)
    };
    replace().map_err(unwritable(path))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), StoreError> {
    write(path, &json_line(value).map_err(unwritable(path))?)
}

pub fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A file that is not there is no fault.
pub fn remove(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.and_then(|()| flush_folder(parent(path))).map_err(unwritable(path)),
    }
}

/// Removes the unfinished files that a killed run left in a folder.
pub fn remove_drafts(folder: &Path) -> Result<(), StoreError> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX));
    drafts.try_for_each(|draft| remove(&draft.path()))
}

/// Makes the folder, and keeps a second run out of it where the system can lock one.
pub fn lock(folder: &Path) -> Result<Option<File>, StoreError> {
    make_folder(folder).map_err(unwritable(folder))?;
    let lock = File::open(folder).ok();
    match lock.as_ref().map(File::try_lock) {
        Some(Err(TryLockError::WouldBlock)) => Err(StoreError::Locked(folder.to_owned())),
        _ => Ok(lock),
    }
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> StoreError {
    |error| StoreError::Unwritable { path: path.to_owned(), error }
}

fn make_folder(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|folder| !folder.is_dir()).count();
    fs::create_dir_all(folder)?;
    folder.ancestors().take(missing).try_for_each(|made| flush_folder(parent(made)))
}

/// A file's name is safe only once its folder is flushed. Some systems can neither open nor flush a folder.
fn flush_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder).map_or(Ok(()), |folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        flushed => flushed,
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
