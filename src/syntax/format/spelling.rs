//! The words whose spelling or spacing only the tree can tell: names, literals and operators.

use super::Builtins;
use super::names::{Names, Namespace};
use super::words::{Fold, Word};
use crate::diagnostic::Span;
use crate::market::Zone;
use crate::syntax::ast::*;
use crate::syntax::literal::split_unit;
use crate::syntax::token::{Token, span_of};

/// In no order.
pub fn spell(document: &Document, text: &str, tokens: &[Token], builtins: Builtins) -> Vec<Word> {
    let mut speller = Speller { text, tokens, builtins, names: Names::of(document), parameters: &[], words: vec![] };
    document.statements.iter().for_each(|statement| speller.statement(&statement.kind));
    speller.words
}

struct Speller<'d> {
    text: &'d str,
    tokens: &'d [Token<'d>],
    builtins: Builtins,
    names: Names<'d>,
    /// Those of the `LET` that is being spelled.
    parameters: &'d [Name],
    words: Vec<Word>,
}

impl<'d> Speller<'d> {
    fn statement(&mut self, statement: &'d StatementKind) {
        match statement {
            StatementKind::Import(import) => self.import(import),
            StatementKind::Using(using) => self.using(using),
            StatementKind::Param(definition) | StatementKind::Let(definition) => self.definition(definition),
            StatementKind::Regime(Regime { tag, when }) => {
                self.tag(tag);
                self.expression(when);
            }
            StatementKind::Band(band) => self.each([&band.spacing, &band.backstop, &band.wakes].into_iter().flatten()),
            StatementKind::BarsInterval(value) | StatementKind::Risk(_, value) => self.expression(value),
            StatementKind::Symbols(symbols) => symbols.iter().for_each(|symbol| self.symbol(symbol)),
            StatementKind::ActiveWindow(window) => {
                self.run_together(self.tokens_in(window.days.span));
                self.add(window.start.span, window.start.value);
                self.add(window.end.span, window.end.value);
                self.zone(window.zone.span, &window.zone.value);
            }
            StatementKind::View(view) => self.view(view),
            StatementKind::Wake(wake) => self.wake(wake),
            StatementKind::Plan(plan) => {
                self.as_written(&plan.name);
                plan.clauses.iter().for_each(|clause| self.clause(&clause.kind));
            }
            StatementKind::Grade(grade) => self.grade(grade),
            StatementKind::Invalid => {}
        }
    }

    fn import(&mut self, import: &Import) {
        for name in &import.names {
            self.as_written(name);
        }
        if let Some(path) = &import.path {
            self.name(path, &if path.key().starts_with("std/") { path.key() } else { path.text.clone() });
        }
    }

    fn using(&mut self, using: &Using) {
        match &using.instruments {
            Instruments::Symbols(symbols) => symbols.iter().for_each(|symbol| self.symbol(symbol)),
            Instruments::Pair { signal, exec } => [signal, exec].into_iter().for_each(|symbol| self.symbol(symbol)),
            Instruments::All(_) | Instruments::Invalid => {}
        }
        self.each(&using.expiry);
    }

    fn definition(&mut self, Definition { name, parameters, value }: &'d Definition) {
        self.as_written(name).joins_next = !parameters.is_empty();
        for parameter in parameters {
            self.as_written(parameter);
        }
        self.parameters = parameters;
        self.expression(value);
        self.parameters = &[];
    }

    fn view(&mut self, view: &View) {
        self.as_written(&view.name);
        self.each(&view.budget);
        for pane in &view.panes {
            match &pane.value {
                Pane::Tape { timeframe, rows } => self.each([timeframe].into_iter().chain(rows)),
                Pane::Chain { strikes } => self.each(strikes),
                Pane::Show(value) => self.expression(value),
                Pane::Levels | Pane::Plans | Pane::Fills | Pane::Journal => {}
            }
        }
    }

