//! What each name stands for. The checker resolves only what it types; a rename must also reach broken
//! statements and the parts of a file that nothing imports.

use indexmap::{IndexMap, IndexSet};

use super::mentions::{Mention, Role, gather};
use crate::check::builtins::Builtin;
use crate::check::{Analysis, Kind};
use crate::diagnostic::{FileId, Span};
use crate::syntax::{ast, parse};

const KINDS: [Kind; 5] = [Kind::Value, Kind::Plan, Kind::View, Kind::Wake, Kind::Regime];

#[derive(Default)]
pub struct Index {
    pub trees: IndexMap<FileId, ast::Document>,
    pub mentions: Vec<Mention>,
    pub syntax_errors: usize,
    /// The file that the path at each span leads to.
    pub targets: IndexMap<Span, FileId>,
    /// The mentions that define or import each name of each file.
    bindings: IndexMap<(FileId, String), Vec<usize>>,
}

impl Index {
    pub fn new(analysis: &Analysis) -> Self {
        Self::edited(analysis, |file| analysis.sources.text(file).into())
    }

    /// The index of the same files with other texts, in which the paths are as they were.
    pub fn edited(analysis: &Analysis, text_of: impl Fn(FileId) -> String) -> Self {
        let leads: IndexMap<_, _> =
            analysis.imports.iter().map(|(path, to)| ((path.file, analysis.sources.slice(*path)), *to)).collect();
        let files: IndexSet<_> = [FileId::ROOT].into_iter().chain(leads.values().copied()).collect();
        let mut index = Self::default();
        for file in files {
            let (text, first) = (text_of(file), index.mentions.len());
            let parsed = parse(&text, file);
            gather(&parsed.tree, &text, &mut index.mentions);
            for (place, Mention { name, role, .. }) in index.mentions.iter().enumerate().skip(first) {
                match role {
                    Role::Defines(_) | Role::Imported(_) => {
                        index.bindings.entry((file, name.key())).or_default().push(place);
                    }
                    Role::Path => {
                        let target = leads.get(&(file, text.get(name.span.range()).unwrap_or_default()));
                        index.targets.extend(target.map(|target| (name.span, *target)));
                    }
                    _ => {}
                }
            }
            index.syntax_errors += parsed.diagnostics.iter().filter(|found| found.is_error()).count();
            index.trees.insert(file, parsed.tree);
        }
        index
    }

    /// The name of the document that the cursor is in, or else just after.
    pub fn at(&self, at: usize) -> Option<&Mention> {
        let own = || self.mentions.iter().filter(|mention| mention.name.span.file == FileId::ROOT);
        let inside = own().find(|mention| mention.name.span.range().contains(&at));
        inside.or_else(|| own().find(|mention| mention.name.span.end == at))
    }

    pub fn definition(&self, mention: &Mention) -> Option<&Mention> {
        self.meanings(mention).first().map(|&place| &self.mentions[place])
    }

    /// The places of the mentions that define it. A name in an `IMPORT` can bring one of each kind.
    pub fn meanings(&self, mention: &Mention) -> Vec<usize> {
        let (file, key) = (mention.name.span.file, mention.name.key());
        let found = match mention.role {
            Role::Parameter | Role::Uses(Kind::Value) => self.value(mention, &key),
            Role::Uses(Kind::Regime) => {
                self.find(file, &key, Kind::Regime).or_else(|| self.find(FileId::ROOT, &key, Kind::Regime))
            }
            Role::Defines(kind) | Role::Uses(kind) => self.find(file, &key, kind),
            Role::Imported(path) => {
                let Some(&from) = path.and_then(|path| self.targets.get(&path)) else { return Vec::new() };
                let brought = KINDS.into_iter().filter(|kind| self.find(from, &key, *kind).is_some());
                return brought.filter_map(|kind| self.find(file, &key, kind)).collect();
            }
            Role::Path | Role::Symbol | Role::Label => None,
        };
        found.into_iter().collect()
    }

    /// The statement in which a name is written.
    pub fn statement(&self, name: Span) -> Option<&ast::Statement> {
        self.trees.get(&name.file)?.statements.iter().find(|statement| statement.span.range().contains(&name.start))
    }

    fn value(&self, mention: &Mention, key: &str) -> Option<usize> {
        let is_named = |place: &usize| self.mentions.get(*place).is_some_and(|other| other.name.key() == key);
        let parameter = mention.parameters.clone().find(is_named);
        let place = parameter.or_else(|| self.find(mention.name.span.file, key, Kind::Value))?;
        // A plain name hides no built-in function.
        let is_built_in = mention.is_called && !self.mentions[place].is_called && Builtin::find(key, true).is_some();
        (!is_built_in).then_some(place)
    }

    fn find(&self, file: FileId, key: &str, kind: Kind) -> Option<usize> {
        let (mut files, mut next, mut found) = (IndexSet::from([file]), 0, Vec::new());
        while let Some(&file) = files.get_index(next) {
            let places = self.bindings.get(&(file, key.to_owned())).map_or(&[][..], Vec::as_slice);
            found.extend(places.iter().find(|&&place| self.mentions[place].role == Role::Defines(kind)));
            for &place in places {
                if let Role::Imported(Some(path)) = self.mentions[place].role {
                    files.extend(self.targets.get(&path));
                }
            }
            next += 1;
        }
        // A file may add tags to a regime that it imports.
        if kind == Kind::Regime { found.last().copied() } else { found.first().copied() }
    }
}
