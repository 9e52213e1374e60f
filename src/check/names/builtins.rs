//! Every built-in name, once: for name resolution, hover and completion.

use crate::check::typed::{Anchor, BarField, IndicatorKind, MarketSeries, TradeSeries, Type};
use crate::market::CalendarWord;

#[derive(Debug)]
pub struct Builtin {
    /// As `fmt` spells it, with the parameters of a function: `sma(n, tf[, source])`.
    pub signature: &'static str,
    /// Empty where the type follows from the arguments.
    pub ty: Option<Type>,
    pub meaning: &'static str,
    pub example: &'static str,
    pub allowed: Allowed,
    pub(in crate::check) form: Form,
}

/// Where a built-in has a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowed {
    Anywhere,
    Plan,
    /// In a plan, a wake or a view.
    PlanOrAuthor,
    /// In a plan that trades options.
    OptionPlan,
    /// After `@`.
    OrderPrice,
    Strike,
}

/// What a use of the name becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Form {
    Market(MarketSeries),
    Trade(TradeSeries),
    Anchor(Anchor),
    /// `high`, `low` and `close` without brackets, which only a source may read.
    SourceBar(BarField),
    TimeOfDay,
    TimeLeft,
    Calendar(CalendarWord),
    Equity,
    Cash,
    PreviousStrike,
    Bar(BarField),
    Indicator(IndicatorKind),
    OpeningHigh,
    OpeningLow,
    Velocity,
    Volatility,
    Ago,
    LastWhen,
    Correlation,
    Rank,
    Total,
    Abs,
    Sqrt,
    Log,
    Min,
    Max,
    Lean,
    If,
}

impl Builtin {
    /// The built-in of that name, in any letter case. `open` and the like are both a series and a function.
    pub fn find(name: &str, called: bool) -> Option<&'static Self> {
        let is_named = |builtin: &&Self| {
            let signature = builtin.signature.as_bytes();
            signature.get(name.len()) == called.then_some(&b'(')
                && signature.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
        };
        BUILTINS.iter().find(is_named).filter(|builtin| builtin.is_function() == called)
    }

    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn is_function(&self) -> bool {
        self.signature.ends_with(')')
    }

    /// The fewest and the most arguments, as the signature shows them.
    pub(in crate::check) fn arity(&self) -> (usize, usize) {
        let count = |parameters: &str| parameters.matches(',').count() + 1;
        let required = count(self.signature.split('[').next().unwrap_or_default());
        (required, if self.signature.contains("...") { usize::MAX } else { count(self.signature) })
    }

    /// What the name reads after `@`, where that differs.
    pub(in crate::check) fn anchor(&self) -> Option<Anchor> {
        Some(match self.form {
            Form::Anchor(anchor) => anchor,
            Form::Market(MarketSeries::Bid) => Anchor::Bid,
            Form::Market(MarketSeries::Ask) => Anchor::Ask,
            Form::Market(MarketSeries::Mid) => Anchor::Mid,
            Form::Market(MarketSeries::Last) => Anchor::Last,
            Form::Market(MarketSeries::Spread) => Anchor::Spread,
            Form::Trade(TradeSeries::Fair) => Anchor::Fair,
            Form::Trade(TradeSeries::Intrinsic) => Anchor::Intrinsic,
            _ => return None,
        })
    }
}

macro_rules! builtins {
    ($($signature:literal $(-> $ty:ident)?, $allowed:ident, $form:expr, $meaning:literal, $example:literal;)*) => {
        pub static BUILTINS: &[Builtin] = {
            use {CalendarWord as C, Form::*, IndicatorKind::*, MarketSeries as M, TradeSeries as T};
            &[$(Builtin {
                signature: $signature,
                ty: builtins!(@type $($ty)?),
                meaning: $meaning,
                example: $example,
                allowed: Allowed::$allowed,
                form: $form,
            }),*]
        };
    };
    (@type $ty:ident) => { Some(Type::$ty) };
    (@type) => { None };
}

