//! Says why a plan made no trade, and what would mend it.

use super::table::counted;
use crate::instance::InstanceBlotter;
use crate::session::Activity;

/// Each plan that never had a fill, with the reason.
pub fn idle_plans(result: &InstanceBlotter) -> Vec<(&str, String)> {
    let idle = result.activity.iter().filter(|(_, activity)| activity.filled == 0);
    idle.map(|(name, activity)| (&**name, reason(name, activity, result))).collect()
}

fn reason(name: &str, activity: &Activity, result: &InstanceBlotter) -> String {
    let times = |count: u64| if count == 1 { "once".into() } else { counted(count, "time") };
    match *activity {
        Activity { refused: refused @ 1.., .. } => {
            let mut receipts = result.sessions.iter().flat_map(|session| session.receipts.iter());
            let why = receipts.find_map(|receipt| {
                receipt.message.strip_prefix(name)?.strip_prefix(": ").filter(|_| receipt.kind == "entry_refused")
            });
            format!(
                "its entry was refused {}: {}",
                times(refused),
                why.unwrap_or("the Bus that --out saves has the figures")
            )
        }
        Activity { sent: sent @ 1.., .. } => format!(
            "its entry was sent {} and never filled: nothing traded through its limit, or no event came before its deadline. Move the limit or the ttl, or compare --fill touch-v1",
            times(sent)
        ),
        Activity { stop_unknown: count @ 1.., .. } => {
            format!(
                "WHEN was true {}, but its STOP level was still unknown. Use a longer tape or a shorter period",
                times(count)
            )
        }
        Activity { wrong_regime: count @ 1.., .. } => {
            format!(
                "WHEN was true {}, but never in its regime. Check the REGIME lines, or the tape's tags",
                times(count)
            )
        }
        Activity { evaluations: 0, .. } => {
            "it was never evaluated: a bar that ends at the close is evaluated at the next open. Use a longer tape"
                .into()
        }
        Activity { ready: 0, .. } => {
            "it was never free to enter. Check its ttl, its INVALIDATE, the activeWindow, and any plan that must ARM it"
                .into()
        }
        Activity { ready, unknown, .. } if unknown == ready => format!(
            "WHEN was unknown at all {}: an indicator never warmed up, or the tape lacks a series that it reads. Use a longer tape or a shorter period, and see which part with --why",
            counted(ready, "evaluation")
        ),
        Activity { ready, unknown, .. } => format!(
            "WHEN was never true in {}{}. See what blocked it with --why, and loosen that",
            counted(ready, "evaluation"),
            if unknown > 0 { format!(" (unknown {})", times(unknown)) } else { String::new() }
        ),
    }
}
