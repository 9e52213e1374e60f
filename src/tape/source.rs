//! From the words on a command line to files that can be read more than once.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flate2::bufread::MultiGzDecoder;

use super::TapeError;
use crate::market::Symbol;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// Deep enough for any archive, and an end to links that lead in a circle.
const MAX_FOLDER_DEPTH: usize = 32;
/// Endings of files that lie beside tapes in a folder and are none.
const NOT_TAPES: [&str; 10] = ["md", "kst", "kestrel", "html", "pdf", "png", "py", "ipynb", "ini", "checksum"];

/// What the reading thread and its `Tape` both see.
#[derive(Default)]
pub struct Meter {
    pub read: AtomicU64,
    pub total: AtomicU64,
    pub abandoned: AtomicBool,
}

/// One file of events.
pub struct Source {
    /// Its place among the files.
    pub index: u32,
    /// As messages call it.
    pub name: String,
    /// From `SYMBOL=path`.
    pub symbol: Option<Symbol>,
    origin: Origin,
    meter: Arc<Meter>,
}

enum Origin {
    File(PathBuf),
    /// A named pipe, or standard input, copied to a temporary file when first read.
    Pipe(Option<PathBuf>, OnceLock<File>),
    /// Standard input as it comes, and the bytes that surveys have taken from it.
    Live(Arc<Mutex<Vec<u8>>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Survey,
    Final,
}

impl Source {
    /// The files that `tapes` name, with those of a folder in the order of their names.
    pub fn list(tapes: &[String], follow: bool, meter: &Arc<Meter>) -> Result<Vec<Self>, TapeError> {
        let tapes: Vec<_> = tapes.iter().map(|tape| split_symbol(tape)).collect();
        if tapes.iter().filter(|(_, path)| *path == "-").count() > 1 {
            return Err(TapeError::new("standard input (`-`) can be read only once"));
        }
        let mut sources = Vec::new();
        for (symbol, path) in tapes {
            let mut found = Vec::new();
            match path {
                "-" if follow => found.push(Origin::Live(Arc::default())),
                "-" => found.push(Origin::Pipe(None, OnceLock::new())),
                _ => walk(Path::new(path), 0, meter, &mut found)?,
            }
            if found.is_empty() {
                return Err(TapeError::in_file(path, "this folder holds no tapes"));
            }
            for origin in found {
                let name = origin.path().map_or("standard input".into(), |path| path.display().to_string());
                let index = sources.len() as u32;
                sources.push(Self { index, name, symbol: symbol.clone(), origin, meter: meter.clone() });
            }
        }
        Ok(sources)
    }

    pub fn is_live(&self) -> bool {
        matches!(self.origin, Origin::Live(_))
    }

    /// The file's name without its folder and endings.
    pub fn stem(&self) -> Option<&str> {
        let path = self.origin.path()?;
        let packed = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("gz") || ending.eq_ignore_ascii_case("zst"));
        if packed { Path::new(path.file_stem()?) } else { path }.file_stem()?.to_str()
    }

    /// The content from its start, unpacked. An earlier reader must not be used afterwards.
    pub fn open(&self, pass: Pass) -> Result<Box<dyn Read>, TapeError> {
        let unreadable = |error| unreadable(&self.name, &error);
        let inner = self.bytes(pass).map_err(unreadable)?;
        let mut bytes = BufReader::with_capacity(1 << 16, Metered { inner, pass, meter: self.meter.clone() });
        let start = bytes.fill_buf().map_err(unreadable)?;
        Ok(if start.starts_with(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(bytes))
        } else if start.starts_with(&ZSTD_MAGIC) {
            Box::new(zstd::Decoder::with_buffer(bytes).map_err(unreadable)?)
        } else {
            Box::new(bytes)
        })
    }

    fn bytes(&self, pass: Pass) -> io::Result<Box<dyn Read>> {
        Ok(match &self.origin {
            Origin::File(path) => Box::new(File::open(path)?),
            Origin::Pipe(path, copy) => {
                let mut file = match copy.get() {
                    Some(file) => file.try_clone()?,
                    None => {
                        let file = self.copy_pipe(path.as_deref())?;
                        copy.get_or_init(|| file).try_clone()?
                    }
                };
                file.rewind()?;
                Box::new(file)
            }
            Origin::Live(taken) => {
                let again = Cursor::new(taken.lock().unwrap_or_else(PoisonError::into_inner).clone());
                match pass {
                    Pass::Survey => Box::new(again.chain(RecordedInput(taken.clone()))),
                    Pass::Final => Box::new(again.chain(io::stdin())),
                }
            }
        })
    }

    fn copy_pipe(&self, path: Option<&Path>) -> io::Result<File> {
        let inner: Box<dyn Read> = match path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let mut copy = tempfile::tempfile()?;
        let size = io::copy(&mut Metered { inner, pass: Pass::Survey, meter: self.meter.clone() }, &mut copy)?;
        self.meter.total.fetch_add(size, Relaxed);
        Ok(copy)
    }
}

