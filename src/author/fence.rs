//! The date-blind fence, through which goes every byte that an author sees.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const MASK: &str = "[date]";

/// Text was refused. It does not hold the text, so showing it leaks nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text was withheld, since part of it could name a date")]
pub struct Breach;

/// Refuses text that holds an epoch stamp, a calendar date or an option's dated symbol.
pub fn guard(text: &str) -> Result<(), Breach> {
    if DATES.is_match(text) { Err(Breach) } else { Ok(()) }
}

/// The text with all that `guard` would refuse blanked out.
pub fn mask(text: &str) -> String {
    let mut text = text.to_owned();
    // Two dates may share the character between them, and a mask may bare the edge of another.
    while guard(&text).is_err() {
        let (mut masked, mut from) = (String::new(), 0);
        for date in dates(&text) {
            masked.extend([&text[from..date.start], MASK]);
            from = date.end;
        }
        text = masked + &text[from..];
    }
    text
}

/// One line of at most so many characters, masked.
pub(super) fn excerpt(text: &str, most: usize) -> String {
    mask(&clipped(&mask(&clipped(text, most.saturating_mul(2))), most))
}

pub(super) fn clipped(text: &str, most: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut letters = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let line: String = letters.by_ref().take(most).collect();
    if letters.next().is_some() { line + "…" } else { line }
}

pub(super) fn find(text: &str) -> Option<Range<usize>> {
    dates(text).next()
}

fn dates(text: &str) -> impl Iterator<Item = Range<usize>> {
    DATES.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// Each spelling has one group, between the characters that must not touch it.
static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let (year, month, day) = ("(?:19|20)[0-9]{2}", "(?:1[0-2]|0?[1-9])", "(?:3[01]|[12][0-9]|0?[1-9])");
    let (mm, dd) = ("(?:1[0-2]|0[1-9])", "(?:3[01]|[12][0-9]|0[1-9])");
    let name = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?\
                |sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (nth, gap) = (format!("{day}(?:st|nd|rd|th)?"), r"(?:\p{Zs}+|[-/_])?");
    let then_year = format!(r"(?:,?{gap}{year}|{gap}['’][0-9]{{2}}|[-/]?[0-9]{{2}})");
    let (digit, letter, either) = ("0-9", "a-z", "0-9a-z");
    let spellings = [
        (either, r"\d{10,}".to_owned(), either),
        (either, format!(r"[a-z]*[0-9]?\x20*[0-9]{{2}}{mm}{dd}[cp][0-9]+"), digit),
        (digit, format!("{year}[-/._]{month}[-/._]{day}|{year}{mm}{dd}|{year}年{month}月"), digit),
        (digit, format!("{day}[-/._]{day}[-/._]{year}|{day}/{day}/[0-9]{{2}}|{mm}-{dd}-[0-9]{{2}}"), digit),
        (digit, format!("{year}[-/]{mm}|{mm}/{year}"), digit),
        (digit, format!(r"{nth}(?:\x20of)?{gap}{name}(?:\.?{then_year})?"), either),
        (digit, format!("{year}[-/]{name}(?:[-/]{day})?"), either),
        (
            letter,
            format!(r"{name}\.?(?:{gap}(?:the\x20)?{nth}{then_year}?|(?:,|\x20of)?{gap}(?:{year}|['’][0-9]{{2}}))"),
            either,
        ),
    ];
    let spellings = spellings.map(|(before, date, after)| format!("(?:^|[^{before}])({date})(?:[^{after}]|$)"));
    Regex::new(&format!("(?i){}", spellings.join("|"))).expect("the pattern is fixed")
});
