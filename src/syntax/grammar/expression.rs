//! Expressions, from the loosest operator to the tightest.

use chumsky::prelude::*;

use super::terminal::{Combine, days, mark, name, one, scan, time_of_day, word, word_of, zone};
use super::{Notes, Rule, Tokens};
use crate::diagnostic::Span;
use crate::syntax::ast::{BinaryOp, ClockZone, Expr, ExprKind, Literal, Name, Phase, Spanned, UnaryOp};
use crate::syntax::keyword::Keyword;
use crate::syntax::limits::MAX_DEPTH;
use crate::syntax::literal;
use crate::syntax::token::{Kind, Token, span_of, text_of};

const VALUE: &str = "a value";
pub const CLOCK_ZONES: &[(Keyword, ClockZone)] =
    &[(Keyword::AtClockEt, ClockZone::Et), (Keyword::AtClockUtc, ClockZone::Utc)];

/// The three widths in which statements take a value.
pub struct Values<'t> {
    pub expression: Rule<'t, Expr>,
    /// Arithmetic, without comparisons or logic.
    pub sum: Rule<'t, Expr>,
    /// One literal, name or bracket, perhaps with a sign: for where values stand side by side.
    pub single: Rule<'t, Expr>,
}

impl<'t> Values<'t> {
    pub fn new() -> Self {
        let mut narrower = None;
        let expression = recursive(|expression| {
            let (expression, sum, single) = levels(expression.boxed());
            narrower = Some((sum, single));
            expression
        });
        let (sum, single) = narrower.expect("`recursive` calls its function at once");
        Self { expression: expression.boxed(), sum, single }
    }

    pub fn trigger(&self) -> Rule<'t, Expr> {
        self.expression.clone().due("a trigger such as `spot > VWAP`")
    }

    pub fn value(&self, expected: &'static str) -> Rule<'t, Expr> {
        self.sum.clone().due(expected)
    }
}

fn levels<'t>(expression: Rule<'t, Expr>) -> (Rule<'t, Expr>, Rule<'t, Expr>, Rule<'t, Expr>) {
    let atom = atom(expression);
    let of = name("a symbol").after(Keyword::Of).repeated().at_most(MAX_DEPTH + 1);
    let of = worded(atom.clone()).or(atom.clone()).foldl_with(of, |value, symbol, extra| {
        let (span, at) = (value.span.to(symbol.span), symbol.span);
        node(ExprKind::Of { value: value.into(), symbol }, span, at, extra.state())
    });
    let signed = prefixed(sign(), of.boxed());
    let product = chain(signed.clone(), operator(product_operator), signed);
    let sum = chain(product.clone(), operator(sum_operator), product);
    let comparison = sum
        .clone()
        .foldl_with(comparator().then(sum.clone().due(VALUE)).repeated().at_most(1), |left, (op, right), extra| {
            binary(left, op, right, extra.state())
        });
    let lasting = word_of(&[(Keyword::Held, BinaryOp::Held), (Keyword::Within, BinaryOp::Within)]);
    let lasting = chain_of(comparison.boxed(), lasting, sum.clone().due("a duration such as `5m`"));
    let not = prefixed(word_of(&[(Keyword::Not, UnaryOp::Not)]), lasting);
    let condition = "a condition such as `spot > VWAP`";
    let and = chain_of(not.clone(), word_of(&[(Keyword::And, BinaryOp::And)]), not.due(condition));
    let or = chain_of(and.clone(), word_of(&[(Keyword::Or, BinaryOp::Or)]), and.due(condition));
    (or, sum, prefixed(sign(), atom))
}

/// Builds a node, or notes that it is too deep: even dropping such a tree would overflow the stack.
fn node(kind: ExprKind, span: Span, operator: Span, notes: &mut Notes) -> Expr {
    let expr = Expr::new(kind, span);
    if expr.depth <= MAX_DEPTH {
        return expr;
    }
    notes.too_deep.get_or_insert(operator);
    Expr::new(ExprKind::Invalid, span)
}

fn binary(left: Expr, op: Spanned<BinaryOp>, right: Expr, notes: &mut Notes) -> Expr {
    let span = left.span.to(right.span);
    node(ExprKind::Binary(op, left.into(), right.into()), span, op.span, notes)
}

fn chain<'t>(first: Rule<'t, Expr>, op: Rule<'t, Spanned<BinaryOp>>, next: Rule<'t, Expr>) -> Rule<'t, Expr> {
    chain_of(first, op, next.due(VALUE))
}

