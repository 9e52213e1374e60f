//! A run's receipts, summed by kind.

use crate::instance::InstanceBlotter;
use crate::market::Receipt;

/// Those of its Sessions and then those of its files, each kind with its first message.
pub fn by_kind(result: &InstanceBlotter) -> Vec<Receipt> {
    let mut receipts = Vec::new();
    let of_files = result.receipts.iter().filter(|receipt| !receipt.is_stand_down());
    for receipt in result.sessions.iter().flat_map(|session| session.receipts.iter()).chain(of_files) {
        Receipt::tally(&mut receipts, &receipt.kind, receipt.count, || receipt.message.clone());
    }
    receipts
}
