//! The names that a document defines, and what to say of one that it does not.

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};

use super::definitions::Definition;
use super::spelling::did_you_mean;
use crate::check::checker::Checker;
use crate::check::imports::{Imports, Kind, Linked, defined_by};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::syntax::ast::{Name, StatementKind};

/// The names in sight in each file. They match in any letter case.
#[derive(Default)]
pub struct Scope<'a> {
    /// Every `LET` and `PARAM`, of whichever file, in the order written.
    pub definitions: Vec<Definition<'a>>,
    pub values: Names<'a>,
    pub plans: Names<'a>,
    pub views: Names<'a>,
    wakes: Names<'a>,
    /// Names that a broken statement or a refused import may define.
    pub doubtful: IndexSet<(FileId, String)>,
    pub imports: Option<&'a Imports>,
}

impl<'a> Scope<'a> {
    /// Regimes have none, since a tape may set them too.
    pub fn names_mut(&mut self, kind: Kind) -> Option<&mut Names<'a>> {
        match kind {
            Kind::Value => Some(&mut self.values),
            Kind::Plan => Some(&mut self.plans),
            Kind::View => Some(&mut self.views),
            Kind::Wake => Some(&mut self.wakes),
            Kind::Regime => None,
        }
    }
}

/// Names of one kind, each with its place among the things of that kind.
#[derive(Default)]
pub struct Names<'a> {
    places: IndexMap<(FileId, String), Binding<'a>>,
    count: usize,
}

struct Binding<'a> {
    place: usize,
    definition: &'a Name,
    /// The definition, or the name in an `IMPORT`.
    written: &'a Name,
    is_used: Cell<bool>,
}

impl<'a> Names<'a> {
    /// Gives the next place to `name`; an earlier holder of the name keeps it, and is returned.
    fn add(&mut self, name: &'a Name) -> Option<&'a Name> {
        self.count += 1;
        self.alias(name, self.count - 1, name)
    }

    /// Lets `name` stand, in its file, for the thing at `place`; an earlier holder is returned instead.
    pub fn alias(&mut self, name: &'a Name, place: usize, definition: &'a Name) -> Option<&'a Name> {
        let binding = Binding { place, definition, written: name, is_used: Cell::new(false) };
        let first = self.places.entry((name.span.file, name.key())).or_insert(binding).written;
        (!std::ptr::eq(first, name) && !name.text.is_empty()).then_some(first)
    }

    /// What a name means in the file in which it is written.
    pub fn find(&self, name: &Name) -> Option<(usize, &'a Name)> {
        self.find_in(name.span.file, name)
    }

    pub fn find_in(&self, file: FileId, name: &Name) -> Option<(usize, &'a Name)> {
        let binding = self.places.get(&(file, name.key()))?;
        binding.is_used.set(true);
        Some((binding.place, binding.definition))
    }

    /// The place of what `name` stands for, if nothing has looked it up.
    pub fn unused(&self, name: &Name) -> Option<usize> {
        let binding = self.places.get(&(name.span.file, name.key()))?;
        (!binding.is_used.get()).then_some(binding.place)
    }

    pub fn spellings(&self, file: FileId) -> impl Iterator<Item = &'a str> {
        let written = self.places.values().map(|binding| binding.written);
        written.filter(move |name| name.span.file == file).map(|name| name.text.as_str())
    }
}

impl<'a> Checker<'a> {
    /// Brings every name into sight, so that the order of statements does not matter.
    pub fn declare(&mut self, linked: &'a Linked) {
        for statement in &linked.document.statements {
            if let StatementKind::Let(written) | StatementKind::Param(written) = &statement.kind {
                let is_param = matches!(statement.kind, StatementKind::Param(_));
                self.scope.definitions.push(Definition::new(written, is_param));
            }
            if let Some((kind, name)) = defined_by(statement)
                && let Some(first) = self.scope.names_mut(kind).and_then(|names| names.add(name))
            {
                self.duplicate(kind.word(), name, first.span);
                self.distrust(kind, name);
            }
        }
        self.declare_imports(&linked.imports);
    }

    /// Nobody knows which of two values with one name a use means.
    pub fn distrust(&mut self, kind: Kind, name: &Name) {
        if let (Kind::Value, Some((place, _))) = (kind, self.scope.values.find(name)) {
            self.scope.definitions[place].is_sound = false;
        }
    }

