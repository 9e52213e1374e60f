//! Running functions of one sample a bar, as TA-Lib defines them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::whole_mean::WholeMean;
use super::{Value, with_vectors};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Sma,
    Ema,
    /// Wilder's smoothing, of which RSI and ATR are made.
    Wilder,
    Stdev,
    Highest,
    Lowest,
    Ago,
    /// The move since the last known sample.
    Change,
    /// How many samples have come since the last that was true.
    Since,
}

/// An unknown sample makes a windowed result unknown until it has left the window; a smoothed one
/// skips it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Indicator {
    period: usize,
    state: State,
}

/// The larger ones are boxed, so that an indicator fits in a cache line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(u8)]
enum State {
    WholeMean(WholeMean),
    Mean(Box<Mean>),
    Seeding { weight: f64, count: usize, sum: Box<ExactSum> },
    Smoothed { weight: f64, value: f64 },
    Deviation(Box<Deviation>),
    Extreme { sign: f64, count: usize, candidates: VecDeque<(usize, f64)> },
    Delay { window: Vec<f64>, oldest: usize },
    Change { last: f64 },
    Since(f64),
}

impl Indicator {
    pub fn new(formula: Formula, period: u32) -> Self {
        let length = f64::from(period);
        let state = match formula {
            Formula::Sma => State::Mean(Box::default()),
            Formula::Ema => State::Seeding { weight: 2.0 / (length + 1.0), count: 0, sum: Box::default() },
            Formula::Wilder => State::Seeding { weight: 1.0 / length, count: 0, sum: Box::default() },
            Formula::Stdev => State::Deviation(Box::default()),
            Formula::Highest => State::Extreme { sign: 1.0, count: 0, candidates: VecDeque::new() },
            Formula::Lowest => State::Extreme { sign: -1.0, count: 0, candidates: VecDeque::new() },
            Formula::Ago => State::Delay { window: Vec::new(), oldest: 0 },
            Formula::Change => State::Change { last: f64::NAN },
            Formula::Since => State::Since(f64::NAN),
        };
        Self { period: period as usize, state }
    }

    /// Takes the latest bar's sample, and gives the result.
    #[inline(always)]
    pub fn push(&mut self, Value(sample): Value) -> Value {
        match &mut self.state {
            State::Smoothed { weight, value } if sample.abs() <= ExactSum::LARGEST_TERM => {
                *value = smoothed(*value, *weight, sample);
                Value(*value)
            }
            State::WholeMean(mean) if mean.takes(sample) => Value(mean.push(sample)),
            State::Delay { window, oldest } if window.len() == self.period && self.period > 0 => {
                Value(replace_oldest(window, oldest, sample))
            }
            _ => self.push_to_another(sample),
        }
    }

    /// Fetches what the next `push` reads of a mean's window.
    #[inline(always)]
    pub fn prefetch(&self) {
        if let State::WholeMean(mean) = &self.state {
            mean.prefetch();
        }
    }

    /// The same for as many samples as there are `results`. Their running `sums`, if known, speed a mean.
    #[inline(never)]
    pub fn push_all(&mut self, samples: &[Value], sums: Option<&[i64]>, results: &mut [Value]) {
        let mut done = 0;
        while done < results.len() {
            results[done] = self.push(samples[done]);
            done += 1;
            let (samples, sums, results) = (&samples[done..], sums.map(|sums| &sums[done..]), &mut results[done..]);
            done += match &mut self.state {
                State::Smoothed { weight, value } => smooth_all(value, *weight, samples, results),
                State::WholeMean(mean) => with_vectors(
                    #[inline(always)]
                    || mean.push_all(samples, sums, results),
                ),
                _ => 0,
            };
        }
    }

