//! `LET` and `PARAM`: their names and cycles, checked whether used or not, and their inlining.

use super::{Meaning, word_of};
use crate::check::checker::Checker;
use crate::check::cycles::{self, Link};
use crate::check::expression::value::{Frame, Place, Value};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::syntax::ast::{self, Expr, ExprKind, Name};

const MAX_INLINED_NODES: u64 = 1_000_000;
const MAX_PARAMETERS: usize = 64;

pub struct Definition<'a> {
    pub written: &'a ast::Definition,
    pub is_param: bool,
    /// False once a fault rules out inlining it.
    pub is_sound: bool,
    pub is_used: bool,
    size: Size,
}

/// The nodes of an inlined body: its own, and how many copies it makes of each argument.
#[derive(Default)]
struct Size {
    own: u64,
    copies: Vec<u64>,
}

impl<'a> Definition<'a> {
    pub fn new(written: &'a ast::Definition, is_param: bool) -> Self {
        let is_sound = !matches!(written.value.kind, ExprKind::Invalid);
        Self { written, is_param, is_sound, is_used: false, size: Size::default() }
    }
}

impl Checker<'_> {
    pub fn definitions(&mut self) {
        let links: Vec<_> = (0..self.scope.definitions.len()).map(|place| self.definition(place)).collect();
        let ordering = cycles::order(&links);
        for cycle in &ordering.cycles {
            self.recursion(cycle);
        }
        for place in ordering.closers {
            self.scope.definitions[place].is_sound = false;
        }
        for place in ordering.order {
            let Definition { written, is_sound: true, .. } = self.scope.definitions[place] else { continue };
            self.scope.definitions[place].size = self.size_of(&written.value, &written.parameters);
        }
    }

    /// Checks the names in one definition, and gives the definitions that it uses.
    fn definition(&mut self, place: usize) -> Vec<Link> {
        let Definition { written, is_param, .. } = self.scope.definitions[place];
        let mut links = Vec::new();
        let is_sound = if is_param {
            self.param(written)
        } else if written.name.span.file != FileId::ROOT {
            // What is wrong in an imported LET matters only where it is used, and is told there.
            self.parameters(&written.parameters).map(|()| self.links(&written.value, &written.parameters, &mut links))
        } else {
            self.parameters(&written.parameters).map(|()| self.survey(&written.value, &written.parameters, &mut links))
        };
        self.scope.definitions[place].is_sound &= is_sound.is_some();
        links
    }

    fn parameters(&mut self, parameters: &[Name]) -> Option<()> {
        if let Some(surplus) = parameters.get(MAX_PARAMETERS) {
            let error = Diagnostic::error("E0607", surplus.span, "a LET may have at most 64 parameters");
            return self.refuse(error.label("one too many").help("split it into smaller LETs"));
        }
        for (place, name) in parameters.iter().enumerate() {
            if let Some(first) = parameters[..place].iter().find(|first| first.key() == name.key()) {
                self.duplicate("parameter", name, first.span);
                return None;
            }
        }
        Some(())
    }

    /// Resolves every name in an expression without typing it.
    pub fn survey(&mut self, expr: &Expr, parameters: &[Name], links: &mut Vec<Link>) {
        if let Some((name, _)) = word_of(expr) {
            if let Some(Meaning::Definition(to)) = self.resolve_use(expr, parameters) {
                links.push(Link { to, span: name.span });
            }
        } else if let ExprKind::PlanState { plan, field } = &expr.kind {
            self.plan_state(plan, field, expr.span);
        }
        for operand in expr.operands() {
            self.survey(operand, parameters, links);
        }
    }

    fn links(&self, expr: &Expr, parameters: &[Name], links: &mut Vec<Link>) {
        if let Some((name, arguments)) = word_of(expr)
            && let Some(Meaning::Definition(to)) = self.meaning(&name, arguments.is_some(), parameters)
        {
            links.push(Link { to, span: name.span });
        }
        expr.operands().for_each(|operand| self.links(operand, parameters, links));
    }

    fn recursion(&mut self, cycle: &[Link]) {
        let Some((last, before)) = cycle.split_last() else { return };
        let name = &self.scope.definitions[last.to].written.name;
        let error = Diagnostic::error("E0203", last.span, format!("`{}` is defined in terms of itself", name.text))
            .label("this leads back to it")
            .also(name.span, "defined here")
            .help("a LET is a name for a formula, not a variable; for an earlier value use `ago(x, 5m, 1)`");
        self.report(before.iter().fold(error, |error, link| error.also(link.span, "by way of this")));
    }

    fn size_of(&self, expr: &Expr, parameters: &[Name]) -> Size {
        let mut size = Size { own: 0, copies: vec![0; parameters.len()] };
        self.weigh(expr, parameters, 1, &mut size);
        size
    }

    /// Adds so many copies of `expr` to `size`.
    fn weigh(&self, expr: &Expr, parameters: &[Name], copies: u64, size: &mut Size) {
        let word = word_of(expr);
        match word.and_then(|(name, arguments)| self.meaning(&name, arguments.is_some(), parameters)) {
            Some(Meaning::Parameter(place)) => size.copies[place] = size.copies[place].saturating_add(copies),
            Some(Meaning::Definition(place)) => {
                let inlined = &self.scope.definitions[place].size;
                size.own = size.own.saturating_add(copies.saturating_mul(inlined.own.max(1)));
                for (argument, each) in expr.operands().zip(&inlined.copies) {
                    self.weigh(argument, parameters, copies.saturating_mul(*each), size);
                }
            }
            _ => {
                size.own = size.own.saturating_add(copies);
                expr.operands().for_each(|operand| self.weigh(operand, parameters, copies, size));
            }
        }
    }

    /// Types the body of the definition at `place` where `used` stands.
    pub fn inline(&mut self, place: usize, used: &Expr, arguments: &[Expr], at: Place) -> Option<Value> {
        let Definition { written, is_sound, .. } = self.scope.definitions[place];
        let outer = self.inlining;
        if outer.is_none() {
            // The body may never read an argument.
            arguments.iter().for_each(|argument| self.survey(argument, &[], &mut Vec::new()));
            self.make_room(self.size_of(used, &[]).own, used.span)?;
        }
        if !is_sound {
            return None;
        }
        self.inlining = outer.or(Some(used.span));
        let frame = Frame { parameters: &written.parameters, arguments, caller: at.frame };
        let value = self.expr(&written.value, Place { frame: Some(&frame), ..at });
        self.inlining = outer;
        let value = value?;
        Some(if super::params::literal_type(&written.value).is_some() || value.via.is_some() && arguments.is_empty() {
            Value { via: Some(used.span), ..value }
        } else {
            Value { span: used.span, via: None, ..value }
        })
    }

    fn make_room(&mut self, nodes: u64, span: Span) -> Option<()> {
        self.inlined_nodes = self.inlined_nodes.saturating_add(nodes);
        if self.inlined_nodes <= MAX_INLINED_NODES {
            return Some(());
        }
        let error = Diagnostic::error("E0605", span, "the LETs of this document expand to more than 1,000,000 nodes");
        self.refuse(
            error.label("this use passes the limit").help("each use copies a LET whole; use fewer layers of them"),
        )
    }

    pub fn unused_definitions(&mut self) {
        for place in 0..self.scope.definitions.len() {
            let Definition { written, is_used: false, .. } = self.scope.definitions[place] else { continue };
            let name = &written.name;
            if name.span.file != FileId::ROOT {
                continue;
            }
            let warning = Diagnostic::warning("W0201", name.span, format!("`{}` is never used", name.text));
            self.report(warning.label("defined here").help("use it or remove it"));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    /// `LET a0` and so many more, each made of the one before, and a plan that uses the last.
    fn layers(count: usize, layer: &str, used: &str) -> String {
        let lets = (1..=count).map(|n| layer.replace("NEW", &format!("a{n}")).replace("OLD", &format!("a{}", n - 1)));
        let first = if used.is_empty() { "LET a0 = spot\n" } else { "LET a0(x) = x + x\n" };
        format!("{first}{}\n~ WHEN a{count}{used} > 1 DO buy 1", lets.collect::<Vec<_>>().join("\n"))
    }

    rules! {
        recursion "E0203" [
            "LET x = x + x\n~ WHEN spot > x DO buy 1",
            "LET a = b(1)\nLET b(n) = c + n\nLET c = a\n~ DO buy 1",
        ]
        too_many_nodes "E0605" [
            &layers(80, "LET NEW = OLD + OLD", ""),
            &layers(9, "LET NEW(x) = OLD(OLD(x))", "(nonsense)"),
        ]
        too_deep "E0606" [&layers(5000, "LET NEW = OLD + 1", "")]
        too_many_parameters "E0607" [
            &format!("USING XYZ LET f({}) = 1", (0..65).map(|n| format!("x{n}")).collect::<Vec<_>>().join(",\n")),
        ]
        unused "W0201" ["PARAM n = 1\n~ DO buy 1 STOP -1%"]
    }

    #[test]
    fn the_deepest_expression_fits_a_test_thread() {
        accepted(&layers(250, "LET NEW = abs(OLD)", ""));
    }

    #[test]
    fn an_argument_is_typed_where_its_parameter_stands() {
        accepted("LET avg(x, n, tf) = sma(2 * n, tf, x) ~ WHEN avg(close, 5, tick) > avg(high, 10, 1d) DO buy 1");
        accepted("LET over(a, b) = a > b ~ WHEN over(velocity(1m), p95) AND over(spot, 5) DO buy 1");
        accepted("LET near = mid - 1c LET anyhow = mkt ~ DO buy 1 @ near esc anyhow 1m");
    }
}
