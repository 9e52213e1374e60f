//! How a run owns up to what it assumed, skipped or refused.

use serde::{Deserialize, Serialize};

/// Something that a run assumed, skipped or refused, and how often.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// A stable name for programs, such as `no_costs`.
    pub kind: String,
    /// How many times it happened.
    pub count: u64,
    /// What happened, for people.
    pub message: String,
}

impl Receipt {
    /// The one kind that a run repeats from its Sessions, since it puts the whole result in doubt.
    pub(crate) fn is_stand_down(&self) -> bool {
        self.kind == "stand_down"
    }

    /// Counts occurrences in a list that has one receipt of each kind, with its first message.
    pub(crate) fn tally(receipts: &mut Vec<Self>, kind: &str, count: u64, message: impl FnOnce() -> String) {
        match receipts.iter_mut().find(|receipt| receipt.kind == kind) {
            Some(receipt) => receipt.count += count,
            None => receipts.push(Self { kind: kind.to_owned(), count, message: message() }),
        }
    }
}
