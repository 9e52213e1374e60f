//! Bounds what a watchlist multiplies: each of its symbols gets a copy of the plans, and of all that they read.

use crate::check::checker::Checker;
use crate::check::typed::Using;
use crate::diagnostic::{Diagnostic, Span};

const MAX_COPIES: usize = 100_000;
const MAX_COPIED_NODES: usize = 3_000_000;

#[derive(Default)]
pub struct Copies {
    /// Of plans and wakes.
    count: usize,
    longest_list: usize,
}

impl Copies {
    pub fn add(&mut self, using: &Using) {
        self.count += using.pairs.len();
        self.longest_list = self.longest_list.max(using.pairs.len());
    }
}

impl Checker<'_> {
    /// `keyword` starts the statement that was checked last.
    pub fn bound_copies(&mut self, copies: &Copies, keyword: Span) -> Option<()> {
        let message = match copies.longest_list.saturating_mul(self.exprs.0.len()) {
            _ if copies.count > MAX_COPIES => "the watchlist makes more than 100,000 copies of plans and wakes",
            _ if copies.longest_list <= 1 => return Some(()),
            nodes if nodes > MAX_COPIED_NODES => "copied for each symbol, the document has more than 3,000,000 nodes",
            _ => return Some(()),
        };
        let error = Diagnostic::error("E0608", keyword, message).label("this passes the limit");
        self.refuse(error.help("split the symbols between several documents"))
    }
}
