//! The pieces of a line of JSON, written into room so ample that none needs a test of its own.

use crate::market::{BILLION, DecimalText, Duration, Timestamp, rarely};

/// More than is written in one call of `Text::add`.
const LONGEST: usize = 1024;
const LONGEST_NAME: usize = 40;
/// That of a SHA-256 in hex.
const LONGEST_PIECE: usize = 64;
const ROOM: usize = LONGEST + LONGEST_PIECE;

pub struct Text {
    /// The lines, and after them room for more.
    bytes: Vec<u8>,
    pub length: usize,
    last_time: LastTime,
}

/// Most records have the time of the one before, or at least its day.
struct LastTime {
    time: Timestamp,
    midnight: i64,
    text: [u8; 32],
    length: usize,
}

pub struct Pen<'a> {
    room: &'a mut [u8; ROOM],
    length: usize,
    last_time: &'a mut LastTime,
}

impl Default for Text {
    fn default() -> Self {
        let (time, text) = (Timestamp(0), *b"1970-01-01T00:00:00Z            ");
        Self { bytes: Vec::new(), length: 0, last_time: LastTime { time, midnight: 0, text, length: 20 } }
    }
}

impl Text {
    /// Adds what `write` does, unless it gives up.
    #[inline(always)]
    pub fn add(&mut self, write: impl for<'a> FnOnce(Pen<'a>) -> Option<Pen<'a>>) -> Option<()> {
        if self.bytes.len() < self.length + ROOM {
            rarely(|| self.bytes.resize(self.length + 4 * ROOM, 0));
        }
        let room = self.bytes[self.length..].first_chunk_mut()?;
        self.length += write(Pen { room, length: 0, last_time: &mut self.last_time })?.length;
        Some(())
    }

    /// What has been written since the last call.
    pub fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.length)]
    }

    pub fn extend(&mut self, more: &[u8]) {
        let end = self.length + more.len();
        self.bytes.resize(end.max(self.bytes.len()), 0);
        self.bytes[std::mem::replace(&mut self.length, end)..end].copy_from_slice(more);
    }
}

impl std::io::Write for Text {
    fn write(&mut self, more: &[u8]) -> std::io::Result<usize> {
        self.extend(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Pen<'_> {
    #[inline(always)]
    fn put(mut self, write: impl FnOnce(&mut [u8; LONGEST_PIECE], &mut LastTime) -> usize) -> Self {
        if let Some(room) = self.room[self.length % LONGEST..].first_chunk_mut() {
            self.length += write(room, self.last_time);
        }
        self
    }

    /// Text that needs no escapes.
    #[inline(always)]
    pub fn raw(self, text: &str) -> Self {
        self.put(|room, _| {
            room[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        })
    }

    #[inline(always)]
    pub fn either(self, is_first: bool, first: &str, second: &str) -> Self {
        if is_first { self.raw(first) } else { self.raw(second) }
    }

    /// Gives up on one that is long, or needs escapes.
    #[inline(always)]
    pub fn name(self, name: &str) -> Option<Self> {
        let mut is_plain = false;
        let pen = self.put(|room, _| {
            is_plain = copy_plain(name, room);
            name.len()
        });
        is_plain.then_some(pen)
    }

    #[inline(always)]
    pub fn count(self, count: impl Into<u64>) -> Self {
        self.put(|room, _| write_count(count.into(), room))
    }

    #[inline(always)]
    pub fn decimal(self, billionths: i128) -> Self {
        if billionths == 0 {
            return self.raw("0");
        }
        self.put(|room, _| room.first_chunk_mut().map_or(0, |room| DecimalText::write(billionths, room)))
    }

    #[inline(always)]
    pub fn time(self, time: Timestamp) -> Self {
        self.put(|room, last| {
            if time != last.time {
                last.set(time);
            }
            room[..32].copy_from_slice(&last.text);
            last.length
        })
    }
}

#[inline(always)]
fn copy_plain(name: &str, room: &mut [u8; LONGEST_PIECE]) -> bool {
    let plain = room.iter_mut().zip(name.bytes()).take_while(|(_, byte)| IS_PLAIN[usize::from(*byte)]);
    plain.map(|(place, byte)| *place = byte).count() == name.len() && name.len() <= LONGEST_NAME
}

#[inline(never)]
fn write_count(count: u64, room: &mut [u8; LONGEST_PIECE]) -> usize {
    DecimalText::write_count(count, room)
}

impl LastTime {
    #[inline(never)]
    fn set(&mut self, time: Timestamp) {
        if time.0.wrapping_sub(self.midnight) as u64 >= Duration::DAY.0 as u64 {
            self.midnight = time.0 - time.0.rem_euclid(Duration::DAY.0);
            let date = jiff::tz::Offset::UTC.to_datetime(time.to_jiff()).date();
            let digits = (i64::from(date.year()) * 100 + i64::from(date.month())) * 100 + i64::from(date.day());
            DecimalText::write_count(digits as u64, &mut self.text);
            let [.., m0, m1, d0, d1] = *self.text.first_chunk::<8>().unwrap_or(&[0; 8]);
            self.text[4..11].copy_from_slice(&[b'-', m0, m1, b'-', d0, d1, b'T']);
        }
        let since = (time.0 - self.midnight) as u64;
        let (seconds, nanos) = ((since / BILLION as u64) as u32, since % BILLION as u64);
        // The hour, minute and second stand three bytes apart, and are all split into digits at once.
        let parts = u64::from(seconds / 3600) | u64::from(seconds / 60 % 60) << 24 | u64::from(seconds % 60) << 48;
        let tens = ((parts * 103) >> 10) & 0x000f_0000_0f00_000f;
        let clock = tens | (parts - tens * 10) << 8 | u64::from_le_bytes(*b"00:00:00");
        self.text[11..19].copy_from_slice(&clock.to_le_bytes());
        let end = 19 + DecimalText::write_fraction(nanos, &mut self.text[19..]);
        (self.text[end], self.length, self.time) = (b'Z', end + 1, time);
    }
}

const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = byte >= b' ' as usize && byte != b'"' as usize && byte != b'\\' as usize;
        byte += 1;
    }
    table
};
