//! Temporary files, whose faults must not pass for those of the tape or the output that waits in them.

use std::fs::File;
use std::io::{self, Read, Write};

/// A temporary file whose errors say that it is one.
pub struct Scratch<W>(pub W);

impl<W: Write> Write for Scratch<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(no_room)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(no_room)
    }
}

/// All of `content` in a temporary file, and its size.
pub fn set_aside(mut content: impl Read) -> io::Result<(File, u64)> {
    let mut copy = Scratch(tempfile::tempfile().map_err(no_room)?);
    let size = io::copy(&mut content, &mut copy)?;
    Ok((copy.0, size))
}

fn no_room(error: io::Error) -> io::Error {
    let cause = format!("its temporary copy failed: {error}; set TMPDIR to a folder with room");
    io::Error::new(io::ErrorKind::StorageFull, cause)
}
