//! A moving mean of whole counts so small that a float sums them exactly, as most prices are.

use serde::{Deserialize, Serialize};

use super::Value;
use super::indicator::replace_oldest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WholeMean {
    window: Box<[f64]>,
    oldest: usize,
    sum: f64,
    length: f64,
    largest: f64,
}

impl WholeMean {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    /// Beside this number a float has no room for a fraction.
    const ROUNDER: f64 = Self::EXACT * 0.75;

    /// Of a full window, oldest first.
    pub fn of(window: &[f64], period: usize) -> Option<Self> {
        let (window, length) = (window.get(..period)?, period as f64);
        let largest = Self::EXACT / (length + 4.0);
        let mean = Self { window: window.into(), oldest: 0, sum: window.iter().sum(), length, largest };
        window.iter().all(|sample| mean.takes(*sample)).then_some(mean)
    }

    #[inline(always)]
    pub fn takes(&self, sample: f64) -> bool {
        let size = sample.abs();
        size <= self.largest && size + Self::ROUNDER - Self::ROUNDER == size
    }

    /// Zero for a sample that it takes. It compares bits, so that a loop of it becomes vector instructions.
    #[inline(always)]
    fn misfit(&self, sample: f64) -> u64 {
        let size = sample.abs();
        self.excess(sample) >> 63 | ((size + Self::ROUNDER - Self::ROUNDER).to_bits() ^ size.to_bits())
    }

    /// Its top bit is set for a sample that is too large.
    #[inline(always)]
    fn excess(&self, sample: f64) -> u64 {
        self.largest.to_bits().wrapping_sub(sample.abs().to_bits())
    }

    #[inline(always)]
    pub fn push(&mut self, sample: f64) -> f64 {
        self.sum += sample - replace_oldest(&mut self.window, &mut self.oldest, sample);
        self.sum / self.length
    }

    /// Stops before a sample that it does not take, and gives how many it took.
    #[inline(always)]
    pub fn push_all(&mut self, samples: &[Value], sums: Option<&[i64]>, results: &mut [Value]) -> usize {
        let samples = &samples[..results.len()];
        // Samples that come with sums are prices in whole billionths, so only their size needs a test.
        let takes_all = match sums {
            Some(_) => samples.iter().fold(0, |any, sample| any | self.excess(sample.0)) >> 63 == 0,
            None => samples.iter().fold(0, |any, sample| any | self.misfit(sample.0)) == 0,
        };
        let count =
            if takes_all { samples.len() } else { samples.iter().take_while(|sample| self.takes(sample.0)).count() };
        let (period, length, mut sum) = (self.window.len(), self.length, self.sum);
        let (samples, kept) = (&samples[..count], count.min(period));
        let (early, late) = results[..count].split_at_mut(kept);
        self.window.rotate_left(std::mem::take(&mut self.oldest));
        for ((result, sample), leaving) in early.iter_mut().zip(samples).zip(&self.window) {
            sum += sample.0 - leaving;
            result.0 = sum;
        }
        if let Some(sums) = sums {
            // Converting hides behind the slower division.
            for ((result, after), before) in late.iter_mut().zip(&sums[kept..]).zip(sums) {
                result.0 = Value::from_count(after.wrapping_sub(*before)).0 / length;
            }
            if count > kept {
                sum = sums[count - 1].wrapping_sub(sums[count - 1 - kept]) as f64;
            }
        } else {
            for ((result, sample), leaving) in late.iter_mut().zip(&samples[kept..]).zip(samples) {
                sum += sample.0 - leaving.0;
                result.0 = sum;
            }
            late.iter_mut().for_each(|result| result.0 /= length);
        }
        early.iter_mut().for_each(|result| result.0 /= length);
        (self.sum, self.oldest) = (sum, kept % period);
        for (index, sample) in self.window.iter_mut().zip(&samples[count - kept..]) {
            *index = sample.0;
        }
        count
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        crate::market::prefetch_item(&self.window, self.oldest);
    }

    /// Oldest first.
    pub fn samples(&self) -> impl Iterator<Item = f64> {
        self.window[self.oldest..].iter().chain(&self.window[..self.oldest]).copied()
    }
}
