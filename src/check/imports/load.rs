//! Reads and parses every file that a document leads to, and finds what each one offers.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::{ImportFault, ImportedFile, Importer, Kind, defined_by};
use crate::check::names::spelling::{did_you_mean, nearest};
use crate::check::stdlib::{self, MODULES};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::syntax::ast::{self, Import, Name, StatementKind};
use crate::syntax::{Parsed, parse};

const MAX_FILES: usize = 256;
const DEEPEST: usize = 32;
const MAX_BYTES: usize = 8 << 20;
/// Each search for the nearest name reads every name, so their count has a bound.
const MAX_SUGGESTIONS: usize = 100;

/// A document and its imports, in the order first met. A file's place is its `FileId`.
#[derive(Default)]
pub struct Files {
    pub(super) files: Vec<File>,
    /// Each imported name and the file that it comes from, after those of that file.
    pub(super) aliases: Vec<(Name, FileId)>,
    /// Imported names whose absence another fault explains.
    pub(super) doubtful: IndexSet<(FileId, String)>,
    /// The file that the path at each span leads to.
    pub targets: IndexMap<Span, FileId>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) struct File {
    pub tree: ast::Document,
    /// The statements, in whichever file, that each of its names stands for.
    pub offers: IndexMap<String, IndexSet<Origin>>,
    /// The path in the document by way of which it was first reached.
    pub entrance: Option<Span>,
}

/// A statement, by its file and its place there.
pub(super) type Origin = (FileId, usize);

struct Loader<'a> {
    loaded: Files,
    sources: &'a mut Sources,
    importer: Option<&'a dyn Importer>,
    /// By whether it is under `std/`, and its name.
    known: IndexMap<(bool, String), FileId>,
    /// The files being loaded, each with the path that it is following.
    trail: Vec<(FileId, Span)>,
    bytes: usize,
    is_past_a_limit: bool,
}

impl Files {
    /// `sources` holds the document alone, and gets the rest.
    pub fn load(document: Parsed, sources: &mut Sources, importer: Option<&dyn Importer>) -> Self {
        let known = IndexMap::from([((false, sources.name(FileId::ROOT).to_owned()), FileId::ROOT)]);
        let (loaded, trail) = (Self::default(), Vec::new());
        let mut loader = Loader { loaded, sources, importer, known, trail, bytes: 0, is_past_a_limit: false };
        loader.add(FileId::ROOT, document);
        loader.loaded
    }

    /// The `PARAM`s that the document defines or imports by name.
    pub fn params(&mut self) -> Vec<&mut ast::Definition> {
        let in_sight: IndexSet<Origin> = self.file(FileId::ROOT).offers.values().flatten().copied().collect();
        let statements = (0..).map(FileId).zip(&mut self.files).flat_map(|(id, file)| {
            file.tree.statements.iter_mut().enumerate().map(move |(place, statement)| ((id, place), statement))
        });
        let params = statements.filter_map(|(origin, statement)| match &mut statement.kind {
            StatementKind::Param(param) if in_sight.contains(&origin) => Some(param),
            _ => None,
        });
        params.collect()
    }

    pub(super) fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub(super) fn statement(&self, (file, place): Origin) -> &ast::Statement {
        &self.file(file).tree.statements[place]
    }

    pub(super) fn kind(&self, origin: Origin) -> Option<Kind> {
        defined_by(self.statement(origin)).map(|(kind, _)| kind)
    }
}

