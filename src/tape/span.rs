//! A stretch of a file that keeps its own place, so that any number can be read side by side.

use std::fs::File;
use std::io::{self, Read};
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
        let most = usize::try_from(self.unread.end - self.unread.start).unwrap_or(usize::MAX).min(buffer.len());
        let count = self.handle.with_file(|file| read_at(file, &mut buffer[..most], self.unread.start))?;
        self.unread.start += count as u64;
        Ok(count)
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], start: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, start)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, buffer: &mut [u8], start: u64) -> io::Result<usize> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(start))?;
    file.read(buffer)
}
