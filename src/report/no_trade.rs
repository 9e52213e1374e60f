//! Says why a plan made no trade, and what would mend it.

use super::table::counted;
use crate::instance::InstanceBlotter;
use crate::session::{Activity, Note, Refusal};
use crate::wording::Audience;

/// A plan that never had a fill.
pub struct Idle<'a> {
    pub plan: &'a str,
    pub cause: String,
    /// For the user of the command line. A refusal names its own.
    mend: Option<&'static str>,
}

pub fn idle_plans(result: &InstanceBlotter, audience: Audience) -> Vec<Idle<'_>> {
    let idle = result.activity.iter().flatten().filter(|(_, activity)| activity.filled == 0);
    idle.map(|(plan, activity)| Idle::new(plan, activity, result, audience)).collect()
}

impl<'a> Idle<'a> {
    fn new(plan: &'a str, activity: &Activity, result: &InstanceBlotter, audience: Audience) -> Self {
        let times = |count: u64| if count == 1 { "once".into() } else { counted(count, "time") };
        let (cause, mend) = match *activity {
            Activity { refused: refused @ 1.., .. } => {
                let cause = format!("its entry was refused {}", times(refused));
                match first_refusal(plan, result) {
                    Some(why) => {
                        return Self { plan, cause: format!("{cause}: {}", audience.refusal(why)), mend: None };
                    }
                    None => (cause, "The Bus that --out saves has the figures"),
                }
            }
            Activity { sent: sent @ 1.., .. } => (
                format!(
                    "its entry was sent {} and never filled: nothing traded through its limit, \
                     or no event came before its deadline",
                    times(sent)
                ),
                "Move the limit or the ttl, or compare --fill touch-v1",
            ),
            Activity { stop_unknown: count @ 1.., .. } => (
                format!("WHEN was true {}, but its STOP level was still unknown", times(count)),
                "Use a longer tape or a shorter period",
            ),
            Activity { wrong_regime: count @ 1.., .. } => (
                format!("WHEN was true {}, but never in its regime", times(count)),
                "Check the REGIME lines, or the tape's tags",
            ),
            Activity { triggered: count @ 1.., .. } => (
                format!("WHEN was true {}, but the size to hold was always unknown or under one lot", times(count)),
                "If it should have traded, see the size with `kestrelc eval`, or set --lot",
            ),
            Activity { evaluations: 0, .. } => (
                "it was never evaluated: a bar that ends at the close is evaluated at the next open".into(),
                "Use a longer tape",
            ),
            Activity { ready: 0, .. } => (
                "it was never free to enter".into(),
                "Check its ttl, its INVALIDATE, the activeWindow, and any plan that must ARM it",
            ),
            Activity { ready, unknown, .. } if unknown == ready => (
                format!(
                    "WHEN was unknown at all {}: an indicator never warmed up, or the tape lacks a series that it reads",
                    counted(ready, "evaluation")
                ),
                "Use a longer tape or a shorter period, and see which part with --why",
            ),
            Activity { ready, unknown, .. } => {
                let unknown = if unknown > 0 { format!(" (unknown {})", times(unknown)) } else { String::new() };
                let cause = format!("WHEN was never true in {}{unknown}", counted(ready, "evaluation"));
                (cause, "See what blocked it with --why, and loosen that")
            }
        };
        Self { plan, cause, mend: Some(mend) }
    }

    pub fn text(&self) -> String {
        self.mend.map_or(self.cause.clone(), |mend| format!("{}. {mend}", self.cause))
    }
}

fn first_refusal<'a>(name: &str, result: &'a InstanceBlotter) -> Option<&'a Refusal> {
    result.sessions.iter().flat_map(|session| session.notes.iter()).find_map(|(note, _)| match note {
        Note::EntryRefused { plan, why } if **plan == *name => Some(&**why),
        _ => None,
    })
}
