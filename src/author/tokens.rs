//! Counts tokens as the o200k tokenizer does. It is loaded at the first count.

use std::collections::BTreeMap;

/// The tokenizer's stack overflows on a long enough run of spaces.
const MAX_BYTES: usize = 1 << 16;

/// Past 64 KiB each byte counts as a token, which is never too few.
pub fn count(text: &str) -> usize {
    let (counted, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    tiktoken_rs::o200k_base_singleton().encode_ordinary(counted).len() + rest.len()
}

/// Measures texts that have most of their lines in common.
#[derive(Default)]
pub(super) struct Counter {
    lines: BTreeMap<String, usize>,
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
            tokens +=
                self.lines.get(line).copied().unwrap_or_else(|| *self.lines.entry(line.into()).or_insert(count(line)));
            tokens <= budget
        })
    }
}