builtins! {
    "spot" -> Price, Anywhere, Market(M::Spot), "the price now: a trade, a bar's close, or else a quote's middle", "spot > 500";
    "bid" -> Price, Anywhere, Market(M::Bid), "the best price at which someone will buy", "bid > VWAP";
    "ask" -> Price, Anywhere, Market(M::Ask), "the best price at which someone will sell", "ask < VWAP";
    "mid" -> Price, Anywhere, Market(M::Mid), "halfway between the bid and the ask", "mid > open";
    "last" -> Price, Anywhere, Market(M::Last), "the price of the latest trade", "last >= ask";
    "spread" -> Distance, Anywhere, Market(M::Spread), "the ask less the bid", "spread <= 2c";
    "HOD" -> Price, Anywhere, Market(M::HighOfDay), "the session's high, leaving out this tick", "spot > HOD";
    "LOD" -> Price, Anywhere, Market(M::LowOfDay), "the session's low, leaving out this tick", "spot < LOD";
    "open" -> Price, Anywhere, Market(M::Open), "the session's first price; in a source, that bar's", "spot > open + 0.5%";
    "prior_close" -> Price, Anywhere, Market(M::PriorClose), "the last session's close", "spot > prior_close";
    "prior_high" -> Price, Anywhere, Market(M::PriorHigh), "the last session's high", "spot > prior_high";
    "prior_low" -> Price, Anywhere, Market(M::PriorLow), "the last session's low", "spot < prior_low";
    "pre_high" -> Price, Anywhere, Market(M::PreHigh), "this morning's high from 04:00 to the open, on the NYSE", "spot > pre_high";
    "pre_low" -> Price, Anywhere, Market(M::PreLow), "this morning's low from 04:00 to the open, on the NYSE", "spot < pre_low";
    "pre_volume" -> Quantity, Anywhere, Market(M::PreVolume), "all that traded from 04:00 to the open, on the NYSE", "pre_volume > 100000";
    "gap" -> Percent, Anywhere, Market(M::Gap), "the move from the last close to this open", "gap < -1%";
    "VWAP" -> Price, Anywhere, Market(M::Vwap), "the session's average price, weighted by volume", "spot crosses above VWAP";
    "volume" -> Quantity, Anywhere, Market(M::Volume), "all that has traded this session; in a source, in that bar", "volume > 1000000";
    "high" -> Price, Anywhere, SourceBar(BarField::High), "in a source, that bar's high", "spot > sma(20, 5m, high)";
    "low" -> Price, Anywhere, SourceBar(BarField::Low), "in a source, that bar's low", "spot < sma(20, 5m, low)";
    "close" -> Price, Anywhere, SourceBar(BarField::Close), "in a source, that bar's close", "spot > highest(20, 1d, close)";
    "clock" -> Clock, Anywhere, TimeOfDay, "the time of day", "clock < 11:30";
    "time_left" -> Duration, Anywhere, TimeLeft, "how long until the window ends or the market closes", "time_left > 1h";
    "month_start" -> Bool, Anywhere, Calendar(C::MonthStart), "true on the month's first trading day", "month_start";
    "month_end" -> Bool, Anywhere, Calendar(C::MonthEnd), "true on the month's last trading day", "month_end";
    "week_start" -> Bool, Anywhere, Calendar(C::WeekStart), "true on the week's first trading day", "week_start";
    "week_end" -> Bool, Anywhere, Calendar(C::WeekEnd), "true on the week's last trading day", "week_end";
    "trading_day" -> Number, Anywhere, Calendar(C::TradingDay), "the month's trading days, from 1", "trading_day == 3";
    "days_to_month_end" -> Number, Anywhere, Calendar(C::DaysToMonthEnd), "the month's trading days, down to 0", "days_to_month_end <= 2";
    "month" -> Number, Anywhere, Calendar(C::Month), "from 1 to 12; not for an agent", "month == 5";
    "equity" -> Money, Anywhere, Equity, "the account's worth at its marks", "equity > $50000";
    "cash" -> Money, Anywhere, Cash, "the account's free cash", "cash > 10% * equity";

    "open(tf[, ago])" -> Price, Anywhere, Bar(BarField::Open), "a finished bar's open; ago 0 is the latest", "close(5m) > open(5m)";
    "high(tf[, ago])" -> Price, Anywhere, Bar(BarField::High), "a finished bar's high", "spot > high(1d)";
    "low(tf[, ago])" -> Price, Anywhere, Bar(BarField::Low), "a finished bar's low", "low(5m) > low(5m, 1)";
    "close(tf[, ago])" -> Price, Anywhere, Bar(BarField::Close), "a finished bar's close", "close(5m) > high(5m, 1)";
    "volume(tf[, ago])" -> Quantity, Anywhere, Bar(BarField::Volume), "a finished bar's volume", "volume(5m) > 2 * volume(5m, 1)";
    "or_high(d)" -> Price, Anywhere, OpeningHigh, "the high of the session's first d, once that is over", "spot > or_high(15m)";
    "or_low(d)" -> Price, Anywhere, OpeningLow, "the low of the session's first d, once that is over", "spot < or_low(15m)";
    "velocity(d)" -> Percent, Anywhere, Velocity, "how far spot has moved in the last d", "velocity(5m) > 0.3%";
    "iv(expiry)" -> Percent, Anywhere, Volatility, "the chain's implied volatility at the money, that far out", "iv(30dte) > 25%";
    "sma(n, tf[, source])", Anywhere, Indicator(Sma), "the plain average of n bars", "spot > sma(20, 5m)";
    "ema(n, tf[, source])", Anywhere, Indicator(Ema), "the exponential average of n bars", "ema(9, 5m) > ema(21, 5m)";
    "rsi(n, tf[, source])" -> Number, Anywhere, Indicator(Rsi), "Wilder's relative strength, from 0 to 100", "rsi(14, 5m) < 30";
    "stdev(n, tf[, source])", Anywhere, Indicator(Stdev), "the population standard deviation of n bars", "spot < sma(20, 5m) - 2 * stdev(20, 5m)";
    "highest(n, tf[, source])", Anywhere, Indicator(Highest), "the top of n bars", "spot > highest(20, 1d)";
    "lowest(n, tf[, source])", Anywhere, Indicator(Lowest), "the bottom of n bars", "spot < lowest(10, 1d)";
    "atr(n, tf)" -> Distance, Anywhere, Indicator(Atr), "Wilder's average true range", "spot > VWAP + 2 * atr(14, 5m)";
    "sum(n, tf, source)", Anywhere, Indicator(Sum), "the sum of n bars; true counts 1", "sum(5, 1d, close > open) >= 4";
    "corr(n, tf, a, b)" -> Number, Anywhere, Correlation, "the correlation of two sources over n bars", "corr(60, 1d, close, close of SPY) < 0.5";
    "bars_since(c, tf)" -> Number, Anywhere, Indicator(BarsSince), "the bars since c was true at a bar's close", "bars_since(close < open, 1d) > 3";
    "rank(x[, c])" -> Number, Anywhere, Rank, "1 for the watchlist's highest x, among those where c is true", "rank(gap) <= 3";
    "total(x)", Anywhere, Total, "the sum of x over the watchlist; true counts 1", "total(gap > 0) > 5";
    "ago(x, tf, n)", Anywhere, Ago, "what x was n bars ago", "rsi(14, 5m) > ago(rsi(14, 5m), 5m, 3)";
    "last_when(c, x)", Anywhere, LastWhen, "what x was the last time that c was true", "spot > last_when(spot < LOD, spot) + 1%";
    "abs(x)", Anywhere, Abs, "x without its sign", "abs(gap) > 1%";
    "sqrt(x)" -> Number, Anywhere, Sqrt, "the square root", "gap * sqrt(252) > 10%";
    "log(x)" -> Number, Anywhere, Log, "the natural logarithm", "log(spot / open) > 1%";
    "min(a, b[, ...])", Anywhere, Min, "the smallest", "spot < min(open, VWAP)";
    "max(a, b[, ...])", Anywhere, Max, "the largest", "spot > max(open, VWAP)";
    "lean(a, b, t)", Anywhere, Lean, "the point t of the way from a to b", "spot > lean(LOD, HOD, 0.8)";
    "if(c, a, b)", Anywhere, If, "a while c is true, and b while it is false", "spot > if(gap > 1%, open, VWAP)";

    "pnl" -> Money, PlanOrAuthor, Trade(T::Pnl), "the open trade's profit; in a wake or view, the session's", "pnl < -0.25R";
    "position" -> Quantity, Plan, Trade(T::Position), "how much the plan holds; negative if short", "position > 0";
    "basis" -> Price, Plan, Trade(T::Basis), "the average price at which the position was entered", "spot > basis + 1%";
    "stop_distance" -> Distance, Plan, Trade(T::StopDistance), "from the basis to the first stop", "mark > basis + 2 * stop_distance";
    "time_held" -> Duration, Plan, Trade(T::TimeHeld), "how long ago the entry filled", "time_held > 30m";
    "days_held" -> Number, Plan, Trade(T::DaysHeld), "the sessions since the entry; 0 on its own day", "days_held >= 3";
    "fills.avg_px" -> Price, Plan, Trade(T::AverageFillPrice), "the average price of the trade's fills", "spot < fills.avg_px - 1%";
    "fills.last_px" -> Price, Plan, Trade(T::LastFillPrice), "the price of the trade's latest fill", "spot < fills.last_px - 1%";
    "fills.count" -> Number, Plan, Trade(T::FillCount), "how many fills the trade has had", "fills.count > 1";
    "mark" -> Price, Plan, Trade(T::Mark), "the position's price by its quotes", "mark > basis";
    "fair" -> Price, Plan, Trade(T::Fair), "the position's price by the model, which one bad quote cannot move", "fair < 0.5 * basis";
    "intrinsic" -> Price, OptionPlan, Trade(T::Intrinsic), "what the options would pay if they expired now", "intrinsic > 2";
    "iv" -> Percent, OptionPlan, Trade(T::ImpliedVolatility), "the options' implied volatility", "iv > 40%";
    "delta" -> Delta, OptionPlan, Trade(T::Delta), "the options' delta", "abs(delta) > 30delta";
    "dte" -> Expiry, OptionPlan, Trade(T::DaysToExpiry), "the calendar days until the options expire", "dte <= 21dte";
    "join" -> Price, OrderPrice, Anchor(self::Anchor::Join), "the order's own side of the book", "join";
    "improve" -> Price, OrderPrice, Anchor(self::Anchor::Improve), "one tick better than join", "min(improve, mid)";
    "prev" -> Price, Strike, PreviousStrike, "the strike of the leg before", "(prev - 5)";
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{accepted, analyse};

    #[test]
    fn every_example_checks_and_gives_its_built_in_the_stated_type() {
        for builtin in BUILTINS {
            let text = match builtin.allowed {
                Allowed::OrderPrice => format!("~ DO buy 1 @ {}", builtin.example),
                Allowed::Strike => format!("~ DO buy 1 ATM P 0dte, sell 1 {} P", builtin.example),
                _ => format!("~ DO buy 1 ATM C 0dte STOP -50% CANCEL-IF {}", builtin.example),
            };
            accepted(&text);
            let analysis = analyse(&text);
            let mut uses =
                analysis.references.iter().filter(|used| analysis.sources.slice(used.span) == builtin.name());
            assert!(
                uses.any(|used| used.definition.is_none() && builtin.ty.is_none_or(|ty| used.ty == Some(ty))),
                "{text}"
            );
            assert!(!builtin.meaning.is_empty());
        }
    }
}
