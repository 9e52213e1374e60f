//! Packed bytes: gzip and zstd streams, and the entries of a zip.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::ops::Range;

use flate2::CrcReader;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

/// How many of a file's first bytes tell its packing or its format.
pub const MAGIC_BYTES: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
    Zip,
}

impl Packing {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // A frame, or the skippable one with which parallel packers begin.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ => None,
        }
    }
}

/// The content of a stream, whether it is packed or not.
pub fn unpacked(mut bytes: impl BufRead + 'static) -> io::Result<Box<dyn Read>> {
    Ok(match Packing::of(bytes.fill_buf()?) {
        None => Box::new(bytes),
        Some(Packing::Gzip) => Box::new(MultiGzDecoder::new(bytes)),
        Some(Packing::Zstd) => Box::new(zstd::Decoder::with_buffer(bytes)?),
        Some(Packing::Zip) => return Err(unsupported("a zip inside a zip or on live input must be unpacked first")),
    })
}

/// A file in a zip, with all that it takes to read it without the zip's directory.
pub struct Entry {
    pub name: String,
    /// Where its packed bytes lie.
    pub span: Range<u64>,
    deflated: bool,
    crc: u32,
}

/// The files of a zip that are `wanted`, in the order of their names.
pub fn entries(zip: impl Read + Seek, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Entry>> {
    let mut zip = ZipArchive::new(BufReader::new(zip)).map_err(fault)?;
    if ["[Content_Types].xml", "mimetype"].iter().any(|name| zip.index_for_name(name).is_some()) {
        return Err(unsupported("this is a spreadsheet's own format; save the sheet as CSV"));
    }
    if zip.has_duplicate_names() {
        return Err(unsupported("two files in the zip have the same name; pack it again"));
    }
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(fault)?;
        let name = file.name().map_err(fault)?.replace('\\', "/").replace(char::is_control, "?");
        if !file.is_file() || !wanted(&name) {
            continue;
        }
        if file.encrypted() {
            return Err(unsupported("the zip is encrypted; unpack it with its password first"));
        }
        let deflated = file.compression() == CompressionMethod::Deflated;
        if !deflated && file.compression() != CompressionMethod::Stored {
            return Err(unsupported("the zip is packed by another method than deflate; unpack it first"));
        }
        let start = file.data_start().ok_or(ErrorKind::InvalidData)?;
        let span = start..start.saturating_add(file.compressed_size());
        entries.push(Entry { name, span, deflated, crc: file.crc32() });
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

impl Entry {
    /// Its content, given the bytes of its span.
    pub fn content(&self, span: impl Read + 'static) -> Box<dyn Read> {
        let content: Box<dyn Read> =
            if self.deflated { Box::new(DeflateDecoder::new(BufReader::new(span))) } else { Box::new(span) };
        Box::new(Checked { content: CrcReader::new(content), crc: self.crc })
    }
}

/// Fails at its end if what was read is not what was packed.
struct Checked {
    content: CrcReader<Box<dyn Read>>,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.content.read(buffer)? {
            0 if !buffer.is_empty() && self.content.crc().sum() != self.crc => {
                Err(io::Error::new(ErrorKind::InvalidData, "its checksum does not match"))
            }
            count => Ok(count),
        }
    }
}

fn fault(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => error,
        other => io::Error::new(ErrorKind::InvalidData, other),
    }
}

fn unsupported(cause: &str) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, cause)
}
