//! A typed expression with what the rules need to know of it, and the place in which one stands.

use super::algebra::Readings;
use crate::check::checker::Checker;
use crate::check::typed::{Expr, ExprId, ExprKind, Timeframe, Type};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::market::Number;
use crate::syntax::ast;

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub id: ExprId,
    pub readings: Readings,
    /// Where to mend it: for a name that holds a literal, that literal.
    pub span: Span,
    /// The name through which `span` was reached.
    pub via: Option<Span>,
    pub traits: Traits,
}

/// Each id is of the first part of the expression that has the trait.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// `mark` or `pnl`.
    pub position_quote: Option<ExprId>,
    /// A price of the underlier, of which this price is made.
    pub market_price: Option<ExprId>,
    /// A cross without which the condition cannot be true.
    pub cross: Option<ExprId>,
    /// An anchor or `prev`, which exists only while an order is made and so has no history.
    pub of_the_order: Option<ExprId>,
    /// How many prices a sum of them comes to, where that is not plain from its type: 2 for `high + low`.
    pub prices: Option<Number>,
    pub in_r: bool,
    pub in_days: bool,
    /// Whether it is worked out from a Percent, as `10% / gap` is.
    pub of_a_percent: bool,
    /// The sign in front, as in `+1%` and `-2 * atr(14, 5m)`.
    pub sign: Option<Sign>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
}

impl Value {
    pub fn ty(self) -> Type {
        self.readings.likeliest
    }

    /// An error about this value.
    pub fn error(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        let error = Diagnostic::error(code, self.span, message);
        self.via.into_iter().fold(error, |error, name| error.also(name, "used here"))
    }

    pub fn warning(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(code, message) }
    }

    /// Where the value stands in the text that uses it.
    pub fn place(self) -> Span {
        self.via.unwrap_or(self.span)
    }
}

/// Of two values that do not go together, the likelier fault and then the other.
pub fn blame(left: Value, right: Value) -> (Value, Value) {
    if left.readings == Readings::BARE && right.readings != Readings::BARE { (left, right) } else { (right, left) }
}

/// What surrounds an expression.
#[derive(Clone, Copy)]
pub struct Place<'f> {
    pub owner: Owner,
    pub role: Role,
    /// The timeframe of the indicator whose source this is.
    pub source: Option<Timeframe>,
    /// The call whose arguments the parameters in sight stand for.
    pub frame: Option<&'f Frame<'f>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Document,
    /// A wake or a view.
    Author,
    /// `options` is empty where a broken ticket hides the answer.
    Plan {
        options: Option<bool>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    OrderPrice,
    /// The strike of a leg that follows another option leg.
    LaterStrike,
}

/// Arguments are typed where their parameter stands, so `close` can be passed into a source.
pub struct Frame<'f> {
    pub parameters: &'f [ast::Name],
    pub arguments: &'f [ast::Expr],
    pub caller: Option<&'f Frame<'f>>,
}

impl Place<'_> {
    pub const DOCUMENT: Self = Self::of(Owner::Document);

    pub const fn of(owner: Owner) -> Self {
        Self { owner, role: Role::Plain, source: None, frame: None }
    }
}

impl Checker<'_> {
    /// Adds a node, which inherits the traits that pass from operands to any result.
    pub fn node(&mut self, kind: ExprKind, readings: Readings, span: Span, operands: &[Value]) -> Value {
        let id = ExprId(self.exprs.0.len() as u32);
        self.exprs.0.push(Expr { kind, ty: readings.likeliest, span });
        let mut traits = Traits::default();
        for operand in operands.iter().map(|operand| operand.traits) {
            traits.position_quote = traits.position_quote.or(operand.position_quote);
            traits.of_the_order = traits.of_the_order.or(operand.of_the_order);
            traits.market_price = traits.market_price.or(operand.market_price).filter(|_| readings.has(Type::Price));
            traits.in_r |= operand.in_r && readings.has(Type::Money);
            traits.in_days |= operand.in_days;
            traits.of_a_percent |= operand.of_a_percent && !readings.has(Type::Bool);
        }
        traits.of_a_percent |= readings.likeliest == Type::Percent;
        Value { id, readings, span, via: None, traits }
    }

    /// Adds a node that reads the market.
    pub fn market_node(&mut self, kind: ExprKind, ty: Type, span: Span) -> Value {
        let mut value = self.node(kind, Readings::only(ty), span, &[]);
        value.traits.market_price = (ty == Type::Price).then_some(value.id);
        value
    }

    pub fn condition_node(&mut self, kind: ExprKind, span: Span, operands: &[Value]) -> Value {
        self.node(kind, Readings::only(Type::Bool), span, operands)
    }

    /// The value under one of its readings.
    pub fn read_as(&mut self, value: Value, ty: Type) -> Value {
        let readings = Readings::only(ty);
        if self.exprs[value.id].ty == ty {
            return Value { readings, ..value };
        }
        let Expr { kind, span, .. } = self.exprs[value.id].clone();
        Value { id: self.node(kind, readings, span, &[]).id, readings, ..value }
    }

    /// The value in its type's base unit, if it is known now.
    pub fn constant(&self, value: Value) -> Option<Number> {
        match self.exprs[value.id].kind {
            ExprKind::Const(number) => Some(number),
            _ => None,
        }
    }

    /// The value in R, if it is known now.
    pub fn constant_r(&self, value: Value) -> Option<Number> {
        match self.exprs[value.id].kind {
            ExprKind::Risk(number) => Some(number),
            _ => None,
        }
    }
}
