//! The page that explains each diagnostic code.
//!
//! A page is `== CODE Title`, a paragraph on why the rule exists, a blank line and an example. A line
//! of the example starts with `-` if only the wrong document has it, `+` if only the right one has,
//! and `|` if both have. An example that starts with an indented line stands in `PLAN_HEAD`.
//! Lines that start with `>` are the file that it imports.

pub(super) mod card;
#[cfg(test)]
mod tests;

const CHAPTERS: [&str; 7] = [
    include_str!("syntax.txt"),
    include_str!("names.txt"),
    include_str!("types.txt"),
    include_str!("risk.txt"),
    include_str!("time.txt"),
    include_str!("limits.txt"),
    include_str!("warnings.txt"),
];
const PLAN_HEAD: &str = "USING SPY\nPLAN dip budget 0.5R once\n";

#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub code: &'static str,
    pub title: &'static str,
    pub why: &'static str,
    example: &'static str,
}

/// Every page, in order of code.
pub fn pages() -> impl Iterator<Item = Page> {
    CHAPTERS.iter().flat_map(|chapter| chapter.strip_prefix("== ").unwrap_or(chapter).split("\n== ")).filter_map(parse)
}

/// The page of a code in any letter case, or else the page whose code is nearest.
pub fn find(code: &str) -> Result<Page, Option<Page>> {
    const LONGEST: usize = 16;
    let code: String = code.trim().to_uppercase().chars().take(LONGEST).collect();
    let number = |code: &str| code.trim_start_matches(char::is_alphabetic).parse::<u32>().unwrap_or(0);
    let distance = |page: &Page| {
        let apart = number(page.code).abs_diff(number(&code));
        (apart != 0, strsim::osa_distance(page.code, &code), apart)
    };
    pages().find(|page| page.code == code).ok_or_else(|| pages().min_by_key(distance))
}

fn parse(text: &'static str) -> Option<Page> {
    let (heading, body) = text.split_once('\n')?;
    let ((code, title), (why, example)) = (heading.split_once(' ')?, body.split_once("\n\n")?);
    Some(Page { code, title, why, example })
}

impl Page {
    /// A document that gets this code and no other. `[[3 times: text]]` stands for so many copies.
    pub fn wrong(&self) -> String {
        self.document('-')
    }

    /// The same document, mended.
    pub fn right(&self) -> String {
        self.document('+')
    }

    /// The file that the example imports, if any.
    pub fn imported(&self) -> String {
        self.example.lines().filter_map(|line| line.strip_prefix("> ")).flat_map(|line| [line, "\n"]).collect()
    }

    fn document(&self, mark: char) -> String {
        let lines = self.example.lines().filter_map(|line| line.strip_prefix([mark, '|']));
        let text: String = lines.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect();
        if text.starts_with(' ') { format!("{PLAN_HEAD}{text}") } else { text }
    }
}

impl std::fmt::Display for Page {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(out, "{}: {}\n\n{}", self.code, self.title, self.why)?;
        let parts = [("The imported file", self.imported()), ("Wrong", self.wrong()), ("Right", self.right())];
        for (heading, document) in parts.iter().filter(|(_, document)| !document.is_empty()) {
            writeln!(out, "\n{heading}:\n")?;
            document.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
        Ok(())
    }
}
