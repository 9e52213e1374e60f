//! Writes an amount's digits, eight at a time.

use super::rarely;

const BILLION: u64 = 1_000_000_000;
const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// The shortest exact form of an amount, without an exponent.
pub struct DecimalText {
    text: [u8; Self::ROOM],
    length: usize,
}

impl DecimalText {
    /// The longest amount, and the spare bytes that writing whole words needs.
    pub const ROOM: usize = 48;

    pub fn new(billionths: i128) -> Self {
        let mut text = [0; Self::ROOM];
        let length = Self::write(billionths, &mut text);
        Self { text, length }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.text[..self.length]).unwrap_or_default()
    }

    /// Gives its length. The bytes after that are spoilt.
    #[inline(never)]
    pub fn write(billionths: i128, text: &mut [u8; Self::ROOM]) -> usize {
        text[0] = b'-';
        let sign = usize::from(billionths < 0);
        match i64::try_from(billionths).map(i64::unsigned_abs) {
            Ok(size) if size < 10_000 * BILLION && size.is_multiple_of(100_000) => {
                sign + Self::write_short(size / 100_000, &mut text[sign..])
            }
            _ => sign + Self::write_any(billionths, &mut text[sign..]),
        }
    }

    /// Most amounts have at most four digits on each side of the point, which one word holds.
    #[inline(always)]
    fn write_short(ten_thousandths: u64, text: &mut [u8]) -> usize {
        let digits = eight_digits(ten_thousandths);
        let (leading_zeros, places) = ((digits | 1 << 24).trailing_zeros() / 8, (digits >> 32) as u32);
        let point = 4 - leading_zeros as usize;
        text[..8].copy_from_slice(&((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes());
        text[point..point + 8]
            .copy_from_slice(&(u64::from(places | ZEROS as u32) << 8 | u64::from(b'.')).to_le_bytes());
        point + if places == 0 { 0 } else { 5 - places.leading_zeros() as usize / 8 }
    }

    /// Without its sign.
    #[inline(never)]
    fn write_any(billionths: i128, text: &mut [u8]) -> usize {
        // Division of 128 bits is slow, and few amounts need it.
        let (whole, fraction) = match i64::try_from(billionths).map(i64::unsigned_abs) {
            Ok(small) => (small / BILLION, small % BILLION),
            Err(_) => rarely(move || {
                let large = billionths.unsigned_abs();
                ((large / u128::from(BILLION)) as u64, (large % u128::from(BILLION)) as u64)
            }),
        };
        let length = Self::write_count(whole, text);
        length + Self::write_fraction(fraction, &mut text[length..])
    }

    /// Needs room for eight bytes more than its digits.
    #[inline(always)]
    pub fn write_count(count: u64, text: &mut [u8]) -> usize {
        if count >= EIGHT_DIGITS {
            return Self::write_long_count(count, text);
        }
        let digits = eight_digits(count);
        let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
        text[..8].copy_from_slice(&((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes());
        8 - leading_zeros as usize
    }

    #[inline(never)]
    fn write_long_count(count: u64, text: &mut [u8]) -> usize {
        let length = Self::write_count(count / EIGHT_DIGITS, text);
        text[length..length + 8].copy_from_slice(&(eight_digits(count % EIGHT_DIGITS) | ZEROS).to_le_bytes());
        length + 8
    }

    /// A point and up to nine places, or nothing for zero. Needs room for ten bytes.
    #[inline(always)]
    pub fn write_fraction(billionths: u64, text: &mut [u8]) -> usize {
        if billionths == 0 {
            return 0;
        }
        let (text, rest) = (&mut text[..10], eight_digits(billionths % EIGHT_DIGITS));
        (text[0], text[1]) = (b'.', b'0' + (billionths / EIGHT_DIGITS) as u8);
        text[2..].copy_from_slice(&(rest | ZEROS).to_le_bytes());
        10 - rest.leading_zeros() as usize / 8
    }
}

/// A byte for each digit, the first lowest. The number is split into fours, twos and ones, all halves at once.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_are_those_of_the_standard_library() {
        let amounts = (0..10_000).flat_map(|digits| (0..24).map(move |zeros| digits * 10i128.pow(zeros) + digits % 2));
        for amount in amounts.flat_map(|amount| [amount, -amount]) {
            let (sign, size) = (if amount < 0 { "-" } else { "" }, amount.abs());
            let padded = format!("{sign}{}.{:09}", size / 1_000_000_000, size % 1_000_000_000);
            assert_eq!(DecimalText::new(amount).as_str(), padded.trim_end_matches('0').trim_end_matches('.'));
        }
    }
}