fn chain_of<'t>(first: Rule<'t, Expr>, op: Rule<'t, Spanned<BinaryOp>>, next: Rule<'t, Expr>) -> Rule<'t, Expr> {
    let rest = op.then(next).repeated().at_most(MAX_DEPTH + 1);
    first.foldl_with(rest, |left, (op, right), extra| binary(left, op, right, extra.state())).boxed()
}

fn prefixed<'t>(op: Rule<'t, Spanned<UnaryOp>>, operand: Rule<'t, Expr>) -> Rule<'t, Expr> {
    op.repeated()
        .foldr_with(operand, |op, operand, extra| {
            let span = op.span.to(operand.span);
            node(ExprKind::Unary(op, operand.into()), span, op.span, extra.state())
        })
        .boxed()
}

fn operator<'t, Op: 't>(read: fn(&Token) -> Option<Op>) -> Rule<'t, Spanned<Op>> {
    one(move |token| Some(Spanned { value: read(token)?, span: token.span }))
}

pub fn sign<'t>() -> Rule<'t, Spanned<UnaryOp>> {
    operator(|token| match token.kind {
        Kind::Minus => Some(UnaryOp::Minus),
        Kind::Plus => Some(UnaryOp::Plus),
        _ => None,
    })
}

fn product_operator(token: &Token) -> Option<BinaryOp> {
    match token.kind {
        Kind::Star => Some(BinaryOp::Multiply),
        Kind::Slash => Some(BinaryOp::Divide),
        _ => None,
    }
}

fn sum_operator(token: &Token) -> Option<BinaryOp> {
    match token.kind {
        Kind::Plus => Some(BinaryOp::Add),
        Kind::Minus => Some(BinaryOp::Subtract),
        _ => None,
    }
}

fn comparator<'t>() -> Rule<'t, Spanned<BinaryOp>> {
    let symbol = operator(|token| match token.text {
        "<" => Some(BinaryOp::Less),
        "<=" => Some(BinaryOp::LessOrEqual),
        ">" => Some(BinaryOp::Greater),
        ">=" => Some(BinaryOp::GreaterOrEqual),
        "==" => Some(BinaryOp::Equal),
        "!=" => Some(BinaryOp::NotEqual),
        _ => None,
    });
    let way = word_of(&[(Keyword::Above, BinaryOp::CrossesAbove), (Keyword::Below, BinaryOp::CrossesBelow)]);
    let cross = word(Keyword::Crosses).then(way.due("`above` or `below`"));
    symbol.or(cross.map(|(crosses, way)| Spanned { span: crosses.span.to(way.span), ..way })).boxed()
}

/// The series that are written as a word and its operand, such as `phase open`.
fn worded<'t>(atom: Rule<'t, Expr>) -> Rule<'t, Expr> {
    let phase = word_of(&[(Keyword::Open, Phase::Open), (Keyword::Mid, Phase::Mid), (Keyword::Close, Phase::Close)]);
    let time = atom.clone().due("a time of day such as `15:30`");
    let forms = choice([
        days().after(Keyword::Weekday).map(ExprKind::Weekday).boxed(),
        phase.due("`open`, `mid` or `close`").after(Keyword::Phase).map(|phase| ExprKind::Phase(phase.value)).boxed(),
        atom.due("a number of minutes")
            .after(Keyword::InMinutes)
            .map(|count| ExprKind::InMinutes(count.into()))
            .boxed(),
        word_of(CLOCK_ZONES).then(time).map(|(zone, time)| ExprKind::AtClock(zone.value, time.into())).boxed(),
    ]);
    let begins = scan(|tokens| match tokens {
        [first, next, ..] if first.declared && (next.kind == Kind::Open || next.is_any(&[Keyword::Held])) => None,
        [first, ..] if takes_operand(first) => Some(((), 0)),
        _ => None,
    });
    nested(begins.ignore_then(forms).boxed())
}

fn takes_operand(token: &Token) -> bool {
    use Keyword::*;
    token.is_any(&[Weekday, Phase, InMinutes, AtClockEt, AtClockUtc])
}

fn nested<'t>(kind: Rule<'t, ExprKind>) -> Rule<'t, Expr> {
    kind.map_with(|kind, extra| {
        let tokens: Tokens = extra.slice();
        node(kind, span_of(tokens), tokens[0].span, extra.state())
    })
    .boxed()
}

