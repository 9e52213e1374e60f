//! Writes files whole.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::failure::Failure;

/// How the name of a file starts until it is whole.
pub const DRAFT_PREFIX: &str = ".kestrelc-draft-";

/// Writes a file so that it appears whole or not at all. One that is replaced keeps its permissions,
/// and a link to it stays a link.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(bytes)?;
        if let Ok(replaced) = fs::metadata(&path) {
            draft.as_file().set_permissions(replaced.permissions())?;
        }
        draft.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| Failure::Refused(format!("cannot write {}: {error}", path.display())))
}
