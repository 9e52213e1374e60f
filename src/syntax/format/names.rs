//! How a document spells the names that it defines.

use indexmap::IndexMap;

use crate::syntax::ast::{Document, Name, StatementKind};

/// Names of different kinds do not clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Value,
    Plan,
    View,
    Regime,
    Tag,
}

pub struct Names<'d>(IndexMap<(Namespace, String), &'d str>);

impl<'d> Names<'d> {
    pub fn of(document: &'d Document) -> Self {
        use Namespace::*;
        let mut names = IndexMap::new();
        let mut define = |namespace, name: &'d Name| {
            names.entry((namespace, name.key())).or_insert(name.text.as_str());
        };
        for statement in &document.statements {
            match &statement.kind {
                StatementKind::Let(definition) | StatementKind::Param(definition) => define(Value, &definition.name),
                StatementKind::Plan(plan) => define(Plan, &plan.name),
                StatementKind::View(view) => define(View, &view.name),
                StatementKind::Regime(regime) => {
                    define(Regime, &regime.tag.regime);
                    define(Tag, &regime.tag.tag);
                }
                StatementKind::Import(import) => {
                    for name in &import.names {
                        [Value, Plan, View, Regime].into_iter().for_each(|namespace| define(namespace, name));
                    }
                }
                _ => {}
            }
        }
        Self(names)
    }

    pub fn spelling(&self, namespace: Namespace, name: &str) -> Option<&'d str> {
        self.0.get(&(namespace, name.to_lowercase())).copied()
    }
}
