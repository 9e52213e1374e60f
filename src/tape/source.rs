//! A file, a pipe or a zip's entry, made readable more than once.

use std::fs::{File, Metadata};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::archive::{self, Entry, MAGIC_BYTES, Packing};
use super::frame::Frame;
use super::ledger::Ledger;
use super::scratch::{Scratch, set_aside};
use super::span::{Handle, Span};
use super::stream::BATCH_EVENTS;
use super::{TapeError, paths};
use crate::market::{Receipt, Symbol};

/// With more files than this, none is held open between reads, and each is read a little at a time.
const MAX_OPEN_FILES: usize = 32;
/// What the files' buffers may take together, unless they are very many.
const ALL_BUFFERS_BYTES: usize = 16 << 20;
/// How much of a live tape is kept while its layout is worked out.
const MAX_SURVEYED_MIB: usize = 64;

/// What the reading thread and its `Tape` both see.
#[derive(Default)]
pub struct Meter {
    pub read: AtomicU64,
    pub total: AtomicU64,
    pub abandoned: AtomicBool,
    /// The lines of a live tape that were skipped, and who is told of each.
    pub skipped: Mutex<Vec<Receipt>>,
    pub tell_skip: Option<fn(&TapeError)>,
    pub given: super::Given,
}

/// One file of events.
pub struct Source {
    /// Its place among the files.
    pub index: u32,
    /// As messages call it.
    pub name: String,
    /// From `SYMBOL=path`.
    pub symbol: Option<Symbol>,
    /// Another file of its folder or zip is named after a symbol of the document.
    pub is_beside_named: bool,
    /// The place of its folder or zip among the tapes that were given.
    argument: usize,
    origin: Origin,
    /// How many files the tape has, this one among them.
    count: usize,
    /// The first bytes as they are stored and once unpacked, which each pass asks for.
    stored_start: OnceLock<Vec<u8>>,
    start: OnceLock<Vec<u8>>,
    meter: Arc<Meter>,
}

enum Origin {
    File(PathBuf),
    /// A named pipe, or standard input, copied to a temporary file when first read.
    Pipe(Option<PathBuf>, OnceLock<File>),
    /// Standard input as it comes, and the bytes that surveys have taken from it.
    Live(Arc<Mutex<Vec<u8>>>),
    /// A file in a zip, and its path as if the zip were a folder.
    Entry(Arc<Source>, Entry, PathBuf),
    Frame(Arc<Frame>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Survey,
    Final,
}

impl Source {
    /// The files that `tapes` name, with those of a folder in the order of their names.
    pub fn list(tapes: &[String], follow: bool, meter: &Arc<Meter>) -> Result<Vec<Self>, TapeError> {
        let tapes: Vec<_> = tapes.iter().map(|tape| paths::split_symbol(tape)).collect();
        if tapes.iter().filter(|(_, path)| *path == "-").count() > 1 {
            return Err(TapeError::new("standard input (`-`) can be read only once"));
        }
        let mut sources = Vec::new();
        for (argument, (symbol, path)) in tapes.into_iter().enumerate() {
            let on_disk = |(path, metadata): (PathBuf, Metadata)| {
                if !metadata.is_file() {
                    return Origin::Pipe(Some(path), OnceLock::new());
                }
                meter.total.fetch_add(metadata.len(), Relaxed);
                Origin::File(path)
            };
            let found = match path {
                _ if let Some(frame) = meter.given.frames.get(path) => vec![Origin::Frame(frame.clone())],
                "-" if follow => vec![Origin::Live(Arc::default())],
                "-" => vec![Origin::Pipe(None, OnceLock::new())],
                _ => paths::files(Path::new(path))?.into_iter().map(on_disk).collect(),
            };
            if found.is_empty() {
                return Err(TapeError::in_file(path, "this folder holds no tapes"));
            }
            for origin in found {
                let unnamed = if path == "-" { "standard input" } else { path };
                let name = origin.path().map_or(unnamed.into(), |path| path.display().to_string());
                let index = sources.len() as u32;
                sources.push(Self {
                    index,
                    name,
                    symbol: symbol.clone(),
                    is_beside_named: false,
                    argument,
                    origin,
                    count: 1,
                    stored_start: OnceLock::new(),
                    start: OnceLock::new(),
                    meter: meter.clone(),
                });
            }
        }
        Ok(sources)
    }

