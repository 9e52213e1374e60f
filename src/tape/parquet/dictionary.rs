//! Reads a column of bytes as places in its dictionary. The library would count a reference to each row's bytes, which
//! takes longer than all else that is done with them.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int32Type;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::{self, ColumnDescriptor};

const BY_DICTIONARY: [Encoding; 2] = [Encoding::RLE_DICTIONARY, Encoding::PLAIN_DICTIONARY];

pub struct Dictionary {
    bytes: Bytes,
    entries: Vec<Range<usize>>,
}

impl Dictionary {
    /// With a reader of each row's place in it. Nothing unless the column holds bytes, and says that all are in one.
    pub fn of(group: &dyn RowGroupReader, column: usize) -> Result<Option<(Self, ColumnReaderImpl<Int32Type>)>> {
        let chunk = group.metadata().column(column);
        let width = match chunk.column_type() {
            Type::BYTE_ARRAY => None,
            Type::FIXED_LEN_BYTE_ARRAY if chunk.column_descr().type_length() > 0 => {
                Some(chunk.column_descr().type_length().try_into()?)
            }
            _ => return Ok(None),
        };
        if !chunk.page_encoding_stats_mask().is_some_and(|used| BY_DICTIONARY.iter().any(|one| used.is_only(*one))) {
            return Ok(None);
        }
        let mut pages = group.get_column_page_reader(column)?;
        let Some(Page::DictionaryPage { buf: bytes, num_values, encoding, is_sorted }) = pages.get_next_page()? else {
            return Ok(None);
        };
        let mut end = 0;
        let entry = |_| {
            let length = |at: usize| Some(u32::from_le_bytes(*bytes[at..].first_chunk()?) as usize);
            let (start, length) = if let Some(width) = width { (end, width) } else { (end + 4, length(end)?) };
            end = start.checked_add(length).filter(|end| *end <= bytes.len())?;
            Some(start..end)
        };
        let entries = (0..num_values).map(entry).collect::<Option<_>>().ok_or_else(misfit)?;
        let buf = Vec::from_iter((0..num_values).flat_map(u32::to_le_bytes)).into();
        let places = Places { first: Some(Page::DictionaryPage { buf, num_values, encoding, is_sorted }), pages };
        let integers = Arc::new(types::Type::primitive_type_builder("place", Type::INT32).build()?);
        let column =
            ColumnDescriptor::new(integers, chunk.column_descr().max_def_level(), 0, chunk.column_path().clone());
        Ok(Some((Self { bytes, entries }, ColumnReaderImpl::new(Arc::new(column), Box::new(places)))))
    }

    #[inline(always)]
    pub fn get(&self, place: i32) -> &[u8] {
        &self.bytes[self.entries[place as usize].clone()]
    }
}

/// A column's pages, with a dictionary in which each entry is its own place.
struct Places {
    first: Option<Page>,
    pages: Box<dyn PageReader>,
}

impl Iterator for Places {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        let check = |page: Page| {
            if page.is_data_page() && BY_DICTIONARY.contains(&page.encoding()) { Ok(page) } else { Err(misfit()) }
        };
        self.first.take().map(Ok).or_else(|| Some(self.pages.next()?.and_then(check)))
    }
}

impl PageReader for Places {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        match self.first {
            Some(_) => Ok(Some(PageMetadata { num_rows: None, num_levels: None, is_dict: true })),
            None => self.pages.peek_next_page(),
        }
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

fn misfit() -> ParquetError {
    ParquetError::General("a column does not fit its dictionary".into())
}
