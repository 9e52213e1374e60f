//! Reads a column as places in its dictionary, so that each entry is converted once however many rows have it.

use std::cell::OnceCell;
use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;

use super::column::{spread, too_few_rows};
use super::meaning::Meaning;
use super::plain::split_levels;
use super::runs::Runs;

const BY_DICTIONARY: [Encoding; 2] = [Encoding::RLE_DICTIONARY, Encoding::PLAIN_DICTIONARY];

pub struct Dictionary {
    pub stored_as: Type,
    bytes: Bytes,
    entries: Vec<Range<usize>>,
    amounts: OnceCell<Vec<i64>>,
}

impl Dictionary {
    /// Nothing unless the column holds bytes or usual amounts, and says that all are in one.
    pub fn of(group: &dyn RowGroupReader, column: usize, meaning: Meaning) -> Result<Option<(Self, Places)>> {
        let chunk = group.metadata().column(column);
        let width = match chunk.column_type() {
            Type::BYTE_ARRAY => None,
            Type::INT64 | Type::DOUBLE if matches!(meaning, Meaning::AsStored | Meaning::Decimal { .. }) => Some(8),
            Type::FIXED_LEN_BYTE_ARRAY if chunk.column_descr().type_length() > 0 => {
                Some(chunk.column_descr().type_length().try_into()?)
            }
            _ => return Ok(None),
        };
        if !chunk.page_encoding_stats_mask().is_some_and(|used| BY_DICTIONARY.iter().any(|one| used.is_only(*one))) {
            return Ok(None);
        }
        let mut pages = group.get_column_page_reader(column)?;
        let Some(Page::DictionaryPage { buf: bytes, num_values, encoding, .. }) = pages.get_next_page()? else {
            return Ok(None);
        };
        if !matches!(encoding, Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY) {
            return Err(misfit());
        }
        let mut end = 0;
        let entry = |_| {
            let length = |at: usize| Some(u32::from_le_bytes(*bytes[at..].first_chunk()?) as usize);
            let (start, length) = if let Some(width) = width { (end, width) } else { (end + 4, length(end)?) };
            end = start.checked_add(length).filter(|end| *end <= bytes.len())?;
            Some(start..end)
        };
        let entries = (0..num_values).map(entry).collect::<Option<_>>().ok_or_else(misfit)?;
        let (levels, places, values) = Default::default();
        Ok(Some((
            Self { stored_as: chunk.column_type(), bytes, entries, amounts: OnceCell::new() },
            Places { pages, entry_count: num_values, left: 0, levels, places, values },
        )))
    }

    /// What `convert` makes of each place.
    pub fn amounts(&self, convert: impl Fn(u32) -> i64) -> &[i64] {
        self.amounts.get_or_init(|| (0..self.entries.len() as u32).map(convert).collect())
    }

    #[inline(always)]
    pub fn get(&self, place: u32) -> &[u8] {
        &self.bytes[self.entries[place as usize].clone()]
    }
}

/// Reads the place of each row's value.
pub struct Places {
    pages: Box<dyn PageReader>,
    entry_count: u32,
    /// Of this page.
    left: usize,
    levels: Runs,
    places: Runs,
    /// By row. That of a null means nothing.
    pub values: Vec<u32>,
}

impl Places {
    /// Replaces the values with the next `count`, and gives the level of each row up to the last null at least.
    pub fn read(&mut self, count: usize, levels: &mut Vec<i16>, present: i16) -> Result<()> {
        self.values.resize(count, 0);
        let mut rows = 0..0;
        while rows.end < count {
            while self.left == 0 {
                let page = self.pages.get_next_page()?.ok_or_else(too_few_rows)?;
                self.start(&page, present).ok_or_else(misfit)?;
            }
            rows = rows.end..count.min(rows.end + self.left);
            self.left -= rows.len();
            self.read_from_page(rows.clone(), levels, present).ok_or_else(misfit)?;
        }
        Ok(())
    }

    fn start(&mut self, page: &Page, present: i16) -> Option<()> {
        let (levels, places) = split_levels(page, present).filter(|_| BY_DICTIONARY.contains(&page.encoding()))?;
        // A page of nulls may stop after its levels.
        let (width, places) = places.split_first().unwrap_or((&0, &[]));
        self.left = page.num_values() as usize;
        self.levels.start_levels(levels, present)?;
        self.places.start(places, (*width).into())
    }

    fn read_from_page(&mut self, rows: Range<usize>, levels: &mut Vec<i16>, present: i16) -> Option<()> {
        let (values, mut count) = (&mut self.values[rows.clone()], rows.len());
        if present > 0 && !self.levels.skip_repeats(present as u32, count)? {
            self.levels.fill(values)?;
            count = values.iter().filter(|level| **level == present as u32).count();
        }
        if count < rows.len() {
            levels.resize(rows.start, present);
            levels.extend(values.iter().map(|level| if *level == present as u32 { present } else { 0 }));
        }
        self.places.fill(&mut values[..count])?;
        let is_outside =
            values[..count].iter().fold(false, |is_outside, place| is_outside | (*place >= self.entry_count));
        if count < rows.len() {
            spread(values, &levels[rows], present, count);
        }
        (!is_outside).then_some(())
    }
}

fn misfit() -> ParquetError {
    ParquetError::General("a column does not fit its dictionary".into())
}
