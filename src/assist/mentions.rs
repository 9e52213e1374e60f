//! Every name written in a file, and the kind of thing that its place asks for.

use std::ops::Range;

use crate::check::{Kind, defined_by};
use crate::diagnostic::Span;
use crate::syntax::Keyword;
use crate::syntax::ast::{
    ClauseKind, Document, Expr, ExprKind, Grade, Instruments, Name, Pane, Pricing, RegimeTag, StatementKind,
    SweepValues, Ticket, Using, WakeCause,
};

pub struct Mention {
    pub name: Name,
    pub role: Role,
    /// Whether brackets follow it.
    pub is_called: bool,
    /// The places, among the mentions, of the parameters in sight.
    pub parameters: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Defines(Kind),
    Uses(Kind),
    Parameter,
    /// In an `IMPORT`'s list, with its path.
    Imported(Option<Span>),
    Path,
    Symbol,
    /// A regime's tag, a plan's state, a fill model or a grouping.
    Label,
}

/// Adds those of one file.
pub fn gather(document: &Document, text: &str, found: &mut Vec<Mention>) {
    let mut walk = Walk { found, parameters: 0..0 };
    for statement in &document.statements {
        if let Some((kind, name)) = defined_by(statement) {
            let is_function = matches!(&statement.kind, StatementKind::Let(written) if !written.parameters.is_empty());
            walk.push(name, Role::Defines(kind), is_function);
        }
        walk.statement(&statement.kind);
    }
    for word in document.unparsed_words.iter().filter(|word| Keyword::find(&word.text).is_none()) {
        walk.push(word, Role::Uses(Kind::Value), text.get(word.span.end..).is_some_and(|rest| rest.starts_with('(')));
    }
}

struct Walk<'a> {
    found: &'a mut Vec<Mention>,
    parameters: Range<usize>,
}

