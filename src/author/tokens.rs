//! Counts tokens as the o200k tokenizer does. It is loaded at the first count.

/// The tokenizer's stack overflows on a long enough run of spaces.
const MAX_BYTES: usize = 1 << 16;

/// Past 64 KiB each byte counts as a token, which is never too few.
pub fn count(text: &str) -> usize {
    let (counted, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    tiktoken_rs::o200k_base_singleton().encode_ordinary(counted).len() + rest.len()
}

/// No token is shorter than a byte, so a short text needs no tokenizer.
pub(super) fn fits(text: &str, budget: usize) -> bool {
    text.len() <= budget || count(text) <= budget
}
