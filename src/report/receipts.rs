//! A run's receipts, summed by kind.

use crate::instance::InstanceBlotter;
use crate::market::Receipt;

/// Those of its Sessions and then those of its files, each kind with its first message.
pub fn by_kind(result: &InstanceBlotter) -> Vec<Receipt> {
    let mut receipts = Vec::new();
    for receipt in result.sessions.iter().flat_map(|session| session.receipts.iter()).chain(&result.receipts) {
        Receipt::tally(&mut receipts, &receipt.kind, receipt.count, || receipt.message.clone());
    }
    receipts
}
