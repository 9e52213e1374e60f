//! Whole lines, straight from a read buffer.

use std::io::{ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr};

use crate::market::Symbol;
use crate::series::with_vectors;
use crate::tape::TapeError;
use crate::tape::sieve::Skipper;
use crate::tape::source::{Pass, Source, unreadable};

pub const MAX_LINE_BYTES: usize = 1 << 20;
/// No event can go until every file has given its first, so those come from a small read.
const FIRST_BYTES: usize = 1 << 12;
const LOOK_AHEAD_BYTES: usize = 1 << 16;
/// A zero among so many first bytes shows that a file is not text.
const TELLING_BYTES: usize = 1 << 15;

pub struct Lines {
    pub file: String,
    /// How many lines have been taken.
    pub number: u64,
    /// Only a live tape has one.
    pub live: Option<Skipper>,
    input: Option<Box<dyn Read>>,
    buffer: Vec<u8>,
    /// What the buffer grows to.
    usual_bytes: usize,
    /// Whole lines run from `start` to `whole`, and the beginning of another from there to `end`.
    start: usize,
    whole: usize,
    end: usize,
}

/// The content as UTF-8.
pub fn text_of(source: &Source, pass: Pass) -> Result<Box<dyn Read>, TapeError> {
    // Only a byte-order mark calls for decoding.
    if source.start()?.is_ascii() {
        return source.open(pass);
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source.open(pass)?)))
}

impl Lines {
    pub fn new(source: &Source, pass: Pass) -> Result<Self, TapeError> {
        let (file, live, input) = (source.name.clone(), Skipper::of(source, pass), Some(text_of(source, pass)?));
        let usual_bytes = source.buffer_bytes();
        let buffer =
            vec![0; if pass == Pass::Final && source.is_one_of_many_on_disk() { FIRST_BYTES } else { usual_bytes }];
        let mut lines = Self { file, number: 0, live, input, buffer, usual_bytes, start: 0, whole: 0, end: 0 };
        let filled = lines.fill();
        if memchr(0, &lines.buffer[..lines.end.min(TELLING_BYTES)]).is_some() {
            let cause =
                "this is not UTF-8 text, Parquet or DBN, bare or in a .gz, .zst or .zip; unpack it, or save it as CSV";
            return Err(TapeError::in_file(&lines.file, cause));
        }
        filled.map(|_| lines)
    }

    /// The whole lines that can be had without waiting, each with its ending.
    #[inline]
    pub fn ready(&self) -> &[u8] {
        &self.buffer[self.start..self.whole]
    }

    /// Passes over `count` lines that are `bytes` long together.
    pub fn skip(&mut self, count: u64, bytes: usize) {
        self.number += count;
        self.start += bytes;
    }

    /// The next ready line, without its ending.
    pub fn peek(&self) -> &[u8] {
        let ready = self.ready();
        &ready[..memchr2(b'\n', b'\r', ready).unwrap_or(ready.len())]
    }

    pub fn take(&mut self) -> &[u8] {
        let (start, length) = (self.start, self.peek().len());
        let ending = if self.ready()[length..].starts_with(b"\r\n") { 2 } else { 1 };
        self.skip(1, length + ending);
        &self.buffer[start..start + length]
    }

    /// Whether the next line would have to be waited for.
    pub fn would_wait(&self) -> bool {
        self.live.is_some() && self.ready().is_empty()
    }

    /// Waits until a line is ready, or returns false at the end.
    pub fn fill(&mut self) -> Result<bool, TapeError> {
        while self.ready().is_empty() {
            if self.input.is_none() {
                return Ok(false);
            }
            self.read_more()?;
        }
        Ok(true)
    }

    /// Makes `count` lines ready, or 64 KiB of them, however small the buffer was. A live tape is not waited for.
    pub fn look_ahead(&mut self, count: usize) -> Result<(), TapeError> {
        while self.live.is_none()
            && self.input.is_some()
            && self.end - self.start < LOOK_AHEAD_BYTES
            && memchr_iter(b'\n', self.ready()).count() < count
        {
            self.read_more()?;
        }
        Ok(())
    }