    fn wake(&mut self, wake: &Wake) {
        use WakeCause::*;
        self.as_written(&wake.name);
        if let When(value) | InMinutes(value) | AtClock(_, value) | Every(value) = &wake.cause.value {
            self.expression(value);
        }
        wake.deliver.iter().for_each(|view| self.reference(Namespace::View, view));
        self.each(wake.priority.iter().chain(&wake.budget));
    }

    fn grade(&mut self, grade: &Grade) {
        grade.plan.iter().for_each(|plan| self.reference(Namespace::Plan, plan));
        grade.over.iter().for_each(|dates| self.run_together(self.tokens_in(dates.span)));
        for name in grade.fill.iter().chain(&grade.by) {
            let key = name.key();
            let regime = key.strip_prefix("regime.").and_then(|regime| self.names.spelling(Namespace::Regime, regime));
            self.name(name, &regime.map_or(key, |regime| format!("regime.{regime}")));
        }
        for sweep in &grade.sweeps {
            self.value(&sweep.param);
            match &sweep.values {
                SweepValues::Range { from, to, step } => self.each([from, to].into_iter().chain(step)),
                SweepValues::List(values) => self.each(values),
            }
        }
    }

    fn clause(&mut self, clause: &ClauseKind) {
        use ClauseKind::*;
        match clause {
            Budget(value) | Repeat(value) | For(value) | Priority(value) | When(value) | Invalidate(value)
            | CancelIf(value) => {
                self.expression(value);
            }
            Ttl { plus, value } => {
                plus.iter().for_each(|&plus| self.add(plus, "+").joins_next = true);
                self.expression(value);
            }
            Regime(tags) => tags.iter().for_each(|tag| self.tag(tag)),
            Using(using) => self.using(using),
            Do(ticket) | Also(ticket) | Write(ticket) => self.ticket(ticket),
            Reload { when, ticket, max } | Roll { when, ticket, max } => {
                self.each([when].into_iter().chain(max));
                self.ticket(ticket);
            }
            Tp { level, frac, pricing } => {
                self.each([&level.value].into_iter().chain(frac));
                self.pricing(pricing);
            }
            Stop { level, when, .. } => {
                self.each([&level.value].into_iter().chain(when.iter().map(|when| &when.value)))
            }
            Exit { when, frac, pricing } => {
                self.each([when].into_iter().chain(frac));
                self.pricing(pricing);
            }
            Arm(plan) => self.reference(Namespace::Plan, plan),
            Once | Invalid(_) => {}
        }
    }

    fn ticket(&mut self, ticket: &Ticket) {
        for leg in &ticket.legs {
            self.expression(&leg.size);
            if let Some(OptionLeg { strike, right, expiry }) = &leg.option {
                self.each([strike].into_iter().chain(expiry));
                self.add(right.span, self.written(right.span).to_uppercase());
            }
        }
        self.pricing(&ticket.pricing);
    }

    fn pricing(&mut self, pricing: &Option<Pricing>) {
        let Some(Pricing { stop, limit, cap, floor, escalations, .. }) = pricing else { return };
        stop.iter().for_each(|&stop| _ = self.add(stop, "stop"));
        self.each([limit].into_iter().chain(cap).chain(floor));
        self.each(escalations.iter().flat_map(|step| [&step.limit, &step.after]));
    }

