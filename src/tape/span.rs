//! A stretch of a file that keeps its own place, so that any number can be read side by side.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

pub struct Span {
    pub handle: Handle,
    pub unread: Range<u64>,
}

pub enum Handle {
    Open(File),
    /// Opened for each read, since a system lets a process hold only so many files.
    Closed(PathBuf),
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = match &self.handle {
            Handle::Open(file) => file,
            Handle::Closed(path) => &File::open(path)?,
        };
        file.seek(SeekFrom::Start(self.unread.start))?;
        let count = file.take(self.unread.end - self.unread.start).read(buffer)?;
        self.unread.start += count as u64;
        Ok(count)
    }
}