    #[inline(never)]
    fn push_to_another(&mut self, sample: f64) -> Value {
        let (period, unknown) = (self.period, f64::NAN);
        Value(match &mut self.state {
            State::Delay { .. } if period == 0 => sample,
            State::Delay { window, .. } => {
                window.push(sample);
                unknown
            }
            State::Since(count) => {
                *count = if Value(sample).is_true() { 0.0 } else { *count + Value::from(1).0 };
                *count
            }
            _ if sample.is_nan() || sample.abs() > ExactSum::LARGEST_TERM => {
                self.forget_window();
                unknown
            }
            State::Change { last } => sample - std::mem::replace(last, sample),
            State::Smoothed { .. } => unknown,
            State::WholeMean(whole) => {
                let mut mean = Box::<Mean>::default();
                for older in whole.samples() {
                    mean.push(older, period);
                }
                let value = mean.push(sample, period);
                self.state = State::Mean(mean);
                value
            }
            State::Mean(mean) => {
                let (is_filling, value) = (mean.window.len() < period, mean.push(sample, period));
                if let Some(whole) = is_filling.then(|| WholeMean::of(&mean.window, period)).flatten() {
                    self.state = State::WholeMean(whole);
                }
                value
            }
            State::Seeding { weight, count, sum } => {
                sum.add(sample);
                *count += 1;
                if *count < period {
                    return Value::UNKNOWN;
                }
                let value = sum.mean(period);
                self.state = State::Smoothed { weight: *weight, value };
                value
            }
            State::Deviation(deviation) => deviation.push(sample, period),
            State::Extreme { sign, count, candidates } => {
                while candidates.pop_back_if(|(_, older)| *older <= sample * *sign).is_some() {}
                candidates.push_back((*count, sample * *sign));
                *count += 1;
                candidates.pop_front_if(|(index, _)| *count - *index > period);
                if *count >= period { candidates[0].1 * *sign } else { unknown }
            }
        })
    }

    /// Makes it as if each sample so far had been scaled by `restate`, which must keep their order.
    pub fn restate(&mut self, restate: impl Fn(f64) -> f64) {
        let window: Vec<f64> = match &mut self.state {
            State::WholeMean(mean) => mean.samples().collect(),
            State::Mean(mean) => [&mean.window[mean.oldest..], &mean.window[..mean.oldest]].concat(),
            State::Seeding { sum, .. } => {
                let total = restate(std::mem::take(sum).mean(1));
                return sum.add(total);
            }
            State::Smoothed { value, .. } | State::Change { last: value } => return *value = restate(*value),
            State::Deviation(deviation) => {
                deviation.until_renewal = 0;
                return deviation.window.iter_mut().for_each(|sample| *sample = restate(*sample));
            }
            State::Extreme { sign, candidates, .. } => {
                return candidates.iter_mut().for_each(|(_, sample)| *sample = restate(*sample * *sign) * *sign);
            }
            State::Since(_) => return,
            State::Delay { window, .. } => return window.iter_mut().for_each(|sample| *sample = restate(*sample)),
        };
        self.forget_window();
        for sample in window {
            self.push(Value(restate(sample)));
        }
    }

    fn forget_window(&mut self) {
        match &mut self.state {
            State::WholeMean(_) => self.state = State::Mean(Box::default()),
            State::Mean(mean) => **mean = Mean::default(),
            State::Deviation(deviation) => deviation.window.clear(),
            State::Extreme { count, candidates, .. } => {
                candidates.clear();
                *count = 0;
            }
            State::Seeding { .. }
            | State::Smoothed { .. }
            | State::Delay { .. }
            | State::Change { .. }
            | State::Since(_) => {}
        }
    }
}

#[inline(always)]
fn smoothed(value: f64, weight: f64, sample: f64) -> f64 {
    value + (sample - value) * weight
}

/// Stops before a sample that is unknown, and gives how many it took.
fn smooth_all(value: &mut f64, weight: f64, samples: &[Value], results: &mut [Value]) -> usize {
    let (mut latest, mut count) = (*value, 0);
    for (result, sample) in
        results.iter_mut().zip(samples).take_while(|(_, sample)| sample.0.abs() <= ExactSum::LARGEST_TERM)
    {
        latest = smoothed(latest, weight, sample.0);
        (*result, count) = (Value(latest), count + 1);
    }
    *value = latest;
    count
}

