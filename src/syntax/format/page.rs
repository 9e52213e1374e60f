//! Statements and clauses, each on its line, and the blank lines and comments between them.

use super::fold::{self, INDENT, Line};
use super::words::{Remark, Word};
use crate::diagnostic::Span;
use crate::syntax::ast::{ClauseWord, Document, Plan, StatementKind};

/// A longer line would push its neighbours' comments off the screen.
const WIDEST_ALIGNED: usize = 60;

pub fn lay_out(document: &Document, words: &[Word]) -> String {
    let mut page = Vec::new();
    let mut follows_plan = false;
    for statement in &document.statements {
        let words = within(words, statement.span);
        let is_plan = matches!(statement.kind, StatementKind::Plan(_));
        between_statements(&mut page, &words[0], follows_plan, follows_plan || is_plan);
        match &statement.kind {
            StatementKind::Plan(written) => plan(&mut page, written, words),
            _ => fold::write(&mut page, &words.iter().collect::<Vec<_>>(), 0),
        }
        follows_plan = is_plan;
    }
    if let Some(end) = words.last() {
        between_statements(&mut page, end, follows_plan, false);
    }
    page.pop_if(|line| line.text.is_empty());
    page.split_inclusive(|line| line.text.is_empty()).flat_map(aligned).collect()
}

/// Between two blank lines, the comments that end lines start in one column.
fn aligned(paragraph: &[Line]) -> impl Iterator<Item = String> {
    let widths = paragraph.iter().filter(|line| line.comment.is_some()).map(|line| line.text.chars().count());
    let column = widths.filter(|&width| width <= WIDEST_ALIGNED).max().unwrap_or(0);
    paragraph.iter().map(move |Line { text, comment }| match comment {
        Some(comment) => format!("{text:column$}  {comment}\n"),
        None => format!("{text}\n"),
    })
}

fn within(words: &[Word], span: Span) -> &[Word] {
    let index = |offset| words.partition_point(|word| word.span.start < offset);
    &words[index(span.start)..index(span.end)]
}

/// Writes what comes before a statement's first word. Indented comments right under a plan stay in it.
fn between_statements(page: &mut Vec<Line>, next: &Word, follows_plan: bool, needs_blank_line: bool) {
    let is_in_plan =
        |remark: &&Remark| follows_plan && !remark.gap.has_blank_line() && remark.gap.indent > next.gap.indent;
    let (in_plan, outside) = next.above.split_at(next.above.iter().take_while(is_in_plan).count());
    fold::write_comments(page, in_plan, INDENT);
    let has_blank_line = next.gap.has_blank_line() || outside.iter().any(|remark| remark.gap.has_blank_line());
    blank_line(page, needs_blank_line && !has_blank_line);
    for remark in outside {
        blank_line(page, remark.gap.has_blank_line());
        fold::write_comments(page, std::slice::from_ref(remark), 0);
    }
    blank_line(page, next.gap.has_blank_line());
}

fn blank_line(page: &mut Vec<Line>, is_wanted: bool) {
    if is_wanted && !page.is_empty() {
        page.push(Line::default());
    }
}

/// A plan's header item or clause.
struct Item<'w> {
    kind: Option<ClauseWord>,
    words: &'w [Word],
}

fn plan(page: &mut Vec<Line>, plan: &Plan, words: &[Word]) {
    let items = plan.clauses.iter().map(|clause| Item { kind: clause.kind.word(), words: within(words, clause.span) });
    let items = in_order(items.collect());
    let (header, clauses) = items.split_at(items.iter().take_while(|item| item.is_header()).count());
    let opening = words.iter().take_while(|word| word.span.start < plan.name.span.end);
    fold::write(page, &opening.chain(header.iter().flat_map(|item| item.words)).collect::<Vec<_>>(), 0);
    for clause in clauses {
        fold::write_comments(page, &clause.words[0].above, INDENT);
        fold::write(page, &clause.words.iter().collect::<Vec<_>>(), INDENT);
    }
}

/// The header, `USING`, `WHEN` and `DO`, then the rest as written. So the plan's `WHEN` never comes to
/// follow a `STOP`, which would take it. Nothing moves if comments would be put out of their order.
fn in_order(mut items: Vec<Item>) -> Vec<Item> {
    let header_has_comments = items.iter().any(|item| item.is_header() && item.has_comments());
    let rank = |item: &Item| match item.kind {
        _ if item.is_header() && header_has_comments => Some(ClauseWord::Budget),
        kind => kind.min(Some(ClauseWord::Also)),
    };
    if items.iter().filter(|item| item.has_comments()).is_sorted_by_key(rank) {
        items.sort_by_key(rank);
    }
    items
}

impl Item<'_> {
    fn is_header(&self) -> bool {
        self.kind < Some(ClauseWord::Using)
    }

    fn has_comments(&self) -> bool {
        self.words.iter().any(Word::has_comments)
    }
}
