//! The names that a document defines, and what to say of one that it does not.

use indexmap::{IndexMap, IndexSet};

use super::checker::Checker;
use super::definitions::Definition;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{self, Name, StatementKind};

/// The names in sight in one file. They match in any letter case.
#[derive(Default)]
pub struct Scope<'a> {
    /// Every `LET` and `PARAM`, of whichever file, in the order written.
    pub definitions: Vec<Definition<'a>>,
    pub values: Names<'a>,
    pub plans: Names<'a>,
    pub views: Names<'a>,
    wakes: Names<'a>,
    /// Names that a broken statement or a refused import may define.
    doubtful: IndexSet<String>,
}

/// Names of one kind, each with its place among the things of that kind.
#[derive(Default)]
pub struct Names<'a> {
    places: IndexMap<String, (usize, &'a Name)>,
    count: usize,
}

impl<'a> Names<'a> {
    /// Gives the next place to `name`; an earlier holder of the name keeps it, and is returned.
    fn add(&mut self, name: &'a Name) -> Option<&'a Name> {
        self.count += 1;
        let (place, first) = *self.places.entry(name.key()).or_insert((self.count - 1, name));
        (place != self.count - 1 && !name.text.is_empty()).then_some(first)
    }

    pub fn find(&self, name: &Name) -> Option<(usize, &'a Name)> {
        self.places.get(&name.key()).copied()
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'a str> {
        self.places.values().map(|(_, name)| name.text.as_str())
    }
}

impl<'a> Checker<'a> {
    /// Brings every name into sight, so that the order of statements does not matter.
    pub fn declare(&mut self, document: &'a ast::Document) {
        self.scope.doubtful.extend(document.unparsed_words.iter().map(Name::key));
        for statement in &document.statements {
            let (what, name, first) = match &statement.kind {
                StatementKind::Let(written) | StatementKind::Param(written) => {
                    let is_param = matches!(statement.kind, StatementKind::Param(_));
                    self.scope.definitions.push(Definition::new(written, is_param));
                    ("LET or PARAM", &written.name, self.scope.values.add(&written.name))
                }
                StatementKind::Plan(plan) => ("plan", &plan.name, self.scope.plans.add(&plan.name)),
                StatementKind::View(view) => ("view", &view.name, self.scope.views.add(&view.name)),
                StatementKind::Wake(wake) => ("wake", &wake.name, self.scope.wakes.add(&wake.name)),
                StatementKind::Import(import) => {
                    self.import(import, statement.span);
                    continue;
                }
                _ => continue,
            };
            if let Some(first) = first {
                self.duplicate(what, name, first.span);
                // Nobody knows which of the two a use means.
                if let (StatementKind::Let(_) | StatementKind::Param(_), Some((place, _))) =
                    (&statement.kind, self.scope.values.find(name))
                {
                    self.scope.definitions[place].is_sound = false;
                }
            }
        }
    }

    fn import(&mut self, import: &ast::Import, span: Span) {
        self.scope.doubtful.extend(import.names.iter().map(Name::key));
        if import.path.is_some() {
            let error = Diagnostic::error("E0205", span, "IMPORT is not supported yet");
            self.report(error.label("nothing is read from there").help("copy the definitions into this document"));
        }
    }

    pub fn duplicate(&mut self, what: &str, name: &Name, first: Span) {
        let error = Diagnostic::error("E0202", name.span, format!("there is already a {what} named `{}`", name.text));
        self.report(error.label("the second").also(first, "the first").help("rename or remove one of them"));
    }

    pub fn plan_named(&mut self, name: &Name) -> Option<usize> {
        self.look_up("plan", name, |scope| &scope.plans)
    }

    pub fn view_named(&mut self, name: &Name) -> Option<usize> {
        self.look_up("view", name, |scope| &scope.views)
    }

    fn look_up(&mut self, what: &str, name: &Name, names: for<'s> fn(&'s Scope<'a>) -> &'s Names<'a>) -> Option<usize> {
        let Some((place, definition)) = names(&self.scope).find(name) else {
            let known = names(&self.scope).spellings();
            return self.refuse(self.unknown(what, name, known)?);
        };
        self.refer(name.span, Some(definition.span), None);
        Some(place)
    }

    pub fn is_doubtful(&self, name: &Name) -> bool {
        name.text.is_empty() || self.scope.doubtful.contains(&name.key())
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
        Some(match nearest(&name.text, &known)[..] {
            [only] => error.help(format!("did you mean `{only}`?")).replace_with(only),
            [first, second, ..] => error.help(format!("did you mean `{first}` or `{second}`?")),
            [] if known.is_empty() => error.help(format!("the document has no {what}; add one of that name")),
            [] if known.len() <= LISTED => error.help(format!("the choices are `{}`", known.join("`, `"))),
            [] => error.help("check its spelling, or define it"),
        })
    }
}

/// The names fewest slips of the finger away, if any is close.
fn nearest<'k>(name: &str, known: &[&'k str]) -> Vec<&'k str> {
    const LONGEST: usize = 64;
    let name = name.to_lowercase();
    let most = (name.len() / 3).clamp(usize::from(name.len() > 2), 3);
    let slips = |candidate: &str| {
        let comparable = name.len() <= LONGEST && candidate.len().abs_diff(name.len()) <= most;
        comparable.then(|| strsim::osa_distance(&name, &candidate.to_lowercase())).filter(|slips| *slips <= most)
    };
    let close: IndexSet<_> = known.iter().filter_map(|candidate| Some((slips(candidate)?, *candidate))).collect();
    let fewest = close.iter().map(|(slips, _)| *slips).min();
    close.into_iter().filter(|(slips, _)| Some(*slips) == fewest).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        unknown_name "E0201" [
            "~ WHEN spot > VWPA DO buy 1",
            "~ WHEN price > 100 DO buy 1",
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
        import "E0205" ["IMPORT macd FROM std/momentum\n~ WHEN macd(5m) > 0 DO buy 1"]
    }

    #[test]
    fn a_name_may_be_used_before_it_is_defined_and_may_shadow_a_built_in() {
        accepted("~ WHEN UP DO buy 1 LET up = spot > level PARAM level = 100");
        accepted("LET gap = spot > 100 ~ WHEN gap DO buy 1");
        accepted("LET atr = atr(14, 5m) ~ DO buy 1 STOP 2 * atr");
    }
}
