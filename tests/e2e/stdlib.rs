//! Holds `std/` to the published definition of each indicator, worked out here from the bars.

use crate::visit::Visit;

/// A value for each bar; NaN where there is none yet.
type Series = Vec<f64>;

struct Bars {
    visit: Visit,
    high: Series,
    low: Series,
    close: Series,
    volume: Series,
}

impl Bars {
    fn new() -> Self {
        let tape = Visit::new().run("tape synth --seed 3 --sessions 1 --bar 5m").exits(0).stdout;
        let mut rows = tape.lines().skip_while(|line| !line.starts_with("time,")).map(|row| row.split(',').collect());
        let (header, rows): (Vec<_>, Vec<Vec<_>>) = (rows.next().unwrap(), rows.collect());
        let [high, low, close, volume] = ["high", "low", "close", "volume"].map(|name| {
            let place = header.iter().position(|column| *column == name).unwrap();
            rows.iter().map(|row| row[place].parse().unwrap()).collect()
        });
        Self { visit: Visit::new().file("tape.csv", &tape), high, low, close, volume }
    }

    #[track_caller]
    fn agree(&self, expr: &str, expected: impl Fn(usize) -> f64) {
        let printed = self.visit.run_with(&["eval", expr, "tape.csv"], "").exits(0).stdout;
        let values: Series =
            printed.lines().skip(1).map(|row| row.split_once(',').unwrap().1.parse().unwrap_or(f64::NAN)).collect();
        assert!(values.len() == self.close.len() && values.last().unwrap().is_finite(), "{expr}: {values:?}");
        for (at, value) in values.into_iter().enumerate() {
            let wanted = expected(at);
            let is_close = (value - wanted).abs() <= 1e-6 + 1e-9 * wanted.abs();
            assert!(is_close || value.is_nan() && wanted.is_nan(), "{expr} at bar {at}: {value}, not {wanted}");
        }
    }

    fn series(&self, value: impl Fn(usize) -> f64) -> Series {
        (0..self.close.len()).map(value).collect()
    }

    fn atr(&self, n: usize) -> Series {
        let before = |at| back(&self.close, at, 1);
        let range = |at: usize| self.high[at].max(before(at)) - self.low[at].min(before(at));
        smoothed(&self.series(|at| if at == 0 { f64::NAN } else { range(at) }), n, 1.0 / n as f64)
    }
}

fn back(series: &[f64], at: usize, bars: usize) -> f64 {
    at.checked_sub(bars).map_or(f64::NAN, |at| series[at])
}

fn rolling(series: &[f64], n: usize, measure: fn(&[f64]) -> f64) -> Series {
    (1..=series.len()).map(|end| end.checked_sub(n).map_or(f64::NAN, |start| measure(&series[start..end]))).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    mean(&values.iter().map(|value| value - mean(values)).map(|off| off * off).collect::<Series>()).sqrt()
}

fn top(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

fn bottom(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MAX, f64::min)
}

/// Starts from the mean of the first n values.
fn smoothed(series: &[f64], n: usize, weight: f64) -> Series {
    let step = |last: &mut f64, (seed, value): (f64, &f64)| {
        *last = if last.is_nan() { seed } else { *last + weight * (value - *last) };
        Some(*last)
    };
    rolling(series, n, mean).into_iter().zip(series).scan(f64::NAN, step).collect()
}

fn ema(series: &[f64], n: usize) -> Series {
    smoothed(series, n, 2.0 / (n + 1) as f64)
}

#[test]
fn momentum() {
    let bars = Bars::new();
    let (fast, slow) = (ema(&bars.close, 12), ema(&bars.close, 26));
    let macd = bars.series(|at| fast[at] - slow[at]);
    let signal = ema(&macd, 9);
    bars.agree("macd(5m)", |at| macd[at]);
    bars.agree("macd_signal(5m)", |at| signal[at]);
    bars.agree("macd_histogram(5m)", |at| macd[at] - signal[at]);
    let (high, low) = (rolling(&bars.high, 14, top), rolling(&bars.low, 14, bottom));
    let k = bars.series(|at| 100.0 * (bars.close[at] - low[at]) / (high[at] - low[at]));
    bars.agree("stoch_k(14, 5m)", |at| k[at]);
    bars.agree("stoch_d(14, 5m)", |at| rolling(&k, 3, mean)[at]);
    bars.agree("williams_r(14, 5m)", |at| -100.0 * (high[at] - bars.close[at]) / (high[at] - low[at]));
    bars.agree("roc(10, 5m)", |at| bars.close[at] / back(&bars.close, at, 10) - 1.0);
}

#[test]
fn directional_movement() {
    let bars = Bars::new();
    let rise = bars.series(|at| bars.high[at] - back(&bars.high, at, 1));
    let fall = bars.series(|at| back(&bars.low, at, 1) - bars.low[at]);
    let wilder = |series: &[f64]| smoothed(series, 9, 1.0 / 5.0);
    let [up, down] = [(&rise, &fall), (&fall, &rise)].map(|(own, other)| {
        wilder(&bars.series(|at| if own[at] <= other[at] || own[at] < 0.0 { 0.0 } else { own[at] }))
    });
    let adx = wilder(&bars.series(|at| 100.0 * (up[at] - down[at]).abs() / (up[at] + down[at])));
    bars.agree("dm_up(5, 5m)", |at| up[at]);
    bars.agree("adx(5, 5m)", |at| adx[at]);
}

