//! What a name in an expression means, and whether it may stand where it does.

pub mod builtins;
mod definitions;
mod foreign;
pub(super) mod params;
pub(super) mod scope;
pub(super) mod spelling;

use std::borrow::Cow;

use crate::check::checker::Checker;
use crate::check::expression::DEEPEST;
use crate::check::expression::algebra::Readings;
use crate::check::expression::value::{Owner, Place, Role, Value};
use crate::check::imports::{Kind, stdlib};
use crate::check::typed::{BarField, ExprKind, MarketSeries, PlanFlag, TradeSeries, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Cycle;
use crate::syntax::ast::{self, Expr, Literal, Name};
use builtins::{Allowed, BUILTINS, Builtin, Form};
use foreign::translated;

#[derive(Clone, Copy)]
pub enum Meaning {
    Parameter(usize),
    Definition(usize),
    Builtin(&'static Builtin),
    Word(Word),
}

/// A name that is no value, and has a meaning in one place only.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Tick,
    Cycle(Cycle),
    Market,
    OnClose,
    AtTheMoney,
    Percentile(u8),
}

pub const WORDS: [(&str, Word); 4] =
    [("tick", Word::Tick), ("mkt", Word::Market), ("moc", Word::OnClose), ("ATM", Word::AtTheMoney)];

impl Word {
    /// The word written so, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        let known = WORDS.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(name)).map(|(_, word)| *word);
        let rank = || name.strip_prefix(['p', 'P'])?.parse().ok().filter(|rank| (1..=99).contains(rank));
        known.or_else(|| rank().map(Self::Percentile))
    }
}

const PLAN_FLAGS: [(&str, PlanFlag); 4] =
    [("armed", PlanFlag::Armed), ("fired", PlanFlag::Fired), ("filled", PlanFlag::Filled), ("done", PlanFlag::Done)];

/// The name that an expression consists of or calls, and the arguments of a call.
pub fn word_of(expr: &Expr) -> Option<(Cow<'_, Name>, Option<&[Expr]>)> {
    Some(match &expr.kind {
        ast::ExprKind::Name(name) => (Cow::Borrowed(name), None),
        ast::ExprKind::Call { name, arguments } => (Cow::Borrowed(name), Some(arguments)),
        ast::ExprKind::Field { base, field } => {
            (Cow::Owned(Name { text: format!("{}.{}", base.text, field.text), span: expr.span }), None)
        }
        _ => return None,
    })
}

