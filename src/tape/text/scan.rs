//! Numbers and times read from bytes in place, eight at a time where they are short enough.

use std::num::NonZeroU64;

use crate::market::{BILLION, Date, Price, Quantity};
use crate::tape::stamp::{DAY, Stamp, Written, midnight, since_midnight};

/// The billionths in a unit of the last place of so many decimals.
const PLACE_VALUES: [u64; 10] = [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * EACH_BYTE;
const ZEROS: u64 = 0x30 * EACH_BYTE;
const DIGIT_HEADROOM: u64 = 0x76 * EACH_BYTE;

/// The last date's text and its midnight, and of its month, the first midnight and the count of days.
pub struct LastDate {
    text: [u8; 10],
    midnight: i64,
    month: (i64, i64),
}

impl Default for LastDate {
    fn default() -> Self {
        Self { text: *b"1970-01-01", midnight: 0, month: (0, 31) }
    }
}

impl LastDate {
    #[inline(always)]
    fn change(&mut self, text: &[u8; 10]) -> Option<()> {
        let month = if text[..8] == self.text[..8] { self.month } else { month_of(text)? };
        let day = pair(text[8], text[9]).filter(|day| (1..=month.1).contains(day))?;
        *self = Self { text: *text, midnight: month.0 + (day - 1) * DAY, month };
        Some(())
    }
}

/// How a column's last price was written. The next is nearly always alike, and then takes no search for its point.
#[derive(Clone, Copy, Default)]
pub struct PriceShape {
    length: u8,
    /// The byte after it.
    ending: u8,
    /// Moves the price to the top of eight bytes, which the next three describe. Zero while nothing is known.
    align: u64,
    /// The price with every digit zero.
    zeros: u64,
    /// What takes a digit above 9, or anything but the point, into the high bit.
    headroom: u64,
    before_point: u64,
    place_value: u64,
}

impl PriceShape {
    /// An unsigned price and its length. No digits at all are zero.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], point: u8) -> Option<(Price, usize)> {
        if let Some(window) = text.first_chunk::<16>() {
            let (length, bytes) = (usize::from(self.length & 15), u128::from_le_bytes(*window) as u64);
            let digits = bytes.wrapping_mul(self.align) ^ self.zeros;
            if fits(digits, self.headroom) && window[length] == self.ending && length > 0 {
                let closed_up = digits + (digits & self.before_point) * 255;
                return Some((Price((value(closed_up) * self.place_value) as i64), length));
            }
        }
        self.learn(text, point)
    }

    #[inline(never)]
    fn learn(&mut self, text: &[u8], point: u8) -> Option<(Price, usize)> {
        let (billionths, length) = decimal(text, point)?;
        if let (1..=8, Some(&ending)) = (length, text.get(length)) {
            let unused = 8 * (8 - length);
            let (zeros, headroom) = (ZEROS << unused, DIGIT_HEADROOM);
            let (align, place_value) = (1 << unused, PLACE_VALUES[0]);
            *self = Self { length: length as u8, ending, align, zeros, headroom, before_point: 0, place_value };
            if let Some(whole) = text[..length].iter().position(|byte| *byte == point) {
                let shift = unused + 8 * whole;
                self.zeros ^= u64::from(b'0' ^ point) << shift;
                self.headroom |= 0x7f << shift;
                self.before_point = (1 << shift) - 1;
                self.place_value = PLACE_VALUES[length - whole - 1];
            }
        }
        Some((Price::from_billionths(billionths).ok()?, length))
    }
}

/// An unsigned size and its length. No digits at all are zero.
#[inline(always)]
pub fn size(text: &[u8], point: u8) -> Option<(Quantity, usize)> {
    if let Some((whole, count)) = short_digits(text) {
        let whole = whole * PLACE_VALUES[0];
        if text[count] != point {
            return Some((Quantity(whole.into()), count));
        }
        if let (1.., Some((fraction, places))) = (count, short_digits(&text[count + 1..])) {
            return Some((Quantity((whole + fraction * PLACE_VALUES[places]).into()), count + 1 + places));
        }
    }
    decimal(text, point).map(|(billionths, length)| (Quantity(billionths), length))
}

#[inline(never)]
fn decimal(text: &[u8], point: u8) -> Option<(i128, usize)> {
    let (whole, count @ ..=17) = digits(text) else { return None };
    let whole = i128::from(whole) * i128::from(BILLION);
    if count == 0 || text.get(count) != Some(&point) {
        return Some((whole, count));
    }
    let (fraction, places) = digits(&text[count + 1..]);
    let billionths = match places {
        ..=9 => fraction * PLACE_VALUES[places],
        // Whether a tiny price may be rounded is for the general path to say.
        10..=19 if whole == 0 && fraction < 10u64.pow(places as u32 - 6) => return None,
        10..=19 => (fraction / 10u64.pow(places as u32 - 10) + 5) / 10,
        _ => return None,
    };
    Some((whole + i128::from(billionths), count + 1 + places))
}

