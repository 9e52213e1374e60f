//! The language's definitions, spelt out with no running state. Unknown is `None`, and truths are 0 and 1.

use std::cell::Cell;

use super::expression::{Expr, Timeframe};
use super::history::{CLOSE, Prices, Tick};

type Value = Option<f64>;
const TRUE: Value = Some(1.0);
const FALSE: Value = Some(0.0);

pub struct Evaluator<'a> {
    ticks: &'a [Tick],
    /// The first tick at which rounding could decide an outcome.
    first_doubt: Cell<usize>,
}

struct Bar {
    prices: Prices,
    last_tick: usize,
    /// The first tick that may see it.
    seen_at: usize,
}

impl<'a> Evaluator<'a> {
    /// The value after each tick, up to the first that is in doubt.
    pub fn run(expr: &Expr, ticks: &'a [Tick]) -> Vec<Value> {
        let evaluator = Self { ticks, first_doubt: Cell::new(ticks.len()) };
        let mut values = evaluator.column(expr, None);
        values.truncate(evaluator.first_doubt.get());
        values
    }

    /// The value at each tick or, for a source, as each of its bars closes.
    fn column(&self, expr: &Expr, own: Option<&[Bar]>) -> Vec<Value> {
        let rows = 0..own.map_or(self.ticks.len(), <[Bar]>::len);
        let column = |expr| self.column(expr, own);
        match expr {
            Expr::Literal(_, value) => rows.map(|_| Some(*value)).collect(),
            Expr::Series(name) => {
                rows.map(|row| series(name, &self.ticks[..=own.map_or(row, |bars| bars[row].last_tick)])).collect()
            }
            Expr::Timed(name, minutes) => rows.map(|row| timed(name, minutes * 60, self.today(row))).collect(),
            Expr::Own(name) => own.unwrap().iter().map(|bar| field(name, bar.prices)).collect(),
            Expr::Field(name, timeframe, ago) => {
                let bars = self.bars(timeframe);
                let at = |row| bars[..completed(&bars, own, row)].iter().nth_back(*ago);
                rows.map(|row| at(row).and_then(|bar| field(name, bar.prices))).collect()
            }
            Expr::Indicator(name, period, timeframe, source) => {
                let bars = self.bars(timeframe);
                let samples = self.samples(name, source.as_deref(), &bars);
                let skips_this_tick = source.is_none() && ["highest", "lowest"].contains(name);
                let count = |row| match completed(&bars, own, row) {
                    count if skips_this_tick => bars[..count].iter().filter(|bar| bar.last_tick != row).count(),
                    count => count,
                };
                rows.map(|row| indicator(name, *period, &samples[..count(row)])).collect()
            }
            Expr::Call(name, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(column).collect();
                rows.map(|row| call(name, &arguments, row)).collect()
            }
            Expr::Infix(name, left, right) => {
                let (a, b) = (column(left), column(right));
                let is_doubtful = |&row: &usize| match *name {
                    "+" | "-" | "*" | "AND" | "OR" => false,
                    "/" => !right.is_exact() && is_near(b[row], Some(0.0)),
                    _ => !expr.is_exact() && is_near(a[row], b[row]),
                };
                rows.clone().filter(is_doubtful).for_each(|row| self.doubt(own.map_or(row, |bars| bars[row].seen_at)));
                rows.map(|row| infix(name, &a[..=row], &b[..=row])).collect()
            }
            Expr::Raised(price, percent) => {
                column(price).into_iter().map(|price| Some(price? * (1.0 + f64::from(*percent) / 100.0))).collect()
            }
            Expr::Lasting(name, condition, seconds) => {
                let truths = column(condition);
                rows.map(|row| lasting(name, *seconds, self.today(row), &truths[..=row])).collect()
            }
        }
    }

    fn doubt(&self, tick: usize) {
        self.first_doubt.update(|first| first.min(tick));
    }

    fn today(&self, tick: usize) -> &[Tick] {
        sessions(&self.ticks[..=tick]).next().unwrap()
    }

