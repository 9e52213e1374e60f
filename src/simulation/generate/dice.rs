//! The one source of chance, so that a seed gives the same scenario on every machine.

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + ((mixed ^ (mixed >> 31)) % (high - low + 1) as u64) as i64
    }

    pub fn one_in(&mut self, count: i64) -> bool {
        self.between(1, count) == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0, choices.len() as i64 - 1) as usize]
    }

    /// Picks a text, and fills in what its braces name from the choices that `parts` gives.
    pub fn write(&mut self, choices: &[&str], parts: impl Fn(&str) -> &'static [&'static str]) -> String {
        let mut text = self.pick(choices).to_owned();
        while let Some((before, rest)) = text.split_once('{') {
            let (name, after) = rest.split_once('}').unwrap();
            text = format!("{before}{}{after}", self.pick(parts(name)));
        }
        text
    }
}

/// Keeps one of the two words of each `[long|short]`.
pub fn sided(text: &str, is_short: bool) -> String {
    let pieces = text.split(['[', ']']).map(|piece| match piece.split_once('|') {
        Some((long, short)) => [long, short][usize::from(is_short)],
        None => piece,
    });
    pieces.collect()
}