    fn each<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        expressions.into_iter().for_each(|expr| self.expression(expr));
    }

    fn expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, expr.span),
            ExprKind::Name(name) => _ = self.value(name),
            ExprKind::Call { name, arguments } => {
                self.value(name).joins_next = true;
                self.each(arguments);
            }
            ExprKind::Field { .. } => self.run_together(self.tokens_in(expr.span)),
            ExprKind::PlanState { plan, field } => {
                self.add(self.tokens_in(expr.span)[0].span, "plan").joins_next = true;
                self.reference(Namespace::Plan, plan);
                self.add(field.span, field.key());
            }
            ExprKind::Unary(op, operand) => {
                if op.value != UnaryOp::Not {
                    self.add(op.span, self.written(op.span)).joins_next = true;
                }
                self.expression(operand);
            }
            ExprKind::Binary(op, left, right) => {
                self.add(op.span, op.value.spelling()).fold = Fold::before(op.value);
                self.each([&**left, right]);
            }
            ExprKind::Of { value, symbol } => {
                self.expression(value);
                self.symbol(symbol);
            }
            ExprKind::Weekday(_) => self.run_together(&self.tokens_in(expr.span)[1..]),
            ExprKind::Group(inner)
            | ExprKind::InMinutes(inner)
            | ExprKind::AtClock(_, inner)
            | ExprKind::TMinus(inner) => self.expression(inner),
            ExprKind::Column(_) => {}
            ExprKind::Phase(_) | ExprKind::Invalid => {}
        }
    }

    fn literal(&mut self, literal: &Literal, span: Span) {
        match literal {
            Literal::Amount(..) | Literal::Duration { .. } | Literal::Cycle(_) => {
                _ = self.add(span, amount(self.written(span)))
            }
            Literal::Bool(value) => _ = self.add(span, value),
            Literal::Clock(time, zone) => {
                let tokens = self.tokens_in(span);
                self.add(tokens[0].span, time);
                zone.iter().for_each(|zone| self.zone(tokens[1].span.to(span.after()), zone));
            }
        }
    }

    fn zone(&mut self, span: Span, zone: &Zone) {
        let (written, spelling) = (self.written(span), zone.to_string());
        self.add(span, if spelling.eq_ignore_ascii_case(written) { &spelling } else { written }).is_open_ended = true;
    }

    fn value(&mut self, name: &Name) -> &mut Word {
        let key = name.key();
        let parameter = self.parameters.iter().find(|parameter| parameter.key() == key);
        let is_percentile = key.strip_prefix('p').is_some_and(|rank| rank.parse::<u8>().is_ok());
        let spelling = (parameter.map(|parameter| parameter.text.as_str()))
            .or_else(|| self.names.spelling(Namespace::Value, &key))
            .or_else(|| (self.builtins)(&key))
            .unwrap_or(if is_percentile { &key } else { &name.text });
        self.add(name.span, spelling)
    }

    fn tag(&mut self, RegimeTag { regime, tag }: &RegimeTag) {
        self.reference(Namespace::Regime, regime);
        self.reference(Namespace::Tag, tag);
    }

    fn reference(&mut self, namespace: Namespace, name: &Name) {
        self.name(name, self.names.spelling(namespace, &name.text).unwrap_or(&name.text));
    }

    fn symbol(&mut self, symbol: &Name) {
        self.name(symbol, &symbol.text.to_uppercase());
    }

    fn as_written(&mut self, name: &Name) -> &mut Word {
        self.name(name, &name.text)
    }

    /// Quotes stay, since they may be all that tells a name from a keyword.
    fn name(&mut self, name: &Name, spelling: &str) -> &mut Word {
        let quote = if self.written(name.span).starts_with('"') { "\"" } else { "" };
        self.add(name.span, format!("{quote}{spelling}{quote}"))
    }

    /// One word in lower case from several tokens, as days and dates are.
    fn run_together(&mut self, tokens: &[Token]) {
        let text: String = tokens.iter().map(|token| token.text).collect();
        self.add(span_of(tokens), text.to_lowercase());
    }

    fn add(&mut self, span: Span, text: impl ToString) -> &mut Word {
        self.words.push_mut(Word { span, text: text.to_string(), ..Word::default() })
    }

    fn written(&self, span: Span) -> &'d str {
        &self.text[span.start..span.end]
    }

    fn tokens_in(&self, span: Span) -> &'d [Token<'d>] {
        let index = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        &self.tokens[index(span.start)..index(span.end)]
    }
}

/// The author's digits and unit, with a zero before a bare point.
fn amount(written: &str) -> String {
    let (digits, unit) = split_unit(written);
    let (currency, digits) = digits.split_at(usize::from(digits.starts_with('$')));
    let zero = if digits.starts_with('.') { "0" } else { "" };
    let unit = if unit.eq_ignore_ascii_case("R") { "R".into() } else { unit.to_lowercase() };
    format!("{currency}{zero}{digits}{unit}")
}