fn atom<'t>(expression: Rule<'t, Expr>) -> Rule<'t, Expr> {
    let inner = expression.due(VALUE);
    let close = mark(Kind::Close).due("a closing bracket");
    let group = mark(Kind::Open).ignore_then(inner.clone()).then_ignore(close.clone());
    let callee = scan(callee);
    let arguments = inner.separated_by(mark(Kind::Comma)).collect();
    let call = callee.then(arguments).then_ignore(mark(Kind::Close).due("a comma or a closing bracket"));
    let field = one(|token| (token.kind == Kind::Word).then(|| token.name()));
    let state = "`.armed`, `.fired`, `.filled`, `.done` or `.position`";
    let plan = scan(|tokens| (tokens.first()?.is(Keyword::Plan) && is_call(tokens)).then_some(((), 2)))
        .ignore_then(name("a plan's name"))
        .then_ignore(close)
        .then(mark(Kind::Dot).due(state).ignore_then(field.due(state)));
    let clock = time_of_day().then(zone().or_not());
    let compound = choice([
        call.map(|(name, arguments)| ExprKind::Call { name, arguments }).boxed(),
        group.map(|inner| ExprKind::Group(inner.into())).boxed(),
        clock.map(|(time, zone)| ExprKind::Literal(Literal::Clock(time, zone))).boxed(),
        plan.map(|(plan, field)| ExprKind::PlanState { plan, field }).boxed(),
    ]);
    scan(leaf).or(nested(compound.boxed())).boxed().due(VALUE)
}

/// A function's name and its bracket. No name has a dot, but the checker can say what `ta.sma` should be.
fn callee(tokens: &[Token]) -> Option<(Name, usize)> {
    let length = if is_dotted_call(tokens) { 3 } else { 1 };
    (tokens.first()?.is_identifier() && is_call(&tokens[length - 1..]))
        .then(|| (Name { text: text_of(&tokens[..length]), span: span_of(&tokens[..length]) }, length + 1))
}

fn is_dotted_call(tokens: &[Token]) -> bool {
    let [_, dot, name, ..] = tokens else { return false };
    dot.kind == Kind::Dot && name.kind == Kind::Word && dot.touches && name.touches && is_call(&tokens[2..])
}

fn is_call(tokens: &[Token]) -> bool {
    tokens.get(1).is_some_and(|next| next.kind == Kind::Open && next.touches)
}

/// A literal, a name, `fills.count` or `T-10`.
fn leaf(tokens: &[Token]) -> Option<(Expr, usize)> {
    let first = tokens.first()?;
    let (kind, length) = match tokens {
        [_, comma, digits, ..] if has_thousands(first, comma, digits) => return None,
        _ if first.kind == Kind::Amount => (ExprKind::Literal(literal::amount(first.text)?), 1),
        _ if is_dotted_call(tokens) => return None,
        _ if !first.is_identifier() || is_call(tokens) || takes_operand(first) && !first.declared => return None,
        [_, dot, field, ..] if dot.kind == Kind::Dot && field.kind == Kind::Word && dot.touches && field.touches => {
            (ExprKind::Field { base: first.name(), field: field.name() }, 3)
        }
        [_, minus, minutes, ..] if is_countdown(first, minus, minutes) => {
            (ExprKind::TMinus(leaf(&tokens[2..3])?.0.into()), 3)
        }
        _ if first.is_any(&[Keyword::True, Keyword::False]) && !first.declared => {
            (ExprKind::Literal(Literal::Bool(first.is(Keyword::True))), 1)
        }
        _ => (ExprKind::Name(first.name()), 1),
    };
    Some((Expr::new(kind, span_of(&tokens[..length])), length))
}

/// `$5,000` or `5,000`, which among a call's arguments would pass for two of them.
fn has_thousands(first: &Token, comma: &Token, digits: &Token) -> bool {
    let is_joined = first.kind == Kind::Amount && comma.kind == Kind::Comma && comma.touches && digits.touches;
    is_joined
        && digits.text.bytes().take_while(u8::is_ascii_digit).count() == 3
        && (first.text.starts_with('$') || digits.text.starts_with('0'))
}

fn is_countdown(t: &Token, minus: &Token, minutes: &Token) -> bool {
    let counts = minutes.kind == Kind::Amount || minutes.is_identifier() && !t.declared;
    t.is(Keyword::T) && minus.kind == Kind::Minus && minus.touches && minutes.touches && counts
}
