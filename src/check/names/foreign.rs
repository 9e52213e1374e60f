//! Functions and series as Pine Script, Python's libraries and traders spell them.

use super::builtins::{Builtin, Form};
use super::params::literal_type;
use super::{Meaning, word_of};
use crate::check::checker::Checker;
use crate::check::typed::{IndicatorKind, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Expr, Name};

const LIBRARIES: [&str; 4] = ["ta.", "talib.", "math.", "np."];
const SOURCES: [&str; 6] = ["open", "high", "low", "close", "volume", "spot"];

impl Checker<'_> {
    /// The meaning of a name or call, unless it is borrowed or wrong.
    pub fn resolve_use(&mut self, expr: &Expr, parameters: &[Name]) -> Option<Meaning> {
        let (name, arguments) = word_of(expr)?;
        match self.borrowed(&name, arguments, expr.span, parameters) {
            Some(error) => self.refuse(error),
            None => self.resolve(&name, arguments.map(<[_]>::len), parameters),
        }
    }

    fn borrowed(&self, name: &Name, arguments: Option<&[Expr]>, span: Span, parameters: &[Name]) -> Option<Diagnostic> {
        match self.meaning(name, arguments.is_some(), parameters) {
            Some(Meaning::Builtin(builtin)) if !self.is_doubtful(name) => {
                return self.source_first(builtin, arguments?, span, parameters);
            }
            None if !self.is_doubtful(name) || name.text.contains('.') => {}
            _ => return None,
        }
        let written = name.text.to_lowercase();
        let bare = LIBRARIES.iter().find_map(|library| written.strip_prefix(library)).unwrap_or(&written);
        let error = |span, ours: String| {
            let error = Diagnostic::error("E0315", span, format!("`{}` is from another language", name.text));
            error.label("not Kestrel").help(format!("write `{ours}`")).replace_with(ours)
        };
        match (bare, arguments) {
            ("crossover" | "crossunder", Some([a, b])) => {
                let way = if bare == "crossover" { "above" } else { "below" };
                Some(error(span, format!("{} crosses {way} {}", self.text(a.span), self.text(b.span))))
            }
            ("input" | "input.int" | "input.float", Some([value, ..])) => {
                let help = "write the value alone; as a `PARAM`, `--set` can change it";
                Some(error(span, self.text(value.span).into()).help(help))
            }
            _ => {
                let builtin = Builtin::find(bare, arguments.is_some())?;
                let reordered = arguments.and_then(|arguments| self.source_first(builtin, arguments, span, parameters));
                reordered.or_else(|| Some(error(name.span, builtin.name().into())))
            }
        }
    }

    /// `sma(close, 20)`, whose timeframe only the author knows, and `sma(close, 20, 1d)`.
    fn source_first(&self, builtin: &Builtin, given: &[Expr], span: Span, parameters: &[Name]) -> Option<Diagnostic> {
        let (Form::Indicator(kind), [source, period, timeframe @ ..]) = (builtin.form, given) else { return None };
        let (name, arguments) = word_of(source)?;
        let is_series = matches!(self.meaning(&name, arguments.is_some(), parameters), Some(Meaning::Builtin(_)))
            && (SOURCES.contains(&name.text.to_lowercase().as_str()) || literal_type(period) == Some(Type::Number));
        if !is_series
            || matches!(kind, IndicatorKind::Atr | IndicatorKind::BarsSince)
            || literal_type(period) == Some(Type::Duration)
        {
            return None;
        }
        let (source, period) = (self.text(source.span), self.text(period.span));
        let is_default =
            source == "close" && !matches!(kind, IndicatorKind::Highest | IndicatorKind::Lowest | IndicatorKind::Sum);
        let source = if is_default { String::new() } else { format!(", {source}") };
        let ours = |timeframe: &str| format!("{}({period}, {timeframe}{source})", builtin.name());
        let error = Diagnostic::error("E0315", span, format!("this function is written `{}`", builtin.signature));
        Some(match timeframe {
            [] => error.label("which bars?").help(format!("write `{}`, with your timeframe for `1d`", ours("1d"))),
            [timeframe] => {
                let ours = ours(self.text(timeframe.span));
                error.label("the source comes last").help(format!("write `{ours}`")).replace_with(ours)
            }
            _ => return None,
        })
    }
}

/// The error for an unknown name, with better advice if that name is usual elsewhere.
pub fn translated(error: Diagnostic, name: &Name, called: bool) -> Diagnostic {
    let key = name.key();
    let advised = |help: String| Diagnostic { fixes: Vec::new(), ..error.clone() }.help(help);
    let stem = key.trim_end_matches(|last: char| last.is_ascii_digit());
    let indicator = Builtin::find(stem.trim_end_matches('_'), true).filter(|it| matches!(it.form, Form::Indicator(_)));
    let is_symbol = !called && (2..=5).contains(&key.len()) && name.text.bytes().all(|it| it.is_ascii_uppercase());
    if let Some(ours) = synonym(&key).filter(|_| !called) {
        advised(format!("Kestrel calls it `{ours}`")).replace_with(ours)
    } else if let Some(help) = lookalike(&key) {
        advised(help.into())
    } else if let Some(indicator) = indicator.filter(|_| stem != key && error.sure_fix().is_none()) {
        advised(format!("write `{}({}, 1d)`, with your timeframe for `1d`", indicator.name(), &key[stem.len()..]))
    } else if is_symbol && error.sure_fix().is_none() {
        advised(format!("if it is a symbol, `USING {0}` trades it and `spot of {0}` is its price", name.text))
    } else {
        error
    }
}

/// The advice for a word that is one letter from a built-in, and must not be mended to it.
fn lookalike(name: &str) -> Option<&'static str> {
    Some(match name {
        "otm" | "itm" => "say how far from the money: `+2` is two strikes up, `-2` two down, or write `30delta`",
        "eod" => "`T-5` is true in the last five minutes, and `prior_close` is the last session's close",
        "adr" | "avwap" | "crsi" | "dema" | "hma" | "ivp" | "ivr" | "lsma" | "mean" | "natr" | "rma" | "rvi"
        | "smma" | "tema" | "tsi" | "twap" | "wma" => {
            "Kestrel has no such indicator; `kestrelc card` lists those that a LET can build it from"
        }
        _ => return None,
    })
}

/// Our name for what other trading languages call `name`.
fn synonym(name: &str) -> Option<&'static str> {
    Some(match name {
        "price" | "px" => "spot",
        "time" | "now" => "clock",
        "entry" | "entry_price" | "avg_price" | "breakeven" => "basis",
        "profit" | "pl" => "pnl",
        "vol" => "volume",
        "market" => "mkt",
        "prev_close" | "previous_close" => "prior_close",
        "prev_high" | "previous_high" => "prior_high",
        "prev_low" | "previous_low" => "prior_low",
        "day_high" | "high_of_day" => "HOD",
        "day_low" | "low_of_day" => "LOD",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        borrowed "E0315" [
            "~ WHEN spot > ta.sma(close, 20) DO buy 1",
            "~ WHEN spot > highest(high, 20, 1d) DO buy 1",
            "~ WHEN ta.crossunder(spot, VWAP) DO buy 1",
            "LET far = math.abs(gap) > 1%\n~ WHEN far DO buy 1",
            "LET n = input.int(14)\n~ WHEN rsi(n, 5m) < 30 DO buy 1",
            "~ WHEN spot > ta.vwap DO buy 1",
        ]
    }
}
