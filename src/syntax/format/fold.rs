//! Breaks a statement or clause that is too long for a line, or has comments inside it.

use super::words::{Fold, Remark, Word};

pub const INDENT: usize = 2;
/// A comment at the end of a line does not count.
const WIDTH: usize = 100;

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// The comment after the text.
    pub comment: Option<String>,
}

type Words<'w> = &'w [&'w Word];

/// Writes whole lines, with every comment but those above the first word.
pub fn write(page: &mut Vec<Line>, words: Words, indent: usize) {
    write_hanging(page, words, indent, indent + INDENT);
}

pub fn write_comments(page: &mut Vec<Line>, remarks: &[Remark], indent: usize) {
    page.extend(remarks.iter().map(|remark| Line { text: " ".repeat(indent) + &remark.text, comment: None }));
}

/// `hang` is the indent of the lines after the first.
fn write_hanging(page: &mut Vec<Line>, words: Words, indent: usize, hang: usize) {
    let is_whole = !has_inner_comments(words);
    if is_whole && indent + width(words) <= WIDTH {
        return write_line(page, words, indent);
    }
    // The keyword that opens a line is never left alone on it.
    let place = |word: &Word| word.fold.map(|fold| (word.depth, fold));
    let best = words.iter().skip(2).filter_map(|word| place(word)).min();
    let pieces = || words.chunk_by(|before, word| place(word) != best || std::ptr::eq(*before, words[0]));
    let (lines, first_hang) = match best {
        Some((_, Fold::Or | Fold::And)) => (pieces().collect(), hang + INDENT),
        Some((_, fold)) if fold == Fold::Part || is_whole => (fill(words, pieces(), indent, hang), hang),
        None if is_whole => return write_line(page, words, indent),
        _ => (words.chunk_by(|before, word| !are_parted(before, word)).collect(), hang),
    };
    write_hanging(page, lines[0], indent, first_hang);
    for line in &lines[1..] {
        write_comments(page, &line[0].above, hang);
        write_hanging(page, line, hang, hang + INDENT);
    }
}

/// Puts as many pieces on each line as fit.
fn fill<'w>(words: Words<'w>, pieces: impl Iterator<Item = Words<'w>>, indent: usize, hang: usize) -> Vec<Words<'w>> {
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    for piece in pieces {
        let longer = &words[start..end + piece.len()];
        let indent = if lines.is_empty() { indent } else { hang };
        if end > start && (has_inner_comments(longer) || indent + width(longer) > WIDTH) {
            lines.push(&words[start..end]);
            start = end;
        }
        end += piece.len();
    }
    lines.push(&words[start..]);
    lines
}

fn write_line(page: &mut Vec<Line>, words: Words, indent: usize) {
    let mut text = " ".repeat(indent) + &words[0].text;
    text.extend(words[1..].iter().flat_map(|word| [if word.joins_previous { "" } else { " " }, &word.text]));
    page.push(Line { text, comment: words[words.len() - 1].beside.clone() });
}

fn width(words: Words) -> usize {
    let spaces = words[1..].iter().filter(|word| !word.joins_previous).count();
    spaces + words.iter().map(|word| word.text.chars().count()).sum::<usize>()
}

fn has_inner_comments(words: Words) -> bool {
    words.windows(2).any(|pair| are_parted(pair[0], pair[1]))
}

fn are_parted(before: &Word, word: &Word) -> bool {
    before.beside.is_some() || !word.above.is_empty()
}