    fn samples(&self, name: &str, source: Option<&Expr>, bars: &[Bar]) -> Vec<Value> {
        if let Some(source) = source {
            let samples = self.column(source, Some(bars));
            // An RSI makes a whole move of a rounding error, if nothing else has moved.
            let mut known = (0..bars.len()).filter(|&row| samples[row].is_some());
            if let (Some(first), Some(second)) = (known.next(), known.next())
                && (name == "rsi" && !source.is_exact() && is_near(samples[first], samples[second]))
            {
                self.doubt(bars[second].seen_at);
            }
            return samples;
        }
        let sample = |(row, Bar { prices, .. }): (usize, &Bar)| match name {
            "highest" => Some(prices.high),
            "lowest" => Some(prices.low),
            "atr" => bars[..row].last().map(|bar| prices.high.max(bar.prices.close) - prices.low.min(bar.prices.close)),
            _ => Some(prices.close),
        };
        bars.iter().enumerate().map(sample).collect()
    }

    fn bars(&self, timeframe: Timeframe) -> Vec<Bar> {
        let length = match timeframe.strip_suffix('m') {
            Some(minutes) => minutes.parse::<u32>().unwrap() * 60,
            None if timeframe == "1d" => CLOSE,
            None => {
                let bar =
                    |(at, tick): (usize, &Tick)| Bar { prices: tick.prices.at_close(), last_tick: at, seen_at: at };
                return self.ticks.iter().enumerate().map(bar).collect();
            }
        };
        let end = |tick: &Tick| {
            let whole_bars = if tick.is_bar { tick.time.div_ceil(length) } else { tick.time / length + 1 };
            (tick.session, CLOSE.min(whole_bars * length))
        };
        let bar = |ticks: &[Tick]| Bar {
            prices: merged(ticks).unwrap(),
            last_tick: self.ticks.iter().rposition(|tick| end(tick) == end(&ticks[0])).unwrap(),
            seen_at: self.ticks.partition_point(|tick| (tick.session, tick.time) < end(&ticks[0])),
        };
        self.ticks.chunk_by(|a, b| end(a) == end(b)).map(bar).collect()
    }
}

/// How many bars are complete at a row. A source reads only its own timeframe.
fn completed(bars: &[Bar], own: Option<&[Bar]>, row: usize) -> usize {
    if own.is_some() { row + 1 } else { bars.iter().filter(|bar| bar.seen_at <= row).count() }
}

fn is_near(a: Value, b: Value) -> bool {
    a.zip(b).is_some_and(|(a, b)| (a - b).abs() < 1e-6)
}

/// Newest first.
fn sessions(ticks: &[Tick]) -> impl Iterator<Item = &[Tick]> {
    ticks.chunk_by(|a, b| a.session == b.session).rev()
}

fn merged(ticks: &[Tick]) -> Option<Prices> {
    ticks.iter().map(|tick| tick.prices).reduce(|a, b| Prices {
        high: a.high.max(b.high),
        low: a.low.min(b.low),
        close: b.close,
        volume: a.volume + b.volume,
        ..a
    })
}

fn field(name: &str, prices: Prices) -> Value {
    let value = match name {
        "open" => prices.open,
        "high" | "HOD" | "prior_high" | "or_high" => prices.high,
        "low" | "LOD" | "prior_low" | "or_low" => prices.low,
        "close" | "spot" | "prior_close" => prices.close,
        "volume" => prices.volume,
        _ => unreachable!("{name}"),
    };
    (!value.is_nan()).then_some(value)
}

fn series(name: &str, ticks: &[Tick]) -> Value {
    let (today, prior) = (sessions(ticks).next()?, sessions(ticks).nth(1).and_then(merged));
    match name {
        "HOD" | "LOD" => field(name, merged(today.split_last()?.1)?),
        "prior_close" | "prior_high" | "prior_low" => field(name, prior?),
        "gap" => Some(today[0].prices.open / prior?.close - 1.0),
        "VWAP" => {
            let worth = |Tick { prices, .. }: &Tick| (prices.high + prices.low + prices.close) / 3.0 * prices.volume;
            ratio(today.iter().map(worth).sum(), field("volume", merged(today)?)?)
        }
        _ => field(name, merged(today)?),
    }
}

fn timed(name: &str, length: u32, today: &[Tick]) -> Value {
    let now = today.last()?;
    let start = now.time.checked_sub(length)?;
    if name == "velocity" {
        return Some(now.prices.close / today.iter().rfind(|tick| tick.time <= start)?.prices.close - 1.0);
    }
    let inside = today.partition_point(|tick| if tick.is_bar { tick.time <= length } else { tick.time < length });
    field(name, merged(&today[..inside])?)
}

