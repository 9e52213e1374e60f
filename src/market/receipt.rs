//! How a run owns up to what it assumed, skipped or refused.

use serde::{Deserialize, Serialize};

/// Something that a run assumed, skipped or refused, and how often.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// A stable name for programs, such as `no_costs`.
    pub kind: String,
    /// How many times it happened.
    pub count: u64,
    /// What happened, for people.
    pub message: String,
}