/// Gives the sample that falls out of a full window.
#[inline(always)]
pub(super) fn replace_oldest(window: &mut [f64], oldest: &mut usize, sample: f64) -> f64 {
    let place = std::mem::replace(oldest, if *oldest + 1 == window.len() { 0 } else { *oldest + 1 });
    std::mem::replace(&mut window[place], sample)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Mean {
    window: Vec<f64>,
    /// The place of the oldest sample, once the window is full.
    oldest: usize,
    sum: ExactSum,
}

impl Mean {
    #[inline(always)]
    fn push(&mut self, sample: f64, period: usize) -> f64 {
        self.sum.add(sample);
        if self.window.len() < period {
            self.window.push(sample);
            return if self.window.len() == period { self.sum.mean(period) } else { f64::NAN };
        }
        self.sum.add(-replace_oldest(&mut self.window, &mut self.oldest, sample));
        self.sum.mean(period)
    }
}

/// A sum in fixed point, so that taking a term out leaves no trace and equal means compare equal.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct ExactSum {
    whole: i128,
    fraction: i64,
}

impl ExactSum {
    const LARGEST_TERM: f64 = 1e33;
    const FRACTION_UNIT: f64 = (1u64 << 48) as f64;

    #[inline]
    fn add(&mut self, term: f64) {
        let whole = term as i64;
        if whole as f64 == term && whole != i64::MAX {
            self.whole += i128::from(whole);
        } else {
            self.add_any(term);
        }
    }

    #[inline(never)]
    fn add_any(&mut self, term: f64) {
        if term.abs() < 9e18 {
            let whole = term as i64;
            self.whole += i128::from(whole);
            self.fraction += ((term - whole as f64) * Self::FRACTION_UNIT) as i64;
        } else {
            self.whole += term as i128;
        }
    }

    #[inline(always)]
    fn mean(&self, count: usize) -> f64 {
        const EXACT: i128 = 1 << f64::MANTISSA_DIGITS;
        if self.fraction == 0 && (-EXACT..EXACT).contains(&self.whole) {
            return self.whole as i64 as f64 / count as i64 as f64;
        }
        self.long_mean(count)
    }

    #[inline(never)]
    fn long_mean(&self, count: usize) -> f64 {
        let (quotient, remainder) = (self.whole / count as i128, (self.whole % count as i128) as i64);
        let rest = remainder as f64 + self.fraction as f64 / Self::FRACTION_UNIT;
        Value::from_billionths(quotient).0 + rest / count as f64
    }
}

/// Population deviation from sums about a nearby origin, which is renewed once a period so that
/// rounding errors do not build up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Deviation {
    window: VecDeque<f64>,
    origin: f64,
    sum: f64,
    sum_of_squares: f64,
    until_renewal: usize,
    /// How many of the latest samples are equal.
    repeats: usize,
}

impl Deviation {
    fn push(&mut self, sample: f64, period: usize) -> f64 {
        self.repeats = if self.window.back() == Some(&sample) { self.repeats + 1 } else { 1 };
        let oldest = if self.window.len() == period { self.window.pop_front() } else { None };
        self.window.push_back(sample);
        if self.window.len() < period {
            return f64::NAN;
        }
        match oldest {
            Some(oldest) if self.until_renewal > 0 => {
                let (new, old) = (sample - self.origin, oldest - self.origin);
                self.sum += new - old;
                self.sum_of_squares += new * new - old * old;
                self.until_renewal -= 1;
            }
            _ => {
                let offsets = self.window.iter().map(|value| value - sample);
                self.sum = offsets.clone().sum();
                self.sum_of_squares = offsets.map(|offset| offset * offset).sum();
                (self.origin, self.until_renewal) = (sample, period);
            }
        }
        if self.repeats >= period {
            return 0.0;
        }
        let count = period as f64;
        Value(((self.sum_of_squares - self.sum * self.sum / count) / count).max(0.0).sqrt()).snapped().0
    }
}