fn indicator(name: &str, period: usize, samples: &[Value]) -> Value {
    let window = || samples[samples.len().checked_sub(period)?..].iter().copied().collect::<Option<Vec<_>>>();
    let known = || samples.last()?.map(|_| samples.iter().flatten().copied().collect::<Vec<_>>());
    let wilder = |samples: &[f64]| smoothed(samples, period, 1.0 / period as f64);
    match name {
        "ago" => *samples.iter().nth_back(period)?,
        "sma" => Some(mean(&window()?)),
        "highest" => window()?.into_iter().reduce(f64::max),
        "lowest" => window()?.into_iter().reduce(f64::min),
        "stdev" => {
            let (window, middle) = (window()?, mean(&window()?));
            Some(mean(&window.iter().map(|x| (x - middle) * (x - middle)).collect::<Vec<_>>()).sqrt())
        }
        "ema" => smoothed(&known()?, period, 2.0 / (period as f64 + 1.0)),
        "atr" => wilder(&known()?),
        "rsi" => {
            let known = known()?;
            let moves = |sign: f64| known.windows(2).map(|pair| (sign * (pair[1] - pair[0])).max(0.0)).collect();
            let (gains, losses): (Vec<_>, Vec<_>) = (moves(1.0), moves(-1.0));
            ratio(100.0 * wilder(&gains)?, wilder(&gains)? + wilder(&losses)?)
        }
        _ => unreachable!("{name}"),
    }
}

fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

fn smoothed(samples: &[f64], period: usize, weight: f64) -> Value {
    let (seed, rest) = samples.split_at_checked(period)?;
    Some(rest.iter().fold(mean(seed), |average, sample| weight * sample + (1.0 - weight) * average))
}

fn ratio(a: f64, b: f64) -> Value {
    (b != 0.0).then(|| a / b)
}

fn call(name: &str, arguments: &[Vec<Value>], row: usize) -> Value {
    let x = |place: usize| arguments[place][row];
    match name {
        "-" => Some(-x(0)?),
        "NOT " => Some(1.0 - x(0)?),
        "abs" => Some(x(0)?.abs()),
        "min" => Some(x(0)?.min(x(1)?)),
        "max" => Some(x(0)?.max(x(1)?)),
        "lean" => Some(x(0)? + x(2)? * (x(1)? - x(0)?)),
        "if" => x(if x(0)? == 1.0 { 1 } else { 2 }),
        "last_when" => arguments[1][arguments[0][..=row].iter().rposition(|truth| *truth == TRUE)?],
        _ => unreachable!("{name}"),
    }
}

/// The latest value of an operator, given all of its operands' so far.
fn infix(name: &str, left: &[Value], right: &[Value]) -> Value {
    let ((&a, earlier_left), (&b, earlier_right)) = (left.split_last()?, right.split_last()?);
    let truth = |holds: bool| Some(f64::from(holds));
    match name {
        "AND" if a == FALSE || b == FALSE => FALSE,
        "OR" if a == TRUE || b == TRUE => TRUE,
        "AND" | "OR" => a.and(b),
        "crosses above" => infix("AND", &[infix(">", left, right)], &[infix("<=", earlier_left, earlier_right)]),
        "crosses below" => infix("AND", &[infix("<", left, right)], &[infix(">=", earlier_left, earlier_right)]),
        "+" => Some(a? + b?),
        "-" => Some(a? - b?),
        "*" => Some(a? * b?),
        "/" => ratio(a?, b?),
        "<" => truth(a? < b?),
        "<=" => truth(a? <= b?),
        ">" => truth(a? > b?),
        ">=" => truth(a? >= b?),
        "==" => truth(a? == b?),
        "!=" => truth(a? != b?),
        _ => unreachable!("{name}"),
    }
}

fn lasting(name: &str, length: u32, today: &[Tick], truths: &[Value]) -> Value {
    let (now, latest) = (today.last()?.time, *truths.last()?);
    let mut past = today.iter().rev().zip(truths.iter().rev()).map(|(tick, truth)| (now - tick.time, *truth == TRUE));
    match name {
        "held" => latest.map(|_| f64::from(past.take_while(|(_, is_true)| *is_true).any(|(age, _)| age >= length))),
        _ if past.any(|(age, is_true)| is_true && age <= length) => TRUE,
        _ => latest,
    }
}
