//! Splits a row of delimited text into its cells.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder, Terminator};

thread_local! {
    /// By delimiter. Making one takes as long as reading hundreds of rows, and none keeps anything from row to row.
    static READERS: RefCell<BTreeMap<u8, Rc<RefCell<Reader>>>> = RefCell::default();
}

pub struct Cells {
    reader: Rc<RefCell<Reader>>,
    text: Vec<u8>,
    ends: Vec<usize>,
    /// How much of `text` and of `ends` the row takes.
    pub bytes: usize,
    count: usize,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        let new =
            || Rc::new(ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build().into());
        let reader = READERS.with_borrow_mut(|readers| readers.entry(delimiter).or_insert_with(new).clone());
        Self { reader, text: Vec::new(), ends: Vec::new(), bytes: 0, count: 0 }
    }

    /// Starts a row with a line that is not empty. False if a quoted cell goes on in the next line.
    pub fn split(&mut self, line: &[u8]) -> bool {
        self.reader.borrow_mut().reset();
        (self.bytes, self.count) = (0, 0);
        self.go_on(line)
    }

    pub fn go_on(&mut self, line: &[u8]) -> bool {
        self.text.resize(self.text.len().max(self.bytes + line.len() + 2), 0);
        self.ends.resize(self.ends.len().max(self.count + line.len() + 2), 0);
        // To the reader, empty input is the end of the file.
        [line, b"\n"].into_iter().filter(|input| !input.is_empty()).any(|input| {
            let (text, ends) = (&mut self.text[self.bytes..], &mut self.ends[self.count..]);
            let (result, _, bytes, count) = self.reader.borrow_mut().read_record(input, text, ends);
            self.bytes += bytes;
            self.count += count;
            result == ReadRecordResult::Record
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.count).map(|index| self.get(index))
    }

    /// Empty past the end of the row.
    pub fn get(&self, index: usize) -> Cow<'_, str> {
        let Some(end) = self.ends[..self.count].get(index) else { return "".into() };
        let cell = self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..*end].trim_ascii();
        // Quotes after a space are no quotes to the reader.
        let unquoted = cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\""));
        String::from_utf8_lossy(unquoted.unwrap_or(cell))
    }
}