impl Checker<'_> {
    /// Types a name or a call.
    pub fn name(&mut self, expr: &Expr, at: Place) -> Option<Value> {
        let (name, arguments) = word_of(expr)?;
        let parameters = at.frame.map_or(&[][..], |frame| frame.parameters);
        let Some(meaning) = self.resolve_use(expr, parameters) else {
            arguments.into_iter().flatten().for_each(|argument| self.survey(argument, parameters, &mut Vec::new()));
            return None;
        };
        let (value, definition) = match meaning {
            Meaning::Parameter(place) => {
                let frame = at.frame?;
                (self.expr(&frame.arguments[place], Place { frame: frame.caller, ..at }), Some(parameters[place].span))
            }
            Meaning::Definition(place) => {
                let value = self.inline(place, expr, arguments.unwrap_or_default(), at);
                (value, Some(self.scope.definitions[place].written.name.span))
            }
            Meaning::Builtin(builtin) => match arguments {
                Some(arguments) => (self.call(builtin, arguments, expr.span, at), None),
                None => (self.series(builtin, expr.span, at), None),
            },
            Meaning::Word(word) => return self.misplaced_word(word, expr.span),
        };
        self.refer(name.span, definition, value.map(Value::ty));
        value
    }

    pub fn meaning(&self, name: &Name, called: bool, parameters: &[Name]) -> Option<Meaning> {
        let builtin = || Builtin::find(&name.text, called).map(Meaning::Builtin);
        // A plain name shadows no function, so that `LET atr = atr(14, 5m)` works.
        let plain = |meaning| if called { builtin().or(Some(meaning)) } else { Some(meaning) };
        if let Some(place) = parameters.iter().position(|parameter| parameter.key() == name.key()) {
            return plain(Meaning::Parameter(place));
        }
        if let Some((place, _)) = self.scope.values.find(name) {
            let is_plain = self.scope.definitions[place].written.parameters.is_empty();
            return if is_plain { plain(Meaning::Definition(place)) } else { Some(Meaning::Definition(place)) };
        }
        let other_form = || Builtin::find(&name.text, !called).map(Meaning::Builtin);
        builtin().or_else(other_form).or_else(|| Word::find(&name.text).filter(|_| !called).map(Meaning::Word))
    }

    /// The meaning of a name that is given so many arguments, if that is what it takes.
    pub fn resolve(&mut self, name: &Name, given: Option<usize>, parameters: &[Name]) -> Option<Meaning> {
        let Some(meaning) = self.meaning(name, given.is_some(), parameters) else {
            return self.unknown_value(name, given.is_some(), parameters);
        };
        let (fewest, most) = match meaning {
            Meaning::Builtin(builtin) if builtin.is_function() => builtin.arity(),
            Meaning::Definition(place) => {
                let definition = &mut self.scope.definitions[place];
                definition.is_used = true;
                if matches!(definition.written.value.kind, ast::ExprKind::Invalid) {
                    return None;
                }
                (definition.written.parameters.len(), definition.written.parameters.len())
            }
            _ => (0, 0),
        };
        let is_called_series = given.is_some() && most == 0 && !matches!(meaning, Meaning::Definition(_));
        if (fewest..=most).contains(&given.unwrap_or(0)) && !is_called_series {
            return Some(meaning);
        }
        self.wrong_arguments(name, meaning, given.unwrap_or(0), (fewest, most))
    }

    fn wrong_arguments<T>(&mut self, name: &Name, meaning: Meaning, given: usize, takes: (usize, usize)) -> Option<T> {
        let takes = match takes {
            (_, 0) => "no arguments".into(),
            (1, 1) => "1 argument".into(),
            (fewest, usize::MAX) => format!("{fewest} or more arguments"),
            (fewest, most) if fewest == most => format!("{most} arguments"),
            (fewest, most) => format!("{fewest} or {most} arguments"),
        };
        let error = Diagnostic::error("E0304", name.span, format!("`{}` takes {takes}", name.text));
        let error = error.label(format!("given {given}"));
        let error = match meaning {
            // An import may have been meant to replace it.
            Meaning::Builtin(_) if self.is_doubtful(name) => return None,
            Meaning::Builtin(Builtin { signature, example, .. }) => {
                error.help(format!("write `{signature}`, as in `{example}`"))
            }
            Meaning::Definition(place) => {
                let written = self.scope.definitions[place].written;
                error.also(written.name.span, "defined here").help(format!("write `{}`", written.signature()))
            }
            _ => error.help("leave out the brackets"),
        };
        self.refuse(error)
    }

    fn unknown_value<T>(&mut self, name: &Name, called: bool, parameters: &[Name]) -> Option<T> {
        let builtins = BUILTINS.iter().filter(|builtin| builtin.is_function() == called).map(|builtin| builtin.name());
        let others = parameters.iter().map(|name| name.text.as_str()).chain(WORDS.map(|(spelling, _)| spelling));
        let known = self
            .scope
            .values
            .spellings(name.span.file)
            .map(|name| name as &str)
            .chain(builtins.map(|name| name as &str));
        // A name that only lacks its IMPORT is as likely to be meant as one in sight.
        let importable = stdlib::entries().iter().filter(|entry| {
            entry.kind == Kind::Value && entry.signature.ends_with(')') == called && entry.name != name.key()
        });
        let known = known.chain(importable.map(|entry| entry.name.as_str()));
        let what = if called { "function" } else { "series, LET or PARAM" };
        let error = self.unknown(what, name, known.chain(others.filter(|_| !called)))?;
        let error = match self.scope.plans.find(name) {
            Some(_) => error.help(format!("that is a plan; ask about it as `plan({}).filled`", name.text)),
            None => self.offer_import(translated(error, name, called), Kind::Value, name),
        };
        self.refuse(error)
    }

    /// The word that an expression comes down to through brackets and names, if it is one.
    pub fn word<'f>(&mut self, mut expr: &'f Expr, at: Place<'f>) -> Option<Word>
    where
        Self: 'f,
    {
        let mut frame = at.frame;
        for _ in 0..DEEPEST {
            expr = match &expr.kind {
                ast::ExprKind::Group(inner) => inner,
                ast::ExprKind::Literal(Literal::Cycle(cycle)) => return Some(Word::Cycle(*cycle)),
                ast::ExprKind::Name(name) => {
                    match self.meaning(name, false, frame.map_or(&[][..], |frame| frame.parameters))? {
                        Meaning::Word(word) => return Some(word),
                        Meaning::Builtin(_) => return None,
                        Meaning::Parameter(place) => {
                            let argument = &frame?.arguments[place];
                            frame = frame?.caller;
                            argument
                        }
                        Meaning::Definition(place) => {
                            let definition = &mut self.scope.definitions[place];
                            definition.is_used = true;
                            frame = None;
                            (definition.is_sound && definition.written.parameters.is_empty())
                                .then_some(&definition.written.value)?
                        }
                    }
                }
                _ => return None,
            };
        }
        None
    }

    pub fn misplaced_word<T>(&mut self, word: Word, span: Span) -> Option<T> {
        let (place, example) = match word {
            Word::Tick => ("as a timeframe", "sma(50, tick)"),
            Word::Cycle(_) => ("as a timeframe", "sma(10, 1mo)`; to count sessions, write `days_held >= 21"),
            Word::Market => ("as the whole of an order's price", "buy 100 @ mkt"),
            Word::OnClose => ("as the whole price of an entry or an EXIT", "buy 100 @ moc"),
            Word::AtTheMoney => ("as the whole of a strike", "buy 1 ATM C` or `buy 1 +2 C"),
            Word::Percentile(_) => ("on the right of a comparison", "velocity(1m) > p95"),
        };
        self.misplaced(span, place, &format!("write it as in `{example}`"))
    }

    fn misplaced<T>(&mut self, span: Span, place: &str, help: &str) -> Option<T> {
        let error = Diagnostic::error("E0306", span, format!("{} has a meaning only {place}", self.quote(span)));
        self.refuse(error.label("not here").help(help))
    }

    fn series(&mut self, builtin: &Builtin, span: Span, at: Place) -> Option<Value> {
        let ty = builtin.ty?;
        if let Some(anchor) = builtin.anchor().filter(|_| at.role == Role::OrderPrice) {
            return Some(self.of_the_order(ExprKind::Anchor(anchor), ty, span));
        }
        self.allowed(builtin.allowed, span, at)?;
        let bar = |field, timeframe| ExprKind::Bar { field, timeframe, ago: 0 };
        let kind = match (builtin.form, at.source) {
            (Form::SourceBar(field), Some(timeframe)) => bar(field, timeframe),
            (Form::Market(MarketSeries::Open), Some(timeframe)) => bar(BarField::Open, timeframe),
            (Form::Market(MarketSeries::Volume), Some(timeframe)) => bar(BarField::Volume, timeframe),
            (Form::Market(series), _) if series.is_pre_market() => {
                let help = "`prior_high`, `prior_low` and `gap` tell of the night in any market";
                self.only_in(
                    |calendar| calendar == crate::market::Calendar::Nyse,
                    span,
                    "only the NYSE has a morning before its open",
                    help,
                )?;
                ExprKind::Market(series)
            }
            (Form::Market(series), _) => ExprKind::Market(series),
            (Form::TimeOfDay, _) => ExprKind::TimeOfDay,
            (Form::TimeLeft, _) => ExprKind::TimeLeft,
            (Form::Equity, _) => ExprKind::Equity,
            (Form::Calendar(word), _) => ExprKind::Calendar(word),
            (Form::Cash, _) => ExprKind::Cash,
            (Form::PreviousStrike, _) => return Some(self.of_the_order(ExprKind::PreviousStrike, ty, span)),
            (Form::Trade(series), _) => {
                let mut value = self.node(ExprKind::Trade(series), Readings::only(ty), span, &[]);
                value.traits.position_quote =
                    matches!(series, TradeSeries::Mark | TradeSeries::Pnl).then_some(value.id);
                return Some(value);
            }
            (form, _) => {
                let live = match form {
                    Form::SourceBar(BarField::High) => "`HOD` for the session's high",
                    Form::SourceBar(BarField::Low) => "`LOD` for the session's low",
                    _ => "`spot` for the price now",
                };
                let help = format!("write `{}(5m)` for the last finished bar, or {live}", builtin.name());
                return self.misplaced(span, "with a timeframe, or in an indicator's source", &help);
            }
        };
        Some(self.market_node(kind, ty, span))
    }

    fn of_the_order(&mut self, kind: ExprKind, ty: Type, span: Span) -> Value {
        let mut value = self.node(kind, Readings::only(ty), span, &[]);
        value.traits.of_the_order = Some(value.id);
        value
    }

    fn allowed(&mut self, allowed: Allowed, span: Span, at: Place) -> Option<()> {
        const OF_A_TRADE: &str = "it describes a plan's open trade; from elsewhere, ask `plan(name).filled`";
        let (place, help) = match (allowed, at.owner) {
            (Allowed::PlanOrAuthor, Owner::Document) => ("in a plan, a wake or a view", OF_A_TRADE),
            (Allowed::Plan | Allowed::OptionPlan, Owner::Document | Owner::Author) => ("in a plan", OF_A_TRADE),
            (Allowed::OptionPlan, Owner::Plan { options: Some(false) }) => {
                ("in a plan that trades options", "this plan has no option leg, such as `buy 1 ATM C 7dte`")
            }
            (Allowed::OrderPrice, _) => ("in an order's price, after `@`", "elsewhere, write `bid` or `ask`"),
            (Allowed::Strike, _) if at.role != Role::LaterStrike => (
                "in the strike of a leg that follows an option leg of the same ticket",
                "write it as in `sell 1 16delta P, buy 1 (prev - 5) P`",
            ),
            _ => return Some(()),
        };
        self.misplaced(span, place, help)
    }

    pub fn plan_state(&mut self, plan: &Name, field: &Name, span: Span) -> Option<Value> {
        const POSITION: &str = "position";
        let place = self.plan_named(plan);
        if field.key() == POSITION {
            return Some(self.node(ExprKind::PlanPosition(place?), Readings::only(Type::Quantity), span, &[]));
        }
        let Some((_, flag)) = PLAN_FLAGS.iter().find(|(spelling, _)| *spelling == field.key()) else {
            let known = PLAN_FLAGS.iter().map(|(name, _)| *name).chain([POSITION]);
            return self.refuse(self.unknown("state of a plan", field, known)?);
        };
        Some(self.condition_node(ExprKind::PlanState(place?, *flag), span, &[]))
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};
    use crate::check::typed::{Anchor, ExprKind, MarketSeries, TradeSeries};

    rules! {
        wrong_arguments "E0304" [
            "~ WHEN spot > sma(20) DO buy 1",
            "~ WHEN rsi < 30 DO buy 1",
            "~ WHEN spot > VWAP(5m) DO buy 1",
            "LET upper(n, tf) = sma(n, tf)\n~ WHEN spot > upper(20) DO buy 1",
        ]
        misplaced "E0306" [
            "~ WHEN close > 100 DO buy 1",
            "~ WHEN p95 < spot DO buy 1",
            "~ DO buy 1 EXIT time_held > 1mo",
            "~ DO sell 1 ATM P 0dte TP 50% of credit",
            "~ WHEN spot > 500 of QQQ DO buy 1",
            "~ WHEN spot of QQQ/spot of SPY > 1 DO buy 1",
            "~ WHEN spot > join DO buy 1",
            "~ DO buy 1 EXIT iv > 30%",
            "~ DO buy 1 (prev + 5) C 0dte",
            "LET losing = spot < basis\nUSING XYZ WAKE w WHEN losing",
            "USING XYZ REGIME day bad WHEN pnl < -$5",
        ]
    }

    #[test]
    fn after_the_at_sign_the_book_is_the_tickets() {
        for (name, kind) in [
            ("bid", ExprKind::Anchor(Anchor::Bid)),
            ("fair", ExprKind::Anchor(Anchor::Fair)),
            ("basis", ExprKind::Trade(TradeSeries::Basis)),
            ("spot", ExprKind::Market(MarketSeries::Spot)),
        ] {
            let document = accepted(&format!("~ DO buy 1 @ {name}"));
            assert_eq!(document.exprs[document.plans[0].tickets[0].pricing.limit.unwrap()].kind, kind);
        }
    }
}
