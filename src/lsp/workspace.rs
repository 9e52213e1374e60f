//! The open documents, each with its analysis, laid over the files on disk.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::{IndexMap, IndexSet};
use walkdir::{DirEntry, WalkDir};

use super::uri;
use crate::check::stdlib::MODULES;
use crate::check::{self, Analysis, ImportFault, ImportedFile, Importer, Options};
use crate::diagnostic::FileId;

const MAX_ENTRIES_SEARCHED: usize = 200_000;

pub struct Workspace {
    pub roots: Vec<PathBuf>,
    /// By URI.
    pub open: IndexMap<String, Document>,
    disk: Arc<dyn Importer>,
}

#[derive(Default)]
pub struct Document {
    pub uri: String,
    pub name: String,
    pub version: i32,
    text: Arc<str>,
    pub analysis: Analysis,
    /// The names of the files that it leads to, found or not.
    imports: IndexSet<String>,
    /// Once this analysis is published, whether the document was then taken for a library.
    pub published: Option<bool>,
}

impl Document {
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Workspace {
    pub fn new(disk: Arc<dyn Importer>) -> Self {
        Self { roots: Vec::new(), open: IndexMap::new(), disk }
    }

    /// Opens a document, or replaces its text.
    pub fn write(&mut self, uri: &str, version: i32, text: &str) {
        let name = uri::name(uri);
        let document =
            Document { uri: uri.into(), name: name.clone(), version, text: text.into(), ..Document::default() };
        self.open.insert(uri.into(), document);
        self.check_again(|document| document.name == name || document.imports.contains(&name));
    }

    pub fn close(&mut self, uri: &str) {
        if let Some(closed) = self.open.shift_remove(uri) {
            self.check_again(|document| document.imports.contains(&closed.name));
        }
    }

    pub fn reread_imports(&mut self) {
        self.check_again(|document| !document.imports.is_empty());
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.open.values().any(|document| document.imports.contains(name))
    }

    /// Checks `text` as if it stood in the file of that name.
    pub fn check(&self, name: &str, text: &str) -> Analysis {
        check::check(name, text, &Options { importer: Some(self.overlay()), ..Options::default() })
    }

    /// Where the editor finds a file of an analysis.
    pub fn uri(&self, analysis: &Analysis, file: FileId) -> Option<String> {
        let name = analysis.sources.name(file);
        match (self.named(name), MODULES.iter().find(|module| module.path == name)) {
            (Some(document), _) => Some(document.uri.clone()),
            (None, Some(module)) => uri::of_module(module).ok(),
            (None, None) => Some(uri::of_path(Path::new(name))),
        }
    }

    /// The analyses of the workspace's closed documents that hold `word`, or none if there is too much to search.
    pub fn closed_with(&self, word: &str) -> Option<Vec<Analysis>> {
        let mut entries = self.roots.iter().flat_map(|root| visible_files(root)).flatten().map(DirEntry::into_path);
        let documents = entries.by_ref().take(MAX_ENTRIES_SEARCHED).filter(|path| is_document_path(path));
        let names: IndexSet<String> = documents.map(|path| uri::name_of_path(&path)).collect();
        let (overlay, word) = (self.overlay(), word.to_lowercase());
        let closed = names.iter().filter(|name| self.named(name).is_none());
        let files = closed.filter_map(|name| overlay.import(name, name).ok());
        let holders = files.filter(|file| file.text.to_lowercase().contains(&word));
        entries.next().is_none().then(|| holders.map(|file| self.check(&file.name, &file.text)).collect())
    }

    fn named(&self, name: &str) -> Option<&Document> {
        self.open.values().find(|document| document.name == name)
    }

    fn check_again(&mut self, is_stale: impl Fn(&Document) -> bool) {
        let overlay = self.overlay();
        let options = Options { importer: Some(overlay.clone()), ..Options::default() };
        for document in self.open.values_mut().filter(|document| is_stale(document)) {
            document.analysis = check::check(&document.name, &document.text, &options);
            document.imports = std::mem::take(&mut overlay.asked.lock().unwrap_or_else(PoisonError::into_inner));
            document.published = None;
        }
    }

    fn overlay(&self) -> Arc<Overlay> {
        let buffers = self.open.values().map(|document| (document.name.clone(), document.text.clone())).collect();
        let root = self.roots.first().cloned().unwrap_or_default();
        Arc::new(Overlay { buffers, root, disk: self.disk.clone(), asked: Mutex::default() })
    }
}

/// Imports what the editor shows, saved or not.
#[derive(Debug)]
struct Overlay {
    buffers: IndexMap<String, Arc<str>>,
    /// Where a buffer that is no file is taken to be.
    root: PathBuf,
    disk: Arc<dyn Importer>,
    asked: Mutex<IndexSet<String>>,
}

impl Importer for Overlay {
    fn import(&self, importing: &str, path: &str) -> Result<ImportedFile, ImportFault> {
        let importing = if Path::new(importing).is_absolute() { importing.into() } else { self.root.join("untitled") };
        let name = uri::name_of_path(&importing.with_file_name(path));
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(name.clone());
        let text = match self.buffers.get(&name) {
            Some(text) => text.to_string(),
            // An editor gives a byte order mark no column.
            None => self.disk.import(&importing.to_string_lossy(), path)?.text.trim_start_matches('\u{feff}').into(),
        };
        Ok(ImportedFile { name, text })
    }
}

/// All that is below a folder and not hidden, in order of name.
pub fn visible_files(folder: &std::path::Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
}

pub fn is_document_path(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("kst") || ending.eq_ignore_ascii_case("kestrel"))
}
