//! What an expression takes next: the names that have a meaning there, or an operator.

use super::words::*;
use super::{Completion, CompletionKind, Offers};
use crate::assist::markdown::{code, plain};
use crate::assist::sight::parameters;
use crate::check::builtins::{Allowed, BUILTINS, Builtin};
use crate::check::{self, stdlib};
use crate::syntax::ast::{Instruments, StatementKind};
use crate::syntax::keyword::Keyword::*;
use crate::syntax::phrase::Context;
use crate::syntax::token::{Kind, Token};

impl Offers<'_> {
    /// Tells whether the expression could end here.
    pub(super) fn expression(&mut self) -> bool {
        let cursor = self.cursor;
        let is_size = cursor.head.keyword() == Some(Do) && cursor.before.len() == 2 && cursor.follows(&[Hold]);
        match cursor.before {
            _ if cursor.is_in_plan_call() => self.names(check::Kind::Plan),
            [.., close, dot] if close.kind == Kind::Close && dot.kind == Kind::Dot => self.words(PLAN_STATES),
            _ if cursor.follows(&[Crosses]) => self.literals(&["above", "below"], "the way it crosses"),
            _ if cursor.follows(&[Phase]) => self.literals(&["open", "mid", "close"], "a part of the session"),
            _ if cursor.follows(&[Weekday]) => self.literals(DAYS, "days"),
            _ if cursor.follows(&[Of]) => self.symbols(),
            _ if cursor.follows(&[Held, Within]) => self.durations(),
            _ if cursor.follows(&[InMinutes, AtClockEt, AtClockUtc, Frac]) => self.constants(),
            [.., last] if cursor.is_first() || last.precedes_value() || last.is_any(&[When, Stop]) || is_size => {
                match self.parameter_due() {
                    Some("tf") => self.timeframes(),
                    Some("d") => self.durations(),
                    _ => self.operands(),
                }
            }
            _ => {
                self.literals(&["+", "-", "*", "/"], "arithmetic");
                if self.takes_conditions() {
                    self.literals(&[">", "<", ">=", "<=", "==", "!="], "a comparison");
                    self.words(OPERATORS);
                }
                return cursor.brackets().is_empty();
            }
        }
        false
    }

    fn takes_conditions(&self) -> bool {
        let cursor = self.cursor;
        let is_level = matches!(cursor.head.keyword(), Some(Tp | Stop)) && !cursor.has(When);
        !is_level && cursor.count(Kind::At) == 0 || !cursor.brackets().is_empty()
    }

    fn parameter_due(&self) -> Option<&str> {
        let bracket = self.cursor.brackets().pop()?;
        let (signature, _) = self.sight.function(bracket.callee?)?;
        signature.get(parameters(signature).get(bracket.argument)?.clone())
    }

    fn operands(&mut self) {
        let is_price = self.cursor.count(Kind::At) > 0;
        self.own_values(true);
        let mut builtins: Vec<_> = BUILTINS.iter().filter(|builtin| self.allows(builtin)).collect();
        builtins.sort_by_key(|builtin| is_price && !ANCHORS.contains(&builtin.name()));
        for builtin in builtins {
            let detail = builtin.ty.map_or(builtin.signature.into(), |ty| format!("{}: {ty:?}", builtin.signature));
            let documentation = format!("{}\n\n{}", plain(builtin.meaning), code(builtin.example));
            let offer = self.offer(builtin.name(), CompletionKind::Series, &detail);
            self.add(self.called(Completion { documentation, ..offer }, builtin.signature));
        }
        if self.takes_conditions() {
            self.words(CONDITIONS);
        }
        if self.cursor.follows_kind(Kind::Comparison) {
            self.literals(&["p5", "p50", "p95"], "a percentile of the left side's own past");
        }
        self.unimported();
    }

    fn allows(&self, builtin: &Builtin) -> bool {
        let cursor = self.cursor;
        // A `LET` is checked where it is used, which may be in any plan.
        let is_let = cursor.head.keyword() == Some(Let);
        let in_plan = is_let || cursor.context == Context::Plan;
        let is_hidden = self.sight.value(builtin.name()).is_some() && !builtin.is_function();
        let needs_source = matches!(builtin.signature, "high" | "low" | "close");
        !is_hidden
            && (!needs_source || is_let || cursor.brackets().iter().any(|bracket| bracket.callee.is_some()))
            && match builtin.allowed {
                Allowed::Anywhere => true,
                Allowed::Plan => in_plan,
                Allowed::PlanOrAuthor => in_plan || matches!(cursor.head.keyword(), Some(Wake | View)),
                Allowed::OptionPlan => in_plan && !cursor.trades_no_options(),
                Allowed::OrderPrice => cursor.count(Kind::At) > 0,
                Allowed::Strike => cursor.count(Kind::At) == 0 && self.follows_option_leg(),
            }
    }

    pub(super) fn follows_option_leg(&self) -> bool {
        let before = self.cursor.before;
        let side = before.iter().rposition(Token::opens_leg);
        side.is_some_and(|side| before[..side].iter().any(Token::ends_with_right))
    }

    fn own_values(&mut self, with_functions: bool) {
        let cursor = self.cursor;
        for parameter in cursor.parameters() {
            self.add(self.offer(parameter, CompletionKind::Definition, "a parameter"));
        }
        let being_defined = cursor.before.get(1).filter(|_| cursor.head.keyword() == Some(Let)).map(|name| name.text);
        for named in self.sight.of_kind(check::Kind::Value) {
            if being_defined != Some(&named.name) && (with_functions || named.signature == named.name) {
                self.add(self.called(self.named(&named.name, &named.signature, &named.meaning), &named.signature));
            }
        }
    }

    fn unimported(&mut self) {
        let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let at = self.sight.imports().next().map_or(start, |(at, _)| at);
        let line_end = ["\r\n", "\r"].into_iter().find(|end| self.text.contains(end)).unwrap_or("\n");
        for entry in stdlib::entries() {
            if entry.kind == check::Kind::Value && self.sight.value(&entry.name).is_none() {
                let offer =
                    self.named(&entry.name, &format!("{} from {}", entry.signature, entry.module), entry.meaning);
                let also = Some((at, format!("IMPORT {} FROM {}{line_end}", entry.name, entry.module)));
                self.add(self.called(Completion { also, ..offer }, &entry.signature));
            }
        }
    }

    /// Makes a call of it, with a tab stop at each required argument, if it has parameters.
    fn called(&self, offer: Completion, signature: &str) -> Completion {
        if !signature.ends_with(')') {
            return offer;
        }
        let required = signature.split('[').next().unwrap_or_default();
        let stop =
            |(at, range)| format!("${{{}:{}}}", at + 1, required.get::<std::ops::Range<usize>>(range).unwrap_or(""));
        let stops: Vec<_> = parameters(required).into_iter().enumerate().map(stop).collect();
        let snippet = (!self.is_called_already()).then(|| format!("{}({})", offer.label, stops.join(", ")));
        Completion { kind: CompletionKind::Function, snippet, ..offer }
    }

    pub(super) fn named(&self, name: &str, detail: &str, meaning: &str) -> Completion {
        Completion { documentation: plain(meaning), ..self.offer(name, CompletionKind::Definition, detail) }
    }

    pub(super) fn names(&mut self, kind: check::Kind) {
        let mut starts = self.sight.document.statements.iter().filter(|it| it.span.start < self.replaces.start);
        // A plan that armed itself would never start.
        let own = starts.next_back().and_then(check::defined_by).filter(|_| self.cursor.follows(&[Arm]));
        for named in self.sight.of_kind(kind).filter(|named| own.is_none_or(|(_, own)| own.text != named.name)) {
            self.add(self.named(&named.name, kind.word(), &named.meaning));
        }
    }

    pub(super) fn symbols(&mut self) {
        for statement in &self.sight.document.statements {
            let StatementKind::Using(using) = &statement.kind else { continue };
            let symbols = match &using.instruments {
                Instruments::Symbols(symbols) => symbols.iter().collect(),
                Instruments::Pair { signal, exec } => vec![signal, exec],
                Instruments::All(_) | Instruments::Invalid => Vec::new(),
            };
            for symbol in symbols {
                self.literals(&[&symbol.text], "a symbol");
            }
        }
    }

    /// The names that may stand for a literal.
    pub(super) fn constants(&mut self) {
        self.own_values(false);
    }

    pub(super) fn durations(&mut self) {
        self.literals(&["1m", "5m", "15m", "30m", "1h"], "a duration");
        self.constants();
    }

    pub(super) fn timeframes(&mut self) {
        self.literals(&["1m", "5m", "15m", "30m", "1h", "1d", "1w", "1mo", "tick"], "a timeframe");
        self.constants();
    }
}
