//! Writes results so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use super::failure::Failure;
use crate::store::DRAFT_PREFIX;
use crate::tape::Scratch;

/// A longer result waits in a temporary file.
const MAX_BYTES_HELD: usize = 1 << 24;
const BUFFER_BYTES: usize = 1 << 16;

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    compose_file(path, |out| out.write_all(bytes)).map_err(|error| unwritable(path, &error))
}

/// Puts what `write` writes at `path`, unless it fails. A file that is replaced keeps its permissions, and a link
/// to it stays a link.
pub fn compose_file<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    // A device or a pipe must be written to, not replaced.
    if path.symlink_metadata().is_ok() && !path.is_file() {
        return compose_stream(File::create(path)?, write);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |path| File::create_new(path))?;
    buffered(draft.as_file(), write)?;
    if let Ok(replaced) = fs::metadata(&path) {
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    draft.persist(&path).map_err(io::Error::from)?;
    Ok(())
}

/// Passes on what `write` writes only once it has succeeded.
pub fn compose_stream<E: From<io::Error>>(
    mut out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let mut held = tempfile::spooled_tempfile(MAX_BYTES_HELD);
    buffered(Scratch(&mut held), write)?;
    held.rewind()?;
    io::copy(&mut held, &mut out)?;
    Ok(out.flush()?)
}

pub fn buffered<E: From<io::Error>>(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    Ok(out.flush()?)
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Refused(format!("cannot write {}: {error}", path.display())),
    }
}

pub fn check_page_path<'a>(page: Option<&Path>, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    check_output("--html", "report.html", page, inputs)
}

/// `--html tape.csv` is an easy slip, and would destroy the tape. An input may be a folder, where only an earlier
/// page is replaced.
pub fn check_output<'a>(
    flag: &str,
    example: &str,
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let Some(output) = output else { return Ok(()) };
    let refuse = |cause: String| Err(Failure::Usage(format!("{flag} {cause}; name a new file, such as {example}")));
    if output == "-" || output.is_dir() {
        return refuse(format!("takes a file, and `{}` is none", output.display()));
    }
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    let is_page = real.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("html"));
    let holds_it = |input: PathBuf| real == input || (real.starts_with(input) && !is_page);
    if inputs.into_iter().flat_map(Path::canonicalize).any(holds_it) {
        return refuse(format!("would replace {}", output.strip_prefix(".").unwrap_or(output).display()));
    }
    Ok(())
}
