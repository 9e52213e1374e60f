//! Reads a column of eight-byte values with no nulls where they lie in its pages, which the library would copy.

use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;

use super::column::too_few_rows;
use super::runs::Runs;

pub struct Plain {
    pages: Box<dyn PageReader>,
    /// The values of this page that have yet to be read.
    unread: Bytes,
    batch: Bytes,
}

impl Plain {
    /// Nothing unless the column says that it is of that kind.
    pub fn of(group: &dyn RowGroupReader, column: usize) -> Result<Option<Self>> {
        let chunk = group.metadata().column(column);
        let suits = matches!(chunk.column_type(), Type::INT64 | Type::DOUBLE)
            && chunk.encodings().all(|encoding| matches!(encoding, Encoding::PLAIN | Encoding::RLE))
            && chunk.dictionary_page_offset().is_none()
            && chunk.statistics().is_some_and(|statistics| statistics.null_count_opt() == Some(0));
        let pages = suits.then(|| group.get_column_page_reader(column)).transpose()?;
        Ok(pages.map(|pages| Self { pages, unread: Bytes::new(), batch: Bytes::new() }))
    }

    /// By row.
    #[inline(always)]
    pub fn values(&self) -> &[[u8; 8]] {
        self.batch.as_chunks().0
    }

    /// Replaces the values with the next `count`. Only a batch that lies across pages is copied.
    pub fn read(&mut self, count: usize, present: i16) -> Result<()> {
        let mut earlier = Vec::new();
        while earlier.len() + self.unread.len() < 8 * count {
            earlier.extend_from_slice(&self.unread);
            // The next page may then have this one's memory.
            (self.unread, self.batch) = Default::default();
            let page = self.pages.get_next_page()?.ok_or_else(too_few_rows)?;
            let misfit = || ParquetError::General("a column is not as its statistics say".into());
            self.unread = page.buffer().slice_ref(values_of(&page, present).ok_or_else(misfit)?);
        }
        let rest = self.unread.split_to(8 * count - earlier.len());
        self.batch = if earlier.is_empty() { rest } else { [&earlier[..], &rest].concat().into() };
        Ok(())
    }
}

/// Nothing unless they are plain, and none is null.
fn values_of(page: &Page, present: i16) -> Option<&[u8]> {
    let ((levels, values), count) = (split_levels(page, present)?, page.num_values() as usize);
    let (values, mut runs) = (values.get(..8 * count).filter(|_| page.encoding() == Encoding::PLAIN)?, Runs::default());
    runs.start_levels(levels, present)?;
    if present == 0 || count == 0 || runs.skip_repeats(present as u32, count)? {
        return Some(values);
    }
    let mut levels = vec![0; count];
    runs.fill(&mut levels)?;
    levels.iter().all(|level| *level == present as u32).then_some(values)
}

/// A data page's definition levels, and its values. `present` is the level of a value that is not null.
pub fn split_levels(page: &Page, present: i16) -> Option<(&[u8], &[u8])> {
    match page {
        Page::DataPage { buf, .. } if present == 0 => Some((&[], buf)),
        Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            let (length, rest) = buf.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        }
        Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            buf.get(*rep_levels_byte_len as usize..)?.split_at_checked(*def_levels_byte_len as usize)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_taken_only_if_its_levels_show_no_null() {
        let page = |levels: &[u8]| Page::DataPage {
            // Some writers pad a page, so its length does not tell.
            buf: [&(levels.len() as u32).to_le_bytes(), levels, &[7; 24]].concat().into(),
            num_values: 2,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let (repeated, packed, with_null) = (page(&[4, 1]), page(&[3, 0b11]), page(&[3, 0b01]));
        assert_eq!(
            [&repeated, &packed, &with_null].map(|page| values_of(page, 1)),
            [Some(&[7; 16][..]), Some(&[7; 16]), None]
        );
    }
}
