//! The file in which a live run writes all that it hears, as lines of JSON, before it acts on any.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Folder, MANIFEST, StoreError, files};

pub const LIVE_JOURNAL: &str = "live.jsonl";

/// Its clones write to one file, which is made or opened at the first entry.
#[derive(Clone)]
pub struct Journal(Arc<Mutex<Writer>>);

struct Writer {
    folder: Folder,
    /// It is written first if the folder has none, since it says which run the journal is of.
    manifest: Vec<u8>,
    /// With its length when it was opened.
    file: Option<(File, u64)>,
}

impl Folder {
    pub fn has_live_journal(&self) -> bool {
        self.path(LIVE_JOURNAL).metadata().is_ok_and(|file| file.len() > 0)
    }

    /// The entries that it has now, each with its line. A last line that a kill cut short is left out: nothing
    /// followed from it.
    pub fn entries<T: DeserializeOwned>(
        &self,
    ) -> Result<impl Iterator<Item = Result<(String, T), StoreError>> + use<T>, StoreError> {
        let (root, path) = (self.root.clone(), self.path(LIVE_JOURNAL));
        let unreadable = move |error| StoreError::Unreadable { path: path.clone(), error };
        let lines = whole_lines(File::open(self.path(LIVE_JOURNAL)).map_err(&unreadable)?).map_err(&unreadable)?;
        Ok(lines.zip(1..).map(move |(line, number)| {
            let place = format!("{LIVE_JOURNAL}:{number}");
            match serde_json::from_slice(&line.map_err(&unreadable)?) {
                Ok(entry) => Ok((place, entry)),
                Err(error) => Err(StoreError::Damaged { place: root.join(place), cause: error.to_string() }),
            }
        }))
    }
}

impl Journal {
    pub(super) fn new(folder: &Folder, manifest: &impl Serialize) -> Result<Self, StoreError> {
        let manifest = files::json_line(manifest).map_err(files::unwritable(&folder.path(MANIFEST)))?;
        Ok(Self(Arc::new(Mutex::new(Writer { folder: folder.clone(), manifest, file: None }))))
    }

    /// It is on the disk by the time that this returns.
    pub fn add(&self, entry: &impl Serialize) -> Result<(), StoreError> {
        self.write(entry, File::sync_data)
    }

    /// For what a power cut may lose.
    pub fn add_unsynced(&self, entry: &impl Serialize) -> Result<(), StoreError> {
        self.write(entry, |_| Ok(()))
    }

    /// Forgets what this process has added.
    pub fn roll_back(&self) -> Result<(), StoreError> {
        let mut writer = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let path = writer.folder.path(LIVE_JOURNAL);
        match writer.file.take() {
            None => Ok(()),
            Some((_, 0)) => files::remove(&path),
            Some((file, length)) => file.set_len(length).map_err(files::unwritable(&path)),
        }
    }

    fn write(&self, entry: &impl Serialize, flush: fn(&File) -> io::Result<()>) -> Result<(), StoreError> {
        let Writer { folder, manifest, file } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let path = folder.path(LIVE_JOURNAL);
        let (file, _) = match file {
            Some(open) => open,
            none => {
                for (name, bytes) in [(MANIFEST, &manifest[..]), (LIVE_JOURNAL, b"")] {
                    if !folder.has(name) {
                        files::write(&folder.path(name), bytes)?;
                    }
                }
                none.insert(after_last_line(&path).map_err(files::unwritable(&path))?)
            }
        };
        let written = files::json_line(entry).and_then(|line| file.write_all(&line)).and_then(|()| flush(file));
        written.map_err(files::unwritable(&path))
    }
}

fn after_last_line(path: &Path) -> io::Result<(File, u64)> {
    let length = whole_lines(File::open(path)?)?.map(|line| Ok(line?.len() as u64)).sum::<io::Result<u64>>()?;
    let mut file = File::options().write(true).open(path)?;
    file.set_len(length)?;
    file.seek(io::SeekFrom::End(0))?;
    Ok((file, length))
}

fn whole_lines(file: File) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    let length = file.metadata()?.len();
    let mut reader = BufReader::new(io::Read::take(file, length));
    Ok(std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).map(|_| line.ends_with(b"\n").then_some(line)).transpose()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_cut_short_is_dropped_and_a_damaged_one_is_named() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::open(scratch.path()).unwrap();
        let read =
            || folder.entries::<u32>().unwrap().map(|entry| entry.map(|(_, it)| it)).collect::<Result<Vec<_>, _>>();
        std::fs::write(folder.path(LIVE_JOURNAL), "1\n23").unwrap();
        assert_eq!(read().unwrap(), [1]);
        let journal = Journal::new(&folder, &0).unwrap();
        journal.add(&4).unwrap();
        assert_eq!(read().unwrap(), [1, 4]);
        journal.add(&"x").unwrap();
        assert!(read().unwrap_err().to_string().contains("live.jsonl:3"));
        journal.roll_back().unwrap();
        assert_eq!(read().unwrap(), [1]);
    }
}