    pub fn duplicate(&mut self, what: &str, name: &Name, first: Span) {
        let error = Diagnostic::error("E0202", name.span, format!("there is already a {what} named `{}`", name.text));
        self.report(error.label("the second").also(first, "the first").help("rename or remove one of them"));
    }

    pub fn plan_named(&mut self, name: &Name) -> Option<usize> {
        self.look_up(Kind::Plan, name, |scope| &scope.plans)
    }

    pub fn view_named(&mut self, name: &Name) -> Option<usize> {
        self.look_up(Kind::View, name, |scope| &scope.views)
    }

    fn look_up(&mut self, kind: Kind, name: &Name, names: for<'s> fn(&'s Scope<'a>) -> &'s Names<'a>) -> Option<usize> {
        let Some((place, definition)) = names(&self.scope).find(name) else {
            if self.is_left_behind(kind, name) {
                return None;
            }
            let error = self.unknown(kind.word(), name, names(&self.scope).spellings(name.span.file))?;
            let error = self.offer_import(error, kind, name);
            return self.refuse(error);
        };
        self.refer(name.span, Some(definition.span), None);
        Some(place)
    }

    pub fn is_doubtful(&self, name: &Name) -> bool {
        name.text.is_empty() || self.scope.doubtful.contains(&(name.span.file, name.key()))
    }

    /// The error for a name that is not among `known`, unless another fault explains its absence.
    pub fn unknown<'k>(&self, what: &str, name: &Name, known: impl Iterator<Item = &'k str>) -> Option<Diagnostic> {
        const LISTED: usize = 8;
        if self.is_doubtful(name) {
            return None;
        }
        let error = Diagnostic::error("E0201", name.span, format!("there is no {what} named `{}`", name.text));
        let error = error.label("unknown");
        if !self.may_suggest() {
            return Some(error);
        }
        let known: Vec<&str> = known.filter(|known| !known.is_empty()).collect();
        did_you_mean(&error, &name.text, &known).or_else(|| {
            Some(error.help(match known.len() {
                0 => format!("the document has no {what}; add one of that name"),
                1..=LISTED => format!("the choices are `{}`", known.join("`, `")),
                _ => "check its spelling, or define it".into(),
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        unknown_name "E0201" [
            "~ WHEN spot > VWPA DO buy 1",
            "~ WHEN price > 100 DO buy 1",
            "~ WHEN spot > dema(20, 5m) DO buy 1",
            "~ WHEN spot > sma200 DO buy 1",
            "~ DO buy 1 OTM C 0dte",
            "~ DO buy 1 EXIT eod",
            "~ WHEN VIX < 20 DO buy 1",
            "~ WHEN spot > smaa(20, 5m) DO buy 1",
            "LET up = spto > 1\n~ WHEN up AND up DO buy 1 EXIT NOT up",
            "LET unused = nonsense\n~ DO buy 1",
            "LET one(x) = 1\n~ DO buy (one(nonsense))",
            "~ DO buy 1 EXIT fills.cuont > 1",
            "~ WHEN plan(a).filed DO buy 1",
            "~ DO buy 1 ARM hedge",
            "USING XYZ VIEW desk levels WAKE w every 1h DELIVER dsek",
            "~ DO buy 1 GRADE all FILL touch-v2",
            "~ DO buy 1 GRADE all BY year",
            "PARAM fast = 1 ~ DO buy fast GRADE a SWEEP fats 1, 2",
        ]
        duplicate_name "E0202" [
            "~ DO buy 1\nPLAN a budget 0.1R DO buy 2",
            "LET n = 1%\nPARAM N = 2\n~ DO buy n",
            "LET f(x, x) = x\n~ DO buy (f(1, 2))",
            "USING AAPL, MSFT, aapl",
            "~ regime {intraday: trend, intraday: chop} DO buy 1",
        ]
    }

    #[test]
    fn a_name_may_be_used_before_it_is_defined_and_may_shadow_a_built_in() {
        accepted("~ WHEN UP DO buy 1 LET up = spot > level PARAM level = 100");
        accepted("LET gap = spot > 100 ~ WHEN gap DO buy 1");
        accepted("PARAM tick = 20 PARAM atm = 5m ~ WHEN spot > sma(tick, atm) DO buy 1 @ mid esc ask atm");
        accepted("LET atr = atr(14, 5m) ~ DO buy 1 STOP 2 * atr");
    }
}
