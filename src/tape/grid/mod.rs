//! Tells which rows after a bar are so like it that they can go on as columns, and need no event each.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::stamp::Stamp;
use crate::market::{BarColumns, Price, Timestamp, Volume};
use crate::series::with_vectors;

/// A run of columns ends its batch, so a shorter one is not worth it.
pub const SHORTEST_RUN: usize = 48;

/// Where the stamps of such rows lie.
#[derive(Clone, Copy)]
pub struct Grid {
    /// That of the latest row.
    pub stamp: Stamp,
    pub length: i64,
    /// From a stamp to its bar's end, which holds for those before `until`.
    pub shift: i64,
    pub until: i64,
}

impl Grid {
    /// Adds a row if it is plain, and gives whether it was.
    #[inline(always)]
    pub fn push(&mut self, stamp: Stamp, prices: [Price; 4], volume: i64, bars: &mut BarColumns) -> bool {
        if !(stamp.written == self.stamp.written && self.follows(self.stamp.wall, stamp.wall) && is_sound(prices)) {
            return false;
        }
        let ([open, high, low, close], ticks) = (prices, &mut bars.ticks);
        self.stamp.wall = stamp.wall;
        ticks.times.push(Timestamp(stamp.wall + self.shift));
        ticks.highs.push(high);
        ticks.lows.push(low);
        ticks.spots.push(close);
        bars.opens.push(open);
        bars.volumes.push(volume);
        true
    }

    /// Adds the first rows of columns as far as they are plain, unless they are few. An amount
    /// that is negative is unusual, and with no volumes all are unknown.
    pub fn extend(self, walls: &[i64], prices: [&[i64]; 4], volumes: Option<&[i64]>, bars: &mut BarColumns) {
        with_vectors(
            #[inline(always)]
            || {
                let count = self.count_plain(walls, prices, volumes.unwrap_or(prices[0]));
                if count <= SHORTEST_RUN {
                    return;
                }
                let ticks = &mut bars.ticks;
                ticks.times.extend(walls[..count].iter().map(|wall| Timestamp(wall + self.shift)));
                for (to, amounts) in
                    [&mut bars.opens, &mut ticks.highs, &mut ticks.lows, &mut ticks.spots].into_iter().zip(prices)
                {
                    to.extend(amounts[..count].iter().copied().map(Price));
                }
                bars.volumes.extend_from_slice(volumes.map_or(&[], |volumes| &volumes[..count]));
                bars.volumes.resize(count, Volume::UNKNOWN.0 as i64);
            },
        );
    }

    /// Most stretches have no gap and no odd row, which a loop without branches shows.
    #[inline(always)]
    fn count_plain(&self, walls: &[i64], prices: [&[i64]; 4], volumes: &[i64]) -> usize {
        const STRETCH: usize = 64;
        let wall_before = |row: usize| row.checked_sub(1).map_or(self.stamp.wall, |before| walls[before]);
        for start in (0..walls.len()).step_by(STRETCH) {
            let (mut rows, before) = (start..walls.len().min(start + STRETCH), wall_before(start));
            let own = &walls[rows.clone()];
            let uneven = own[1..]
                .iter()
                .zip(own)
                .fold(0, |any, (wall, before)| any | (wall.wrapping_sub(*before) ^ self.length));
            let is_even = uneven == 0 && self.follows(before, own[0]) && own[own.len() - 1] < self.until;
            let is_usual = are_usual(prices, volumes, rows.clone());
            let is_odd = |row: &usize| {
                !(self.follows(wall_before(*row), walls[*row])
                    && (is_usual || are_usual(prices, volumes, *row..row + 1)))
            };
            if !(is_even && is_usual)
                && let Some(odd) = rows.find(is_odd)
            {
                return odd;
            }
        }
        walls.len()
    }

    #[inline(always)]
    fn follows(&self, before: i64, wall: i64) -> bool {
        let step = wall.wrapping_sub(before);
        before < wall && wall < self.until && (step == self.length || step % self.length == 0)
    }
}

/// Whether the bars of those rows are sound, and have their volumes.
#[inline(always)]
fn are_usual([opens, highs, lows, closes]: [&[i64]; 4], volumes: &[i64], rows: Range<usize>) -> bool {
    let (opens, highs, lows) = (&opens[rows.clone()], &highs[rows.clone()], &lows[rows.clone()]);
    let (closes, volumes, mut any) = (&closes[rows.clone()], &volumes[rows], 0);
    for row in 0..opens.len() {
        let prices = [Price(opens[row]), Price(highs[row]), Price(lows[row]), Price(closes[row])];
        any |= faults(prices) | (Price::LIMIT as i64).wrapping_sub(highs[row]) | volumes[row];
    }
    any >= 0
}

/// Whether a bar's prices are above zero, with its open and close in its range.
#[inline(always)]
pub fn is_sound(prices: [Price; 4]) -> bool {
    faults(prices) >= 0
}

/// Negative unless it `is_sound`.
#[inline(always)]
fn faults([open, high, low, close]: [Price; 4]) -> i64 {
    let margins = |price: Price| price.0.wrapping_sub(low.0) | high.0.wrapping_sub(price.0);
    low.0 | low.0.wrapping_sub(1) | margins(open) | margins(close)
}
