//! Where a tape is written, and in which format and packing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::cli::failure::Failure;
use crate::cli::files::{buffered, compose_file, compose_stream, unwritable};
use crate::market::{Batch, Calendar};
use crate::tape::{Announced, Format, ParquetWriter, WriteError, Writer};

type Written = Result<(), WriteError>;

#[derive(clap::Args)]
pub struct Output {
    /// Write to this .csv, .jsonl or .parquet file, packed if .gz or .zst follows [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FormatName {
    Csv,
    Jsonl,
    Parquet,
}

impl Output {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    /// The format that the file's name asks for. A name that promises one that is not written is refused.
    pub fn format(&self) -> Result<Option<FormatName>, Failure> {
        let Some(path) = self.file() else { return Ok(None) };
        let unpacked = if matches!(&*ending(path), "gz" | "zst") { &path.with_extension("") } else { path };
        match &*ending(unpacked) {
            "csv" => Ok(Some(FormatName::Csv)),
            "jsonl" | "ndjson" | "json" => Ok(Some(FormatName::Jsonl)),
            "parquet" | "pq" => Ok(Some(FormatName::Parquet)),
            other @ ("zip" | "bz2" | "xz" | "7z" | "dbn" | "xlsx" | "feather" | "arrow") => Err(Failure::Usage(
                format!("tapes are not written as .{other}; end the output's name in .csv, .jsonl or .parquet"),
            )),
            _ => Ok(None),
        }
    }

    /// A refusal at the last row leaves no part of a result behind.
    pub fn compose(&self, write: impl FnOnce(&mut dyn Write) -> Written) -> Result<(), Failure> {
        let written = match self.file() {
            Some(path) => compose_file(path, |out| packed(&ending(path), out, write)),
            None => compose_stream(io::stdout().lock(), write),
        };
        written.map_err(|error| self.failure(error))
    }

    /// For rows that cannot be refused, and so reach standard output as they come.
    pub fn stream(&self, write: impl FnOnce(&mut dyn Write) -> Written) -> Result<(), Failure> {
        match self.file() {
            Some(_) => self.compose(write),
            None => buffered(io::stdout().lock(), write).map_err(|error| self.failure(error)),
        }
    }

    fn failure(&self, error: WriteError) -> Failure {
        match (error, self.file()) {
            (WriteError::Tape(error), _) => error.into(),
            (WriteError::Io(error), Some(path)) => unwritable(path, &error),
            (WriteError::Io(error), None) => error.into(),
        }
    }
}

impl FormatName {
    /// Writes each batch that `batches` hands to its argument.
    pub fn write(
        self,
        out: &mut dyn Write,
        label: Option<&str>,
        calendar: Calendar,
        announced: &Announced,
        batches: impl FnOnce(&mut dyn FnMut(&Batch) -> Written) -> Written,
    ) -> Written {
        if self == Self::Parquet {
            let mut writer = ParquetWriter::new(out, label, calendar, announced)?;
            batches(&mut |batch| Ok(writer.write(batch)?))?;
            return Ok(writer.finish()?);
        }
        let mut writer = Writer::new(out, if self == Self::Csv { Format::Csv } else { Format::JsonLines }, calendar);
        label.map(|text| writer.label(text)).transpose()?;
        writer.announce(announced)?;
        batches(&mut |batch| writer.write(batch))
    }
}

fn packed(ending: &str, out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> Written) -> Written {
    match ending {
        "gz" => {
            let mut packer = GzEncoder::new(out, Compression::default());
            buffered(&mut packer, write)?;
            Ok(packer.try_finish()?)
        }
        "zst" => {
            let mut packer = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            packer.include_checksum(true)?;
            buffered(&mut packer, write)?;
            Ok(packer.do_finish()?)
        }
        _ => write(out),
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
