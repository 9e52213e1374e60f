//! Makes one document of a document and its imports.

use indexmap::{IndexMap, IndexSet};

use super::load::{Files, Origin};
use super::{Kind, saved_path};
use crate::diagnostic::{FileId, Span};
use crate::syntax::ast::{self, Import, Name, Statement, StatementKind};
use crate::syntax::canonical;

pub struct Linked {
    /// The document's statements, each `IMPORT` followed by the regimes, plans, wakes and views that
    /// it brings; then every `LET` and `PARAM` of the other files.
    pub document: ast::Document,
    pub imports: Imports,
    /// The canonical text of the document, then of each file that it imports.
    pub canonical: Vec<String>,
}

/// What the checker needs to know of the files behind a linked document.
pub struct Imports {
    pub(super) aliases: Vec<(Name, FileId)>,
    pub(super) doubtful: IndexSet<(FileId, String)>,
    /// What a file has in sight that is no part of the document, by name, and where it is defined.
    pub(super) left_behind: IndexMap<(FileId, String), Vec<(Kind, Span)>>,
    /// The document's own `IMPORT`s, each with the file that it leads to.
    pub(super) statements: Vec<(Import, FileId)>,
    /// Where a new `IMPORT` can go.
    pub(super) top: Span,
    pub entrances: Vec<Option<Span>>,
}

impl Files {
    pub fn link(mut self) -> Linked {
        let top = self
            .file(FileId::ROOT)
            .tree
            .statements
            .first()
            .map(|statement| statement.span.before())
            .unwrap_or_default();
        let (brought, statements) = self.brought();
        let left_behind = self.left_behind(&brought);
        let mut after = IndexMap::<usize, Vec<Statement>>::new();
        for (origin, import) in brought {
            after.entry(import).or_default().push(self.statement(origin).clone());
        }
        let entrances = self.files.iter().map(|file| file.entrance).collect();
        let mut trees: Vec<_> = self.files.drain(..).map(|file| file.tree).collect();
        let canonical = trees.iter_mut().map(|tree| canonical_by_place(tree, &self.targets)).collect();
        let mut document = trees.remove(0);
        for (place, statement) in std::mem::take(&mut document.statements).into_iter().enumerate() {
            document.statements.push(statement);
            document.statements.extend(after.swap_remove(&place).unwrap_or_default());
        }
        let is_value =
            |statement: &Statement| matches!(statement.kind, StatementKind::Let(_) | StatementKind::Param(_));
        document.statements.extend(trees.into_iter().flat_map(|tree| tree.statements).filter(is_value));
        let imports =
            Imports { aliases: self.aliases, doubtful: self.doubtful, left_behind, statements, top, entrances };
        Linked { document, imports, canonical }
    }

    /// The statements that become part of the document, each with the place of the `IMPORT` that asks for it.
    fn brought(&self) -> (IndexMap<Origin, usize>, Vec<(Import, FileId)>) {
        let (mut brought, mut imports) = (IndexMap::new(), Vec::new());
        for (place, statement) in self.file(FileId::ROOT).tree.statements.iter().enumerate() {
            let StatementKind::Import(import) = &statement.kind else { continue };
            let Some(&target) = import.path.as_ref().and_then(|path| self.targets.get(&path.span)) else { continue };
            let origins = import.names.iter().filter_map(|name| self.file(target).offers.get(&name.key())).flatten();
            for origin in origins.filter(|origin| self.kind(**origin) != Some(Kind::Value)) {
                brought.entry(*origin).or_insert(place);
            }
            imports.push((import.clone(), target));
        }
        (brought, imports)
    }

    fn left_behind(&self, brought: &IndexMap<Origin, usize>) -> IndexMap<(FileId, String), Vec<(Kind, Span)>> {
        let mut left = IndexMap::<_, Vec<_>>::new();
        for (id, file) in (0..).map(FileId).zip(&self.files).skip(1) {
            for (key, origins) in &file.offers {
                for &origin in origins.iter().filter(|origin| !brought.contains_key(*origin)) {
                    if let Some(kind) = self.kind(origin).filter(|kind| *kind != Kind::Value) {
                        left.entry((id, key.clone())).or_default().push((kind, self.statement(origin).keyword));
                    }
                }
            }
        }
        left
    }
}

/// Names each import by its place, and leaves out `GRADE`, so that neither changes an id.
fn canonical_by_place(tree: &mut ast::Document, targets: &IndexMap<Span, FileId>) -> String {
    for statement in &mut tree.statements {
        if let StatementKind::Import(Import { path: Some(path), .. }) = &mut statement.kind
            && let Some(target) = targets.get(&path.span)
        {
            path.text = saved_path(target.0 as usize - 1);
        }
    }
    let traded = tree.statements.iter().filter(|statement| !matches!(statement.kind, StatementKind::Grade(_)));
    canonical(&ast::Document { statements: traded.cloned().collect(), ..ast::Document::default() })
}
