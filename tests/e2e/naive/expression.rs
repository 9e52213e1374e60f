//! Well-typed expressions, and their text.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

#[derive(Clone, Debug)]
pub enum Expr {
    Literal(&'static str, f64),
    Series(&'static str),
    /// A series over so many minutes.
    Timed(&'static str, u32),
    /// A field of the bar that a source is read for.
    Own(&'static str),
    Field(&'static str, Timeframe, usize),
    Indicator(&'static str, usize, Timeframe, Option<Box<Expr>>),
    Call(&'static str, Vec<Expr>),
    Infix(&'static str, Box<Expr>, Box<Expr>),
    /// A price raised by so many percent.
    Raised(Box<Expr>, u32),
    /// `held` or `within` so many seconds.
    Lasting(&'static str, Box<Expr>, u32),
}

pub type Timeframe = &'static str;
type Exprs = BoxedStrategy<Expr>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Type {
    Price,
    Distance,
    Number,
    Percent,
    Quantity,
    Bool,
}

#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    /// Inside a source, its indicator's timeframe.
    source_of: Option<Timeframe>,
    /// The checker refuses to hold a cross.
    is_held: bool,
}

pub fn any() -> Exprs {
    use Type::*;
    (select(vec![Price, Price, Distance, Number, Percent, Quantity, Bool, Bool, Bool]), 0..4u32)
        .prop_flat_map(|(ty, depth)| Place { depth, source_of: None, is_held: false }.expr(ty))
        .boxed()
}

pub fn trigger() -> impl Strategy<Value = String> {
    let condition = |depth| Place { depth, source_of: None, is_held: false }.expr(Type::Bool);
    (0..3u32).prop_flat_map(condition).prop_map(|condition| condition.to_string())
}

impl Place {
    /// Built only when drawn, since the whole tree of strategies is huge.
    fn expr(self, ty: Type) -> Exprs {
        let choices = move |()| match self.depth {
            0 => Union::new(self.leaves(ty)),
            depth => Union::new(Self { depth: depth - 1, ..self }.branches(ty)),
        };
        Just(()).prop_flat_map(choices).boxed()
    }

    fn timeframe(self) -> impl Strategy<Value = Timeframe> {
        select(self.source_of.map_or(vec!["tick", "1m", "5m", "7m", "1d"], |timeframe| vec![timeframe]))
    }

    fn leaves(self, ty: Type) -> Vec<Exprs> {
        let literal = |text, value| Just(Expr::Literal(text, value)).boxed();
        let series = |names: &[&'static str]| select(names.to_vec()).prop_map(Expr::Series).boxed();
        let timed = |names: &[&'static str]| {
            (select(names.to_vec()), 1..7u32).prop_map(|(name, minutes)| Expr::Timed(name, minutes)).boxed()
        };
        let field = |names: &[&'static str]| {
            let parts = (select(names.to_vec()), self.timeframe(), 0..3usize);
            parts.prop_map(|(name, timeframe, ago)| Expr::Field(name, timeframe, ago)).boxed()
        };
        let plain = |names: &[&'static str]| {
            let parts = (select(names.to_vec()), 2..6usize, self.timeframe());
            parts.prop_map(|(name, period, timeframe)| Expr::Indicator(name, period, timeframe, None)).boxed()
        };
        let own = |names: &[&'static str]| select(names.to_vec()).prop_map(Expr::Own).boxed();
        let prices = ["open", "high", "low", "close"];
        match (ty, self.source_of) {
            (Type::Price, None) => vec![
                series(&["spot"]),
                series(&["HOD", "LOD", "open", "prior_close", "prior_high", "prior_low", "VWAP"]),
                timed(&["or_high", "or_low"]),
                field(&prices),
                plain(&["sma", "ema", "highest", "lowest"]),
            ],
            (Type::Price, _) => vec![own(&prices), series(&["spot"]), field(&prices), plain(&["sma", "ema"])],
            (Type::Distance, _) => vec![literal("25c", 0.25), plain(&["atr"]), plain(&["stdev"])],
            (Type::Number, _) => vec![literal("0.5", 0.5), literal("50", 50.0), plain(&["rsi"])],
            (Type::Percent, _) => vec![literal("0.1%", 0.001), series(&["gap"]), timed(&["velocity"])],
            (Type::Quantity, None) => vec![series(&["volume"]), field(&["volume"])],
            (Type::Quantity, _) => vec![own(&["volume"]), field(&["volume"])],
            (Type::Bool, _) => vec![self.infix(&COMPARISONS, Type::Price, Type::Price)],
        }
    }

    fn branches(self, ty: Type) -> Vec<Exprs> {
        use Type::*;
        let mut branches = match ty {
            Bool => return self.conditions(),
            Price => vec![
                self.infix(&["+", "-"], Price, Distance),
                (self.expr(Price), 1..3u32).prop_map(|(price, by)| Expr::Raised(price.into(), by)).boxed(),
                self.call(&["lean"], &[Price, Price, Number]),
            ],
            Distance => vec![
                self.infix(&["-"], Price, Price),
                self.infix(&["*"], Number, Distance),
                self.call(&["abs", "-"], &[Distance]),
                self.sourced(&["stdev"], Price),
            ],
            Number => vec![
                self.infix(&["/"], Price, Price),
                self.infix(&["/"], Distance, Distance),
                self.sourced(&["rsi"], Price),
            ],
            Percent => vec![self.infix(&["+", "-"], Percent, Percent), self.call(&["abs"], &[Percent])],
            Quantity => vec![self.infix(&["+"], Quantity, Quantity)],
        };
        branches.extend([self.call(&["min", "max"], &[ty, ty]), self.call(&["if"], &[Bool, ty, ty])]);
        if ty != Percent {
            branches.extend([self.sourced(&["sma", "ema"], ty), self.sourced(&["highest", "lowest", "ago"], ty)]);
        }
        if self.source_of.is_none() {
            branches.push(self.call(&["last_when"], &[Bool, ty]));
        }
        branches
    }

    fn conditions(self) -> Vec<Exprs> {
        use Type::*;
        let mut conditions = vec![self.infix(&["AND", "OR"], Bool, Bool), self.call(&["NOT "], &[Bool])];
        conditions.extend([Price, Distance, Number].map(|ty| self.infix(&COMPARISONS, ty, ty)));
        if self.source_of.is_none() {
            for (name, is_held) in [("held", true), ("within", self.is_held)] {
                let parts = (Self { is_held, ..self }.expr(Bool), select(vec![20, 60, 180]));
                conditions.push(parts.prop_map(move |(x, seconds)| Expr::Lasting(name, x.into(), seconds)).boxed());
            }
            if !self.is_held {
                conditions.push(self.infix(&["crosses above", "crosses below"], Price, Price));
            }
        }
        conditions
    }

    fn infix(self, names: &[&'static str], left: Type, right: Type) -> Exprs {
        let parts = (select(names.to_vec()), self.expr(left), self.expr(right));
        parts.prop_map(|(name, left, right)| Expr::Infix(name, left.into(), right.into())).boxed()
    }

    fn call(self, names: &[&'static str], types: &[Type]) -> Exprs {
        let arguments: Vec<_> = types.iter().map(|&ty| self.expr(ty)).collect();
        (select(names.to_vec()), arguments).prop_map(|(name, arguments)| Expr::Call(name, arguments)).boxed()
    }

    fn sourced(self, names: &[&'static str], ty: Type) -> Exprs {
        let indicator = move |(name, period, timeframe)| {
            let source = Self { source_of: Some(timeframe), ..self }.expr(ty);
            source.prop_map(move |source| Expr::Indicator(name, period, timeframe, Some(source.into())))
        };
        (select(names.to_vec()), 2..5usize, self.timeframe()).prop_flat_map(indicator).boxed()
    }
}

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Expr {
    /// Whether no rounding can enter the value, so that a tie is a true tie.
    pub fn is_exact(&self) -> bool {
        match self {
            Self::Series(name) | Self::Timed(name, _) => !["VWAP", "gap", "velocity"].contains(name),
            Self::Indicator(name, _, _, source) => {
                ["highest", "lowest", "ago"].contains(name) && source.as_deref().is_none_or(Self::is_exact)
            }
            Self::Call(_, arguments) => arguments.iter().all(Self::is_exact),
            Self::Infix(name, left, right) => *name != "/" && left.is_exact() && right.is_exact(),
            Self::Raised(..) => false,
            Self::Literal(..) | Self::Own(_) | Self::Field(..) | Self::Lasting(..) => true,
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Literal(text, _) | Self::Series(text) | Self::Own(text) => f.write_str(text),
            Self::Timed(name, minutes) => write!(f, "{name}({minutes}m)"),
            Self::Field(name, timeframe, ago) => write!(f, "{name}({timeframe}, {ago})"),
            Self::Indicator("ago", bars, timeframe, Some(source)) => write!(f, "ago({source}, {timeframe}, {bars})"),
            Self::Indicator(name, period, timeframe, Some(source)) => {
                write!(f, "{name}({period}, {timeframe}, {source})")
            }
            Self::Indicator(name, period, timeframe, None) => write!(f, "{name}({period}, {timeframe})"),
            Self::Call(name, arguments) => {
                write!(f, "({name}({}))", arguments.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Infix(name, left, right) => write!(f, "({left} {name} {right})"),
            Self::Raised(price, percent) => write!(f, "({price} + {percent}%)"),
            Self::Lasting(name, condition, seconds) => write!(f, "({condition} {name} {seconds}s)"),
        }
    }
}