/// RFC 3339 with or without its zone and its time, or a whole count since 1970; and its length.
#[inline(always)]
pub fn time(text: &[u8], last_date: &mut LastDate) -> Option<(Stamp, usize)> {
    let (date, rest) = text.split_first_chunk::<10>()?;
    if *date != last_date.text {
        if date[4] != b'-' {
            return epoch(text);
        }
        last_date.change(date)?;
    }
    let [b'T' | b' ', rest @ ..] = rest else {
        return Some((Stamp { wall: last_date.midnight, written: Written::DateAlone }, 10));
    };
    let (clock, mut rest) = rest.split_first_chunk::<8>()?;
    let mut wall = last_date.midnight + time_of_day(clock)?;
    if let [b'.', decimals @ ..] = rest {
        let (fraction, places @ 1..=9) = short_digits(decimals).unwrap_or_else(|| digits(decimals)) else {
            return None;
        };
        wall += (fraction * PLACE_VALUES[places]) as i64;
        rest = &decimals[places..];
    }
    let (written, length) = match *rest {
        [b'Z', ..] => (Written::Offset(0), 1),
        [sign @ (b'+' | b'-'), h0, h1, b':', m0, m1, ..] => {
            let seconds = (since_midnight(pair(h0, h1)?, pair(m0, m1)?, 0)? / BILLION) as i32;
            (Written::Offset(if sign == b'-' { -seconds } else { seconds }), 6)
        }
        _ => (Written::NoZone, 0),
    };
    Some((Stamp { wall, written }, text.len() - rest.len() + length))
}

/// `HH:MM:SS`.
#[inline(always)]
fn time_of_day(clock: &[u8; 8]) -> Option<i64> {
    const HEADROOM: u64 = u64::from_le_bytes([0x76, 0x76, 0x7f, 0x76, 0x76, 0x7f, 0x76, 0x76]);
    let digits = u64::from_le_bytes(*clock) ^ u64::from_le_bytes(*b"00:00:00");
    if !fits(digits, HEADROOM) {
        return None;
    }
    let [hour, _, _, minute, _, _, second, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
    since_midnight(hour.into(), minute.into(), second.into())
}

#[inline(never)]
fn month_of(date: &[u8; 10]) -> Option<(i64, i64)> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', ..] = date else { return None };
    let (year, month) = (pair(y0, y1)? * 100 + pair(y2, y3)?, pair(m0, m1)?);
    Some((midnight(year, month, 1)?, Date::new(year as i16, month as i8, 1).ok()?.days_in_month().into()))
}

fn epoch(text: &[u8]) -> Option<(Stamp, usize)> {
    let (count, length) = digits(text);
    epoch_of(count, length).map(|stamp| (stamp, length))
}

/// A count since 1970 of `length` digits. Those of these lengths are never dates written without hyphens.
#[inline]
pub fn epoch_of(count: u64, length: usize) -> Option<Stamp> {
    let (10 | 13 | 16 | 19) = length else { return None };
    Stamp::from_epoch_nanos(count.checked_mul(PLACE_VALUES[length - 10])?.try_into().ok()?)
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
}

/// A run of digits: its value, which wraps past 19 of them, and their count.
#[inline(always)]
fn digits(text: &[u8]) -> (u64, usize) {
    let (mut value, mut count) = (0u64, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(count) {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        count += 1;
    }
    (value, count)
}

/// The same for at most seven. Sizes vary in length, so a loop over their digits would often be mispredicted.
#[inline(always)]
fn short_digits(text: &[u8]) -> Option<(u64, usize)> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ ZEROS;
    let others = NonZeroU64::new((digits.wrapping_add(DIGIT_HEADROOM) | digits) & HIGH_BITS)?;
    let count = others.trailing_zeros() as usize / 8;
    Some((value((digits << 8) << (56 - 8 * count)), count))
}

/// Whether no byte reaches its high bit when its headroom is added.
#[inline(always)]
fn fits(bytes: u64, headroom: u64) -> bool {
    (bytes.wrapping_add(headroom) | bytes) & HIGH_BITS == 0
}

/// The number that eight digits make, a byte to each. Neighbours are joined in twos, fours and eights.
#[inline(always)]
fn value(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_remembered_shape_changes_no_price(cells in prop::collection::vec("[0-9]{0,8}[./]?([0-9]{0,2}|[0-9]{3,10})[,:\u{ff}]", 200)) {
            let mut shape = PriceShape::default();
            for cell in cells.iter().flat_map(|cell| [cell.clone(), cell.replace('1', "9")]) {
                let text = format!("{cell:24}");
                let plain = decimal(text.as_bytes(), b'.');
                let price = plain.and_then(|(billionths, length)| Some((Price::from_billionths(billionths).ok()?, length)));
                prop_assert_eq!(shape.read(text.as_bytes(), b'.'), price, "{}", cell);
                prop_assert_eq!(size(text.as_bytes(), b'.').map(|(size, length)| (size.0, length)), plain);
            }
        }
    }
}
