//! Imported names in the checker's scope, and what to say of one that should have been imported.

use super::{Imports, Kind};
use crate::check::checker::Checker;
use crate::check::stdlib;
use crate::diagnostic::{Diagnostic, FileId};
use crate::syntax::ast::Name;

impl<'a> Checker<'a> {
    pub fn declare_imports(&mut self, imports: &'a Imports) {
        self.scope.imports = Some(imports);
        self.scope.doubtful.extend(imports.doubtful.iter().cloned());
        for (name, from) in &imports.aliases {
            for kind in [Kind::Value, Kind::Plan, Kind::Wake, Kind::View] {
                let Some(names) = self.scope.names_mut(kind) else { continue };
                let Some((place, definition)) = names.find_in(*from, name) else { continue };
                let Some(other) = names.alias(name, place, definition) else {
                    self.refer(name.span, Some(definition.span), None);
                    continue;
                };
                let (first, second) = if other.span < name.span { (other, name) } else { (name, other) };
                self.duplicate(kind.word(), second, first.span);
                self.distrust(kind, name);
            }
        }
    }

    /// Whether an `IMPORT` failed that may have been meant to bring the document's plans.
    pub fn lacks_an_import(&self) -> bool {
        self.scope.imports.is_some_and(|imports| imports.doubtful.iter().any(|(file, _)| *file == FileId::ROOT))
    }

    /// Refuses the use, in an imported file, of something there that the document did not import.
    pub fn is_left_behind(&mut self, kind: Kind, name: &Name) -> bool {
        let key = (name.span.file, name.key());
        let left = self.scope.imports.and_then(|imports| imports.left_behind.get(&key));
        let Some(&(_, definition)) = left.and_then(|left| left.iter().find(|(other, _)| *other == kind)) else {
            return false;
        };
        if self.scope.doubtful.insert(key) {
            let message = format!("the {} `{}` is needed here, but was not imported", kind.word(), name.text);
            let error = Diagnostic::error("E0213", name.span, message)
                .label("no part of the document")
                .also(definition, "defined here")
                .help(format!("an IMPORT brings only what it names; import `{}` too", name.text));
            // One more plan is one more thing that trades, which is for the author to decide.
            let mut error = self.extend_import(error, &name.text, |file| file == name.span.file);
            error.fixes.iter_mut().for_each(|fix| fix.needs_choice = kind == Kind::Plan);
            self.report(error);
        }
        true
    }

    /// Turns the error for an unknown name into advice to import it, if `std/` has one of that kind.
    pub fn offer_import(&mut self, mut error: Diagnostic, kind: Kind, name: &Name) -> Diagnostic {
        let entry = stdlib::find_of(kind, &name.text).filter(|_| kind != Kind::Plan);
        let Some((entry, imports)) = entry.zip(self.scope.imports) else { return error };
        // The one IMPORT mends every use.
        self.scope.doubtful.insert((name.span.file, name.key()));
        error.fixes.clear();
        let line = format!("IMPORT {} FROM {}", entry.name, entry.module);
        let error = error
            .label("not imported")
            .help(format!("`{}` is in {}. {}", entry.signature, entry.module, entry.meaning));
        if name.span.file != FileId::ROOT {
            return error.help(format!("add `{line}` to this file"));
        }
        let error = self.extend_import(error, &entry.name, |file| self.sources.name(file) == entry.module);
        if error.fixes.is_empty() { error.fix(format!("add `{line}`"), imports.top, line + "\n") } else { error }
    }

    /// Offers to add `name` to the document's `IMPORT` from that file, if it has one.
    fn extend_import(&self, error: Diagnostic, name: &str, is_file: impl Fn(FileId) -> bool) -> Diagnostic {
        let mut statements = self.scope.imports.iter().flat_map(|imports| &imports.statements);
        match statements.find(|(_, file)| is_file(*file)).and_then(|(import, _)| import.names.last()) {
            Some(last) => error.fix(format!("add `{name}` to the IMPORT"), last.span.after(), format!(", {name}")),
            None => error,
        }
    }

    /// A name that also brings a regime, plan, wake or view is of use by that alone.
    pub fn unused_imports(&mut self, brought: impl Iterator<Item = &'a Name>) {
        let brought: indexmap::IndexSet<_> = brought.map(Name::key).collect();
        let aliases = self.scope.imports.into_iter().flat_map(|imports| &imports.aliases);
        for (name, _) in aliases.filter(|(name, _)| name.span.file == FileId::ROOT && !brought.contains(&name.key())) {
            // A PARAM is imported for `--set` to reach it, and may be read only in its own file.
            let is_read_param =
                |place: usize| self.scope.definitions[place].is_param && self.scope.definitions[place].is_used;
            if self.scope.values.unused(name).is_some_and(|place| !is_read_param(place)) {
                let warning = Diagnostic::warning("W0201", name.span, format!("`{}` is never used", name.text));
                self.report(warning.label("imported here").help("use it, or take it out of the IMPORT"));
            }
        }
    }
}