impl Walk<'_> {
    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Import(import) => {
                self.names(&import.names, Role::Imported(import.path.as_ref().map(|path| path.span)));
                self.names(&import.path, Role::Path);
            }
            StatementKind::Using(using) => self.using(using),
            StatementKind::Param(definition) | StatementKind::Let(definition) => {
                let first = self.found.len();
                self.parameters = first..first + definition.parameters.len();
                self.names(&definition.parameters, Role::Parameter);
                self.parameters.end = self.found.len();
                self.expr(&definition.value);
                self.parameters = 0..0;
            }
            StatementKind::Regime(regime) => {
                self.names([&regime.tag.tag], Role::Label);
                self.expr(&regime.when);
            }
            StatementKind::Band(band) => self.exprs(band.spacing.iter().chain(&band.backstop).chain(&band.wakes)),
            StatementKind::BarsInterval(value) | StatementKind::Risk(_, value) => self.expr(value),
            StatementKind::Symbols(symbols) => self.names(symbols, Role::Symbol),
            StatementKind::View(view) => {
                self.exprs(&view.budget);
                view.panes.iter().for_each(|pane| self.pane(&pane.value));
            }
            StatementKind::Wake(wake) => {
                use WakeCause::*;
                if let When(value) | InMinutes(value) | AtClock(_, value) | Every(value) = &wake.cause.value {
                    self.expr(value);
                }
                self.names(&wake.deliver, Role::Uses(Kind::View));
                self.exprs(wake.priority.iter().chain(&wake.budget));
            }
            StatementKind::Plan(plan) => plan.clauses.iter().for_each(|clause| self.clause(&clause.kind)),
            StatementKind::Grade(grade) => self.grade(grade),
            StatementKind::ActiveWindow(_) | StatementKind::Invalid => {}
        }
    }

    fn using(&mut self, using: &Using) {
        match &using.instruments {
            Instruments::Symbols(symbols) => self.names(symbols, Role::Symbol),
            Instruments::Pair { signal, exec } => self.names([signal, exec], Role::Symbol),
            Instruments::All(_) | Instruments::Invalid => {}
        }
        self.exprs(&using.expiry);
    }

    fn pane(&mut self, pane: &Pane) {
        match pane {
            Pane::Tape { timeframe, rows } => self.exprs([timeframe].into_iter().chain(rows)),
            Pane::Chain { strikes } => self.exprs(strikes),
            Pane::Show(value) => self.expr(value),
            Pane::Levels | Pane::Plans | Pane::Fills | Pane::Journal => {}
        }
    }

    fn clause(&mut self, clause: &ClauseKind) {
        use ClauseKind::*;
        match clause {
            Budget(value) | Ttl { value, .. } | Repeat(value) | For(value) | Priority(value) => self.expr(value),
            When(value) | Invalidate(value) | CancelIf(value) => self.expr(value),
            Regime(tags) => {
                for RegimeTag { regime, tag } in tags {
                    self.names([regime], Role::Uses(Kind::Regime));
                    self.names([tag], Role::Label);
                }
            }
            Using(using) => self.using(using),
            Do(ticket) | Also(ticket) | Write(ticket) => self.ticket(ticket),
            Reload { when, ticket, max } | Roll { when, ticket, max } => {
                self.exprs([when].into_iter().chain(max));
                self.ticket(ticket);
            }
            Tp { level, frac, pricing } => {
                self.exprs([&level.value].into_iter().chain(frac));
                self.pricing(pricing.as_ref());
            }
            Stop { level, when, .. } => {
                self.exprs([&level.value].into_iter().chain(when.iter().map(|when| &when.value)))
            }
            Exit { when, frac, pricing } => {
                self.exprs([when].into_iter().chain(frac));
                self.pricing(pricing.as_ref());
            }
            Arm(plan) => self.names([plan], Role::Uses(Kind::Plan)),
            Once | Invalid(_) => {}
        }
    }

    fn ticket(&mut self, ticket: &Ticket) {
        for leg in &ticket.legs {
            self.expr(&leg.size);
            if let Some(option) = &leg.option {
                self.exprs([&option.strike].into_iter().chain(&option.expiry));
            }
        }
        self.pricing(ticket.pricing.as_ref());
    }

    fn pricing(&mut self, pricing: Option<&Pricing>) {
        let Some(Pricing { limit, cap, floor, escalations, .. }) = pricing else { return };
        self.exprs([limit].into_iter().chain(cap).chain(floor));
        self.exprs(escalations.iter().flat_map(|step| [&step.limit, &step.after]));
    }

    fn grade(&mut self, grade: &Grade) {
        self.names(&grade.plan, Role::Uses(Kind::Plan));
        self.names(&grade.fill, Role::Label);
        for by in &grade.by {
            match by.text.split_once('.').filter(|(first, _)| first.eq_ignore_ascii_case("regime")) {
                Some((_, regime)) => {
                    let span = Span { start: by.span.end - regime.len(), ..by.span };
                    self.names([&Name { text: regime.into(), span }], Role::Uses(Kind::Regime));
                }
                None => self.names([by], Role::Label),
            }
        }
        for sweep in &grade.sweeps {
            self.names([&sweep.param], Role::Uses(Kind::Value));
            match &sweep.values {
                SweepValues::Range { from, to, step } => self.exprs([from, to].into_iter().chain(step)),
                SweepValues::List(values) => self.exprs(values),
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        let value = Role::Uses(Kind::Value);
        match &expr.kind {
            Name(name) => self.push(name, value, false),
            Call { name, arguments } => {
                self.push(name, value, true);
                self.exprs(arguments);
            }
            Field { base, field } => {
                self.push(&self::Name { text: format!("{}.{}", base.text, field.text), span: expr.span }, value, false);
            }
            PlanState { plan, field } => {
                self.names([plan], Role::Uses(Kind::Plan));
                self.names([field], Role::Label);
            }
            Of { value, symbol } => {
                self.expr(value);
                self.names([symbol], Role::Symbol);
            }
            Binary(_, left, right) => self.exprs([&**left, &**right]),
            Group(inner) | Unary(_, inner) | InMinutes(inner) | AtClock(_, inner) | TMinus(inner) => self.expr(inner),
            Literal(_) | Weekday(_) | Phase(_) | Column(_) | Invalid => {}
        }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn names<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>, role: Role) {
        names.into_iter().for_each(|name| self.push(name, role, false));
    }

    fn push(&mut self, name: &Name, role: Role, is_called: bool) {
        if !name.text.is_empty() && name.span.start < name.span.end {
            self.found.push(Mention { name: name.clone(), role, is_called, parameters: self.parameters.clone() });
        }
    }
}
