//! Finds the files that a document imports, on disk.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::document;
use crate::check::{ImportFault, ImportedFile, Importer};

const MAX_NEIGHBOURS: usize = 1000;

/// Reads paths from the folder of the file that holds them.
#[derive(Debug)]
pub struct Disk {
    /// The document's name, by which it is known again if an import leads back to it.
    pub document: String,
}

impl Importer for Disk {
    fn import(&self, importing: &str, written: &str) -> Result<ImportedFile, ImportFault> {
        let path = Path::new(importing).parent().unwrap_or(Path::new("")).join(written);
        let fault = |reason, help: &str, neighbours| ImportFault { reason, help: help.into(), neighbours };
        let real = path.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => fault(
                format!("there is no file {}", path.components().collect::<PathBuf>().display()),
                "a path starts from the folder of the file that it is written in",
                neighbours(&path, Path::new(written)),
            ),
            _ => fault(error.to_string(), "check the path, and that you may read it", Vec::new()),
        })?;
        // A pipe or a device might never end.
        if !real.is_file() {
            return Err(fault("this is not a file".into(), "name one file, such as `./shared.kst`", Vec::new()));
        }
        let name = self.name(&real);
        let text = document::read_text(&Path::new(".").join(&name)).map_err(|failure| {
            let help = "an import must be a text file that you may read";
            fault(failure.message().unwrap_or_default().into(), help, Vec::new())
        })?;
        Ok(ImportedFile { name, text })
    }
}

impl Disk {
    /// One name for a file, however it was reached.
    fn name(&self, real: &Path) -> String {
        if fs::canonicalize(&self.document).is_ok_and(|document| document == real) {
            return self.document.clone();
        }
        let here = env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        real.strip_prefix(here).unwrap_or(real).display().to_string()
    }
}

/// The documents beside a missing one, as its importer would write them.
fn neighbours(missing: &Path, written: &Path) -> Vec<String> {
    let entries = Path::new(".").join(missing).parent().and_then(|folder| fs::read_dir(folder).ok());
    let paths = entries.into_iter().flatten().flatten().take(MAX_NEIGHBOURS);
    let documents = (paths.map(|entry| written.with_file_name(entry.file_name())))
        .filter(|path| crate::lsp::is_document_path(path));
    let mut names: Vec<_> = documents.map(|path| path.display().to_string()).collect();
    names.sort();
    names
}