    /// Puts the entries of each zip in its place. This may wait for standard input.
    pub fn unzip(files: Vec<Self>, ledger: &Ledger) -> Result<Vec<Self>, TapeError> {
        let mut sources = Vec::new();
        for file in files {
            match file.entries().map_err(|error| unreadable(&file.name, &error))? {
                None => sources.push(file),
                Some(none) if none.is_empty() => return Err(TapeError::in_file(&file.name, "this zip holds no tapes")),
                Some(entries) => {
                    let zip = Arc::new(file);
                    sources.extend(entries.into_iter().map(|entry| Self::in_zip(&zip, entry)));
                }
            }
        }
        for given in sources.chunk_by_mut(|a, b| a.argument == b.argument) {
            let has_named =
                given.iter().any(|source| source.stem().and_then(|stem| ledger.needed_by_name(stem)).is_some());
            given.iter_mut().for_each(|source| source.is_beside_named = has_named);
        }
        let count = sources.len();
        Ok(sources.into_iter().zip(0..).map(|(source, index)| Self { index, count, ..source }).collect())
    }

    fn is_one_of_many(&self) -> bool {
        self.count > MAX_OPEN_FILES
    }

    /// Nothing unless it is a zip.
    fn entries(&self) -> io::Result<Option<Vec<Entry>>> {
        if self.packing()? != Some(Packing::Zip) {
            return Ok(None);
        }
        archive::entries(self.on_disk()?, paths::entry_may_be_tape).map(Some)
    }

    fn in_zip(zip: &Arc<Self>, entry: Entry) -> Self {
        let name = format!("{}/{}", zip.name, entry.name);
        let origin = Origin::Entry(zip.clone(), entry, name.clone().into());
        let (stored_start, start) = Default::default();
        Self { name, symbol: zip.symbol.clone(), origin, stored_start, start, meter: zip.meter.clone(), ..**zip }
    }

    fn packing(&self) -> io::Result<Option<Packing>> {
        match self.origin {
            Origin::Live(_) | Origin::Frame(_) => Ok(None),
            Origin::Entry(..) => Ok(Some(Packing::Zip)),
            Origin::File(_) | Origin::Pipe(..) => Ok(Packing::of(start_of(&self.stored_start, || self.on_disk())?)),
        }
    }

    /// The first few bytes of the content.
    pub fn start(&self) -> Result<&[u8], TapeError> {
        let start = match self.stored_start.get() {
            Some(start) if Packing::of(start).is_none() => Ok(&start[..]),
            _ => start_of(&self.start, || self.content(Pass::Survey)),
        };
        start.map_err(|error| unreadable(&self.name, &error))
    }

    /// Reads a packed file to its end, where its checksum is.
    pub fn verify(&self) -> Result<(), TapeError> {
        let unreadable = |error| unreadable(&self.name, &error);
        if self.packing().map_err(unreadable)?.is_some() {
            io::copy(&mut self.open(Pass::Survey)?, &mut io::sink()).map_err(unreadable)?;
        }
        Ok(())
    }

    pub fn path(&self) -> Option<&Path> {
        self.origin.path()
    }

    /// Then it is opened for each read, and shares no place in a file with another.
    pub fn is_one_of_many_on_disk(&self) -> bool {
        let origin = if let Origin::Entry(zip, ..) = &self.origin { &zip.origin } else { &self.origin };
        self.is_one_of_many() && matches!(origin, Origin::File(_))
    }

    pub fn frame(&self) -> Option<&Arc<Frame>> {
        if let Origin::Frame(frame) = &self.origin { Some(frame) } else { None }
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.origin, Origin::Entry(..))
    }

    /// The unpacked content, for a format that is not read from its start.
    pub fn seekable(&self, pass: Pass) -> Result<Handle, TapeError> {
        let unreadable = |error| unreadable(&self.name, &error);
        if let (Origin::File(path), None) = (&self.origin, self.packing().map_err(unreadable)?) {
            return self.handle(path).map_err(unreadable);
        }
        let mut content = self.open(pass)?;
        if !self.is_one_of_many() {
            return Ok(Handle::Open(set_aside(content).map_err(unreadable)?.0));
        }
        let mut copy = Scratch(tempfile::NamedTempFile::new().map_err(unreadable)?);
        io::copy(&mut content, &mut copy).map_err(unreadable)?;
        Ok(Handle::Copy(copy.0.into_temp_path()))
    }

    fn handle(&self, path: &Path) -> io::Result<Handle> {
        if self.is_one_of_many() { Ok(Handle::Closed(path.into())) } else { File::open(path).map(Handle::Open) }
    }

    /// How many bytes are read at a time. Many files may all be under way at once.
    pub fn buffer_bytes(&self) -> usize {
        (ALL_BUFFERS_BYTES / self.count.next_power_of_two()).clamp(1 << 14, 1 << 16)
    }

