//! Parquet's runs of small numbers, each either one number repeated or many packed into a few bits apiece.

#[derive(Default)]
pub struct Runs {
    /// With eight more at the end, so that a word can be read at any of the others.
    bytes: Vec<u8>,
    width: usize,
    /// Where the next run starts.
    next: usize,
    /// Of this run: how many numbers are left, and the one that it repeats or else the first bit of the next.
    left: usize,
    repeated: Option<u32>,
    bit: usize,
}

/// Each method gives nothing if the bytes are damaged.
impl Runs {
    /// Starts on numbers of `width` bits.
    pub fn start(&mut self, bytes: &[u8], width: usize) -> Option<()> {
        self.bytes.clear();
        self.bytes.extend_from_slice(bytes);
        self.bytes.extend([0; 8]);
        (self.width, self.next, self.left) = (width, 0, 0);
        (width <= 32).then_some(())
    }

    /// Starts on a page's levels, of which `present` is the highest.
    pub fn start_levels(&mut self, bytes: &[u8], present: i16) -> Option<()> {
        self.start(bytes, (i16::BITS - present.leading_zeros()) as usize)
    }

    /// Passes over the next `count` numbers if one run shows them all to be `number`.
    pub fn skip_repeats(&mut self, number: u32, count: usize) -> Option<bool> {
        self.find_run()?;
        let repeats = self.repeated == Some(number) && self.left >= count;
        self.left -= if repeats { count } else { 0 };
        Some(repeats)
    }

    pub fn fill(&mut self, mut numbers: &mut [u32]) -> Option<()> {
        while !numbers.is_empty() {
            self.find_run()?;
            let part = numbers.split_off_mut(..self.left.min(numbers.len()))?;
            self.left -= part.len();
            match self.repeated {
                Some(number) => part.fill(number),
                None => self.unpack(part)?,
            }
        }
        Some(())
    }

    fn unpack(&mut self, numbers: &mut [u32]) -> Option<()> {
        let (bytes, width, mut bit) = (&self.bytes[..], self.width, self.bit);
        let mask = (1u64 << width) - 1;
        let word = |bit: usize| Some(u64::from_le_bytes(*bytes.get(bit / 8..)?.first_chunk()?) >> (bit % 8));
        // One word holds four numbers from a dictionary of the usual size.
        let (fours, rest) = if 4 * width <= 57 { numbers.as_chunks_mut::<4>() } else { (&mut [][..], numbers) };
        for four in fours {
            let word = word(bit)?;
            *four = [word, word >> width, word >> (2 * width), word >> (3 * width)].map(|word| (word & mask) as u32);
            bit += 4 * width;
        }
        for number in rest {
            *number = (word(bit)? & mask) as u32;
            bit += width;
        }
        self.bit = bit;
        (bit <= 8 * (bytes.len() - 8)).then_some(())
    }

    fn find_run(&mut self) -> Option<()> {
        while self.left == 0 {
            let rest = self.bytes[..self.bytes.len().checked_sub(8)?].get(self.next..)?;
            let (header, rest) = rest.split_at(rest.iter().take(5).position(|byte| *byte < 0x80)? + 1);
            let value =
                u32::try_from(header.iter().rfold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))).ok()?;
            let (start, count) = (self.next + header.len(), (value >> 1) as usize);
            if value & 1 == 1 {
                (self.left, self.repeated, self.bit) = (count.checked_mul(8)?, None, 8 * start);
                self.next = start.checked_add(count.checked_mul(self.width)?)?;
            } else {
                let number = rest.get(..self.width.div_ceil(8))?;
                self.repeated = Some(number.iter().rfold(0, |number, byte| number << 8 | u32::from(*byte)));
                (self.left, self.next) = (count, start + number.len());
            }
        }
        Some(())
    }
}
