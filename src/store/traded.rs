//! The folder of a run at a broker. Its journal is the whole run, and the other files follow from that.

use std::fs::File;
use std::path::Path;

use super::folder::{MANIFEST, RESULT_FILES};
use super::{Folder, Journal, Manifest, StoreError, bus_name, files};
use crate::instance::InstanceBlotter;

pub struct TradedRun {
    pub folder: Folder,
    manifest: Manifest,
    _lock: Option<File>,
}

impl TradedRun {
    /// Changes no file.
    pub fn open(path: &Path, manifest: Manifest) -> Result<Self, StoreError> {
        let (_lock, folder) = (files::lock(path)?, Folder::open(path)?);
        let has_results = folder.is_finished() || folder.session_count() > 0;
        let how = match folder.has(MANIFEST).then(|| folder.manifest()).transpose()? {
            _ if has_results && !folder.has_live_journal() => Some("it was not traded at a broker".into()),
            Some(saved) if folder.has_live_journal() => {
                saved.difference(&manifest).map(|how| format!("{}: {how}", folder.path(MANIFEST).display()))
            }
            _ => None,
        };
        match how {
            Some(how) => Err(StoreError::AnotherTrade { folder: path.to_owned(), how }),
            None => Ok(Self { folder, manifest, _lock }),
        }
    }

    pub fn journal(&self) -> Result<Journal, StoreError> {
        Journal::new(&self.folder, &self.manifest)
    }

    /// Takes away what told of the run's last stop, when so many Sessions had closed.
    pub fn go_on(&self, closed: usize) -> Result<(), StoreError> {
        let open_bus = bus_name(closed);
        let stale = [&RESULT_FILES[..], &[&open_bus]].concat();
        stale.into_iter().try_for_each(|name| files::remove(&self.folder.path(name)))?;
        files::write_json(&self.folder.path(MANIFEST), &self.manifest)
    }

    pub fn write_bus(&self, ordinal: usize, bus: &[u8]) -> Result<(), StoreError> {
        let name = bus_name(ordinal);
        if self.folder.bytes(&name).is_ok_and(|saved| saved == bus) {
            Ok(())
        } else {
            files::write(&self.folder.path(&name), bus)
        }
    }

    pub fn write_result(&self, result: &InstanceBlotter) -> Result<(), StoreError> {
        self.folder.write_result(result)
    }
}