impl Origin {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Pipe(Some(path), _) => Some(path),
            Self::Pipe(None, _) | Self::Live(_) => None,
        }
    }
}

pub fn unreadable(name: &str, error: &io::Error) -> TapeError {
    use io::ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof};
    let cause = match error.kind() {
        NotFound => "there is no such file or folder".into(),
        UnexpectedEof | InvalidInput | InvalidData => {
            format!("the archive is cut short or damaged ({error}); fetch or pack it again")
        }
        _ => format!("cannot be read: {error}"),
    };
    TapeError::in_file(name, cause)
}

/// A path may hold `=` itself, as in `date=2024-03-04/`.
fn split_symbol(tape: &str) -> (Option<Symbol>, &str) {
    let exists = |path: &str| path == "-" || Path::new(path).exists();
    // So may a symbol, as in `ES=F`.
    let splits = || tape.match_indices('=').map(|(at, _)| (&tape[..at], &tape[at + 1..]));
    match splits().find(|(_, path)| exists(path)).or_else(|| splits().next()) {
        Some((symbol, path)) if !exists(tape) && !symbol.is_empty() && !path.is_empty() => {
            (Some(Symbol::new(symbol)), path)
        }
        _ => (None, tape),
    }
}

fn walk(path: &Path, depth: usize, meter: &Meter, found: &mut Vec<Origin>) -> Result<(), TapeError> {
    let name = path.display().to_string();
    let unreadable = |error| unreadable(&name, &error);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if metadata.is_file() {
        meter.total.fetch_add(metadata.len(), Relaxed);
        found.push(Origin::File(path.into()));
    } else if !metadata.is_dir() {
        found.push(Origin::Pipe(Some(path.into()), OnceLock::new()));
    } else if depth == MAX_FOLDER_DEPTH {
        return Err(TapeError::in_file(&name, format!("folders nest more than {MAX_FOLDER_DEPTH} deep")));
    } else {
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
        entries.sort();
        for entry in entries.iter().filter(|entry| may_be_tape(entry)) {
            walk(entry, depth + 1, meter, found)?;
        }
    }
    Ok(())
}

/// Whether something in a folder is read with it.
pub fn may_be_tape(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let aside = [".", "~$", "__macosx", "readme", "license"].iter().any(|start| name.starts_with(start));
    !aside && !name.rsplit_once('.').is_some_and(|(_, ending)| path.is_file() && NOT_TAPES.contains(&ending))
}

/// Counts the bytes of the final pass, and fails once nobody waits for them.
struct Metered {
    inner: Box<dyn Read>,
    pass: Pass,
    meter: Arc<Meter>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.meter.abandoned.load(Relaxed) {
            return Err(io::Error::other("the tape was dropped"));
        }
        let count = self.inner.read(buffer)?;
        if self.pass == Pass::Final {
            self.meter.read.fetch_add(count as u64, Relaxed);
        }
        Ok(count)
    }
}

/// Standard input, keeping a copy of what is read.
struct RecordedInput(Arc<Mutex<Vec<u8>>>);

impl Read for RecordedInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = io::stdin().read(buffer)?;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
