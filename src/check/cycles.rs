//! Orders things that refer to each other, and finds those that go round in a circle.

use crate::diagnostic::Span;

/// A reference to the thing at place `to`.
#[derive(Clone, Copy)]
pub struct Link {
    pub to: usize,
    pub span: Span,
}

#[derive(Default)]
pub struct Ordering {
    /// Each thing after those that it refers to, cycles aside.
    pub order: Vec<usize>,
    /// The first few links of each cycle, and its last. No two cycles share a thing.
    pub cycles: Vec<Vec<Link>>,
    /// Without these things no cycle is left.
    pub closers: Vec<usize>,
}

const LINKS_SHOWN: usize = 5;

/// Walks without recursion, since a chain may be as long as the document.
pub fn order(links: &[Vec<Link>]) -> Ordering {
    let mut ordering = Ordering::default();
    let mut seen = vec![false; links.len()];
    let mut place_on_path = vec![None; links.len()];
    for root in 0..links.len() {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        // Each thing on the way down, with how many of its links have been followed.
        let mut path = vec![(root, 0)];
        // The path up to here holds part of a cycle that is already recorded.
        let mut recorded = 0;
        place_on_path[root] = Some(0);
        while let Some((thing, followed)) = path.last_mut() {
            let thing = *thing;
            let Some(&link) = links[thing].get(*followed) else {
                place_on_path[thing] = None;
                ordering.order.push(thing);
                path.pop();
                recorded = recorded.min(path.len());
                continue;
            };
            *followed += 1;
            if let Some(start) = place_on_path[link.to] {
                ordering.closers.push(thing);
                if start >= recorded {
                    let before = path[start..path.len() - 1].iter().take(LINKS_SHOWN);
                    ordering.cycles.push(before.map(|&(at, next)| links[at][next - 1]).chain([link]).collect());
                    recorded = path.len();
                }
            } else if !std::mem::replace(&mut seen[link.to], true) {
                place_on_path[link.to] = Some(path.len());
                path.push((link.to, 0));
            }
        }
    }
    ordering
}
