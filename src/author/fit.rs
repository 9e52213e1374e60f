//! Cuts a view down to its budget of tokens, and says what went.

use std::cell::OnceCell;

use super::tokens::Counter;

/// What one pane shows of one symbol.
pub struct Block<'a> {
    pane: &'static str,
    rows: usize,
    /// Writes it with only so many rows, those that matter most.
    write: Box<dyn Fn(usize) -> String + 'a>,
    /// From one row to all, since the search for a fit comes back to each.
    written: Vec<OnceCell<String>>,
}

impl<'a> Block<'a> {
    pub fn new(pane: &'static str, rows: usize, write: impl Fn(usize) -> String + 'a) -> Self {
        Self { pane, rows, write: Box::new(write), written: vec![OnceCell::new(); rows] }
    }

    pub fn line(pane: &'static str, line: String) -> Self {
        Self::new(pane, 1, move |_| line.clone())
    }

    /// Its first rows are the first to go.
    pub fn list(pane: &'static str, rows: Vec<String>) -> Self {
        if rows.is_empty() {
            return Self::line(pane, format!("{pane}: none"));
        }
        Self::new(pane, rows.len(), move |kept| format!("{pane}:\n{}", rows[rows.len() - kept..].join("\n")))
    }

    fn text(&self, rows: usize) -> &str {
        self.written[rows - 1].get_or_init(|| (self.write)(rows))
    }

    /// At least one.
    fn rows_within(&self, bytes: usize) -> usize {
        if bytes == 0 || self.rows == 1 { 1 } else { most(self.rows, |rows| self.text(rows).len() <= bytes).max(1) }
    }
}

/// The longest blocks lose rows first. If a row of each is still too much, blocks go from the end.
/// `head` is never cut.
pub fn fit(head: &str, blocks: &[Block], budget: usize, counter: &mut Counter) -> String {
    // Each row is a token at least.
    let all: Vec<_> = blocks.iter().map(|block| block.rows).collect();
    let whole = (all.iter().sum::<usize>() <= budget).then(|| write(head, blocks, &all, budget));
    if let Some(whole) = whole.filter(|whole| counter.fits(whole, budget)) {
        return whole;
    }
    let text = |kept: usize, bytes: usize| {
        let rows = (0..).zip(blocks).map(|(index, block)| if index < kept { block.rows_within(bytes) } else { 0 });
        write(head, blocks, &rows.collect::<Vec<_>>(), budget)
    };
    let kept =
        if counter.fits(head, budget) { most(blocks.len(), |kept| counter.fits(&text(kept, 0), budget)) } else { 0 };
    let longest = blocks[..kept].iter().filter(|block| block.rows > 1).map(|block| block.text(block.rows).len()).max();
    text(kept, most(longest.unwrap_or(0), |bytes| counter.fits(&text(kept, bytes), budget)))
}

fn write(head: &str, blocks: &[Block], rows: &[usize], budget: usize) -> String {
    let (mut text, mut panes) = (head.to_owned(), Vec::<(&str, (usize, usize))>::new());
    for (block, &rows) in blocks.iter().zip(rows) {
        if rows > 0 {
            text.extend(["\n", block.text(rows)]);
        }
        match panes.iter_mut().rfind(|(pane, _)| *pane == block.pane) {
            Some((_, (shown, all))) => (*shown, *all) = (*shown + rows, *all + block.rows),
            None => panes.push((block.pane, (rows, block.rows))),
        }
    }
    let cuts = panes.iter().filter(|(_, (shown, all))| shown < all).map(|(pane, (shown, all))| match shown {
        0 => (*pane).to_owned(),
        _ => format!("{} of {all} {pane} rows", all - shown),
    });
    let cuts: Vec<_> = cuts.collect();
    text.extend((!cuts.is_empty()).then(|| format!("\ncut to fit {budget} tokens: {}", cuts.join(", "))));
    text
}

/// The largest number up to `limit` that a search by halves finds good, or else zero.
fn most(limit: usize, mut is_good: impl FnMut(usize) -> bool) -> usize {
    let (mut good, mut bad) = (0, limit + 1);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if is_good(middle) { &mut good } else { &mut bad }) = middle;
    }
    good
}
