//! The names in a `GRADE`, and the values of its sweeps.

pub(super) mod sweep;
pub(super) mod variant;

use crate::check::checker::Checker;
use crate::check::names::params::literal_type;
use crate::check::typed::{Grade, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind, Name, SweepValues};
use sweep::Sweep;

pub const FILL_MODELS: [&str; 3] = ["strict-cross-v1", "touch-v1", "last-price-v1"];
const DIMENSIONS: [&str; 4] = ["weekday", "month", "plan", "regime.<name>"];

impl Checker<'_> {
    pub fn grade(&mut self, grade: &ast::Grade, span: Span) -> Grade {
        if let Some(plan) = &grade.plan {
            self.plan_named(plan);
        }
        if let Some(over) = grade.over.filter(|over| over.value.0 > over.value.1) {
            let error =
                Diagnostic::error("E0309", over.span, "this period ends before it starts").label("no day lies in it");
            self.report(error.help("put the earlier date first"));
        }
        if let Some(model) = &grade.fill {
            self.one_of("fill model", model, &FILL_MODELS);
        }
        // A tape may set regimes too, so any name is right.
        let is_regime = |name: &Name| name.key().strip_prefix("regime.").is_some_and(|regime| !regime.is_empty());
        for dimension in grade.by.iter().filter(|dimension| !is_regime(dimension)) {
            self.one_of("dimension", dimension, &DIMENSIONS);
        }
        let mut swept = indexmap::IndexMap::new();
        for param in grade.sweeps.iter().map(|sweep| &sweep.param) {
            if let Some(first) = swept.insert(param.key(), param.span) {
                self.duplicate("sweep", param, first);
            }
        }
        Grade {
            span,
            plan: grade.plan.as_ref().map(|plan| plan.text.clone()),
            over: grade.over.map(|over| over.value),
            fill: grade.fill.as_ref().map(Name::key),
            versus: grade.versus.iter().map(|versus| versus.value).collect(),
            by: grade.by.iter().map(Name::key).collect(),
            sweeps: grade.sweeps.iter().filter_map(|sweep| self.sweep(sweep)).collect(),
        }
    }

    fn one_of(&mut self, what: &str, name: &Name, known: &[&str]) -> Option<()> {
        if known.contains(&name.key().as_str()) {
            return Some(());
        }
        self.refuse(self.unknown(what, name, known.iter().copied())?)
    }

    fn sweep(&mut self, sweep: &ast::Sweep) -> Option<Sweep> {
        let definition = self.scope.values.find(&sweep.param).map(|(place, _)| &self.scope.definitions[place]);
        let Some(param) = definition.filter(|definition| definition.is_param).map(|param| param.written) else {
            let params = self.scope.definitions.iter().filter(|definition| {
                definition.is_param
                    && self.scope.values.find_in(sweep.param.span.file, &definition.written.name).is_some()
            });
            return self.refuse(self.unknown(
                "PARAM",
                &sweep.param,
                params.map(|param| param.written.name.text.as_str()),
            )?);
        };
        self.refer(sweep.param.span, Some(param.name.span), None);
        let ty = literal_type(&param.value)?;
        let values: Vec<_> = match &sweep.values {
            SweepValues::Range { from, to, step } => {
                let is_time_step = |step: &&ast::Expr| ty == Type::Clock && literal_type(step) == Some(Type::Duration);
                [from, to].into_iter().chain(step.iter().filter(|step| !is_time_step(step))).collect()
            }
            SweepValues::List(values) => values.iter().collect(),
        };
        let Some(odd) = values.iter().find(|value| literal_type(value) != Some(ty)) else {
            return Sweep::new(&param.name.text, &sweep.values).map_err(|error| self.report(*error)).ok();
        };
        if matches!(odd.kind, ExprKind::Invalid) {
            return None;
        }
        let error = Diagnostic::error(
            "E0303",
            odd.span,
            format!("each value of `{}` must be {}", param.name.text, ty.described()),
        )
        .label("not a literal of that type")
        .also(param.value.span, ty.described());
        self.refuse(error.help(format!("write the values like {}", ty.examples())))
    }
}