#[test]
fn sums_correlations_and_counts() {
    let bars = Bars::new();
    let rose = bars.series(|at| (bars.close[at] - back(&bars.close, at, 1)).signum().clamp(0.0, 1.0));
    bars.agree("sum(7, 5m, volume)", |at| 7.0 * rolling(&bars.volume, 7, mean)[at]);
    bars.agree("sum(7, 5m, close >= close(5m, 1))", |at| 7.0 * rolling(&rose, 7, mean)[at]);
    let since = |at: usize| (0..=at).find(|ago| rose[at - ago] == 1.0).map_or(f64::NAN, |ago| ago as f64);
    bars.agree("bars_since(close >= close(5m, 1), 5m)", since);
    bars.agree("sqrt(volume(5m)) + log(close(5m))", |at| bars.volume[at].sqrt() + libm::log(bars.close[at]));
    bars.agree("corr(10, 5m, close, volume)", |at| {
        let Some(start) = at.checked_sub(9) else { return f64::NAN };
        let (a, b) = (&bars.close[start..=at], &bars.volume[start..=at]);
        let products: Series = a.iter().zip(b).map(|(x, y)| (x - mean(a)) * (y - mean(b))).collect();
        mean(&products) / (deviation(a) * deviation(b))
    });
}

#[test]
fn bands() {
    let bars = Bars::new();
    let (middle, sigma) = (rolling(&bars.close, 20, mean), rolling(&bars.close, 20, deviation));
    bars.agree("bollinger_upper(20, 5m, 2)", |at| middle[at] + 2.0 * sigma[at]);
    bars.agree("bollinger_lower(20, 5m, 2)", |at| middle[at] - 2.0 * sigma[at]);
    bars.agree("bollinger_width(20, 5m, 2)", |at| 4.0 * sigma[at] / middle[at]);
    bars.agree("zscore(20, 5m)", |at| (bars.close[at] - middle[at]) / sigma[at]);
    let (average, range) = (ema(&bars.close, 20), bars.atr(20));
    bars.agree("keltner_upper(20, 5m, 1.5)", |at| average[at] + 1.5 * range[at]);
    bars.agree("keltner_lower(20, 5m, 1.5)", |at| average[at] - 1.5 * range[at]);
    let (high, low) = (rolling(&bars.high, 20, top), rolling(&bars.low, 20, bottom));
    bars.agree("donchian_upper(20, 5m)", |at| back(&high, at, 1));
    bars.agree("donchian_lower(20, 5m)", |at| back(&low, at, 1));
    bars.agree("donchian_middle(20, 5m)", |at| (back(&high, at, 1) + back(&low, at, 1)) / 2.0);
    bars.agree("chandelier(20, 5m, 3)", |at| high[at] - 3.0 * range[at]);
}

#[test]
fn volume() {
    let bars = Bars::new();
    let usual = rolling(&bars.volume, 10, mean);
    let turnover = rolling(&bars.series(|at| bars.close[at] * bars.volume[at]), 10, mean);
    bars.agree("relative_volume(10, 5m)", |at| bars.volume[at] / back(&usual, at, 1));
    bars.agree("dollar_volume(10, 5m)", |at| turnover[at]);
    bars.agree("vwma(10, 5m)", |at| turnover[at] / usual[at]);
}

#[test]
fn session() {
    let tape = "time,open,high,low,close,volume
2024-03-04T20:55:00Z,95,110,90,100,1
2024-03-05T14:30:00Z,80,104,76,90,1
2024-03-05T14:35:00Z,110,110,110,110,1
";
    let visit = Visit::new().file("tape.csv", tape);
    for (expr, value) in [
        ("day_change", "0.1"),
        ("from_open", "0.375"),
        ("from_vwap", "0.1"),
        ("or_mid(5m)", "90"),
        ("or_width(5m)", "28"),
        ("pivot", "100"),
        ("pivot_r1", "110"),
        ("pivot_s1", "90"),
        ("during(9:40, 9:41)", "true"),
        ("during(9:30, 9:40)", "false"),
        ("last_hour", "false"),
    ] {
        let printed = visit.run_with(&["eval", expr, "tape.csv"], "").exits(0).stdout;
        assert!(printed.ends_with(&format!(",{value}\n")), "{expr}: {printed}");
    }
}

#[test]
fn each_plan_trades() {
    let visit = Visit::new();
    visit.run("tape synth --seed 1 --symbol SPY --sessions 80 --bar 5m -o tape.csv").exits(0);
    for plan in ["range-break", "vwap-reclaim", "trend-follow"] {
        let document = format!("IMPORT {plan} FROM std/plans USING SPY");
        let result = visit.run_with(&["run", "-", "tape.csv", "--json"], document).exits(0).json();
        assert!(result["trades"].as_u64() > Some(0), "{plan}");
    }
}
