//! Counts tokens as the o200k tokenizer does. It is loaded at the first count.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// The tokenizer's stack overflows on a long enough run of spaces.
const MAX_BYTES: usize = 1 << 16;
/// The most texts of a kind whose counts are kept.
const MAX_KEPT: usize = 4096;

/// Past 64 KiB each byte counts as a token, which is never too few.
pub fn count(text: &str) -> usize {
    let (counted, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    tiktoken_rs::o200k_base_singleton().encode_ordinary(counted).len() + rest.len()
}

type Counts = IndexMap<Box<str>, usize, RandomState>;

/// Measures texts that have most of their lines in common, and lines that differ mostly in their digits.
#[derive(Default)]
pub struct Counter {
    lines: Counts,
    /// What stands between numbers.
    phrases: Counts,
}

impl Counter {
    /// A token is never shorter than a byte, and spans neither two words nor two lines. So only a text that is near its
    /// budget needs the tokenizer.
    pub fn fits(&mut self, text: &str, budget: usize) -> bool {
        if text.len() <= budget || text.split_ascii_whitespace().nth(budget).is_some() {
            return text.len() <= budget;
        }
        let mut tokens = 0;
        text.split_inclusive('\n').all(|line| {
            tokens += kept(&mut self.lines, line, || count_line(line, &mut self.phrases));
            tokens <= budget
        })
    }
}

/// Each three digits of a number are a token, and what stands around them is cut as it would be alone. That fails for
/// a row of spaces, and beside the digits of other scripts.
fn count_line(line: &str, phrases: &mut Counts) -> usize {
    let bytes = line.as_bytes();
    if line.len() > MAX_BYTES || !line.is_ascii() || bytes.array_windows().any(|[a, b]| *a <= b' ' && *b <= b' ') {
        return count(line);
    }
    let (mut tokens, mut end) = (0, 0);
    for run in bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let piece = &line[end..end + run.len()];
        tokens += if run[0].is_ascii_digit() { run.len().div_ceil(3) } else { kept(phrases, piece, || count(piece)) };
        end += run.len();
    }
    tokens
}

fn kept(counts: &mut Counts, text: &str, count: impl FnOnce() -> usize) -> usize {
    if let Some(known) = counts.get(text) {
        return *known;
    }
    if counts.len() == MAX_KEPT {
        counts.clear();
    }
    *counts.entry(text.into()).or_insert(count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_the_same_in_pieces() {
        let parts = Vec::from_iter("0|7|41| | |-|.|$|:|'s|'|K|spot|SYN|Of|_|/|\t|\r|(|\"|\u{b}|\u{1}|é|٣|…".split('|'));
        let (mut phrases, mut state) = (Counts::default(), 1u64);
        let mut roll = |sides: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % sides
        };
        let lines =
            (0..5_000).map(|_| String::from_iter((0..roll(9)).map(|_| parts[roll(parts.len())])) + ["", "\n"][roll(2)]);
        let numbers = (1..=3).flat_map(|width| (0..1000).map(move |number| format!("{number:0width$}")));
        for line in lines.chain(numbers) {
            assert_eq!(count_line(&line, &mut phrases), count(&line), "{line:?}");
        }
    }
}