    /// The same for events.
    pub fn batch_events(&self, pass: Pass) -> usize {
        match pass {
            _ if !self.is_one_of_many() => BATCH_EVENTS,
            Pass::Survey => 128,
            Pass::Final => 64,
        }
    }

    pub fn meter(&self) -> &Arc<Meter> {
        &self.meter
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
        self.content(pass).map_err(|error| unreadable(&self.name, &error))
    }

    fn content(&self, pass: Pass) -> io::Result<Box<dyn Read>> {
        let mut bytes: Box<dyn Read> = Box::new(Metered { inner: self.bytes(pass)?, pass, meter: self.meter.clone() });
        match &self.origin {
            Origin::Entry(_, entry, _) => bytes = entry.content(bytes),
            Origin::File(_) | Origin::Pipe(..) if self.packing()?.is_none() => return Ok(bytes),
            _ => {}
        }
        // A read of more than this buffer holds goes past it, and saves a copy.
        archive::unpacked(BufReader::with_capacity(self.buffer_bytes() / 2, bytes))
    }

    fn bytes(&self, pass: Pass) -> io::Result<Box<dyn Read>> {
        let span = |file: &Self, unread| {
            let handle = match &file.origin {
                Origin::File(path) => self.handle(path)?,
                _ => Handle::Open(file.on_disk()?),
            };
            io::Result::Ok(Box::new(Span { handle: Arc::new(handle), unread }))
        };
        Ok(match &self.origin {
            Origin::File(_) | Origin::Pipe(..) => span(self, 0..u64::MAX)?,
            Origin::Entry(zip, entry, _) => span(zip, entry.span.clone())?,
            Origin::Frame(_) => return Err(io::ErrorKind::Unsupported.into()),
            Origin::Live(taken) => {
                let again = Cursor::new(taken.lock().unwrap_or_else(PoisonError::into_inner).clone());
                match pass {
                    Pass::Survey => Box::new(again.chain(RecordedInput(taken.clone()))),
                    Pass::Final => Box::new(again.chain(io::stdin())),
                }
            }
        })
    }

    /// A file, or the copy of a pipe, from its start.
    fn on_disk(&self) -> io::Result<File> {
        let mut file = match &self.origin {
            Origin::File(path) => File::open(path)?,
            Origin::Pipe(path, copy) => match copy.get() {
                Some(file) => file.try_clone()?,
                None => {
                    let file = self.copy_pipe(path.as_deref())?;
                    copy.get_or_init(|| file).try_clone()?
                }
            },
            Origin::Live(_) | Origin::Entry(..) | Origin::Frame(_) => return Err(io::ErrorKind::NotSeekable.into()),
        };
        file.rewind()?;
        Ok(file)
    }

    fn copy_pipe(&self, path: Option<&Path>) -> io::Result<File> {
        let inner: Box<dyn Read> = match path {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let (copy, size) = set_aside(Metered { inner, pass: Pass::Survey, meter: self.meter.clone() })?;
        self.meter.total.fetch_add(size, Relaxed);
        Ok(copy)
    }
}

impl Origin {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Pipe(Some(path), _) | Self::Entry(.., path) => Some(path),
            Self::Pipe(None, _) | Self::Live(_) | Self::Frame(_) => None,
        }
    }
}

/// Opens and reads only the first time.
fn start_of<R: Read>(known: &OnceLock<Vec<u8>>, open: impl FnOnce() -> io::Result<R>) -> io::Result<&[u8]> {
    if let Some(start) = known.get() {
        return Ok(start);
    }
    let mut start = Vec::new();
    open()?.take(MAGIC_BYTES).read_to_end(&mut start)?;
    Ok(known.get_or_init(|| start))
}

pub fn unreadable(name: &str, error: &io::Error) -> TapeError {
    use io::ErrorKind::{InvalidData, InvalidInput, NotFound, Other, UnexpectedEof};
    let cause = match error.kind() {
        NotFound => "there is no such file or folder".into(),
        // zstd gives its faults no kind.
        UnexpectedEof | InvalidInput | InvalidData | Other => {
            format!("the archive is cut short or damaged ({error}); fetch or pack it again")
        }
        _ => format!("cannot be read: {error}"),
    };
    TapeError::in_file(name, cause)
}

/// Counts the bytes of the final pass, and fails once nobody waits for them.
struct Metered {
    inner: Box<dyn Read>,
    pass: Pass,
    meter: Arc<Meter>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.meter.abandoned.load(Relaxed) || self.meter.given.check().is_err() {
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
        let mut taken = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if taken.len() + count > MAX_SURVEYED_MIB << 20 {
            let cause = format!("its first {MAX_SURVEYED_MIB} MiB do not show its layout; send rows, and give --bar");
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, cause));
        }
        taken.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