    fn read_more(&mut self) -> Result<(), TapeError> {
        if self.end > 0 && self.buffer.len() < self.usual_bytes {
            self.buffer.resize(2 * self.buffer.len(), 0);
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.whole, self.end) = (0, 0, self.end - self.start);
        if self.end == self.buffer.len() {
            // Room for the longest line and its ending, so that no longer one is ever whole.
            self.buffer.resize((self.end * 2).min(MAX_LINE_BYTES + 2), 0);
        }
        let Some(input) = &mut self.input else { return Ok(()) };
        match input.read(&mut self.buffer[self.end..]) {
            Ok(0) => {
                self.input = None;
                let last = self.buffer[..self.end].last();
                if let Some(skipper) = self.live.as_ref().filter(|_| last.is_some_and(|last| !b"\r\n".contains(last))) {
                    self.end = 0;
                    skipper.skip(self.number + 1, "the input ends before this line does")?;
                } else if last.is_some_and(|last| *last != b'\n') {
                    self.buffer.insert(self.end, b'\n');
                    self.end += 1;
                }
            }
            Ok(count) => self.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(unreadable(&self.file, &error)),
        }
        let read = &self.buffer[..self.end];
        if read.len() > MAX_LINE_BYTES && memchr2(b'\n', b'\r', &read[..=MAX_LINE_BYTES]).is_none() {
            return Err(TapeError::at(
                &self.file,
                self.number + 1,
                "this line is longer than 1 MiB, which is the limit",
            ));
        }
        // A carriage return at the very end may be half of an ending.
        let last = memrchr(b'\n', read).or_else(|| memrchr(b'\r', &read[..read.len().saturating_sub(1)]));
        self.whole = last.map_or(0, |last| last + 1);
        Ok(())
    }

    /// Whether the symbol stands between `delimiter`s, quotes or line ends once for each line that is left.
    pub fn rest_names_only(&mut self, symbol: &Symbol, delimiter: u8) -> Result<bool, TapeError> {
        let finder = memmem::Finder::new(symbol.as_str());
        let cell = [&[delimiter], finder.needle(), &[delimiter]].concat();
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| *byte == delimiter || b"\"\r\n".contains(byte));
        while self.fill()? {
            let text = self.ready();
            let alone = |at: &usize| is_edge(text[..*at].last()) && is_edge(text.get(at + finder.needle().len()));
            let count = memchr_iter(b'\n', text).count();
            if count_of(&cell, text) != count && finder.find_iter(text).filter(alone).count() != count {
                return Ok(false);
            }
            self.skip(count as u64, text.len());
        }
        Ok(true)
    }
}

/// For a piece that is in every line, this is quicker than searching for each in turn.
fn count_of(piece: &[u8], text: &[u8]) -> usize {
    const BLOCK: usize = 128;
    let whole = text.len().saturating_sub(piece.len()) / BLOCK * BLOCK;
    let in_blocks = with_vectors(
        #[inline(always)]
        || {
            let mut count = 0;
            for start in (0..whole).step_by(BLOCK) {
                let mut starts = [1u8; BLOCK];
                for (bytes, wanted) in text[start..].array_windows::<BLOCK>().zip(piece) {
                    starts.iter_mut().zip(bytes).for_each(|(is_start, byte)| *is_start &= u8::from(byte == wanted));
                }
                count += usize::from(starts.iter().sum::<u8>());
            }
            count
        },
    );
    in_blocks + text[whole..].windows(piece.len()).filter(|other| *other == piece).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_is_counted_wherever_it_lies_among_the_blocks() {
        for lead in 0..300 {
            let text = "x".repeat(lead) + &"1,AB,2,ABC,\n".repeat(40) + ",AB,";
            assert_eq!(count_of(b",AB,", text.as_bytes()), 41);
        }
    }
}
