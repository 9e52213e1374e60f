//! A stretch of a file that keeps its own place, so that any number can be read side by side.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempPath;

pub struct Span {
    pub handle: Arc<Handle>,
    pub unread: Range<u64>,
}

pub enum Handle {
    Open(File),
    /// Opened for each read, since a system lets a process hold only so many files.
    Closed(PathBuf),
    /// The same for a temporary file.
    Copy(TempPath),
}

impl Handle {
    pub fn with_file<T>(&self, act: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        match self {
            Self::Open(file) => act(file),
            Self::Closed(path) => act(&File::open(path)?),
            Self::Copy(path) => act(&File::open(path)?),
        }
    }
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.handle.with_file(|mut file| {
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.take(self.unread.end - self.unread.start).read(buffer)
        })?;
        self.unread.start += count as u64;
        Ok(count)
    }
}