impl Loader<'_> {
    fn add(&mut self, id: FileId, Parsed { tree, diagnostics }: Parsed) {
        self.is_past_a_limit |= diagnostics.iter().any(Diagnostic::is_limit);
        self.loaded.diagnostics.extend(diagnostics.into_iter().filter(|found| id == FileId::ROOT || found.is_error()));
        self.loaded.doubtful.extend(tree.unparsed_words.iter().map(|word| (id, word.key())));
        let (mut offers, mut imports) = (IndexMap::<_, IndexSet<_>>::new(), Vec::new());
        for (place, statement) in tree.statements.iter().enumerate() {
            if let StatementKind::Import(import) = &statement.kind {
                imports.push(import.clone());
            } else if let Some((_, name)) = defined_by(statement) {
                offers.entry(name.key()).or_default().insert((id, place));
            }
        }
        self.loaded.files.push(File { tree, offers, entrance: self.trail.first().map(|(_, path)| *path) });
        imports.into_iter().for_each(|import| self.import(id, import));
    }

    fn import(&mut self, id: FileId, Import { names, path }: Import) {
        let target = path.and_then(|path| {
            self.trail.push((id, path.span));
            let target = self.follow(id, &path);
            self.trail.pop();
            self.loaded.targets.extend(target.map(|target| (path.span, target)));
            target
        });
        for name in names {
            match target.and_then(|target| Some((target, self.offered(&name, target)?))) {
                Some((target, origins)) => {
                    self.loaded.files[id.0 as usize].offers.entry(name.key()).or_default().extend(origins);
                    self.loaded.aliases.push((name, target));
                }
                None => _ = self.loaded.doubtful.insert((id, name.key())),
            }
        }
    }

    /// Loads the file at `path`, unless that is done already.
    fn follow(&mut self, from: FileId, path: &Name) -> Option<FileId> {
        if self.is_past_a_limit {
            return None;
        }
        let ImportedFile { name, text } = match self.fetch(from, path) {
            Ok(file) => file,
            Err(fault) => return self.refuse(unavailable(path, fault)),
        };
        let key = (is_std(path), name);
        if let Some(&id) = self.known.get(&key) {
            let start = self.trail.iter().position(|(file, _)| *file == id);
            return start.map_or(Some(id), |start| self.refuse(self.cycle(path, start)));
        }
        self.make_room(path, text.len())?;
        let id = self.sources.add(&key.1, &text);
        self.known.insert(key, id);
        self.add(id, parse(&text, id));
        Some(id)
    }

    fn fetch(&self, from: FileId, path: &Name) -> Result<ImportedFile, ImportFault> {
        let reason = match self.importer {
            _ if is_std(path) => match MODULES.iter().find(|module| module.path == path.key()) {
                Some(module) => return Ok(ImportedFile { name: module.path.into(), text: module.text.into() }),
                None => "there is no such module",
            },
            Some(importer) => return importer.import(self.sources.name(from), &path.text),
            None => "this document may import only from `std/`",
        };
        let modules: Vec<_> = MODULES.iter().map(|module| module.path).collect();
        let help = format!("the modules are `{}`", modules.join("`, `"));
        Err(ImportFault { reason: reason.into(), help, neighbours: Vec::new() })
    }

    fn cycle(&self, path: &Name, start: usize) -> Diagnostic {
        let message = format!("{} imports itself", self.sources.name(self.trail[start].0));
        let error = Diagnostic::error("E0211", path.span, message).label("this leads back to it");
        let before = &self.trail[start..self.trail.len() - 1];
        let error = before.iter().fold(error, |error, (_, path)| error.also(*path, "by way of this"));
        error.help("move what the files share into one that imports none of them")
    }

    fn make_room(&mut self, path: &Name, bytes: usize) -> Option<()> {
        self.bytes += bytes;
        let message = match () {
            () if self.trail.len() > DEEPEST => "imports may nest at most 32 deep",
            () if self.loaded.files.len() > MAX_FILES => "a document may import at most 256 files",
            () if self.bytes > MAX_BYTES => "a document's imports may hold at most 8 MiB together",
            () => return Some(()),
        };
        self.is_past_a_limit = true;
        let error = Diagnostic::error("E0214", path.span, message).label("this passes the limit");
        self.refuse(error.help("gather what the document needs into fewer files"))
    }

    fn offered(&mut self, name: &Name, target: FileId) -> Option<IndexSet<Origin>> {
        let origins = self.loaded.file(target).offers.get(&name.key()).cloned();
        if origins.is_some() || self.is_past_a_limit || self.loaded.doubtful.contains(&(target, name.key())) {
            return origins;
        }
        let message = format!("{} has nothing named `{}`", self.sources.name(target), name.text);
        let error = Diagnostic::error("E0212", name.span, message).label("not defined there");
        let may_suggest = self.loaded.diagnostics.len() < MAX_SUGGESTIONS;
        self.refuse(if may_suggest { self.suggest(error, name, target) } else { error })
    }

    fn suggest(&self, error: Diagnostic, name: &Name, target: FileId) -> Diagnostic {
        const LISTED: usize = 12;
        let offers = self.loaded.file(target).offers.keys();
        let known: Vec<&str> = offers.map(String::as_str).filter(|known| !known.is_empty()).collect();
        match (stdlib::find(&name.text), did_you_mean(&error, &name.text, &known)) {
            (Some(entry), _) => error.help(format!("write `IMPORT {} FROM {}`", entry.name, entry.module)),
            (_, Some(error)) => error,
            _ if (1..=LISTED).contains(&known.len()) => error.help(format!("it has `{}`", known.join("`, `"))),
            _ => error.help("name a LET, PARAM, regime, plan, wake or view of that file"),
        }
    }

    fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.loaded.diagnostics.push(error);
        None
    }
}

fn is_std(path: &Name) -> bool {
    path.key().starts_with("std/")
}

fn unavailable(path: &Name, ImportFault { reason, help, neighbours }: ImportFault) -> Diagnostic {
    let error = Diagnostic::error("E0205", path.span, format!("cannot import `{}`", path.text)).label(reason);
    let paths = neighbours.iter().map(String::as_str).chain(MODULES.iter().map(|module| module.path));
    let paths: Vec<_> = paths.filter(|other| *other != path.text).collect();
    let stems: Vec<_> = paths.iter().map(|path| stem(path)).collect();
    let closest = nearest(stem(&path.text), &stems);
    let mut near = paths.iter().filter(|path| closest.contains(&stem(path)));
    let Some(meant) = near.next() else { return error.help(help) };
    let written = if meant.contains([' ', ',', '(', ')', '#']) { format!("\"{meant}\"") } else { (*meant).to_owned() };
    let error = error.help(format!("did you mean `{written}`?"));
    // A file with a name much like it may hold other plans altogether.
    if is_std(path) && near.all(|other| other == meant) {
        error.replace_with(written)
    } else {
        error.choice(format!("write `{written}`"), path.span, written)
    }
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}
